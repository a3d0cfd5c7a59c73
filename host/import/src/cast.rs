//! Each node's part in the level: its unique name, its role, and whether it is solid.

use std::collections::{HashMap, HashSet};

use glam::{Affine3A, Quat};
use playcrew_project::{Error, Result};
use playcrew_scene::{Geometry, ModelFile, Names, Node};

use crate::naming::{Meaning, Role, Suffix};
use crate::{Options, Place, Solid};

/// In metres.
const WIDEST_MARKER: f32 = 2.5;

pub struct Member {
    pub node: Node,
    pub meaning: Meaning,
    pub matrix: Affine3A,
    pub children: Vec<usize>,
    pub is_skipped: bool,
    pub is_solid: bool,
}

pub struct Cast {
    /// One for each node, parents first.
    pub members: Vec<Member>,
    /// One for each mesh. `None` if it has no triangles.
    pub meshes: Vec<Option<Geometry>>,
    pub names: Names,
}

impl Cast {
    pub fn new(file: &ModelFile, options: &Options) -> Result<Self> {
        let meshes = (0..file.meshes.len())
            .map(|it| Some(file.geometry(it)).filter(|it| !it.triangles.is_empty()));
        let mut cast =
            Self { members: Vec::new(), meshes: meshes.collect(), names: Names::default() };
        let mut counts = HashMap::<&str, usize>::new();
        file.nodes.iter().for_each(|it| *counts.entry(&it.name).or_default() += 1);
        for (number, source) in file.nodes.iter().enumerate() {
            let mut node = source.clone();
            node.position += node.mesh.map_or(glam::Vec3::ZERO, |it| file.meshes[it].pivot);
            let parent = node.parent.map(|it| &cast.members[it]);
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
            // By its parent first, so that adding a namesake elsewhere does not renumber it.
            let twin = parent
                .filter(|_| counts[source.name.as_str()] > 1)
                .map(|it| format!("{}/{}", it.node.name, node.name));
            node.name = cast.names.unique(twin.as_ref().unwrap_or(&node.name));
            let meaning = Meaning::of(&source.name, &node.extras);
            let local =
                Affine3A::from_scale_rotation_translation(node.scale, node.rotation, node.position);
            let member = Member {
                matrix: parent.map_or(local, |it| it.matrix * local),
                is_skipped: meaning.suffix == Some(Suffix::Skipped)
                    || parent.is_some_and(|it| it.is_skipped),
                children: Vec::new(),
                is_solid: false,
                node,
                meaning,
            };
            member
                .node
                .parent
                .filter(|_| !member.is_skipped)
                .inspect(|it| cast.members[*it].children.push(number));
            cast.members.push(member);
        }
        cast.assign_roles(options)?;
        cast.choose_solids(options);
        Ok(cast)
    }

    pub fn kept(&self) -> impl Iterator<Item = (usize, &Member)> {
        self.members.iter().enumerate().filter(|(_, it)| !it.is_skipped)
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = (usize, &Member)> {
        self.kept().filter(move |(_, it)| it.meaning.role == Some(role))
    }

    pub fn geometry(&self, member: &Member) -> Option<&Geometry> {
        self.meshes[member.node.mesh?].as_ref()
    }

    /// It and its descendants.
    pub fn subtree(&self, root: usize) -> impl Iterator<Item = &Member> {
        let mut waiting = vec![root];
        std::iter::from_fn(move || {
            waiting.pop().map(|it| &self.members[it]).inspect(|it| waiting.extend(&it.children))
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

    fn ancestors(&self, of: usize) -> impl Iterator<Item = &Member> {
        std::iter::successors(self.members[of].node.parent, |it| self.members[*it].node.parent)
            .map(|it| &self.members[it])
    }

    /// A level or a room may be named like a marker, and is told from one by what it holds.
    fn is_a_place(&self, number: usize, role: Role) -> bool {
        let is_an_end = |it: &Member| {
            it.meaning.role.is_some_and(|own| {
                own != role && [Role::Spawn, Role::Goal, Role::Player].contains(&own)
            })
        };
        let width =
            self.bounds(number, Affine3A::IDENTITY).map_or(0.0, |it| it.size().x.min(it.size().z));
        let (member, holds_an_end) = (
            &self.members[number],
            role != Role::Spawn && self.subtree(number).skip(1).any(is_an_end),
        );
        let is_a_group = !member.children.is_empty() && !member.meaning.is_plural;
        match role {
            Role::Player => false,
            Role::Spawn => width > WIDEST_MARKER,
            Role::Hazard => holds_an_end,
            _ => holds_an_end || is_a_group && width > 3.0 * WIDEST_MARKER,
        }
    }

    fn assign_roles(&mut self, options: &Options) -> Result<()> {
        for number in 0..self.members.len() {
            let member = &self.members[number];
            let Some(role) = member.meaning.role else { continue };
            if self.is_a_place(number, role) {
                let meaning = &mut self.members[number].meaning;
                meaning.hint = meaning.role.take();
                continue;
            }
            let is_group = !member.children.is_empty() && self.geometry(member).is_none();
            let has_namesake =
                member.children.iter().any(|it| self.members[*it].meaning.role == Some(role));
            // Each part of a hazard kills where it is, and each of `Checkpoints` is one.
            if role == Role::Hazard
                && self.subtree(number).skip(1).any(|it| self.geometry(it).is_some())
                || is_group && member.meaning.is_plural
            {
                for child in member.children.clone() {
                    let it = &mut self.members[child];
                    let is_plain = it.meaning.suffix.is_none()
                        && it.node.light.is_none()
                        && it.node.camera.is_none();
                    it.meaning.role = it.meaning.role.or(is_plain.then_some(role));
                }
                self.members[number].meaning.role = (!is_group).then_some(role);
            } else if has_namesake {
                for child in member.children.clone() {
                    self.members[child].meaning.role.take_if(|it| *it == role);
                }
            }
        }
        if let Some(goal) = &options.goal {
            // A building that is named as the goal stays solid, and gets a goal on top.
            let named = if let Place::Node(name) = goal { Some(self.find(name)?) } else { None };
            for (number, member) in self
                .members
                .iter_mut()
                .enumerate()
                .filter(|(_, it)| it.meaning.role == Some(Role::Goal))
            {
                member.meaning.role = member.meaning.role.filter(|_| named == Some(number));
            }
        }
        Ok(())
    }

    fn choose_solids(&mut self, options: &Options) {
        let is_proxy =
            |it: &Member| matches!(it.meaning.suffix, Some(Suffix::Solid { is_hidden: true, .. }));
        let proxies = self.kept().filter(|(_, it)| is_proxy(it));
        let proxies: HashSet<_> =
            proxies.map(|(_, it)| (it.node.parent, it.meaning.stem.clone())).collect();
        for number in 0..self.members.len() {
            let it = &self.members[number];
            let has_proxy = [it.node.parent, Some(number)]
                .iter()
                .any(|at| proxies.contains(&(*at, it.meaning.stem.clone())));
            let is_part_of = |roles: &[Role]| {
                self.ancestors(number)
                    .chain([it])
                    .any(|it| it.meaning.role.is_some_and(|role| roles.contains(&role)))
            };
            self.members[number].is_solid = match it.meaning.suffix {
                _ if it.is_skipped || is_part_of(&[Role::Player]) => false,
                // A marked pad is ground. Any other role needs its one collider for a trigger.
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
