//! Finds the waypoints of platforms, lifts and enemies.

use std::collections::HashMap;

use playcrew_project::{numbers_in, words_of};

use crate::naming::{Role, has_word};
use crate::nodes::LevelNodes;

const FIRST_WORDS: &str = "start from bottom";
const LAST_WORDS: &str = "end to top target destination dest";
const MIDDLE_WORDS: &str = "waypoint waypoints wp point points stop path marker";
const CURVE_WORDS: &str = "path route curve spline bezier nurbs track";
/// A mesh of at most this many metres across can be a marker.
const MAX_MARKER_SIZE: f32 = 1.0;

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

/// Whether a node only shows a place: it is empty, small, or a copy of the traveller.
fn is_a_marker(nodes: &LevelNodes, node: usize, traveller: usize) -> bool {
    let [size, own] = [node, traveller].map(|it| nodes.world_box(it).size());
    size.max_element() <= MAX_MARKER_SIZE || size.abs_diff_eq(own, 0.02 * own.max_element())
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
        // A floor such as `Lift_Top` is where the lift leads, and no waypoint.
        let is_a_group = it.node.mesh.is_none() && it.children.len() > 1;
        let as_namesake = as_namesake.filter(|it| is_a_group || is_a_marker(nodes, node, it.0));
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
fn ungrouped(nodes: &LevelNodes, waypoints: Vec<usize>) -> Vec<usize> {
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

/// The waypoints that `found` stands for. Those that only mark a place lose their shapes.
pub fn take(nodes: &mut LevelNodes, traveller: usize, found: Vec<usize>) -> Option<Vec<usize>> {
    let (name, waypoints) = (nodes.name(traveller), ungrouped(nodes, found.clone()));
    for &node in found.iter().chain(&waypoints).filter(|it| **it != traveller) {
        let is_a_namesake = words_of(&nodes.name(node)).starts_with(&words_of(&name));
        let has_shape = nodes.has_shape(&nodes.all[node]);
        let is_only_a_marker = nodes.all[node].node.parent == Some(traveller)
            || is_a_namesake && (!has_shape || is_a_marker(nodes, node, traveller));
        let it = &mut nodes.all[node];
        it.meaning.near_miss = None;
        if is_only_a_marker {
            (it.meaning.role, it.node.mesh, it.node.collider) = (None, None, None);
            if has_shape {
                let label = "these only mark a path, and are not solid (property `travel`)";
                nodes.notes.assumed.add(label, &it.node.name);
            }
        }
    }
    if let [only] = waypoints[..]
        && words_of(&nodes.all[only].meaning.stem)
            .last()
            .is_some_and(|it| has_word(CURVE_WORDS, it))
    {
        let label = "an export has no curves, so give these their waypoints as children";
        nodes.notes.warnings.add(label, nodes.name(only));
        return None;
    }
    waypoints
        .iter()
        .for_each(|it| nodes.notes.found.add(format!("{name} goes to"), nodes.name(*it)));
    Some(waypoints)
}
