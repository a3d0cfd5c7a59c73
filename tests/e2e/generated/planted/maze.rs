//! A maze with a checkpoint on the way, and a dead end with a gate that shuts behind the player.
//!
//! The faults: the gate stays shut, an outer wall is missing, an inner wall is missing, or the
//! goal is walled off.

use glam::{IVec2, Vec3};
use serde_json::json;

use super::required_checkpoint;
use crate::game::{scripted, with};
use crate::generated::builder::Builder;
use crate::generated::families::labyrinth;
use crate::generated::parts::{standing, zone};

pub fn build(it: &mut Builder, fault: &str) {
    while try_to_build(it, fault).is_none() {
        it.entities.clear();
    }
}

fn remove_wall(it: &mut Builder, middle: Vec3) {
    it.entities.retain(|entity| {
        let position = entity["components"]["transform"]["position"].clone();
        let position: Vec3 = serde_json::from_value(position).unwrap();
        position.y < 0.0 || position.with_y(0.0).distance(middle) > 0.1
    });
}

/// Fails if the maze has no place for one of the faults.
fn try_to_build(it: &mut Builder, fault: &str) -> Option<()> {
    let size = IVec2::new(4 + it.pick(3) as i32, 4 + it.pick(3) as i32);
    let (pitch, top) = (it.between(2.6, 3.4), it.jump_height() + it.height + 0.6);
    let way_to = labyrinth(it, size, pitch, fault == "unreachable");
    let cells = (0..size.x).flat_map(|x| (0..size.y).map(move |z| IVec2::new(x, z)));
    let (ways, way) = (Vec::from_iter(cells.map(&way_to)), way_to(size - 1));
    let (end, goal) = (|way: &[Vec3]| way[way.len() - 1], way[way.len() - 1]);
    let is_dead_end = |own: &&Vec<Vec3>| {
        !own.contains(&goal) && ways.iter().filter(|it| it.contains(&end(own))).count() == 1
    };
    let trap = ways.iter().filter(is_dead_end).max_by_key(|it| it.len())?;
    let at = 1 + it.pick(way.len() - 2);
    let cells_where = |test: &dyn Fn(&Vec<Vec3>) -> bool| {
        Vec::from_iter(ways.iter().filter(|it| *it != trap && test(it)).map(|it| end(it)))
    };
    let before = cells_where(&|it| !it.contains(&way[at]));
    let after = cells_where(&|it| it.contains(&way[at + 1]));
    let mut pairs = before.iter().flat_map(|a| after.iter().map(move |b| (*a, *b)));
    let shortcut = pairs.find(|(a, b)| a.distance(*b) < 1.1 * pitch)?;
    let last_row = (size.y - 1) as f32 * pitch;
    let by_the_edge = cells_where(&|it| !it.contains(&goal) && end(it).z == last_row);
    let outer = *by_the_edge.get(it.pick(by_the_edge.len()))? + Vec3::Z * pitch / 2.0;
    match fault {
        "skip" => remove_wall(it, shortcut.0.midpoint(shortcut.1)),
        "leak" => remove_wall(it, outer),
        _ => {}
    }
    let half = Vec3::new(pitch / 2.0 - 0.2, 0.0, pitch / 2.0 - 0.2);
    required_checkpoint(it, way[at] - half, way[at] + half.with_y(top));

    let (inside, outside) = (end(trap), trap[trap.len() - 2]);
    let size = (Vec3::splat(pitch) - (inside - outside).abs() * 0.95).with_y(top);
    it.add(with(standing("Gate", inside.midpoint(outside), size), json!({"enabled": false})));
    let opens = if fault == "softlock" { "" } else { " wait 2\n gate.enabled = false\n" };
    let script = format!(
        "on trigger_enter \"player\"\n let gate = find(\"Gate\")\n gate.enabled = true\n{opens}end\n"
    );
    it.add(scripted(zone(inside, Vec3::new(0.6, 0.2, 0.6)), &script));
    it.goal(goal);
    Some(())
}
