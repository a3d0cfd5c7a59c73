//! A ladder that is climbed by steering into it, by holding a key, or after a key grabs it.
//!
//! The twin's ladder ends far below the top.

use glam::Vec3;

use crate::game::scripted;
use crate::generated::builder::{Builder, Move};
use crate::generated::parts::{VISITOR_SCRIPT, vector, zone};

pub fn build(it: &mut Builder) {
    let (variant, speed, width) = (it.pick(3), it.between(1.8, 3.5), it.between(4.0, 9.0));
    let bottom = if it.pick(3) == 0 { it.height + 0.3 * it.jump_height() } else { 0.0 };
    let height = bottom + it.too_high() + it.between(2.0, 6.0);
    it.walkway(5.0, width);
    let foot = it.at + Vec3::new(-0.2, 0.0, it.aside(width / 2.0 - 1.0));
    let button = (variant > 0).then(|| it.button());
    let steers_in = format!("dot(visitor.stick, {}) > 0.5", vector(it.turn() * Vec3::X));
    let (holds_on, climbs) = match &button {
        None => ("true".into(), steers_in),
        Some(button) if variant == 1 => ("true".into(), button.held.clone()),
        Some(button) => (format!("is_on or {}", button.pressed), steers_in),
    };
    let script = format!(
        "{VISITOR_SCRIPT}
         var is_on = false
         on tick
           is_on = visitor != none and ({holds_on})
           if not is_on then stop end
           let rise = -{speed}
           if {climbs} then
             rise = {speed}
           elif grounded(visitor) or visitor.character.velocity.y > {speed} + 0.1 then
             stop
           end
           rise += visitor.character.gravity * dt
           visitor.character.velocity = visitor.stick * {speed} + (0, rise, 0)
         end\n"
    );
    let top = if it.is_twin { height - it.too_high() - 0.8 } else { height + 0.1 };
    let size = Vec3::new(0.4, top - bottom, it.between(0.8, 1.4));
    it.add(scripted(zone(foot + Vec3::Y * bottom, size), &script));
    it.solution.push(Move::Go(foot - Vec3::X * 0.4));
    let (ledge, key) = (foot + Vec3::new(1.2, height, 0.0), button.map(|it| it.key));
    it.play(move |solver| {
        solver.head_for(ledge, |it, tick| {
            if let Some(key) = key.filter(|_| variant == 1 || tick % 6 == 0) {
                it.press(key);
            }
            bottom > 0.0 && tick == 10
        })
    });
    it.cliff(height, 4.0, width);
    it.solution.push(Move::Go(it.at - Vec3::X));
}
