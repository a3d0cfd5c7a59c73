//! Works out the shapes of Godot's areas.
//!
//! Godot 4.6 lists an area's shape, but writes `"trigger": null` in place of the reference to it. It
//! lists each distinct shape once, in the order of the nodes that first use them. So the shapes that
//! lie between those of two solids belong to the areas between those solids.

use std::collections::HashMap;

use playcrew_project::words_of;
use serde_json::Value as Json;

use super::{OMI_BODY, OMI_SHAPE};
use crate::model::gltf::document::{Document, index};

pub struct FoundShape {
    pub node: usize,
    pub shape: usize,
    /// The file allows other answers.
    pub is_a_guess: bool,
}

/// Areas of one kind, such as `Coin2` and `Coin3`, are likely to share a shape. A kind is the words
/// of the area's name, and which of the area's shapes this is.
type Kind = (Vec<String>, usize);

#[derive(Default)]
struct Matcher {
    /// The first shape that no node has used yet.
    next: usize,
    /// The nodes since the last solid with a new shape.
    waiting: Vec<(usize, Kind)>,
    shape_of_kind: HashMap<Kind, usize>,
    found: Vec<FoundShape>,
}

impl Matcher {
    /// Shares the shapes from `next` up to `end` among the waiting nodes. `spare` is for a node that
    /// is left without one.
    fn match_up_to(&mut self, end: usize, spare: usize) {
        let waiting = std::mem::take(&mut self.waiting);
        let mut sizes = HashMap::<&Kind, usize>::new();
        let mut is_first = Vec::new();
        for (_, kind) in &waiting {
            let size = sizes.entry(kind).or_default();
            is_first.push(*size == 0 && !self.shape_of_kind.contains_key(kind));
            *size += 1;
        }
        // New shapes go to the first of each new kind, and then to the members of the rarest kinds.
        let mut ranked = Vec::from_iter(0..waiting.len());
        ranked.sort_by_key(|at| if is_first[*at] { 0 } else { sizes[&waiting[*at].1] });
        let (count, mut is_new) = (end - self.next, vec![false; waiting.len()]);
        ranked.into_iter().take(count).for_each(|at| is_new[at] = true);
        let is_a_guess = is_new != is_first && count != waiting.len();
        for ((node, kind), is_new) in waiting.iter().zip(is_new) {
            if is_new {
                self.shape_of_kind.insert(kind.clone(), self.next);
                self.next += 1;
            }
            let shape = *self.shape_of_kind.entry(kind.clone()).or_insert(spare);
            self.found.push(FoundShape { node: *node, shape, is_a_guess });
        }
    }
}

pub fn find_shapes(document: &Document, parents: &[Option<usize>]) -> Vec<FoundShape> {
    let count = document.extensions[OMI_SHAPE]["shapes"].as_array().map_or(0, Vec::len);
    let (mut matcher, mut shapes_so_far) = (Matcher::default(), HashMap::<usize, usize>::new());
    for (number, node) in document.nodes.iter().enumerate().filter(|_| count > 0) {
        let body = &node.extensions[OMI_BODY];
        let is_new = |it: &usize| (matcher.next..count).contains(it);
        if let Some(shape) = index(&body["collider"]["shape"]).filter(is_new) {
            matcher.match_up_to(shape, shape);
            matcher.next = shape + 1;
        } else if body.get("trigger").is_some_and(Json::is_null) {
            // An area that keeps Godot's own name, `Area3D`, is known by its parent's.
            let area = parents[number].unwrap_or(number);
            let is_unnamed = document.node_name(area).starts_with("Area3D");
            let named = parents[area].filter(|_| is_unnamed).unwrap_or(area);
            let ordinal = shapes_so_far.entry(area).or_default();
            *ordinal += 1;
            matcher.waiting.push((number, (words_of(&document.node_name(named)), *ordinal)));
        }
    }
    matcher.match_up_to(count, count.saturating_sub(1));
    matcher.found
}
