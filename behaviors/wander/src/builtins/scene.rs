//! Finding, moving, making and destroying entities, and sending events.

use playcrew_guest::behavior::events::{self, Event};
use playcrew_guest::behavior::scene::{self, Part};
use playcrew_guest::{Entity, Vec3};

use super::{Argument, Id, Point};
use crate::heap::List;
use crate::meter::{Outcome, charge};
use crate::run::{CURRENT, me};
use crate::value::{Value, View};
use crate::{atoms, host};

const MIN_DISTANCE: f32 = 1e-6;
const SPAWN_STEPS: usize = 200;

fn change(Id(id): Id, part: Part, edit: impl FnOnce(Vec3) -> Vec3) -> Outcome<()> {
    host::set_local(id, part, edit(host::local(id, part)?))
}

fn axis_of(Id(id): Id, own: Vec3) -> Outcome<Vec3> {
    Ok(host::flush_and_call(|| scene::world_direction(id, own.into()))??.into())
}

fn entities(ids: Vec<Entity>) -> Outcome<&'static List> {
    charge(ids.len())?;
    List::of(ids.into_iter().map(Value::entity))
}

fn set_tag(Id(id): Id, tag: &str, present: bool) -> Outcome<()> {
    charge(16)?;
    Ok(host::call(|| scene::set_tag(id, tag, present))??)
}

builtins! {
    fn forward(who: Id) -> Vec3 { axis_of(who, Vec3::NEG_Z)? }
    fn right(who: Id) -> Vec3 { axis_of(who, Vec3::X)? }
    fn up(who: Id) -> Vec3 { axis_of(who, Vec3::Y)? }
    fn world_position(who: Id) -> Vec3 { host::world_position(who.0)? }

    fn find(name: &str) -> Option<Id> { host::call(|| scene::find(name, me()))?.map(Id) }
    fn find_all(tag: &str) -> &'static List { entities(host::call(|| scene::tagged(tag))?)? }
    fn count(tag: &str) -> f64 { host::call(|| scene::count(tag))?.into() }
    fn children(of: Id) -> &'static List { entities(host::call(|| scene::children(of.0))??)? }
    fn exists(it: Value) -> bool { matches!(it.view(), View::Entity(id) if host::exists(id)) }
    fn has(who: Id, component: &str) -> bool { host::call(|| scene::has(who.0, component))?? }
    fn add_tag(who: Id, tag: &str) { set_tag(who, tag, true)? }
    fn remove_tag(who: Id, tag: &str) { set_tag(who, tag, false)? }

    fn tagged(it: Value, tag: &str) -> bool {
        host::call(|| matches!(it.view(), View::Entity(id) if scene::has_tag(id, tag)))?
    }

    fn nearest(tag: &str, reach: Option<f32>) -> Option<Id> {
        charge(host::call(|| scene::count(tag))? as usize)?;
        host::flush_and_call(|| scene::nearest(tag, me(), reach.unwrap_or(f32::INFINITY)))??.map(Id)
    }

    fn set_parent(who: Id, parent: Value, keep_world: Option<Value>) {
        let parent = (!parent.is(Value::NONE)).then(|| Id::read(parent, "set_parent")).transpose()?;
        let keep_world = keep_world.is_none_or(Value::is_true);
        CURRENT.activity_changed.set(true);
        charge(SPAWN_STEPS)?;
        host::call_and_invalidate(who.0, || scene::set_parent(who.0, parent.map(|it| it.0), keep_world))??
    }

    fn spawn(what: &str, at: Option<Point>, name: Option<Value>) -> Id {
        let (at, name) = (at.map_or(Vec3::ZERO, |it| it.0), name.map(Value::to_text).transpose()?);
        charge(SPAWN_STEPS)?;
        Id(host::call(|| scene::spawn(what, at.into(), name.map(|it| &**it)))??)
    }

    fn teleport(who: Id, to: Option<Point>) {
        let to = to.map_or_else(|| host::world_position(who.0), |it| Ok(it.0))?;
        host::call_and_invalidate(who.0, || scene::teleport(who.0, to.into()))??
    }

    fn do_move_by(who: Id, offset: Vec3) { change(who, Part::Position, |at| at + offset)? }

    fn do_move_toward(who: Id, goal: Point, speed: f64) {
        let offset = goal.0 - host::world_position(who.0)?;
        let step = ((speed * f64::from(CURRENT.now().dt)) as f32).min(offset.length());
        if offset.length() > MIN_DISTANCE {
            change(who, Part::Position, |at| at + offset / offset.length() * step)?;
        }
    }

    fn do_rotate(who: Id, degrees: Vec3) {
        let wrap = |angle: f32| angle - (angle / 360.0).round_ties_even() * 360.0;
        change(who, Part::Rotation, |angles| (angles + degrees).map(wrap))?
    }

    fn do_look(who: Id, at: Point) {
        let to = at.0 - host::world_position(who.0)?;
        if to.length() > MIN_DISTANCE {
            let radians = Vec3::new(to.y.atan2(to.x.hypot(to.z)), (-to.x).atan2(-to.z), 0.0);
            host::set_local(who.0, Part::Rotation, radians.map(f32::to_degrees))?;
        }
    }

    fn do_emit(name: &str, payload: Value, target: Option<Id>) {
        let event = Event { name: name.into(), sender: Some(me()), payload: atoms::export(payload)? };
        host::call(|| events::emit(&event, target.map(|it| it.0)))??
    }

    fn do_destroy(it: Value) {
        if let View::Entity(id) = it.view() {
            host::call(|| scene::destroy(id))?;
        }
    }
}
