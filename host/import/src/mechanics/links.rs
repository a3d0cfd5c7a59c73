//! Works out what belongs together: keys and doors, buttons and what they work, teleporters and
//! their exits, travellers and their waypoints. A property says it, or else the names do.

use std::collections::{BTreeSet, HashMap, HashSet};

use playcrew_project::words_of;

use super::paths::{self, numbers_in};
use crate::naming::Role;
use crate::nodes::LevelNodes;

const TARGET: &str = "target targets destination opens";
const EXIT_WORDS: &str = "out exit destination dest target to end";
const ENTRANCE_WORDS: &str = "in entry entrance source from start";
const DOOR_PROPERTIES: &str = "key locked travel stay_seconds open_seconds";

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
    if same.is_empty() { with(&|it| !it.words.is_disjoint(&own.words)) } else { same }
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
        links.find_teleporters(nodes);
        links.doubt_the_unlinked(nodes);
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
            let Some(found) = nodes.take_nodes(node, properties).or(named.remove(&node)) else {
                continue;
            };
            let waypoints = paths::ungrouped(nodes, found.clone());
            for &waypoint in found.iter().chain(&waypoints).filter(|it| **it != node) {
                // A copy of a platform that shows where it ends is no part of the level.
                let is_a_copy =
                    words_of(&nodes.name(waypoint)).starts_with(&words_of(&nodes.name(node)));
                let it = &mut nodes.all[waypoint];
                if is_a_copy || it.node.parent == Some(node) {
                    (it.meaning.role, it.node.mesh, it.node.collider) = (None, None, None);
                }
                it.meaning.near_miss = None;
            }
            self.waypoints.insert(node, waypoints);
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

    fn find_locks(&mut self, nodes: &mut LevelNodes) {
        let (keys, doors) = (nodes.with_role(Role::Key), nodes.with_role(Role::Door));
        let mut locked = Vec::new();
        for &door in &doors {
            let is_named_so = nodes.all[door].meaning.has_word("locked key");
            nodes.all[door].meaning.is_role_stated |= nodes.has_property(door, DOOR_PROPERTIES);
            let wanted = nodes.take_text(door, "key");
            if nodes.take_flag(door, "locked").unwrap_or(is_named_so || wanted.is_some()) {
                locked.push((door, wanted));
            }
        }
        for &key in &keys {
            let (stated, Label { words, numbers }) =
                (nodes.take_text(key, "key"), Label::of(nodes, key));
            // A number is part of the kind only if a door has it too.
            let is_numbered = doors.iter().any(|it| Label::of(nodes, *it) == Label::of(nodes, key));
            let numbers = numbers.iter().filter(|_| is_numbered).map(u64::to_string);
            let kind = Vec::from_iter(words.into_iter().chain(numbers)).join(" ");
            let kind =
                stated.unwrap_or(if kind.is_empty() { "key".into() } else { kind }).to_lowercase();
            let unlocked = Vec::from_iter(doors.iter().copied().filter(|it| {
                // With some door named as locked, a plain `Key` is not for a plain `Door`.
                let is_stated = |own: &(usize, Option<String>)| own.0 == *it && own.1.is_some();
                let is_plain = kind == "key" && locked.iter().all(|own| own.0 != *it);
                !locked.iter().any(is_stated) && (locked.is_empty() || !is_plain)
            }));
            let opened =
                self.targets.remove(&key).unwrap_or_else(|| namesakes(nodes, key, &unlocked));
            self.key_kinds.extend(opened.into_iter().chain([key]).map(|it| (it, kind.clone())));
        }
        let is_in_use =
            |kind: &&String| doors.iter().any(|it| self.key_kinds.get(it) == Some(kind));
        let kinds = BTreeSet::from_iter(keys.iter().map(|it| &self.key_kinds[it]));
        let spare = Vec::from_iter(
            kinds.iter().filter(|it| kinds.len() == 1 || !is_in_use(it)).map(|it| (*it).clone()),
        );
        for (door, wanted) in locked {
            let is_it = |key: &&usize| {
                let wanted = wanted.as_deref().unwrap_or_default();
                self.key_kinds[key] == wanted.to_lowercase() || nodes.named(wanted) == Some(**key)
            };
            let kind = match (&wanted, &spare[..]) {
                (Some(_), _) => keys.iter().find(is_it).map(|it| self.key_kinds[it].clone()),
                (None, [only]) if nodes.all[door].meaning.labels.is_empty() || only == "key" => {
                    Some(self.key_kinds.get(&door).unwrap_or(only).clone())
                }
                (None, _) => self.key_kinds.get(&door).cloned(),
            };
            match kind {
                Some(kind) => _ = self.key_kinds.insert(door, kind),
                None => _ = self.keyless.insert(door),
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
