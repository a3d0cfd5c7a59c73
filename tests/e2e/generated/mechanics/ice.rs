//! Ice: a narrow path with corners over a void, or a slide that gives the speed for a long jump.

use glam::Vec3;

use crate::game::scripted;
use crate::generated::builder::{Builder, Move};
use crate::generated::parts::{VISITOR_SCRIPT, zone};

pub fn build(it: &mut Builder) {
    it.walkway(3.0, 3.0);
    // A dash would do instead of the slide.
    if it.pick(2) == 0 || it.dash.is_some() { corners(it) } else { slide(it) }
}

/// Makes the ground under `size` slippery. `grip` is in m/s², and a jump keeps the player's speed.
fn freeze(it: &mut Builder, middle: Vec3, size: Vec3, grip: f32, top_speed: f32) {
    let script = format!(
        "{VISITOR_SCRIPT}
         on tick
           if not visitor or not grounded(visitor) then stop end
           let v = visitor.character.velocity
           let change = visitor.stick * {top_speed} - (v.x, 0, v.z)
           if change.length > {grip} * dt then change = normalize(change) * ({grip} * dt) end
           visitor.character.velocity = v + change
           visitor.coast = 5
         end\n"
    );
    it.add(scripted(zone(middle, size.with_y(0.2)), &script));
}

/// The twin's path ends far from the next floor.
fn corners(it: &mut Builder) {
    let (from, width, braking_distance) = (it.at, it.between(1.4, 2.4), it.between(2.0, 4.0));
    let grip = it.speed * it.speed / (2.0 * braking_distance);
    let (mut turns, mut side) = (vec![from + Vec3::X * width / 2.0], [-1.0, 1.0][it.pick(2)]);
    for leg in 0..3 + 2 * it.pick(3) {
        let (last, length) = (turns[leg], it.between(4.5, 8.0));
        side = if leg % 2 == 1 { -side } else { side };
        let next = last + if leg % 2 == 0 { Vec3::X } else { Vec3::Z * side } * length;
        let half = Vec3::new(width, 0.0, width) / 2.0;
        it.block(last.min(next) - half.with_y(0.5), last.max(next) + half);
        turns.push(next);
    }
    it.at = turns[turns.len() - 1] + Vec3::X * width / 2.0;
    freeze(it, from.midpoint(it.at), (it.at - from).with_z(50.0), grip, it.speed);
    it.play(move |solver| {
        solver.until(|it| it.feet().x > from.x, |it, _| it.tick(Vec3::X, false))
            && turns.iter().skip(1).all(|&turn| {
                solver.until(
                    |it| it.feet().distance(turn) < 0.3 && it.velocity().length() < 1.0,
                    |it, _| {
                        let (way, left) = (turn - it.feet()).with_y(0.0).normalize_and_length();
                        let wanted = way * (grip * left).sqrt().min(0.8 * it.level.speed);
                        let steering = wanted + 30.0 * (wanted - it.velocity().with_y(0.0));
                        it.tick((steering / it.level.speed).clamp_length_max(1.0), false);
                    },
                )
            })
    });
    if it.is_twin {
        it.at.x += it.too_far(0.0) + 1.0;
    }
    it.walkway(4.0, 3.0);
}

/// The twin's gap is too wide.
fn slide(it: &mut Builder) {
    let (gap, length) = (it.too_far(0.0) * it.between(1.0, 1.2), it.between(9.0, 16.0));
    let (speed, width) = (gap / it.between(0.7, 0.85) / it.air_time(0.0), it.between(2.5, 4.0));
    let (grip, middle) = (speed * speed / length / it.between(1.2, 1.7), it.floor(length, width));
    freeze(it, middle, Vec3::new(length, 0.0, width), grip, speed);
    let (edge, furthest) = (it.at.x, 1.1 * speed * it.air_time(-it.radius) + 1.5);
    it.at.x += if it.is_twin { furthest } else { gap };
    it.play(move |solver| {
        let again = if solver.level.air_jumps > 0 { 2 * solver.apex() } else { 0 };
        solver.until(|it| it.feet().x > edge - 0.4, |it, _| it.tick(Vec3::X, false))
            && solver.until(
                |it| it.is_grounded() && it.feet().x > edge + gap,
                |it, tick| it.tick(Vec3::X, tick == 0 || tick == again),
            )
    });
    it.floor(furthest - gap + 2.0, width + 2.0);
    it.solution.push(Move::Go(it.at - Vec3::X));
}
