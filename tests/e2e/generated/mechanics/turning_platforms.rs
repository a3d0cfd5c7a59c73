//! A platform that turns over a void: a bar, decks that circle a hub, or a disc with a wall across it.
//!
//! The twin's far bank is too far from it.

use std::f32::consts::TAU;

use glam::Vec3;
use serde_json::{Value as Json, json};

use crate::game::{block, scripted, with};
use crate::generated::builder::{Builder, Move};
use crate::generated::parts::vector;
use crate::generated::solver::Solver;

/// Makes an entity turn about `hub`, at `arm` from it. Angles are in radians.
fn turning(entity: Json, hub: Vec3, arm: f32, pace: f32, phase: f32) -> Json {
    let script = format!(
        "on tick
           let angle = ({phase} + time * {pace}) % (2 * pi)
           self.rotation = (0, deg(angle), 0)
           self.position = {} + (cos(angle), 0, -sin(angle)) * {arm}
         end\n",
        vector(hub)
    );
    let place = hub + Vec3::new(phase.cos(), 0.0, -phase.sin()) * arm;
    let transform = json!({"position": place, "rotation": [0, phase.to_degrees(), 0]});
    let components = json!({"transform": transform, "body": {"motion": "kinematic"}});
    scripted(with(entity, json!({"components": components})), &script)
}

pub fn build(it: &mut Builder) {
    it.walkway(4.0, 3.0);
    let gap = 0.25 + it.between(0.05, 0.25) * it.longest_jump(0.0).min(5.0);
    let (radius, width) = (it.too_far(0.0) / 2.0 + it.between(1.0, 3.0), it.between(1.8, 2.6));
    let pace = it.between(0.3, 0.55) * it.speed.min(6.0) / radius * [-1.0, 1.0][it.pick(2)];
    let (near, phase) = (it.at, it.between(0.0, 6.0));
    let (hub, name) = (near + Vec3::new(gap + radius, -0.15, 0.0), it.new_name());
    let deck = |name: &str, x, z| block(name, [0.0; 3], [x, 0.3, z]);
    // The seat is how far along the named entity the solution rides.
    let seat = match it.pick(3) {
        0 => {
            it.add(turning(deck(&name, 2.0 * radius, width), hub, 0.0, pace, phase));
            radius - 0.7
        }
        1 => {
            let count = 2 + it.pick(2);
            for number in 0..count {
                let phase = phase + TAU * number as f32 / count as f32;
                let entity = deck(&it.new_name(), width, width);
                it.add(turning(entity, hub, radius - width / 2.0, pace, phase));
            }
            width / 2.0 - 0.7
        }
        _ => {
            let round = json!({"components": {"mesh": {"mesh": "cylinder"}, "collider": {"shape": "cylinder"}}});
            let disc = with(deck(&name, 2.0 * radius, 2.0 * radius), round);
            it.add(turning(disc, hub, 0.0, pace, phase));
            let height = it.too_high() + 0.5;
            let wall = block("Block", [0.0; 3], [0.4, height, 2.0 * radius]);
            it.add(turning(wall, hub + Vec3::Y * (0.15 + height / 2.0), 0.0, pace, phase));
            radius - 0.7
        }
    };
    it.at.x += 2.0 * (gap + radius) + if it.is_twin { it.too_far(0.0) + 2.0 } else { 0.0 };
    let (far, reach) = (it.at, gap + 0.85);
    it.solution.push(Move::Go(near - Vec3::X * 0.3));
    it.play(move |solver| {
        let seat = |it: &Solver| it.place(&name, Vec3::new(seat, 0.15, 0.0));
        let (again, rest) = (solver.apex(), |it: &mut Solver, _| it.tick(Vec3::ZERO, false));
        solver.until(|it| seat(it).distance(near) > reach + 1.0, rest)
            && solver.until(|it| seat(it).distance(near) < reach, rest)
            && solver.go(seat, Some(0), again)
            && solver.until(|it| seat(it).distance(far) < reach, rest)
            && solver.go(|_| far + Vec3::X * 0.7, Some(4), again)
    });
    it.walkway(4.0, 3.0);
}
