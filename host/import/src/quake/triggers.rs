//! Quake's triggers, relays and counters.

use glam::Vec3;
use playcrew_scene::{Bounds, Entity};

use super::brushes::add_hurt;
use super::class::Class;
use super::level::MapLevel;
use crate::naming::Role;
use crate::scripts::{Script, Signal};

const IS_NOT_TOUCHED: u32 = 1;
const PUSHES_ONCE: u32 = 1;
const FULL_HEALTH: f32 = 100.0;
/// In units a second, along each axis.
const MAX_SPEED: f32 = 2000.0;
/// How many units above its feet a player's origin is.
pub const ORIGIN_HEIGHT: f32 = 24.0;

/// The entity that marks where a teleporter leads, and where it puts the player's feet.
pub fn arrival(level: &MapLevel, teleporter: usize) -> Option<(usize, Vec3)> {
    let &first = level.named_by(teleporter, "target").first()?;
    let it = &level.entities[first];
    let lift = if it.class == "info_teleport_destination" { 27.0 } else { 0.0 };
    Some((first, it.origin() + Vec3::Y * (lift - ORIGIN_HEIGHT) * it.unit))
}

fn trigger_scripts(level: &MapLevel, entity: usize, bounds: Bounds) -> Vec<Script> {
    let it = &level.entities[entity];
    let wait = it.number("wait").unwrap_or(0.2);
    let is_once = it.class != "trigger_multiple" || wait < 0.0;
    let signal = Signal {
        is_once: is_once.then_some(true),
        reset_seconds: (!is_once).then_some(wait),
        ..level.signal(entity)
    };
    let sense = match it.number("health") {
        Some(_) => Some(level.shot(entity, bounds)),
        None if it.has_flag(IS_NOT_TOUCHED) => None,
        None => Some(Script::Touch { repeat_seconds: Some(if is_once { 0.0 } else { 0.25 }) }),
    };
    let relay = it.text("targetname").map(|_| Script::Relay { count_left: 1.0 });
    sense.into_iter().chain(relay).chain([Script::Signal(signal)]).collect()
}

fn add_teleporter(level: &mut MapLevel, entity: usize, node: usize) {
    let place =
        arrival(level, entity).and_then(|(marker, feet)| Some((level.node_of[marker]?, feet)));
    let Some((marker, feet)) = place else {
        let name = level.nodes.name(node);
        return level.nodes.notes.warnings.add("these teleporters have no destination", name);
    };
    let waits_for_signal = level.entities[entity].text("targetname").map(|_| true);
    let (destination, to_feet) = (level.nodes.name(marker), feet - level.nodes.position(marker));
    let mut scripts = vec![Script::Teleporter { destination, to_feet, waits_for_signal }];
    if level.has_targets(entity) && waits_for_signal.is_none() {
        scripts.extend([
            Script::Touch { repeat_seconds: Some(0.0) },
            Script::Signal(level.signal(entity)),
        ]);
    }
    let it = &mut level.nodes.all[node];
    it.scripts = scripts;
    it.meaning.tags.push("portal".into());
}

/// `bounds` are those of the entity's brushes, or its origin if it has none.
pub fn add(level: &mut MapLevel, entity: usize, node: usize, bounds: Bounds) {
    let it = &level.entities[entity];
    level.nodes.all[node].scripts = match level.classes[entity] {
        Class::Teleport => return add_teleporter(level, entity, node),
        Class::Hurt => {
            // It hurts at once, and then once a second.
            let hits = (FULL_HEALTH / it.number("dmg").unwrap_or(5.0).max(1.0)).ceil();
            return add_hurt(&mut level.nodes, node, hits - 1.0);
        }
        Class::Exit => {
            let meaning = &mut level.nodes.all[node].meaning;
            (meaning.role, meaning.tags) = (Some(Role::Goal), vec![Entity::ALTERNATIVE_TAG.into()]);
            vec![Script::Goal {}]
        }
        Class::Push => {
            let limit = Vec3::splat(MAX_SPEED * it.unit);
            let velocity =
                (it.direction() * 10.0 * it.metres("speed", 1000.0)).clamp(-limit, limit);
            let (heading, speed) = velocity.normalize_and_length();
            vec![Script::Push { speed, heading, is_once: it.has_flag(PUSHES_ONCE).then_some(true) }]
        }
        Class::Relay => {
            vec![Script::Relay { count_left: 1.0 }, Script::Signal(level.signal(entity))]
        }
        Class::Counter => vec![
            Script::Relay { count_left: it.number("count").unwrap_or(2.0) },
            Script::Signal(Signal { is_once: Some(true), ..level.signal(entity) }),
        ],
        _ => trigger_scripts(level, entity, bounds),
    };
}
