//! Doors, buttons, plats and trains, which move as they do in Quake.

use glam::Vec3;
use playcrew_scene::Bounds;

use super::class::Class;
use super::entity::MapEntity;
use super::level::MapLevel;
use crate::scripts::{Mover, Patrol, Script, Signal, Stop};

const DOOR_STARTS_OPEN: u32 = 1;
const DOOR_IS_NOT_LINKED: u32 = 4;
const DOOR_KEYS: [(u32, &str); 2] = [(8, "gold"), (16, "silver")];
const DOOR_TOGGLES: u32 = 32;
const SECRET_STAYS_OPEN: u32 = 1;
const SECRET_GOES_LEFT: u32 = 2;
const SECRET_GOES_DOWN: u32 = 4;
const SECRET_CAN_ALWAYS_BE_SHOT: u32 = 16;
/// In units: how near a player has to be for a door to open, and to touch a thing.
const DOOR_REACH: Vec3 = Vec3::new(60.0, 8.0, 60.0);
const TOUCH_REACH: Vec3 = Vec3::splat(4.0);
/// A mover that does this much damage kills what it squeezes, before it can get away.
const MIN_DEADLY_DAMAGE: f32 = 20.0;

/// How large a box is in a direction, as Quake reckons it: along the map's axes, whose Y is our -Z.
fn size_along(direction: Vec3, bounds: Bounds) -> f32 {
    direction.dot(bounds.size() * Vec3::new(1.0, 1.0, -1.0)).abs()
}

/// How far a door or a button slides: its own size, less a lip that stays in sight.
fn travel(it: &MapEntity, bounds: Bounds, lip: f32) -> Vec3 {
    it.direction() * (size_along(it.direction(), bounds) - it.metres("lip", lip))
}

fn plat_rise(it: &MapEntity, bounds: Bounds) -> Vec3 {
    Vec3::Y * it.number("height").map_or(bounds.size().y - 8.0 * it.unit, |own| own * it.unit)
}

/// From where an entity is drawn in the map to where it rests.
pub fn start_offset(level: &MapLevel, entity: usize, bounds: Bounds) -> Vec3 {
    let it = &level.entities[entity];
    match (level.classes[entity], level.named_by(entity, "target")) {
        (Class::Door, _) if it.has_flag(DOOR_STARTS_OPEN) => travel(it, bounds, 8.0),
        (Class::Plat, _) => -plat_rise(it, bounds),
        // A train's lowest corner, in the map's space, lies on each of its path's corners.
        (Class::Train, [first, ..]) => {
            level.entities[*first].origin() - bounds.min.with_z(bounds.max.z)
        }
        _ => Vec3::ZERO,
    }
}

/// Doors that touch open together.
pub fn link_doors(level: &mut MapLevel, boxes: &[Option<Bounds>]) {
    let is_a_door = |it: &usize| level.classes[*it] == Class::Door && boxes[*it].is_some();
    let mut waiting = Vec::from_iter((0..boxes.len()).rev().filter(is_a_door));
    let touch = |a: usize, b: usize| {
        let meet = |(a, b): (Bounds, Bounds)| a.gap(&b).max_element() < 1e-3;
        boxes[a].zip(boxes[b]).is_some_and(meet)
            && ![a, b].iter().any(|it| level.entities[*it].has_flag(DOOR_IS_NOT_LINKED))
    };
    while let Some(first) = waiting.pop() {
        let (mut group, mut checked) = (vec![first], 0);
        while let Some(&door) = group.get(checked) {
            group.extend(waiting.extract_if(.., |other| touch(door, *other)));
            checked += 1;
        }
        level.groups.extend(group.iter().map(|it| (*it, group.clone())));
    }
}

fn mover(it: &MapEntity, legs: &[Vec3], speed: f32, wait: f32) -> Mover {
    let legs = Vec::from_iter(legs.iter().map(|it| (*it, it.length().max(1e-3))));
    Mover {
        stay_seconds: it.number("wait").unwrap_or(wait).max(0.0),
        is_harmless: it.number("dmg").is_some_and(|it| it >= MIN_DEADLY_DAMAGE).then_some(false),
        ..Mover::sliding(&legs, it.metres("speed", speed).abs())
    }
}

/// Gives the node its mover, and the signal that it sends as it sets off.
fn add_mover(level: &mut MapLevel, entity: usize, node: usize, mover: Mover) {
    let mut signal = level.signal(entity);
    if level.classes[entity] == Class::Button {
        // A button fires once it is all the way in.
        signal.delay = Some(signal.delay.unwrap_or(0.0) + mover.metres / mover.speed);
    }
    level.nodes.add_motion(node, Script::Mover(mover));
    if level.has_targets(entity) {
        level.nodes.all[node].scripts.push(Script::Signal(signal));
    }
}

/// Adds a sensor that sends the signal when the player comes within `reach` units of `bounds`, or
/// with no `reach` when it shoots at them.
fn add_opener(
    level: &mut MapLevel,
    entity: usize,
    bounds: Bounds,
    reach: Option<Vec3>,
    signal: Signal,
) {
    let name = format!("{} sensor", signal.targets[0]);
    let margin = reach.unwrap_or(TOUCH_REACH) * level.entities[entity].unit;
    let sense = match reach {
        Some(_) => Script::Touch { repeat_seconds: Some(1.0) },
        None => level.shot(entity, bounds),
    };
    let around = Bounds::around(bounds.centre(), bounds.size() / 2.0 + margin);
    level.nodes.add_fixed_sensor(name, around, vec![sense, Script::Signal(signal)]);
}

