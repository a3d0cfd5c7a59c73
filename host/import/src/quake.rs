//! Makes a level of a Quake map, with its doors, keys, lifts and teleporters, and with no combat.

mod brushes;
mod class;
mod entity;
mod items;
mod level;
mod movers;
pub(crate) mod text;
mod triggers;

use glam::Vec3;
use playcrew_scene::components::Light;
use playcrew_scene::map::MAP_UNIT;
use playcrew_scene::{Bounds, ModelFile, Node};

use crate::naming::{NodeMeaning, Role};
use crate::nodes::LevelNodes;
use crate::options::Options;
use class::Class;
use entity::MapEntity;
use level::MapLevel;

const NORMAL_SKILL: u8 = 1;

/// Whether an entity makes a difference to a game with no combat.
fn is_needed(level: &MapLevel, entity: usize, destinations: &[usize]) -> bool {
    let it = &level.entities[entity];
    match level.classes[entity] {
        Class::Trigger | Class::Relay | Class::Counter | Class::Item | Class::Monster => {
            level.has_targets(entity)
        }
        Class::Point | Class::Combat | Class::Ignored => destinations.contains(&entity),
        Class::Unknown => {
            !it.brushes.is_empty()
                || level.has_targets(entity)
                || it.text("_external_map").is_some()
        }
        _ => true,
    }
}

fn add_point(level: &mut MapLevel, entity: usize) -> usize {
    let (it, class) = (&level.entities[entity], level.classes[entity]);
    let is_start = class == Class::Start;
    let light = (class == Class::Light).then(|| {
        let range = it.metres("light", 300.0).abs();
        Light { range, intensity: 2.5, cast_shadows: false, ..Light::default() }
    });
    let position =
        it.origin() - Vec3::Y * if is_start { triggers::ORIGIN_HEIGHT * it.unit } else { 0.0 };
    let meaning = NodeMeaning { role: is_start.then_some(Role::Spawn), ..NodeMeaning::default() };
    level.nodes.push(Node { position, light, ..Node::named(it.label()) }, meaning, false)
}

fn add_node(
    level: &mut MapLevel,
    file: &ModelFile,
    entity: usize,
    bounds: Option<Bounds>,
) -> Option<usize> {
    let (it, class) = (&level.entities[entity], level.classes[entity]);
    let offset = bounds.map_or(Vec3::ZERO, |it| movers::start_offset(level, entity, it));
    match (class, bounds) {
        (Class::Key | Class::Item, _) => None,
        (Class::World, _) => brushes::add(&mut level.nodes, file, it, offset, |_| true),
        (Class::Illusion, _) => brushes::add(&mut level.nodes, file, it, offset, |_| false),
        (Class::Door | Class::SecretDoor | Class::Button | Class::Plat | Class::Train, _) => {
            brushes::add(&mut level.nodes, file, it, offset, |it| !it.is_liquid())
        }
        (Class::Unknown, Some(_)) if it.class.starts_with("func_") => {
            brushes::add(&mut level.nodes, file, it, offset, |_| true)
        }
        // Quake's triggers are the boxes around their brushes.
        (_, Some(bounds)) => Some(level.nodes.add_fixed_sensor(it.label(), bounds, Vec::new())),
        (_, None) => Some(add_point(level, entity)),
    }
}

fn add_scripts(level: &mut MapLevel, entity: usize, node: usize, boxes: &[Option<Bounds>]) {
    let bounds = boxes[entity].unwrap_or(Bounds::around(level.nodes.position(node), Vec3::ZERO));
    match level.classes[entity] {
        Class::Door => movers::add_door(level, entity, node, boxes),
        Class::SecretDoor => movers::add_secret_door(level, entity, node, bounds),
        Class::Button => movers::add_button(level, entity, node, bounds),
        Class::Plat => movers::add_plat(level, entity, node, bounds),
        Class::Train => movers::add_train(level, entity, node),
        Class::Trigger
        | Class::Relay
        | Class::Counter
        | Class::Teleport
        | Class::Push
        | Class::Hurt
        | Class::Exit => {
            triggers::add(level, entity, node, bounds);
        }
        Class::Monster => {
            items::add_monster(level, entity, node, items::teleporter_of(level, entity, boxes))
        }
        Class::Unknown => {
            level.nodes.mark_incomplete(node, "these are of unknown classes, and do nothing")
        }
        _ => {}
    }
}

