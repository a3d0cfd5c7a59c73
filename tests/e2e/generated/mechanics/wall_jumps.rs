//! Jumps off walls: up a shaft, up one face, or from side to side over a void.

use glam::Vec3;
use serde_json::json;

use crate::game::with;
use crate::generated::builder::{Builder, Move, Scheme};

/// How near to a wall the capsule has to be, in metres.
const REACH: f32 = 0.25;

pub fn build(it: &mut Builder) {
    let (variant, gain) =
        (it.pick(if it.scheme == Scheme::SideOn { 2 } else { 3 }), it.between(1.2, 2.2));
    // A jump off any wall would get round the other sections of a chain.
    let is_any_wall = it.pick(3) > 0 && !it.is_chain && variant != 1;
    let is_allowed = if is_any_wall { "true" } else { "wall.rough" };
    let is_new =
        if variant == 1 { "true" } else { "dot(hit_normal, last) < 0.1 - last.length / 2" };
    it.player_scripts.push(format!(
        "var last = (0, 0, 0)
         on tick
           if grounded(self) then
             last = (0, 0, 0)
           elif JUMP then
             for part in 0..8
               let way = (cos(part * pi / 4), 0, sin(part * pi / 4))
               let wall = raycast(self.position, way, {})
               if wall and {is_allowed} and abs(hit_normal.y) < 0.5 and {is_new} then
                 last = hit_normal
                 let v = self.character.velocity
                 let along = (v.x, 0, v.z) - last * dot(v, last)
                 let across = normalize(along + last * {speed}) * {speed}
                 self.character.velocity = across + (0, {}, 0)
                 self.coast = 0.1
                 stop
               end
             end
           end
         end",
        1.1 * (it.radius + REACH),
        (2.0 * it.gravity * gain).sqrt(),
        speed = it.speed,
    ));
    it.walkway(3.0, 3.0);
    [up_a_shaft, up_one_face, over_a_void][variant](it, gain);
}

fn rough_wall(it: &mut Builder, min: Vec3, max: Vec3) {
    it.add(with(Builder::solid("Block", min, max), json!({"vars": {"rough": true}})));
}

/// How far the player goes while a jump off a wall rises.
fn rising_distance(it: &Builder, gain: f32) -> f32 {
    it.speed * (2.0 * gain / it.gravity).sqrt()
}

/// Jumps off the face at `far` and, if there is one, the wall at `near`, until the player is on top.
fn climb(it: &mut Builder, near: Option<f32>, far: f32, top: Vec3) {
    let (touch, half) = (it.radius + REACH / 2.0, it.height / 2.0);
    it.solution.push(Move::Go(it.at.with_x(far - it.radius - 0.3)));
    it.play(move |solver| {
        let (mut way, mut last) = (1.0, 0);
        solver.tick(Vec3::X, true);
        solver.until(
            |it| it.is_grounded() && it.feet().y > top.y - 0.1,
            |it, tick| {
                let feet = it.feet();
                let is_at_a_wall = match near {
                    Some(near) if way < 0.0 => feet.x < near + touch,
                    _ => feet.x > far - touch && feet.y + half < top.y - 0.1,
                };
                let jumps = is_at_a_wall && it.velocity().y < 2.0 && tick > last + 3;
                it.tick(Vec3::X * way, jumps);
                if jumps {
                    (way, last) = (if near.is_some() { -way } else { way }, tick);
                }
            },
        )
    });
    it.solution.push(Move::Go(top));
}

/// The twin's shaft lacks its near wall.
fn up_a_shaft(it: &mut Builder, gain: f32) {
    let height = it.too_high() + gain * it.between(2.2, 4.0);
    let gap = 2.0 * it.radius + (rising_distance(it, gain) * it.between(0.6, 1.1)).max(0.8);
    // The cliff is too broad to jump between two of its own faces.
    let (side, width) = (it.too_far(0.0), it.between(3.0, 5.0));
    it.floor(gap + 2.0, width);
    let (foot, near) = (it.at, it.at.x - gap);
    if !it.is_twin {
        let min = foot + Vec3::new(-gap - 0.5, it.height + 0.3, -width / 2.0);
        rough_wall(it, min, foot + Vec3::new(-gap, height + gain + it.height, width / 2.0));
    }
    rough_wall(
        it,
        foot - Vec3::new(0.0, 0.5, side / 2.0),
        foot + Vec3::new(side, height, side / 2.0),
    );
    climb(it, Some(near), foot.x, foot + Vec3::new(1.5, height, 0.0));
    it.at += Vec3::new(side, height, 0.0);
    it.walkway(2.0 + it.speed, 3.0);
    it.run_out(0.0);
}

/// The twin's rough part ends far below the top.
fn up_one_face(it: &mut Builder, gain: f32) {
    let (height, width) = (it.too_high() + gain * it.between(2.5, 4.0), it.between(2.0, 4.0));
    let foot = it.at;
    let rough = if it.is_twin { height - it.too_high() - gain - 0.5 } else { height };
    // The face is let into the cliff, so that a twin's is no ledge.
    rough_wall(
        it,
        foot - Vec3::new(0.01, 0.0, width / 2.0),
        foot + Vec3::new(0.3, rough, width / 2.0),
    );
    climb(it, None, foot.x, foot + Vec3::new(1.5, height, 0.0));
    it.cliff(height, 3.0, width + 2.0);
    it.run_out(gain);
}

/// The twin has no walls.
fn over_a_void(it: &mut Builder, gain: f32) {
    let half = it.radius + (rising_distance(it, gain) * it.between(0.35, 0.55)).max(0.45);
    let (from, gap) = (it.at, it.too_far(0.0) + it.between(0.5, 4.0));
    let top = it.too_high() + it.height + 2.0 * gain;
    for side in [-1.0, 1.0].into_iter().filter(|_| !it.is_twin).collect::<Vec<f32>>() {
        let min = from + Vec3::new(-1.0, -3.0, side * half);
        rough_wall(it, min, from + Vec3::new(gap, top, side * (half + 0.5)));
    }
    it.at.x += gap;
    let (landing, touch) = (it.at + Vec3::X * 1.5, half - it.radius - REACH / 2.0);
    it.play(move |solver| {
        let mut side = 1.0;
        solver.until(|it| it.feet().x > from.x - 0.3, |it, _| it.tick(Vec3::X, false))
            && solver.until(
                |it| it.feet().x > from.x + gap + 0.2,
                |it, tick| {
                    let offset = it.feet() - from;
                    let is_at_a_wall = offset.z * side > touch;
                    let jumps = is_at_a_wall && it.velocity().y < 1.0 && offset.y < gain;
                    it.tick(Vec3::new(1.0, 0.0, side).normalize(), tick == 0 || jumps);
                    side = if jumps { -side } else { side };
                },
            )
            && solver.head_for(landing, |_, _| false)
    });
    it.floor(3.0, 4.0);
    it.run_out(top + gain);
}
