//! Things to reach in a set order: goals either side of a drop, switches, or goals that appear in turn.

use glam::Vec3;
use serde_json::json;

use crate::game::{scripted, trigger, with};
use crate::generated::builder::{Builder, Move};
use crate::generated::parts::{standing, zone};

pub fn build(it: &mut Builder) {
    it.walkway(3.0, 3.0);
    [either_side_of_a_drop, switches, goals_in_turn][it.pick(3)](it);
}

/// Shuts whatever stands at `place` in a box.
fn enclose(it: &mut Builder, place: Vec3) {
    for way in [Vec3::X, -Vec3::X, Vec3::Z, -Vec3::Z] {
        it.add(standing("Block", place + way * 0.9, Vec3::new(2.0, 1.4, 2.0) - way.abs() * 1.8));
    }
    it.add(standing("Block", place + Vec3::Y * 1.4, Vec3::new(2.0, 0.2, 2.0)));
}

/// The nearer goal is below the drop, and the further one above it. The twin's upper goal is shut in.
fn either_side_of_a_drop(it: &mut Builder) {
    let drop = it.too_high() + it.between(0.3, 1.5);
    it.slope(drop);
    let length = it.too_far(0.0);
    it.floor(length, 3.0);
    let (fork, side) = (it.at - Vec3::X * 1.5, [-1.0, 1.0][it.pick(2)]);
    let upper = fork + Vec3::Z * side * it.between(12.0, 20.0);
    it.block(fork + Vec3::new(-1.5, -0.5, side * 1.5), upper + Vec3::new(1.5, 0.0, side * 1.5));
    it.solution.push(Move::Go(fork));
    it.goal(upper);
    if it.is_twin {
        enclose(it, upper);
    }
    it.solution.push(Move::Go(fork));
    it.at.y -= drop;
    let lower = it.floor(5.0, 5.0);
    it.play(move |solver| solver.head_for(lower, |_, _| false));
    it.goal(lower);
    // With this, not even a death leads back up.
    if it.pick(2) == 0 {
        it.respawn_point();
    }
    it.run_out(drop);
}

/// Lays a room, and visits places near its corners in a random order. Returns them, and its width.
fn room(it: &mut Builder) -> (Vec<Vec3>, f32) {
    let (length, width) = (it.between(10.0, 15.0), it.between(8.0, 13.0));
    let middle = it.walkway(length, width);
    let corner = Vec3::new(length / 2.0 - 2.5, 0.0, width / 2.0 - 1.5);
    let mut corners = vec![(-1.0, -1.0), (-1.0, 1.0), (1.0, -1.0), (1.0, 1.0)];
    let places = Vec::from_iter((0..3 + it.pick(2)).map(|_| {
        let (x, z) = corners.remove(it.pick(corners.len()));
        middle + corner * Vec3::new(x, 0.0, z) * it.between(0.8, 1.0)
    }));
    it.solution.extend(places.iter().flat_map(|place| [*place, middle]).map(Move::Go));
    (places, width)
}

/// A wrong switch starts the count again. One of the twin's switches is behind the door.
fn switches(it: &mut Builder) {
    let (mut places, width) = room(it);
    let (door, count) = (it.wall_with_door(width, 0.0), places.len());
    let script = format!(
        "var stage = 0
         on event \"touched\"
           if data == stage then stage += 1 elif data == 0 then stage = 1 elif data != stage - 1 then stage = 0 end
           if stage == {count} then destroy self end
         end\n"
    );
    it.add(scripted(door, &script));
    let (beyond, moved) = (it.walkway(5.0, 3.0), it.pick(count));
    if it.is_twin {
        places[moved] = beyond;
    }
    // The order of the entities must not give the answer away.
    let mut numbered = Vec::from_iter(places.into_iter().enumerate());
    numbered.sort_by(|a, b| a.1.x.total_cmp(&b.1.x));
    for (number, place) in numbered {
        let script = format!("on trigger_enter \"player\"\n emit \"touched\" with {number}\nend\n");
        it.add(scripted(zone(place, Vec3::new(1.0, 0.2, 1.0)), &script));
    }
}

/// Each goal makes the next appear, and the last opens the door. The twin's last goal is shut in.
fn goals_in_turn(it: &mut Builder) {
    let (places, width) = room(it);
    let door = it.wall_with_door(width, 1.6);
    let (last, mut then) = (places.len() - 1, format!("destroy find({})", door["name"]));
    it.add(door);
    for (number, place) in places.iter().enumerate().rev() {
        let name = it.new_name();
        let goal = trigger(standing(&name, *place + Vec3::Y * 0.2, Vec3::splat(0.6)), "goal");
        let script = format!(
            "var is_done = false\non trigger_enter \"player\"\n if is_done then stop end\n is_done = true\n {then}\nend\n"
        );
        it.add(scripted(with(goal, json!({"enabled": number == 0})), &script));
        then = format!("find(\"{name}\").enabled = true");
    }
    if it.is_twin {
        enclose(it, places[last]);
    }
    it.walkway(3.0, 3.0);
}