/// Lists how many entities of each class came in, and which classes did not.
fn list_classes(level: &mut MapLevel, is_needed: &[bool]) {
    let mut counts = indexmap::IndexMap::<_, usize>::new();
    for ((it, class), is_needed) in level.entities.iter().zip(&level.classes).zip(is_needed) {
        match class {
            Class::Unknown => level.nodes.notes.warnings.add("unknown classes", it.class),
            Class::Item | Class::Monster | Class::Combat if !is_needed => {
                level.nodes.notes.found.add("left out, since there is no combat", it.class);
            }
            Class::World | Class::Illusion | Class::Point | Class::Light => {}
            _ if *is_needed => *counts.entry(it.class).or_default() += 1,
            _ => {}
        }
    }
    counts.sort_keys();
    counts
        .iter()
        .for_each(|(class, count)| level.nodes.notes.found.say(format!("{class}: {count}")));
}

pub fn read(file: &ModelFile, options: &Options) -> LevelNodes {
    let (unit, skill) = (options.scale.unwrap_or(MAP_UNIT), options.skill.unwrap_or(NORMAL_SKILL));
    let mut level = MapLevel::new(MapEntity::all(file, unit, skill), LevelNodes::empty(file));
    if options.skill.is_none() {
        level.nodes.notes.assumed.say("the skill is normal (--skill)");
    }
    if !level.classes.contains(&Class::Start) {
        let other = level.entities.iter().position(|it| it.class.starts_with("info_player_"));
        other.into_iter().for_each(|it| level.classes[it] = Class::Start);
    }
    let all = 0..level.entities.len();
    let boxes =
        Vec::from_iter(level.entities.iter().map(|it| brushes::bounds(&level.nodes, file, it)));
    let teleporters = all.clone().filter(|it| level.classes[*it] == Class::Teleport);
    let destinations =
        Vec::from_iter(teleporters.filter_map(|it| Some(triggers::arrival(&level, it)?.0)));
    let needed = Vec::from_iter(all.clone().map(|it| is_needed(&level, it, &destinations)));
    let chosen = Vec::from_iter(all.filter(|it| needed[*it]));
    list_classes(&mut level, &needed);
    movers::link_doors(&mut level, &boxes);
    for &entity in &chosen {
        level.node_of[entity] = add_node(&mut level, file, entity, boxes[entity]);
        if let Some(node) = level.node_of[entity] {
            level.nodes.all[node].file_node.get_or_insert(level.entities[entity].file_node);
        }
        if level.classes[entity] == Class::Monster {
            // What activates its teleporter brings the monster in.
            let teleporter = items::teleporter_of(&level, entity, &boxes);
            teleporter.into_iter().for_each(|it| level.activate_with(it, entity));
        }
    }
    for &entity in &chosen {
        level.node_of[entity]
            .into_iter()
            .for_each(|node| add_scripts(&mut level, entity, node, &boxes));
    }
    for &entity in chosen
        .iter()
        .filter(|it| matches!(level.classes[**it], Class::Key | Class::Item))
        .collect::<Vec<_>>()
    {
        items::add_item(&mut level, entity);
    }
    if options.goal.is_some() {
        for exit in level.nodes.with_role(Role::Goal) {
            let it = &mut level.nodes.all[exit];
            if options.goal != Some(crate::options::Place::Node(it.node.name.clone())) {
                (it.meaning.role, it.scripts) = (None, Vec::new());
            }
        }
    }
    level.nodes
}
