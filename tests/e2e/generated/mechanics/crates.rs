//! A crate to push: to a ledge as a step, or onto a plate that holds a door open.

use glam::Vec3;
use serde_json::json;

use crate::game::{scripted, with};
use crate::generated::builder::{Builder, Move, Scheme};
use crate::generated::parts::{standing, vector, zone};

pub fn build(it: &mut Builder) {
    it.walkway(3.0, 3.0);
    // Side-on, a crate on a plate would block the way.
    if it.pick(2) == 0 || it.scheme == Scheme::SideOn { as_a_step(it) } else { onto_a_plate(it) }
}

/// Adds a crate that comes back after it falls or the player dies, and returns its name.
fn add_crate(it: &mut Builder, base: Vec3, size: Vec3, mass: f32) -> String {
    let name = it.new_name();
    let script = format!(
        "const HOME = {}
         on event \"death\" teleport(self, HOME) end
         on tick
           if self.position.y < HOME.y - 3 then teleport(self, HOME) end
         end\n",
        vector(it.turn() * base + Vec3::Y * size.y / 2.0)
    );
    let body = json!({"mass": mass, "lockRotation": "xyz", "linearDamping": 6});
    it.add(scripted(
        with(standing(&name, base, size), json!({"components": {"body": body}})),
        &script,
    ));
    name
}

/// Goes behind the crate, and pushes it along `way` until it is level with `to`.
fn push(it: &mut Builder, name: &str, side: f32, way: Vec3, to: Vec3) {
    let name = name.to_owned();
    it.play(move |solver| {
        let behind = solver.place(&name, -way * (side / 2.0 + 0.9)).with_y(to.y);
        solver.head_for(behind, |_, _| false)
            && solver.until(
                |it| (to - it.place(&name, Vec3::ZERO)).dot(way) < 0.3,
                |it, _| it.tick(it.toward(it.place(&name, Vec3::ZERO)), false),
            )
            && solver.wait(30)
    });
}

/// The twin's ledge is too high.
fn as_a_step(it: &mut Builder) {
    let height = (it.jump_height() * it.between(0.7, 0.85)).min(1.7);
    let (climb, side) =
        (it.jump_height() * it.between(0.75, 0.88), height.max(it.between(1.1, 1.5)));
    let (distance, width) = (it.too_far(climb) + it.between(1.0, 4.0), it.between(5.0, 8.0));
    it.floor(distance + side + 3.0, width);
    let end = it.at + Vec3::new(-side / 2.0, 0.0, it.aside(width / 2.0 - 1.5));
    let mass = it.between(4.0, 10.0);
    let name = add_crate(it, end - Vec3::X * distance, Vec3::new(side, height, side), mass);
    push(it, &name, side, Vec3::X, end);
    it.cliff(height + if it.is_twin { it.too_high() + 0.3 } else { climb }, 4.0, width);
    let ledge = it.at.with_z(end.z) - Vec3::X * 3.0;
    it.play(move |solver| {
        let (top, apex) = (solver.place(&name, Vec3::Y * height / 2.0), solver.apex());
        solver.go(|_| top, Some(0), apex) && solver.go(|_| ledge, Some(0), apex)
    });
    it.solution.push(Move::Go(it.at - Vec3::X));
}

/// The twin's crate is too heavy.
fn onto_a_plate(it: &mut Builder) {
    let (side, length, width) =
        (it.between(0.9, 1.4), it.between(4.0, 8.0), it.between(10.0, 13.0));
    let base = it.at + Vec3::new(3.5, 0.0, it.aside(2.5));
    let plate = it.at + Vec3::new(3.5 + length, 0.0, it.aside(2.5));
    it.floor(length + 8.0, width);
    let mass = it.between(4.0, 10.0);
    let name = add_crate(it, base, Vec3::splat(side), if it.is_twin { 1e5 } else { mass });
    push(it, &name, side, Vec3::X, plate);
    let (way, clear) = (Vec3::Z * (plate.z - base.z).signum(), side / 2.0 + 1.2);
    let corner = plate.with_z(base.z) - (Vec3::X + way) * clear;
    if (plate.z - base.z).abs() > 0.4 {
        it.solution.push(Move::Go(corner));
        push(it, &name, side, way, plate);
    }
    let (door_step, door) = (it.at - Vec3::X, it.wall_with_door(width, side));
    let script = format!(
        "on tick
           let offset = find(\"{name}\").position - self.position
           find({}).enabled = max(abs(offset.x), abs(offset.z)) > 1
         end\n",
        door["name"]
    );
    it.add(door);
    it.add(scripted(zone(plate, Vec3::new(1.6, 0.1, 1.6)), &script));
    let beyond = it.floor(4.0, 3.0);
    it.play(move |solver| {
        let lane = solver.place(&name, -way * clear).z;
        [solver.feet().with_z(lane), door_step.with_z(lane), door_step, beyond]
            .into_iter()
            .all(|to| solver.head_for(to, |_, _| false))
    });
}
