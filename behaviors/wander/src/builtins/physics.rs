//! Bodies, characters, navigation, rays and overlaps.

use playcrew_guest::Vec3;
use playcrew_guest::behavior::{physics, scene};

use super::{Argument, Id, Point};
use crate::host;
use crate::meter::charge;
use crate::run::{CURRENT, me};
use crate::value::{Value, View};

const QUERY_STEPS: usize = 64;
const ROUTE_STEPS: usize = 10_000;
const STEPS_PER_OVERLAP: usize = 16;

builtins! {
    fn velocity(who: Id) -> Vec3 { host::call(|| physics::velocity(who.0))??.into() }
    fn push(who: Id, force: Vec3) { host::call(|| physics::push(who.0, force.into()))?? }
    fn impulse(who: Id, change: Vec3) { host::call(|| physics::impulse(who.0, change.into()))?? }
    fn torque(who: Id, turn: Vec3) { host::call(|| physics::torque(who.0, turn.into()))?? }
    fn grounded(who: Id) -> bool { host::grounded(who.0)? }
    fn walk(who: Id, direction: Vec3) { host::walk(who.0, direction)? }
    fn jump(who: Id, speed: Option<f32>) -> bool { host::call(|| physics::jump(who.0, speed))?? }

    fn stop_navigation(who: Id) { host::call(|| physics::stop_navigation(who.0))?? }
    fn arrived(who: Id) -> bool { host::call(|| physics::arrived(who.0))?? }

    fn navigate(who: Id, to: Value) {
        let follows = if let View::Entity(id) = to.view() { Some(id) } else { None };
        let Point(point) = Point::read(to, "navigate")?;
        host::call(|| physics::navigate(who.0, point.into(), follows))??
    }

    fn path_length(from: Point, to: Point) -> Option<f64> {
        charge(ROUTE_STEPS)?;
        host::flush_and_call(|| physics::path_length(from.0.into(), to.0.into()))?.map(f64::from)
    }

    fn raycast(from: Point, along: Vec3, reach: Option<f32>) -> Option<Id> {
        charge(QUERY_STEPS)?;
        let along = along.try_normalize().ok_or("`raycast` needs a direction that is not zero")?;
        let hit = host::flush_and_call(|| physics::raycast(from.0.into(), along.into(), reach.unwrap_or(1000.0), me()))?;
        CURRENT.set_hit(hit.map(Into::into));
        hit.map(|it| Id(it.entity))
    }

    fn overlap_sphere(centre: Point, radius: f32, tag: Option<&str>) -> Option<Id> {
        let touched = host::flush_and_call(|| physics::overlap(centre.0.into(), radius, me()))?;
        charge(QUERY_STEPS + touched.len() * STEPS_PER_OVERLAP)?;
        touched.into_iter().find(|id| tag.is_none_or(|tag| scene::has_tag(*id, tag))).map(Id)
    }
}
