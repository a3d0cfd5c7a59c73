//! `value.name` and `entity.component.field`, read and written.

use playcrew_guest::behavior::scene::{self, Part};
use playcrew_guest::{Entity, Vec3};
use wander_abi::is_cosmetic_component;

use super::control::forbid_in_frame;
use super::{Argument, Id, Point};
use crate::heap::{List, Map, Text};
use crate::meter::{Halted, Outcome, charge};
use crate::run::{CURRENT, me};
use crate::value::{Value, View};
use crate::{atoms, host, script, vars};

const FIELD_STEPS: usize = 8;
const PARTS: [(Part, &str); 3] =
    [(Part::Position, "position"), (Part::Rotation, "rotation"), (Part::Scale, "scale")];

#[inline(always)]
fn part(name: &str) -> Option<Part> {
    PARTS.into_iter().find(|it| it.1 == name).map(|it| it.0)
}

/// Comparing is quicker than turning the number into an index.
#[inline(always)]
fn numbered_part(number: f64) -> Part {
    match number {
        0.0 => Part::Position,
        1.0 => Part::Rotation,
        _ => Part::Scale,
    }
}

#[inline(never)]
fn add_to_own(part: f64, more: Value) -> Outcome<()> {
    let (part, name) = PARTS[part as usize];
    charge(host::ADDING_STEPS)?;
    let own = host::local(me(), part)?;
    let sum = match more.vector() {
        Some(more) => own + more,
        None => Point::read(super::operators::add(own.into(), more)?, name)?.0,
    };
    host::set_local(me(), part, sum)
}

#[inline(never)]
fn add_lanes_to_own(part: f64, x: Value, y: Value, z: Value) -> Outcome<()> {
    let more = Vec3::new(f32::read(x, "vec")?, f32::read(y, "vec")?, f32::read(z, "vec")?);
    add_to_own(part, more.into())
}

/// The component whose color `entity.color` means.
fn color_component(id: Entity) -> Outcome<&'static str> {
    let has = |component| -> Outcome<bool> { Ok(host::call(|| scene::has(id, component))??) };
    Ok(if !has("mesh")? && has("light")? { "light" } else { "mesh" })
}

#[inline(always)]
fn lane(name: &str, lanes: &[u8]) -> Option<usize> {
    let [letter] = name.as_bytes() else { return None };
    lanes.iter().position(|it| it == letter)
}

#[cold]
fn no_member(container: Value, name: &str) -> Halted {
    format!("{} has no member `{name}`", container.type_name()).into()
}

#[inline(always)]
fn member(container: Value, key: &'static Text) -> Outcome {
    // Every function call costs fuel, so the most common members are read inline.
    if let Some(map) = container.object::<Map>() {
        Ok(map.get(key).into())
    } else if let Some((id, part)) = container.id().and_then(|id| Some((id, part(key)?))) {
        Ok(host::local(id, part)?.into())
    } else if let Some((vector, lane)) =
        container.vector().and_then(|it| Some((it, lane(key, b"xyz")?)))
    {
        Ok(vector[lane].into())
    } else {
        other_member(container, key)
    }
}

#[inline(never)]
fn other_member(container: Value, name: &str) -> Outcome {
    Ok(match (container.view(), name) {
        (View::Color(color), _) if let Some(lane) = lane(name, b"rgba") => color[lane].into(),
        (View::Entity(id), _) => entity_member(id, name)?,
        (View::Vector(vector), "length") => vector.length().into(),
        (View::List(list), "length") => list.items().len().into(),
        (View::Text(text), "length") => text.characters().into(),
        _ => return Err(no_member(container, name)),
    })
}

/// What comes from the host is a copy. It is marked shared, so that a change is stored back.
fn field(id: Entity, component: &str, name: &str) -> Outcome {
    match part(name).filter(|_| component == "transform") {
        Some(part) => host::local(id, part).map(Value::from),
        None => Ok(atoms::import(host::call(|| scene::field(id, component, name))??).shared()),
    }
}

