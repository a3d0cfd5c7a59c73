//! The nodes of an exported level, each with its unique name, its role and whether it is solid.

use std::collections::{HashMap, HashSet};

use glam::{Affine3A, Quat};
use playcrew_project::{Error, Result};
use playcrew_scene::{Geometry, ModelFile, Names, Node};

use crate::naming::{NodeMeaning, Role, Suffix};
use crate::{Options, Place, Solid};

/// The widest node, in metres, that can still be a marker rather than an area.
const MAX_MARKER_WIDTH: f32 = 2.5;

pub struct LevelNode {
    pub node: Node,
    pub meaning: NodeMeaning,
    pub matrix: Affine3A,
    pub children: Vec<usize>,
    pub is_skipped: bool,
    pub is_solid: bool,
}

pub struct LevelNodes {
    /// One for each node, parents first.
    pub all: Vec<LevelNode>,
    /// One for each mesh. `None` if it has no triangles.
    pub meshes: Vec<Option<Geometry>>,
    pub names: Names,
}

impl LevelNodes {
    pub fn new(file: &ModelFile, options: &Options) -> Result<Self> {
        let meshes = (0..file.meshes.len())
            .map(|it| Some(file.geometry(it)).filter(|it| !it.triangles.is_empty()));
        let mut nodes = Self { all: Vec::new(), meshes: meshes.collect(), names: Names::default() };
        let mut counts = HashMap::<&str, usize>::new();
        file.nodes.iter().for_each(|it| *counts.entry(&it.name).or_default() += 1);
        for (number, source) in file.nodes.iter().enumerate() {
            let mut node = source.clone();
            node.position += node.mesh.map_or(glam::Vec3::ZERO, |it| file.meshes[it].pivot);
            let parent = node.parent.map(|it| &nodes.all[it]);
            if parent.is_none() {
                let upright = if options.z_up == Some(true) {
                    Quat::from_rotation_x(-90f32.to_radians())
                } else {
                    Quat::IDENTITY
                };
                let scale = options.scale.unwrap_or(1.0);
                (node.position, node.rotation, node.scale) =
                    (upright * node.position * scale, upright * node.rotation, node.scale * scale);
            }
            // Qualify a repeated name with its parent's, so that adding a node of that name
            // elsewhere does not renumber this one.
            let qualified_name = parent
                .filter(|_| counts[source.name.as_str()] > 1)
                .map(|it| format!("{}/{}", it.node.name, node.name));
            node.name = nodes.names.unique(qualified_name.as_ref().unwrap_or(&node.name));
            let meaning = NodeMeaning::of(&source.name, &node.extras);
            let local =
                Affine3A::from_scale_rotation_translation(node.scale, node.rotation, node.position);
            let entry = LevelNode {
                matrix: parent.map_or(local, |it| it.matrix * local),
                is_skipped: meaning.suffix == Some(Suffix::Skipped)
                    || parent.is_some_and(|it| it.is_skipped),
                children: Vec::new(),
                is_solid: false,
                node,
                meaning,
            };
            if let Some(parent) = entry.node.parent
                && !entry.is_skipped
            {
                nodes.all[parent].children.push(number);
            }
            nodes.all.push(entry);
        }
        nodes.assign_roles(options)?;
        nodes.choose_solids(options);
        Ok(nodes)
    }

