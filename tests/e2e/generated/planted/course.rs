//! Platforms over a void, out and back, with a checkpoint at the turn. A trigger below catches
//! falls, and there is a walled ledge beside the way.
//!
//! The faults: the ledge has no way off, the trigger ends too soon, a beam joins the two legs, or
//! the last gap is too wide.

use glam::Vec3;

use super::{required_checkpoint, walls};
use crate::generated::builder::Builder;

pub fn build(it: &mut Builder, fault: &str) {
    let (count, width) = (2 + it.pick(3), it.between(2.0, 3.5));
    let apart = it.too_far(0.0) + width + it.between(1.0, 3.0);
    let mut legs = Vec::new();
    it.at.x = -2.0;
    for _ in 0..count {
        let length = it.between(3.5, 5.0);
        legs.push((it.floor(length, width), length));
        it.at.x += it.longest_jump(0.0) * it.between(0.35, 0.7);
    }
    let turn = [
        it.at - Vec3::new(0.0, 0.5, width / 2.0),
        it.at + Vec3::new(4.0, 0.0, apart + width / 2.0),
    ];
    it.block(turn[0], turn[1]);
    // It covers the whole turn, and is too high to jump over.
    let reach = Vec3::new(0.5, it.too_high() + it.height, 0.0);
    required_checkpoint(it, turn[0].with_y(0.0) - reach.with_y(0.0), turn[1] + reach);
    for (number, (place, length)) in legs.iter().enumerate() {
        let back = if fault == "unreachable" && number == 0 { it.too_far(0.0) } else { 0.0 };
        it.at = *place + Vec3::new(-length / 2.0 - back, 0.0, apart);
        let middle = it.floor(*length, width);
        if number == 0 {
            it.goal(middle);
        }
    }
    let beside = legs[1 + it.pick(count - 1)].0;
    if fault == "skip" {
        it.block(
            beside + Vec3::new(-0.5, -0.3, width / 2.0),
            beside + Vec3::new(0.5, 0.0, apart - width / 2.0),
        );
    }

    let bottom = -0.5 - it.too_high();
    let (min, max) = (
        beside + Vec3::new(-1.5, bottom, -width / 2.0 - 3.5),
        beside + Vec3::new(1.5, -0.5, -width / 2.0 - 0.5),
    );
    it.block(min - Vec3::new(0.3, 0.5, 0.3), max.with_y(bottom) + Vec3::new(0.3, 0.0, 0.3));
    walls(it, min, max, if fault == "softlock" { 0.0 } else { 1.6 });

    let (level, margin) = (bottom - 4.0, 2.0 * it.too_far(bottom - 4.0) + 5.0);
    let end = turn[1].x + if fault == "leak" { -1.5 } else { margin };
    it.hazard(Vec3::new(-margin, level - 4.0, -margin), Vec3::new(end, level, apart + margin));
}
