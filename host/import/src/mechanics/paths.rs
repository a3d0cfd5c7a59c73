//! Finds the waypoints of platforms, lifts and enemies.

use std::collections::HashMap;

use playcrew_project::words_of;

use crate::naming::{Role, has_word};
use crate::nodes::LevelNodes;

const FIRST_WORDS: &str = "start from bottom";
const LAST_WORDS: &str = "end to top target destination dest";
const MIDDLE_WORDS: &str = "waypoint waypoints wp point points stop path marker";

pub fn numbers_in(name: &str) -> Vec<u64> {
    name.split(|it: char| !it.is_ascii_digit()).filter_map(|it| it.parse().ok()).collect()
}

/// Where words such as `end` put a waypoint in its path. It is `None` for any other words.
fn rank(words: &[String]) -> Option<u8> {
    let lists = [FIRST_WORDS, MIDDLE_WORDS, LAST_WORDS];
    let list_of = |word: &String| lists.iter().position(|it| has_word(it, word));
    let found = words.iter().filter(|it| it.len() > 1).map(list_of).collect::<Option<Vec<_>>>()?;
    found.iter().copied().find(|it| *it != 1).or(found.first().copied()).map(|it| it as u8)
}

/// Of the travellers that a waypoint is named after, the one with its number, or else the nearest.
fn owner(nodes: &LevelNodes, waypoint: usize, candidates: &[usize]) -> Option<usize> {
    let stem = |node: usize| nodes.all[node].meaning.stem.as_str();
    let blender_number = |node: usize| stem(node).rsplit_once('.').map(|it| it.1);
    let fit = |it: &usize| {
        let unnumbered = stem(*it).rsplit_once('.').map_or(stem(*it), |it| it.0);
        let is_named = stem(waypoint).starts_with(stem(*it)) && blender_number(*it).is_some()
            || stem(waypoint).starts_with(unnumbered)
                && blender_number(*it) == blender_number(waypoint);
        let distance = nodes.position(*it).distance(nodes.position(waypoint));
        (is_named.then(|| stem(*it).len()), -(1000.0 * distance) as i64)
    };
    candidates.iter().copied().filter(|it| *it != waypoint).max_by_key(fit)
}

/// The waypoints that each traveller has by name, in order. One is a child such as `End`, or is
/// named after its traveller, as `Lift_Top` is.
pub fn by_name(nodes: &LevelNodes) -> HashMap<usize, Vec<usize>> {
    let travels = |node: &usize| {
        matches!(
            nodes.all[*node].meaning.role,
            Some(Role::Lift | Role::MovingPlatform | Role::Enemy)
        )
    };
    let words = |node: usize| words_of(&nodes.all[node].meaning.stem);
    let mut travellers = HashMap::<_, Vec<_>>::new();
    for node in nodes.kept().map(|it| it.0).filter(travels) {
        travellers.entry(words(node)).or_default().push(node);
    }
    let mut ranked = HashMap::<_, Vec<_>>::new();
    for (node, it) in nodes.kept().filter(|_| !travellers.is_empty()) {
        let own = words(node);
        let parent = it.node.parent.filter(travels);
        let as_child = parent.zip(rank(&own)).filter(|_| it.node.mesh.is_none());
        let as_namesake = (1..own.len()).rev().find_map(|length| {
            let (rank, named) = (rank(&own[length..])?, travellers.get(&own[..length])?);
            // A mesh on the traveller, such as `Lift_Top`, is a part of it.
            let is_a_part = parent.is_some() && it.node.mesh.is_some();
            Some((parent.or_else(|| owner(nodes, node, named)).filter(|_| !is_a_part)?, rank))
        });
        if let Some((traveller, rank)) = as_child.or(as_namesake) {
            ranked.entry(traveller).or_default().push((
                rank,
                numbers_in(&it.meaning.stem),
                own,
                node,
            ));
        }
    }
    let in_order = |(traveller, mut waypoints): (usize, Vec<(u8, _, _, usize)>)| {
        waypoints.sort();
        (traveller, waypoints.into_iter().map(|it| it.3).collect())
    };
    ranked.into_iter().map(in_order).collect()
}

/// Replaces each group among the waypoints by its children.
pub fn ungrouped(nodes: &LevelNodes, waypoints: Vec<usize>) -> Vec<usize> {
    let members = |node: usize| {
        let it = &nodes.all[node];
        let mut children = it.children.clone();
        children.sort_by_key(|it| (numbers_in(&nodes.name(*it)), nodes.name(*it)));
        if children.is_empty() || nodes.has_shape(it) { vec![node] } else { children }
    };
    indexmap::IndexSet::<_>::from_iter(waypoints.into_iter().flat_map(members))
        .into_iter()
        .collect()
}