    pub fn kept(&self) -> impl Iterator<Item = (usize, &LevelNode)> {
        self.all.iter().enumerate().filter(|(_, it)| !it.is_skipped)
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = (usize, &LevelNode)> {
        self.kept().filter(move |(_, it)| it.meaning.role == Some(role))
    }

    pub fn geometry(&self, entry: &LevelNode) -> Option<&Geometry> {
        self.meshes[entry.node.mesh?].as_ref()
    }

    /// A node and its descendants.
    pub fn subtree(&self, root: usize) -> impl Iterator<Item = &LevelNode> {
        let mut waiting = vec![root];
        std::iter::from_fn(move || {
            waiting.pop().map(|it| &self.all[it]).inspect(|it| waiting.extend(&it.children))
        })
    }

    pub fn find(&self, name: &str) -> Result<usize> {
        let exact = self.kept().find(|(_, it)| it.node.name == name);
        let found =
            exact.or_else(|| self.kept().find(|(_, it)| it.node.name.eq_ignore_ascii_case(name)));
        found
            .map(|it| it.0)
            .ok_or_else(|| Error::unknown("node", name, self.kept().map(|(_, it)| &it.node.name)))
    }

    fn ancestors(&self, of: usize) -> impl Iterator<Item = &LevelNode> {
        std::iter::successors(self.all[of].node.parent, |it| self.all[*it].node.parent)
            .map(|it| &self.all[it])
    }

    /// Whether a node that is named like a marker is really a level or a room, judging by its size
    /// and contents.
    fn is_area_not_marker(&self, number: usize, role: Role) -> bool {
        let is_start_or_goal = |it: &LevelNode| {
            it.meaning.role.is_some_and(|own| {
                own != role && [Role::Spawn, Role::Goal, Role::Player].contains(&own)
            })
        };
        let width =
            self.bounds(number, Affine3A::IDENTITY).map_or(0.0, |it| it.size().x.min(it.size().z));
        let (entry, holds_start_or_goal) = (
            &self.all[number],
            role != Role::Spawn && self.subtree(number).skip(1).any(is_start_or_goal),
        );
        let is_a_group = !entry.children.is_empty() && !entry.meaning.is_plural;
        match role {
            Role::Player => false,
            Role::Spawn => width > MAX_MARKER_WIDTH,
            Role::Hazard => holds_start_or_goal,
            _ => holds_start_or_goal || is_a_group && width > 3.0 * MAX_MARKER_WIDTH,
        }
    }

    fn assign_roles(&mut self, options: &Options) -> Result<()> {
        for number in 0..self.all.len() {
            let entry = &self.all[number];
            let Some(role) = entry.meaning.role else { continue };
            if self.is_area_not_marker(number, role) {
                let meaning = &mut self.all[number].meaning;
                meaning.hint = meaning.role.take();
                continue;
            }
            let is_group = !entry.children.is_empty() && self.geometry(entry).is_none();
            let has_child_of_same_role =
                entry.children.iter().any(|it| self.all[*it].meaning.role == Some(role));
            // Pass the role down to the children: each part of a hazard is a hazard, and each child
            // of a group such as `Checkpoints` is a checkpoint.
            if role == Role::Hazard
                && self.subtree(number).skip(1).any(|it| self.geometry(it).is_some())
                || is_group && entry.meaning.is_plural
            {
                for child in entry.children.clone() {
                    let it = &mut self.all[child];
                    let is_plain = it.meaning.suffix.is_none()
                        && it.node.light.is_none()
                        && it.node.camera.is_none();
                    it.meaning.role = it.meaning.role.or(is_plain.then_some(role));
                }
                self.all[number].meaning.role = (!is_group).then_some(role);
            } else if has_child_of_same_role {
                for child in entry.children.clone() {
                    self.all[child].meaning.role.take_if(|it| *it == role);
                }
            }
        }
        if let Some(goal) = &options.goal {
            // A building that is named as the goal stays solid, and gets a goal on top.
            let named = if let Place::Node(name) = goal { Some(self.find(name)?) } else { None };
            for (number, entry) in self
                .all
                .iter_mut()
                .enumerate()
                .filter(|(_, it)| it.meaning.role == Some(Role::Goal))
            {
                entry.meaning.role = entry.meaning.role.filter(|_| named == Some(number));
            }
        }
        Ok(())
    }

    fn choose_solids(&mut self, options: &Options) {
        let is_proxy = |it: &LevelNode| {
            matches!(it.meaning.suffix, Some(Suffix::Solid { is_hidden: true, .. }))
        };
        let proxies = self.kept().filter(|(_, it)| is_proxy(it));
        let proxies: HashSet<_> =
            proxies.map(|(_, it)| (it.node.parent, it.meaning.stem.clone())).collect();
        for number in 0..self.all.len() {
            let it = &self.all[number];
            let has_proxy = [it.node.parent, Some(number)]
                .iter()
                .any(|at| proxies.contains(&(*at, it.meaning.stem.clone())));
            let is_part_of = |roles: &[Role]| {
                self.ancestors(number)
                    .chain([it])
                    .any(|it| it.meaning.role.is_some_and(|role| roles.contains(&role)))
            };
            self.all[number].is_solid = match it.meaning.suffix {
                _ if it.is_skipped || is_part_of(&[Role::Player]) => false,
                // A spawn pad can be solid. Any other role needs the entity's only collider for its
                // trigger.
                Some(_) => {
                    it.meaning.role.is_none_or(|role| role == Role::Spawn)
                        && (self.geometry(it).is_some() || is_proxy(it))
                }
                None => {
                    self.geometry(it).is_some()
                        && it.meaning.role.is_none()
                        && !has_proxy
                        && options.colliders != Some(Solid::Marked)
                        && !is_part_of(&[Role::Goal, Role::Checkpoint, Role::Pickup, Role::Spawn])
                }
            };
        }
    }
}
