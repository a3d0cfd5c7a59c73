//! A map's entities beside the nodes that are made of them, and the signals between them.

use std::collections::HashMap;

use playcrew_scene::Bounds;

use super::class::Class;
use super::entity::MapEntity;
use crate::nodes::LevelNodes;
use crate::scripts::{Script, Signal};
use crate::sensors::face_points;

/// A shot carries this many units.
const SHOT_RANGE: f32 = 2048.0;

pub struct MapLevel<'a> {
    pub entities: Vec<MapEntity<'a>>,
    pub classes: Vec<Class>,
    pub nodes: LevelNodes,
    /// The node of each entity that has one.
    pub node_of: Vec<Option<usize>>,
    /// The entities that have each `targetname`.
    named: HashMap<&'a str, Vec<usize>>,
    /// The entities that are activated when an entity is, itself among them.
    pub groups: HashMap<usize, Vec<usize>>,
}

impl<'a> MapLevel<'a> {
    pub fn new(entities: Vec<MapEntity<'a>>, nodes: LevelNodes) -> Self {
        let mut named = HashMap::<_, Vec<_>>::new();
        for (number, it) in entities.iter().enumerate() {
            if let Some(name) = it.text("targetname") {
                named.entry(name).or_default().push(number);
            }
        }
        // A mapper's trick gives a harmless class the code of another.
        let class = |it: &MapEntity| match Class::of(it.class) {
            Class::Point if !it.brushes.is_empty() || it.text("touch").is_some() => Class::Unknown,
            class => class,
        };
        let (classes, node_of) = (entities.iter().map(class).collect(), vec![None; entities.len()]);
        Self { entities, classes, nodes, node_of, named, groups: HashMap::new() }
    }

    /// The entities that the key `target` or `killtarget` of an entity names.
    pub fn named_by(&self, entity: usize, key: &str) -> &[usize] {
        self.entities[entity].text(key).and_then(|it| self.named.get(it)).map_or(&[], Vec::as_slice)
    }

    /// Whatever activates `entity` is to activate `other` too.
    pub fn activate_with(&mut self, entity: usize, other: usize) {
        self.groups.entry(entity).or_insert_with(|| vec![entity]).push(other);
    }

    pub fn names_of(&self, entities: impl IntoIterator<Item = usize>) -> Vec<String> {
        let nodes = indexmap::IndexSet::<_>::from_iter(
            entities.into_iter().filter_map(|it| self.node_of[it]),
        );
        nodes.into_iter().map(|it| self.nodes.name(it)).collect()
    }

    /// Whether firing an entity could change anything.
    pub fn has_targets(&self, entity: usize) -> bool {
        self.named_by(entity, "target").iter().any(|it| self.classes[*it].can_be_activated())
            || !self.named_by(entity, "killtarget").is_empty()
    }

    /// What an entity does when it fires.
    pub fn signal(&self, entity: usize) -> Signal {
        let targets = self
            .named_by(entity, "target")
            .iter()
            .filter(|it| self.classes[**it].can_be_activated());
        let targets = targets
            .flat_map(|it| self.groups.get(it).map_or(std::slice::from_ref(it), Vec::as_slice));
        let removes = self.names_of(self.named_by(entity, "killtarget").iter().copied());
        Signal {
            removes: Some(removes).filter(|it| !it.is_empty()),
            delay: self.entities[entity].number("delay"),
            ..Signal::to(self.names_of(targets.copied()))
        }
    }

    /// The script that fires when the player shoots at `bounds`, for a node at their centre.
    pub fn shot(&self, entity: usize, bounds: Bounds) -> Script {
        Script::Use {
            reach: Some(SHOT_RANGE * self.entities[entity].unit),
            points: face_points(bounds, bounds.centre()),
        }
    }
}
