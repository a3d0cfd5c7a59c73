//! Levels with one planted fault for the audit to find, and their sound twins.

mod building;
mod course;
mod dungeon;
mod maze;
mod yard;

use glam::Vec3;
use serde_json::json;

use super::builder::Builder;
use crate::game::{Game, trigger, with};

pub const FAULTS: [&str; 4] = ["softlock", "leak", "skip", "unreachable"];

type Kind = (&'static str, fn(&mut Builder, &str));

pub const KINDS: [Kind; 7] = [
    ("yard", yard::build),
    ("maze", maze::build),
    ("building", building::build),
    ("course", course::build),
    ("dungeon", dungeon::build),
    ("yard past a dash", yard::past_a_dash),
    ("yard above a pad", yard::above_a_pad),
];

/// `kind` is an index into `KINDS`. `fault` is one of `FAULTS`, or empty for the sound twin.
pub fn level(kind: usize, seed: u64, fault: &str) -> Game {
    let mut it = Builder::new(seed, false, false);
    // The player's own script catches no fall, so that a leak is one.
    it.kill_height = -1e6;
    KINDS[kind].1(&mut it, fault);
    it.game()
}

fn required_checkpoint(it: &mut Builder, min: Vec3, max: Vec3) {
    let arch = trigger(Builder::solid("Arch", min, max), "");
    it.add(with(arch, json!({"tags": ["checkpoint", "required"]})));
}

/// A block with a gap through its whole height, between two corners.
fn block_with_hole(it: &mut Builder, [min, max]: [Vec3; 2], [from, to]: [Vec3; 2]) {
    it.block(min, max.with_x(from.x));
    it.block(min.with_x(to.x), max);
    it.block(min.with_x(from.x), Vec3::new(to.x, max.y, from.z));
    it.block(Vec3::new(from.x, min.y, to.z), max.with_x(to.x));
}

/// Four walls round the space between two corners. The one at +X has a gap of `opening` in its middle.
fn walls(it: &mut Builder, min: Vec3, max: Vec3, opening: f32) {
    let (outer_min, outer_max) = (min - Vec3::new(0.3, 0.0, 0.3), max + Vec3::new(0.3, 0.0, 0.3));
    let middle = min.z.midpoint(max.z);
    it.block(outer_min, outer_max.with_z(min.z));
    it.block(outer_min.with_z(max.z), outer_max);
    it.block(outer_min.with_z(min.z), max.with_x(min.x));
    it.block(min.with_x(max.x), outer_max.with_z(middle - opening / 2.0));
    it.block(Vec3::new(max.x, min.y, middle + opening / 2.0), outer_max.with_z(max.z));
}