pub fn add_door(level: &mut MapLevel, entity: usize, node: usize, boxes: &[Option<Bounds>]) {
    let Some((own, group)) = boxes[entity].zip(level.groups.get(&entity).cloned()) else { return };
    let it = &level.entities[entity];
    let key_of = |it: &MapEntity| DOOR_KEYS.iter().find(|key| it.has_flag(key.0)).map(|key| key.1);
    let leg = travel(it, own, 8.0) * if it.has_flag(DOOR_STARTS_OPEN) { -1.0 } else { 1.0 };
    let mut mover = mover(it, &[leg], 100.0, 3.0);
    mover.toggles = it.has_flag(DOOR_TOGGLES).then_some(true);
    if key_of(it).is_some() || mover.toggles.is_some() {
        mover.stay_seconds = 0.0;
    }
    add_mover(level, entity, node, mover);
    if group[0] != entity {
        return;
    }
    let members = || group.iter().map(|it| &level.entities[*it]);
    let whole = group.iter().filter_map(|it| boxes[*it]).fold(own, Bounds::union);
    let signal = Signal::to(level.names_of(group.iter().copied()));
    if let Some(kind) = members().find_map(key_of) {
        level.nodes.notes.found.add(format!("the {kind} key opens"), &signal.targets[0]);
        let locked = Signal {
            lock: Some(kind.into()),
            takes_keys: Some(true),
            is_once: Some(true),
            ..signal
        };
        add_opener(level, entity, whole, Some(TOUCH_REACH), locked);
    } else if members().any(|it| it.number("health").is_some()) {
        add_opener(level, entity, whole, None, signal);
    } else if members().all(|it| it.text("targetname").is_none()) {
        add_opener(level, entity, whole, Some(DOOR_REACH), signal);
    }
}

/// It steps back, and then slides aside.
pub fn add_secret_door(level: &mut MapLevel, entity: usize, node: usize, bounds: Bounds) {
    let it = &level.entities[entity];
    let back = match (it.has_flag(SECRET_GOES_DOWN), it.has_flag(SECRET_GOES_LEFT)) {
        (true, _) => Vec3::NEG_Y,
        (_, true) => Vec3::Y.cross(it.facing()),
        _ => it.facing().cross(Vec3::Y),
    };
    let leg =
        |way: Vec3, key| way * it.number(key).map_or(size_along(way, bounds), |own| own * it.unit);
    let mut mover = mover(it, &[leg(back, "t_width"), leg(it.facing(), "t_length")], 50.0, 5.0);
    mover.can_be_held = Some(false);
    if it.has_flag(SECRET_STAYS_OPEN) {
        mover.stay_seconds = 0.0;
    }
    let can_be_shot = it.text("targetname").is_none() || it.has_flag(SECRET_CAN_ALWAYS_BE_SHOT);
    add_mover(level, entity, node, mover);
    if can_be_shot {
        add_opener(level, entity, bounds, None, Signal::to(level.names_of([entity])));
    }
}

pub fn add_button(level: &mut MapLevel, entity: usize, node: usize, bounds: Bounds) {
    let it = &level.entities[entity];
    let mover =
        Mover { can_be_held: Some(false), ..mover(it, &[travel(it, bounds, 4.0)], 40.0, 1.0) };
    let reach = it.number("health").is_none().then_some(TOUCH_REACH);
    add_mover(level, entity, node, mover);
    add_opener(level, entity, bounds, reach, Signal::to(level.names_of([entity])));
}

/// It rests lowered, and rises when the player steps on. One with a name waits at the top until it
/// is first activated.
pub fn add_plat(level: &mut MapLevel, entity: usize, node: usize, bounds: Bounds) {
    let it = &level.entities[entity];
    let mover = Mover {
        stay_seconds: 3.0,
        starts_away: it.text("targetname").map(|_| true),
        ..mover(it, &[plat_rise(it, bounds)], 150.0, 3.0)
    };
    let on_top = level.nodes.box_on_top(node, 25.0 * it.unit);
    let signal = Script::Signal(Signal::to(level.names_of([entity])));
    level.nodes.add_motion(node, Script::Mover(mover));
    level.nodes.add_child_sensor(
        node,
        on_top,
        vec![Script::Touch { repeat_seconds: Some(1.0) }, signal],
    );
}

pub fn add_train(level: &mut MapLevel, entity: usize, node: usize) {
    let next = |it: &usize| level.named_by(*it, "target").first().copied();
    let Some(first) = next(&entity) else { return };
    let (mut corners, mut loops_to, mut corner) = (indexmap::IndexSet::new(), -1, next(&first));
    while let Some(it) = corner {
        if let (at, false) = corners.insert_full(it) {
            loops_to = at as i32;
            break;
        }
        // A wait of -1 is for ever.
        corner = next(&it).filter(|_| level.entities[it].number("wait").is_none_or(|it| it > 0.0));
    }
    let stop = |it: &usize| Stop {
        offset: level.entities[*it].origin() - level.entities[first].origin(),
        pauses: level.entities[*it].number("wait").unwrap_or(0.0).max(0.0),
    };
    let it = &level.entities[entity];
    let patrol = Patrol {
        speed: Some(it.metres("speed", 100.0).abs()),
        stops: corners.iter().map(stop).collect(),
        loops_to: Some(loops_to),
        waits_for_signal: it.text("targetname").map(|_| true),
        ..Patrol::default()
    };
    if !corners.is_empty() {
        level.nodes.add_motion(node, Script::Patrol(patrol));
    }
}
