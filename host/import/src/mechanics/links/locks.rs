//! Works out which keys open which doors.

use std::collections::BTreeSet;

use super::{Label, Links, namesakes};
use crate::naming::{Role, has_word};
use crate::nodes::LevelNodes;

const DOOR_PROPERTIES: &str = "key locked travel stay_seconds open_seconds";
/// Words that leave no doubt that a key is for a door, as `piano` would.
const KEY_WORDS: &str = "gold golden silver bronze brass copper iron rusty red green blue yellow \
    orange purple white black boss master exit small big";
/// Doors that are less than this many metres apart are the leaves of one.
const LEAF_GAP: f32 = 0.5;

impl Links {
    pub(super) fn find_locks(&mut self, nodes: &mut LevelNodes) {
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
            let (stated, label) = (nodes.take_text(key, "key"), Label::of(nodes, key));
            // A number is part of the kind only if a door has it too.
            let is_numbered = doors.iter().any(|it| Label::of(nodes, *it) == label);
            let numbers = label.numbers.iter().filter(|_| is_numbered).map(u64::to_string);
            let kind = Vec::from_iter(label.words.into_iter().chain(numbers)).join(" ");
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

    /// Keys that fit no door by name are for the one door that nothing else works. If there is no
    /// such door, the level is not as its designer meant it.
    pub(super) fn find_locks_for_spare_keys(&mut self, nodes: &mut LevelNodes) {
        let doors = nodes.with_role(Role::Door);
        let is_spare = |key: &usize| {
            let it = &nodes.all[*key].meaning;
            (it.is_role_stated || it.labels.iter().all(|it| has_word(KEY_WORDS, it)))
                && doors.iter().all(|it| self.key_kinds.get(it) != self.key_kinds.get(key))
        };
        let keys = Vec::from_iter(nodes.with_role(Role::Key).into_iter().filter(is_spare));
        let free = Vec::from_iter(
            doors
                .into_iter()
                .filter(|it| !self.key_kinds.contains_key(it) && !self.is_targeted(*it)),
        );
        let Some((&key, &door)) = keys.first().zip(free.first()) else { return };
        let (kind, own) = (self.key_kinds[&key].clone(), nodes.world_box(door));
        let is_a_leaf = |it: &usize| {
            let words = &nodes.all[*it].meaning.labels;
            own.gap(&nodes.world_box(*it)).max_element() < LEAF_GAP
                && !self.keyless.contains(it)
                // A red key is not for a blue door.
                && (kind == "key" || !words.iter().any(|it| it != "exit" && has_word(KEY_WORDS, it)))
        };
        if free.iter().all(is_a_leaf) && keys.iter().all(|it| self.key_kinds[it] == kind) {
            return self.key_kinds.extend(free.into_iter().map(|it| (it, kind.clone())));
        }
        for key in keys {
            nodes.all[key].meaning.is_role_stated = true;
            nodes.mark_incomplete(key, "these keys open nothing until `target` names their doors");
        }
    }
}
