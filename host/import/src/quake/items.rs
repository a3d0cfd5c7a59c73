//! Keys, and the items and monsters that fire targets. The others matter only in a fight.

use glam::{Affine3A, Vec3};
use playcrew_scene::components::Collider;
use playcrew_scene::{Bounds, Node};

use super::class::Class;
use super::level::MapLevel;
use super::triggers::{ORIGIN_HEIGHT, arrival};
use crate::geometry::box_collider;
use crate::naming::{NodeMeaning, Role};
use crate::nodes::LevelNode;
use crate::scripts::{Script, Signal};

/// Half the size, in units, of the box in which an item is picked up.
const ITEM_REACH: Vec3 = Vec3::new(31.0, 28.0, 31.0);
/// An item drops at most this many units to its floor.
const MAX_DROP: f32 = 256.0;
/// A teleporter this many units from a monster is taken to be the one that brings it in.
const MONSTER_TELEPORT_RANGE: f32 = 192.0;

fn once(level: &MapLevel, entity: usize) -> Script {
    Script::Signal(Signal { is_once: Some(true), ..level.signal(entity) })
}

/// It needs the level's solids, since an item drops to the floor and rides what it lies on.
pub fn add_item(level: &mut MapLevel, entity: usize) {
    let (it, nodes) = (&level.entities[entity], &level.nodes);
    let ground = nodes
        .ground_under(it.origin(), 8.0 * it.unit)
        .filter(|at| it.origin().y - at.y < MAX_DROP * it.unit);
    let centre = ground.map_or(it.origin(), |at| at + Vec3::Y * ORIGIN_HEIGHT * it.unit);
    let carries = |(number, own): &(usize, &LevelNode)| {
        own.node.body.is_some()
            && ground.is_some_and(|at| {
                let bounds = nodes.world_box(*number);
                bounds.distance(at) < 1e-3 && (bounds.max.y - at.y).abs() < 1e-3
            })
    };
    let parent = nodes.kept().find(carries).map(|it| it.0);
    let into = parent.map_or(Affine3A::IDENTITY, |it| nodes.all[it].matrix.inverse());
    let size = Vec3::splat(16.0 * it.unit);
    let own = Bounds::around(Vec3::ZERO, ITEM_REACH * it.unit / size);
    let collider =
        Collider { is_trigger: true, ..box_collider(Affine3A::from_scale(size), own, Vec3::ZERO) };
    let node = Node {
        parent,
        position: into.transform_point3(centre),
        scale: into.transform_vector3(size),
        collider: Some(collider),
        ..Node::named(it.label())
    };
    if level.has_targets(entity) {
        // The item itself may be gone before its signal is sent.
        let scripts = vec![Script::Touch { repeat_seconds: Some(0.0) }, once(level, entity)];
        let sensor = Node { name: format!("{} sensor", node.name), ..node.clone() };
        let sensor = level.nodes.push(sensor, NodeMeaning::default(), false);
        level.nodes.all[sensor].scripts = scripts;
    }
    if level.classes[entity] == Class::Key {
        let kind = if it.class == "item_key1" { "silver" } else { "gold" }.into();
        let key = level.nodes.push(
            node,
            NodeMeaning { role: Some(Role::Key), ..NodeMeaning::default() },
            false,
        );
        level.nodes.all[key].scripts.push(Script::Key { kind });
        level.nodes.all[key].file_node = Some(it.file_node);
    }
}

/// The teleporter that brings in a monster that waits in a closet.
pub fn teleporter_of(level: &MapLevel, monster: usize, boxes: &[Option<Bounds>]) -> Option<usize> {
    let it = &level.entities[monster];
    let can_bring_it = |other: &usize| {
        level.classes[*other] == Class::Teleport
            && [*other, monster].iter().any(|it| level.entities[*it].text("targetname").is_some())
    };
    let measured = (0..boxes.len())
        .filter(can_bring_it)
        .filter_map(|at| Some((at, boxes[at]?.distance(it.origin()))));
    let nearest = measured.min_by(|a, b| a.1.total_cmp(&b.1));
    nearest.filter(|own| own.1 < MONSTER_TELEPORT_RANGE * it.unit).map(|it| it.0)
}

pub fn add_monster(level: &mut MapLevel, entity: usize, node: usize, teleporter: Option<usize>) {
    let up = Vec3::Y * ORIGIN_HEIGHT * level.entities[entity].unit;
    let arrival = teleporter.and_then(|it| arrival(level, it)).map(|it| it.1 + up);
    level.nodes.all[node].scripts =
        vec![Script::Monster { points: vec![Vec3::ZERO, up], arrival }, once(level, entity)];
}
