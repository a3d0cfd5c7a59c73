//! Doors, and the keys and buttons that open them.

use glam::Vec3;
use playcrew_scene::Bounds;

use super::animation::Animation;
use super::links::Links;
use crate::geometry::box_collider;
use crate::naming::Role;
use crate::nodes::LevelNodes;
use crate::scripts::{Mover, Script, Signal};
use crate::sensors::face_points;

const DOOR_SPEED: f32 = 4.0;
/// How many seconds a timed door stays open if its designer does not say.
const TIMED_DOOR_SECONDS: f32 = 5.0;
/// A door senses a player within this many metres.
const DOOR_REACH: Vec3 = Vec3::new(1.0, 0.2, 1.0);
const BUTTON_REACH: f32 = 0.15;

pub fn add_key(nodes: &mut LevelNodes, key: usize, links: &Links) {
    nodes.all[key].scripts.push(Script::Key { kind: links.key_kinds[&key].clone() });
}

/// An upright door rises out of the way, and a hatch slides aside.
fn usual_travel(nodes: &LevelNodes, door: usize) -> Vec3 {
    match nodes.world_box(door).size() {
        size if !nodes.lies_flat(door) => Vec3::Y * size.y,
        size if size.x <= size.z => Vec3::X * size.x,
        size => Vec3::Z * size.z,
    }
}

fn lock(nodes: &mut LevelNodes, door: usize, kind: &str, links: &Links) -> Signal {
    let of_kind = |role| {
        let all = nodes.with_role(role).into_iter();
        Vec::from_iter(all.filter(|it| links.key_kinds.get(it).is_some_and(|it| it == kind)))
    };
    let (keys, doors) = (of_kind(Role::Key), of_kind(Role::Door));
    let keys_needed = nodes.take_amount(door, "keys keys_needed");
    let takes_keys =
        nodes.take_flag(door, "takes_keys").unwrap_or(keys.len() > 1 && doors.len() > 1);
    nodes.notes.found.add(format!("{} opens", nodes.name(keys[0])), nodes.name(door));
    if keys.len() > 1 && keys_needed.is_none() {
        let label = match takes_keys {
            true => "each of these doors uses up one key (properties `keys` and `takes_keys`)",
            false => "any one of its keys opens each of these doors (property `keys`)",
        };
        nodes.notes.assumed.add(label, nodes.name(door));
    }
    Signal {
        lock: Some(kind.into()),
        keys_needed,
        takes_keys: takes_keys.then_some(true),
        ..Signal::default()
    }
}

/// An animation that ends elsewhere than it starts is how the door opens, and is taken. Any other
/// is left to play by itself.
pub fn add_door(
    nodes: &mut LevelNodes,
    door: usize,
    links: &Links,
    animation: &mut Option<Animation>,
) {
    let (name, bounds) = (nodes.name(door), nodes.world_box(door));
    let (kind, has_button) = (links.key_kinds.get(&door), links.is_targeted(door));
    let is_worked = kind.is_some() || has_button;
    if links.keyless.contains(&door) && !has_button {
        return nodes.mark_incomplete(
            door,
            "these locked doors stay shut until `key` names a key in the level",
        );
    }
    let opening =
        animation.take_if(|it| !it.is_a_cycle || is_worked).map(Animation::until_farthest);
    if animation.is_some() {
        return;
    }
    let speed = nodes.take_amount(door, "speed").filter(|it| *it > 0.0);
    let mut mover = opening.map(|it| it.into_mover(speed)).unwrap_or_else(|| {
        let travel = nodes.take_vector(door, "travel").unwrap_or(usual_travel(nodes, door));
        let leg = (nodes.in_parent_space(door, travel), travel.length());
        Mover::sliding(&[leg], speed.unwrap_or(DOOR_SPEED.max(travel.length())))
    });
    let stated = nodes.take_amount(door, "stay_seconds open_seconds seconds");
    let is_timed = nodes.all[door].meaning.has_word("timed");
    if is_timed && stated.is_none() {
        let label =
            format!("a timed door stays open for {TIMED_DOOR_SECONDS} s (property `stay_seconds`)");
        nodes.notes.assumed.add(label, &name);
    }
    mover.stay_seconds = stated.unwrap_or(if is_timed { TIMED_DOOR_SECONDS } else { 0.0 });
    mover.toggles = nodes.take_flag(door, "toggles");
    let runs_by_itself = is_timed && !is_worked;
    mover.rest_seconds =
        nodes.take_amount(door, "rest_seconds").or(runs_by_itself.then_some(mover.stay_seconds));
    let has_sensor = kind.is_some() || !has_button && mover.rest_seconds.is_none();
    nodes.add_motion(door, Script::Mover(mover));
    if has_sensor {
        if kind.is_none() {
            nodes.notes.assumed.add(
                "a door with no key or button opens as the player comes near (property `door`)",
                &name,
            );
        }
        let locked = kind.map(|kind| lock(nodes, door, kind, links)).unwrap_or_default();
        let signal = Script::Signal(Signal { targets: vec![name.clone()], ..locked });
        let around = Bounds::around(bounds.centre(), bounds.size() / 2.0 + DOOR_REACH);
        nodes.add_fixed_sensor(
            format!("{name} sensor"),
            around,
            vec![Script::Touch { repeat_seconds: None }, signal],
        );
    }
}

/// Also for a trigger, which is a button that cannot be seen or used.
pub fn add_button(nodes: &mut LevelNodes, button: usize, links: &Links) {
    let (name, is_a_button) =
        (nodes.name(button), nodes.all[button].meaning.role == Some(Role::Button));
    let targets = match links.targets.get(&button) {
        Some(targets) if !targets.is_empty() => {
            Vec::from_iter(targets.iter().map(|it| nodes.name(*it)))
        }
        None if !is_a_button => {
            return nodes
                .notes
                .near_misses
                .add("`role` or `target`, for a trigger that does nothing", name);
        }
        _ => {
            return nodes
                .mark_incomplete(button, "these do nothing until `target` names what they work");
        }
    };
    targets.iter().for_each(|it| nodes.notes.found.add(format!("{name} works"), it));
    let signal = Signal {
        delay: nodes.take_amount(button, "delay"),
        is_once: nodes.take_flag(button, "once"),
        ..Signal::to(targets)
    };
    // A plate holds its door open, and a switch is flipped once for each touch.
    let is_held = !nodes.all[button].meaning.has_word("switch lever");
    let mut scripts = vec![Script::Touch { repeat_seconds: (!is_held).then_some(0.0) }];
    if is_a_button && !nodes.all[button].meaning.has_word("plate floor") {
        let points = face_points(nodes.world_box(button), nodes.position(button));
        scripts.push(Script::Use { reach: None, points });
    }
    scripts.push(Script::Signal(signal));
    if nodes.all[button].is_a_trigger() {
        nodes.all[button].scripts = scripts;
    } else {
        let around = box_collider(
            nodes.all[button].matrix,
            nodes.trigger_box(button),
            Vec3::splat(BUTTON_REACH),
        );
        nodes.add_child_sensor(button, around, scripts);
    }
}
