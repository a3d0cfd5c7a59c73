//! The nodes of a level, each with a unique name and with what the import has made of it.

use std::collections::HashMap;

use glam::Affine3A;
use playcrew_project::{Error, Result};
use playcrew_scene::{Entity, Geometry, ModelFile, Names, Node};

use crate::naming::{NodeMeaning, Role};
use crate::scripts::Script;
use crate::summary::Notes;

pub struct LevelNode {
    pub node: Node,
    pub meaning: NodeMeaning,
    pub matrix: Affine3A,
    pub children: Vec<usize>,
    pub is_skipped: bool,
    pub is_solid: bool,
    /// Other nodes had its name, so it is now named as in `Room/Crate`.
    pub is_name_shared: bool,
    pub scripts: Vec<Script>,
    /// For a map, the number of the file's node that it was made from.
    pub file_node: Option<usize>,
}

impl LevelNode {
    pub fn is_a_trigger(&self) -> bool {
        self.node.collider.as_ref().is_some_and(|it| it.is_trigger)
    }

    pub fn has_solid_collider(&self) -> bool {
        self.node.collider.as_ref().is_some_and(|it| !it.is_trigger)
    }
}

pub struct LevelNodes {
    /// One for each node, parents first.
    pub all: Vec<LevelNode>,
    /// One for each mesh. `None` if it has no triangles.
    pub meshes: Vec<Option<Geometry>>,
    pub names: Names,
    numbers: HashMap<String, usize>,
    pub is_from_blender: bool,
    pub notes: Notes,
}

impl LevelNodes {
    /// Has the file's meshes, and none of its nodes yet.
    pub fn empty(file: &ModelFile) -> Self {
        let meshes = (0..file.meshes.len())
            .map(|it| Some(file.geometry(it)).filter(|it| !it.triangles.is_empty()));
        Self {
            all: Vec::new(),
            meshes: meshes.collect(),
            names: Names::default(),
            numbers: HashMap::new(),
            is_from_blender: file.generator.contains("Blender"),
            notes: Notes::default(),
        }
    }

    /// Returns the node's number. Its name is made unique.
    pub fn push(&mut self, mut node: Node, meaning: NodeMeaning, is_skipped: bool) -> usize {
        let (number, parent) = (self.all.len(), node.parent.map(|it| &self.all[it]));
        node.name = self.names.unique(&node.name);
        let local =
            Affine3A::from_scale_rotation_translation(node.scale, node.rotation, node.position);
        let entry = LevelNode {
            matrix: parent.map_or(local, |it| it.matrix * local),
            is_skipped: is_skipped || parent.is_some_and(|it| it.is_skipped),
            children: Vec::new(),
            is_solid: false,
            is_name_shared: false,
            scripts: Vec::new(),
            file_node: None,
            node,
            meaning,
        };
        if !entry.is_skipped {
            self.numbers.insert(entry.node.name.clone(), number);
            self.numbers.entry(entry.node.name.to_lowercase()).or_insert(number);
            if let Some(parent) = entry.node.parent {
                self.all[parent].children.push(number);
            }
        }
        self.all.push(entry);
        number
    }

    pub fn kept(&self) -> impl Iterator<Item = (usize, &LevelNode)> {
        self.all.iter().enumerate().filter(|(_, it)| !it.is_skipped)
    }

    pub fn with_role(&self, role: Role) -> Vec<usize> {
        self.kept().filter(|(_, it)| it.meaning.role == Some(role)).map(|it| it.0).collect()
    }

    pub fn name(&self, node: usize) -> String {
        self.all[node].node.name.clone()
    }

    pub fn geometry(&self, entry: &LevelNode) -> Option<&Geometry> {
        self.meshes[entry.node.mesh?].as_ref()
    }

    /// The numbers of a node and its descendants, parents first.
    pub fn family(&self, root: usize) -> impl Iterator<Item = usize> + Clone {
        let mut waiting = vec![root];
        std::iter::from_fn(move || {
            waiting.pop().inspect(|it| waiting.extend(self.all[*it].children.iter().rev()))
        })
    }

    /// A node and its descendants.
    pub fn subtree(&self, root: usize) -> impl Iterator<Item = &LevelNode> + Clone {
        self.family(root).map(|it| &self.all[it])
    }

    /// The numbers of a node and its ancestors.
    pub fn lineage(&self, of: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(of), |it| self.all[*it].node.parent)
    }

    /// Whether a node or one of its descendants is solid.
    pub fn has_solids(&self, root: usize) -> bool {
        self.subtree(root).any(|it| it.is_solid)
    }

    /// Whether a node or one of its ancestors has the role.
    pub fn is_in(&self, node: usize, role: Role) -> bool {
        self.lineage(node).any(|it| self.all[it].meaning.role == Some(role))
    }

    pub fn named(&self, name: &str) -> Option<usize> {
        self.numbers.get(name).or_else(|| self.numbers.get(&name.to_lowercase())).copied()
    }

    /// For a node in one of several copies of a prefab, those of `others` that are in the same copy.
    /// It is all of them if none is.
    pub fn in_own_copy(&self, node: usize, others: Vec<usize>) -> Vec<usize> {
        let copies = self.lineage(node).skip(1).filter(|_| self.all[node].is_name_shared);
        let members = |root: usize| {
            Vec::from_iter(
                others.iter().copied().filter(|it| self.lineage(*it).any(|it| it == root)),
            )
        };
        copies.map(members).find(|it| !it.is_empty()).unwrap_or(others)
    }

    /// The node that `name` means in a property of `node`.
    pub fn named_by(&self, node: usize, name: &str) -> Option<usize> {
        let is_it = |it: &LevelNode| {
            it.is_name_shared
                && it.node.name.rsplit('/').next().is_some_and(|it| it.eq_ignore_ascii_case(name))
        };
        let namesakes = self.kept().filter(|it| is_it(it.1)).map(|it| it.0).chain(self.named(name));
        match self.in_own_copy(node, namesakes.collect())[..] {
            [only] => Some(only),
            _ => self.named(name),
        }
    }

    pub fn find(&self, name: &str) -> Result<usize> {
        self.named(name)
            .ok_or_else(|| Error::unknown("node", name, self.kept().map(|(_, it)| &it.node.name)))
    }

    /// Records that a node cannot do what it is meant to. `why` is a warning's label.
    pub fn mark_incomplete(&mut self, node: usize, why: &str) {
        self.all[node].meaning.tags.push(Entity::INCOMPLETE_TAG.into());
        self.notes.warnings.add(why, self.name(node));
    }
}