fn set_field(id: Entity, component: &str, name: &str, to: Value) -> Outcome<()> {
    if !is_cosmetic_component(component) {
        forbid_in_frame()?;
    }
    let atoms = charge(FIELD_STEPS).and_then(|()| atoms::export(to))?;
    let write = || scene::set_field(id, component, name, &atoms);
    Ok(if component == "transform" {
        host::call_and_invalidate(id, write)
    } else {
        host::call(write)
    }??)
}

#[inline(never)]
fn entity_member(id: Entity, name: &str) -> Outcome {
    let enabled = || -> Outcome<bool> { Ok(host::call(|| scene::enabled(id))??) };
    Ok(match name {
        "color" => field(id, color_component(id)?, name)?,
        "name" => Text::new(&host::call(|| scene::name(id))??)?.into(),
        "enabled" => enabled()?.into(),
        "id" => enabled().map(|_| f64::from(id))?.into(),
        "parent" => host::call(|| scene::parent(id))??.map(Id).into(),
        "tags" => {
            let list: &List =
                super::strings::texts(host::call(|| scene::tags(id))??.iter().map(String::as_str))?;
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
        return set_field(id, color_component(id)?, name, to);
    }
    forbid_in_frame()?;
    match name {
        "name" => to.with_text(|text| Ok(host::call(|| scene::set_name(id, text))??)),
        "enabled" => {
            CURRENT.activity_changed.set(true);
            Ok(host::call(|| scene::set_enabled(id, to.is_true()))??)
        }
        "id" | "tags" | "parent" | "state" => {
            Err(format!("an entity's `{name}` cannot be assigned").into())
        }
        _ => vars::set(id, name, to),
    }
}

fn owner(container: Value, component: &str) -> Outcome<Entity> {
    match container.view() {
        View::Entity(id) => Ok(id),
        View::Map(_) => Err(format!(
            "`.{component}` is an entity's component; write [\"{component}\"] for a map's key"
        )
        .into()),
        _ => Err(no_member(container, component)),
    }
}

builtins! {
    fn do_member(container: Value, name: &Text) -> Value { member(container, name)? }
    fn do_member_to_change(container: Value, name: &Text) -> Value { member(container, name)?.inherit_sharing(container) }
    /// Separate from `do_member`, since compiled code reads a list's length inline.
    fn do_length(container: Value, name: &Text) -> Value { member(container, name)? }

    /// Returns the changed container.
    fn do_set_member(container: Value, name: &Text, to: Value) -> Value {
        match container.view() {
            View::Map(map) => map.set(name, to)?.into(),
            View::Entity(id) if let Some(part) = part(name) => {
                host::set_local(id, part, Point::read(to, name)?.0).map(|()| container)?
            }
            View::Entity(id) => set_entity_member(id, name, to).map(|()| container)?,
            View::Vector(mut vector) if let Some(lane) = lane(name, b"xyz") => {
                vector[lane] = f32::read(to, name)?;
                vector.into()
            }
            View::Color(mut color) if let Some(lane) = lane(name, b"rgba") => {
                color[lane] = f32::read(to, name)?;
                color.into()
            }
            _ => return Err(format!("`{}` cannot be assigned on {}", &**name, container.type_name()).into()),
        }
    }

    /// `self.PART += more`.
    fn do_nudge(part: f64, more: Value) {
        if more.vector().and_then(|it| host::add_in_cache(me(), numbered_part(part), it)).is_none() {
            add_to_own(part, more)?
        }
    }

    /// `self.PART += (x, y, z)`, which makes no vector.
    fn do_nudge_by(part: Value, x: Value, y: Value, z: Value) {
        let more = Vec3::new(x.as_float() as f32, y.as_float() as f32, z.as_float() as f32);
        if host::add_in_cache(me(), numbered_part(part.as_float()), more).is_none() {
            add_lanes_to_own(part.as_float(), x, y, z)?
        }
    }

    fn do_field(container: Value, component: &Text, name: &Text) -> Value { field(owner(container, component)?, component, name)? }
    fn do_set_field(container: Value, component: &Text, name: &Text, to: Value) { set_field(owner(container, component)?, component, name, to)? }
}
