//! `value.name` and `entity.component.field`, read and written.

use playcrew_guest::Entity;
use playcrew_guest::behavior::scene::{self, Part};
use wander_abi::is_cosmetic_component;

use super::control::forbid_in_frame;
use super::{Argument, Id, Point};
use crate::heap::{List, Map, Text};
use crate::meter::{Halted, Outcome, charge};
use crate::run::{CURRENT, me};
use crate::value::{Value, View};
use crate::{host, script, tree, vars};

const FIELD_STEPS: usize = 8;
/// What the read, the sum and the write would cost beyond the one call.
const NUDGE_STEPS: usize = 4;

#[inline(always)]
fn part(name: &str) -> Option<Part> {
    match name {
        "position" => Some(Part::Position),
        "rotation" => Some(Part::Rotation),
        "scale" => Some(Part::Scale),
        _ => None,
    }
}

/// The component whose color `entity.color` means.
fn colored(id: Entity) -> Outcome<&'static str> {
    let has = |component| -> Outcome<bool> { Ok(host::ask(|| scene::has(id, component))??) };
    Ok(if !has("mesh")? && has("light")? { "light" } else { "mesh" })
}

#[inline(always)]
fn lane(name: &str, lanes: &[u8]) -> Option<usize> {
    let [letter] = name.as_bytes() else { return None };
    lanes.iter().position(|it| it == letter)
}

#[cold]
fn no_member(holder: Value, name: &str) -> Halted {
    format!("{} has no member `{name}`", holder.type_name()).into()
}

#[inline(always)]
fn member(holder: Value, key: &'static Text) -> Outcome {
    // Every call pays for metering, so the commonest members are read with none.
    if let Some(map) = holder.object::<Map>() {
        Ok(map.get(key).into())
    } else if let Some((id, part)) = holder.id().and_then(|id| Some((id, part(key)?))) {
        Ok(host::local(id, part)?.into())
    } else if let Some((vector, lane)) =
        holder.vector().and_then(|it| Some((it, lane(key, b"xyz")?)))
    {
        Ok(vector[lane].into())
    } else {
        other_member(holder, key)
    }
}

#[inline(never)]
fn other_member(holder: Value, name: &str) -> Outcome {
    Ok(match (holder.view(), name) {
        (View::Color(color), _) if let Some(lane) = lane(name, b"rgba") => color[lane].into(),
        (View::Entity(id), _) => entity_member(id, name)?,
        (View::Vector(vector), "length") => vector.length().into(),
        (View::List(list), "length") => list.items().len().into(),
        (View::Text(text), "length") => text.characters().into(),
        _ => return Err(no_member(holder, name)),
    })
}

/// What comes from the host is a copy. It is marked shared, so that a change is stored back.
fn field(id: Entity, component: &str, name: &str) -> Outcome {
    match part(name).filter(|_| component == "transform") {
        Some(part) => host::local(id, part).map(Value::from),
        None => Ok(tree::import(host::ask(|| scene::field(id, component, name))??).shared()),
    }
}

fn set_field(id: Entity, component: &str, name: &str, to: Value) -> Outcome<()> {
    if !is_cosmetic_component(component) {
        forbid_in_frame()?;
    }
    let atoms = charge(FIELD_STEPS).and_then(|()| tree::export(to))?;
    let write = || scene::set_field(id, component, name, &atoms);
    Ok(if component == "transform" { host::rearrange(id, write) } else { host::ask(write) }??)
}

#[inline(never)]
fn entity_member(id: Entity, name: &str) -> Outcome {
    let enabled = || -> Outcome<bool> { Ok(host::ask(|| scene::enabled(id))??) };
    Ok(match name {
        "color" => field(id, colored(id)?, name)?,
        "name" => Text::new(&host::ask(|| scene::name(id))??)?.into(),
        "enabled" => enabled()?.into(),
        "id" => enabled().map(|_| f64::from(id))?.into(),
        "parent" => host::ask(|| scene::parent(id))??.map(Id).into(),
        "tags" => {
            let list: &List =
                super::strings::texts(host::ask(|| scene::tags(id))??.iter().map(String::as_str))?;
            Value::from(list).shared()
        }
        "state" => {
            let scripts = enabled().map(|_| script::of(id))?;
            let mut all = scripts.iter().flat_map(|all| all.iter());
            all.find_map(|it| (0..it.behaviors.len()).find_map(|behavior| it.state_name(behavior)))
                .into()
        }
        _ => vars::get(id, name)?.into(),
    })
}

#[inline(never)]
fn set_entity_member(id: Entity, name: &str, to: Value) -> Outcome<()> {
    if name == "color" {
        return set_field(id, colored(id)?, name, to);
    }
    forbid_in_frame()?;
    match name {
        "name" => to.with_text(|text| Ok(host::ask(|| scene::set_name(id, text))??)),
        "enabled" => {
            CURRENT.activity_changed.set(true);
            Ok(host::ask(|| scene::set_enabled(id, to.is_true()))??)
        }
        "id" | "tags" | "parent" | "state" => {
            Err(format!("an entity's `{name}` cannot be assigned").into())
        }
        _ => vars::set(id, name, to),
    }
}

fn owner(holder: Value, component: &str) -> Outcome<Entity> {
    match holder.view() {
        View::Entity(id) => Ok(id),
        View::Map(_) => Err(format!(
            "`.{component}` is an entity's component; write [\"{component}\"] for a map's key"
        )
        .into()),
        _ => Err(no_member(holder, component)),
    }
}

builtins! {
    fn do_member(holder: Value, name: &Text) -> Value { member(holder, name)? }
    fn do_member_to_change(holder: Value, name: &Text) -> Value { member(holder, name)?.held_by(holder) }
    /// The compiler tells this member from the others, since it reads a list's in place.
    fn do_length(holder: Value, name: &Text) -> Value { member(holder, name)? }

    /// Returns the changed holder.
    fn do_set_member(holder: Value, name: &Text, to: Value) -> Value {
        match holder.view() {
            View::Map(map) => map.set(name, to)?.into(),
            View::Entity(id) if let Some(part) = part(name) => {
                host::set_local(id, part, Point::read(to, name)?.0).map(|()| holder)?
            }
            View::Entity(id) => set_entity_member(id, name, to).map(|()| holder)?,
            View::Vector(mut vector) if let Some(lane) = lane(name, b"xyz") => {
                vector[lane] = f32::read(to, name)?;
                vector.into()
            }
            View::Color(mut color) if let Some(lane) = lane(name, b"rgba") => {
                color[lane] = f32::read(to, name)?;
                color.into()
            }
            _ => return Err(format!("`{}` cannot be assigned on {}", &**name, holder.type_name()).into()),
        }
    }

    /// `self.NAME += more`, for a part of the transform.
    fn do_nudge(name: &Text, more: Value) {
        let (id, part) = (me(), part(name).ok_or_else(|| no_member(Value::NONE, name))?);
        let old = charge(NUDGE_STEPS).and_then(|()| host::local(id, part))?;
        let new = match more.vector() {
            Some(more) => old + more,
            None => Point::read(super::operators::add(old.into(), more)?, name)?.0,
        };
        host::set_local(id, part, new)?
    }

    fn do_field(holder: Value, component: &Text, name: &Text) -> Value { field(owner(holder, component)?, component, name)? }
    fn do_set_field(holder: Value, component: &Text, name: &Text, to: Value) { set_field(owner(holder, component)?, component, name, to)? }
}
