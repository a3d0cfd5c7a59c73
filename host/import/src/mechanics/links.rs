//! Works out what belongs together: keys and doors, buttons and what they work, teleporters and
//! their exits, travellers and their waypoints. A property says it, or else the names do.

mod locks;

use std::collections::{BTreeSet, HashMap, HashSet};

use playcrew_project::{numbers_in, words_of};

use super::paths;
use crate::naming::Role;
use crate::nodes::LevelNodes;

const TARGET: &str = "target targets destination opens";
const EXIT_WORDS: &str = "out exit destination dest target to end";
const ENTRANCE_WORDS: &str = "in entry entrance source from start";

#[derive(Default)]
pub struct Links {
    /// What each button works, and where each pad or teleporter leads.
    pub targets: HashMap<usize, Vec<usize>>,
    pub waypoints: HashMap<usize, Vec<usize>>,
    /// The kind of each key, and of key that each locked door needs.
    pub key_kinds: HashMap<usize, String>,
    /// The doors that are locked, and have no key.
    pub keyless: HashSet<usize>,
}

/// What tells a node from others of its role: its own words, letters and numbers.
#[derive(PartialEq)]
struct Label {
    words: BTreeSet<String>,
    numbers: Vec<u64>,
}

impl Label {
    fn of(nodes: &LevelNodes, node: usize) -> Self {
        let it = &nodes.all[node].meaning;
        let letters = words_of(&it.stem).into_iter().filter(|it| it.len() == 1);
        Self {
            words: it.labels.iter().cloned().chain(letters).collect(),
            numbers: numbers_in(&it.stem),
        }
    }
}

/// Those of `candidates` that are labelled as `node` is, or else share a word with it.
fn namesakes(nodes: &LevelNodes, node: usize, candidates: &[usize]) -> Vec<usize> {
    let own = Label::of(nodes, node);
    let with = |test: &dyn Fn(Label) -> bool| {
        Vec::from_iter(
            candidates.iter().copied().filter(|it| *it != node && test(Label::of(nodes, *it))),
        )
    };
    let same = with(&|it| it == own);
    let found = if same.is_empty() { with(&|it| !it.words.is_disjoint(&own.words)) } else { same };
    nodes.in_own_copy(node, found)
}

fn is_named_beyond_doubt(nodes: &LevelNodes, node: usize) -> bool {
    let it = &nodes.all[node].meaning;
    it.is_role_stated || it.labels.is_empty()
}

impl Links {
    /// Also takes its role from a node that is named doubtfully, and has no partner.
    pub fn find(nodes: &mut LevelNodes) -> Self {
        let mut links = Self::default();
        links.find_waypoints(nodes);
        links.find_stated_targets(nodes);
        links.find_locks(nodes);
        links.find_buttons(nodes);
        links.find_locks_for_spare_keys(nodes);
        links.find_teleporters(nodes);
        links.doubt_the_unlinked(nodes);
        links.find_hinges(nodes);
        links
    }

    pub fn is_targeted(&self, node: usize) -> bool {
        self.targets.values().any(|it| it.contains(&node))
    }

    fn find_waypoints(&mut self, nodes: &mut LevelNodes) {
        let mut named = paths::by_name(nodes);
        for node in Vec::from_iter(nodes.kept().map(|it| it.0)) {
            let properties = match nodes.all[node].meaning.role {
                Some(Role::Lift | Role::MovingPlatform | Role::Enemy) => "path waypoints target",
                Some(Role::Hazard) => "path waypoints",
                _ => continue,
            };
            let guessed =
                named.remove(&node).filter(|_| !nodes.has_property(node, "travel height"));
            if let Some(found) = nodes.take_nodes(node, properties).or(guessed) {
                self.waypoints.extend(paths::take(nodes, node, found).map(|it| (node, it)));
            }
        }
    }

    fn find_stated_targets(&mut self, nodes: &mut LevelNodes) {
        for role in [Role::Button, Role::Trigger, Role::Key, Role::JumpPad, Role::Teleporter] {
            for node in nodes.with_role(role) {
                let is_stated = nodes.has_property(node, TARGET);
                let targets = nodes.take_nodes(node, TARGET).unwrap_or_default();
                for &target in
                    targets.iter().filter(|_| ![Role::JumpPad, Role::Teleporter].contains(&role))
                {
                    // A plain thing that a button or a key works is a door.
                    nodes.all[target].meaning.role.get_or_insert(Role::Door);
                }
                self.targets.extend(is_stated.then_some((node, targets)));
            }
        }
    }

