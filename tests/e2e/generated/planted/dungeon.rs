//! A row of halls with locked doors between them. Each has a side room with a key, and any key opens
//! any door once. A locked closet holds a spare key, and one doorway is a checkpoint.
//!
//! The faults: the closet is empty, the closet has a hole in its floor, a passage joins two side
//! rooms, or the last key is behind the last door.

use glam::Vec3;

use super::{block_with_hole, required_checkpoint};
use crate::game::scripted;
use crate::generated::builder::Builder;
use crate::generated::parts::{standing, zone};

const DOORWAY: f32 = 1.8;
const KEY_SCRIPT: &str = "on trigger_enter \"player\"\n other.carried += 1\n destroy self\nend\n";
const DOOR_SCRIPT: &str = "on collide \"player\"\n if other.carried > 0 then\n  other.carried -= 1\n  destroy self\n end\nend\n";

#[derive(PartialEq)]
enum Wall {
    Solid,
    Open,
    Locked,
}

/// Builds the wall between a room and its neighbour at `offset`.
fn wall(it: &mut Builder, room: Vec3, offset: Vec3, kind: Wall) {
    let (middle, (way, pitch)) = (room + offset / 2.0, offset.abs().normalize_and_length());
    let (along, top) = (Vec3::new(way.z, 0.0, way.x), Vec3::Y * (it.too_high() + it.height));
    let gap = if kind == Wall::Solid { 0.0 } else { DOORWAY };
    for side in [-along, along] {
        it.block(
            middle + side * gap / 2.0 - way * 0.2,
            middle + side * (pitch / 2.0 + 0.2) + way * 0.2 + top,
        );
    }
    if kind == Wall::Locked {
        it.add(scripted(standing("Door", middle, along * DOORWAY + way * 0.3 + top), DOOR_SCRIPT));
    }
}

pub fn build(it: &mut Builder, fault: &str) {
    let (count, pitch) = (3 + it.pick(2), it.between(5.5, 8.0));
    let (east, side) = (Vec3::X * pitch, Vec3::Z * pitch * [-1.0, 1.0][it.pick(2)]);
    let (checkpoint, closet_hall) = (it.pick(count - 1), east * it.pick(count - 1) as f32);
    let (closet, last) = (closet_hall - side, east * (count - 1) as f32);
    it.player_scripts.push("var carried = 0".into());
    let floor =
        [Vec3::new(-0.6 * pitch, -0.5, -1.6 * pitch), last + Vec3::new(0.6, 0.0, 1.6) * pitch];
    if fault == "leak" {
        block_with_hole(
            it,
            floor,
            [closet + Vec3::new(0.9, 0.0, -0.8), closet + Vec3::new(2.5, 0.0, 0.8)],
        );
    } else {
        it.block(floor[0], floor[1]);
    }
    let key = |it: &mut Builder, place: Vec3| {
        it.add(scripted(zone(place + Vec3::Y * 0.4, Vec3::splat(0.5)), KEY_SCRIPT));
    };
    for number in 0..count {
        let (hall, is_last) = (east * number as f32, number + 1 == count);
        let has_passage = fault == "skip" && number == checkpoint;
        wall(it, hall, east, if is_last { Wall::Solid } else { Wall::Locked });
        wall(it, hall, side, Wall::Open);
        wall(it, hall, -side, if hall == closet_hall { Wall::Locked } else { Wall::Solid });
        wall(it, hall + side, east, if has_passage { Wall::Open } else { Wall::Solid });
        wall(it, hall + side, side, Wall::Solid);
        let spot = Vec3::new(it.aside(1.5), 0.0, it.aside(1.5));
        if !is_last {
            let is_misplaced = fault == "unreachable" && number + 2 == count;
            key(it, if is_misplaced { last } else { hall } + side + spot);
        }
    }
    for (room, offset) in
        [(Vec3::ZERO, -east), (side, -east), (closet, east), (closet, -east), (closet, -side)]
    {
        wall(it, room, offset, Wall::Solid);
    }
    if fault != "softlock" {
        key(it, closet - Vec3::X * 1.2);
    }
    let (arch, half) = (east * (checkpoint as f32 + 0.5), Vec3::new(0.2, 0.0, DOORWAY / 2.0));
    required_checkpoint(it, arch - half, arch + half.with_y(it.too_high() + it.height));
    it.goal(last + Vec3::X);
}