    fn find_buttons(&mut self, nodes: &LevelNodes) {
        let buttons = [Role::Button, Role::Trigger].map(|it| nodes.with_role(it)).concat();
        let of_roles = |roles: &[Role]| {
            let all = roles.iter().flat_map(|it| nodes.with_role(*it));
            Vec::from_iter(
                all.filter(|it| !self.key_kinds.contains_key(it) && !self.is_targeted(*it)),
            )
        };
        let (doors, travellers) =
            (of_roles(&[Role::Door]), of_roles(&[Role::Lift, Role::MovingPlatform]));
        for &button in
            buttons.iter().filter(|it| !self.targets.contains_key(it)).collect::<Vec<_>>()
        {
            let it = &nodes.all[button].meaning;
            let candidates = match (it.has_word("door gate"), it.has_word("lift elevator platform"))
            {
                (true, _) => doors.clone(),
                (_, true) => travellers.clone(),
                _ if it.role == Some(Role::Trigger) && it.labels.is_empty() => continue,
                _ if doors.is_empty() || !it.labels.is_empty() => {
                    [&doors[..], &travellers].concat()
                }
                _ => doors.clone(),
            };
            let is_the_only_pair =
                candidates.len() == 1 && buttons.len() == 1 && it.labels.is_empty();
            let found =
                if is_the_only_pair { candidates } else { namesakes(nodes, button, &candidates) };
            self.targets.extend((!found.is_empty()).then_some((button, found)));
        }
    }

    fn find_teleporters(&mut self, nodes: &LevelNodes) {
        let all = Vec::from_iter(
            nodes
                .with_role(Role::Teleporter)
                .into_iter()
                .filter(|it| !self.targets.contains_key(it) && !self.is_targeted(*it)),
        );
        let has_word = |node: usize, list| nodes.all[node].meaning.has_word(list);
        let (exits, entrances): (Vec<_>, Vec<_>) =
            all.iter().partition(|it| has_word(**it, EXIT_WORDS));
        for &entrance in &entrances {
            let is_one_way = has_word(entrance, ENTRANCE_WORDS) || !exits.is_empty();
            let others = Vec::from_iter(entrances.iter().copied().filter(|it| *it != entrance));
            let candidates = if is_one_way { exits.clone() } else { others };
            // Two ends such as `Portal_1A` and `Portal_1B`, or `Portal_A1` and `Portal_A2`.
            let own = Label::of(nodes, entrance);
            let numbered = candidates
                .iter()
                .copied()
                .filter(|it| Label::of(nodes, *it).numbers == own.numbers);
            let guesses = [namesakes(nodes, entrance, &candidates), numbered.collect(), candidates];
            self.targets
                .extend(guesses.into_iter().find(|it| it.len() == 1).map(|it| (entrance, it)));
        }
    }

    /// A door that hangs alone on a keyframed node swings with it, so that node becomes the door.
    fn find_hinges(&mut self, nodes: &mut LevelNodes) {
        for door in nodes.with_role(Role::Door) {
            let is_a_hinge = |parent: &usize| {
                let it = &nodes.all[*parent];
                it.node.keyframes.is_some()
                    && nodes.all[door].node.keyframes.is_none()
                    && it.meaning.role.is_none()
                    && it.children == [door]
            };
            let Some(hinge) = nodes.all[door].node.parent.filter(is_a_hinge) else { continue };
            let own = &mut nodes.all[door].meaning;
            let moved = (own.role.take(), own.stem.clone(), std::mem::take(&mut own.properties));
            let it = &mut nodes.all[hinge].meaning;
            (it.role, it.stem) = (moved.0, moved.1);
            it.properties.extend(moved.2);
            self.targets
                .values_mut()
                .flatten()
                .filter(|it| **it == door)
                .for_each(|it| *it = hinge);
            let kind = self.key_kinds.remove(&door);
            self.key_kinds.extend(kind.map(|it| (hinge, it)));
            if self.keyless.remove(&door) {
                self.keyless.insert(hinge);
            }
        }
    }

    fn doubt_the_unlinked(&mut self, nodes: &mut LevelNodes) {
        let doors = nodes.with_role(Role::Door);
        let locks =
            HashSet::<&String>::from_iter(doors.iter().filter_map(|it| self.key_kinds.get(it)));
        for node in Vec::from_iter(nodes.kept().map(|it| it.0)) {
            let it = &nodes.all[node];
            let is_sure = is_named_beyond_doubt(nodes, node);
            let stays = match it.meaning.role {
                Some(Role::Key) => {
                    it.meaning.is_role_stated || locks.contains(&self.key_kinds[&node])
                }
                Some(Role::Door) => {
                    let is_a_plain_gate =
                        it.meaning.has_word("gate") && !it.meaning.has_word("timed auto automatic");
                    is_sure && (it.meaning.is_role_stated || !is_a_plain_gate)
                        || self.key_kinds.contains_key(&node)
                        || self.keyless.contains(&node)
                        || self.is_targeted(node)
                }
                Some(Role::Button | Role::Teleporter | Role::Lift) => {
                    is_sure
                        || self.targets.contains_key(&node)
                        || self.waypoints.contains_key(&node)
                        || it.node.keyframes.is_some()
                        || nodes.has_property(node, "travel height")
                        || self.is_targeted(node)
                }
                _ => true,
            };
            if !stays {
                nodes.all[node].meaning.doubt_role();
            }
        }
    }
}
