//! A canal to swim along. The player sinks and rises with a key or with strokes, or floats and has
//! to dive under a wall on one breath.
//!
//! The twin's far bank is too high, or its wall goes down to the bed.

use glam::Vec3;

use crate::game::scripted;
use crate::generated::builder::Builder;
use crate::generated::parts::{VISITOR_SCRIPT, zone};

/// The surface is this far below the banks.
const BANK: f32 = 0.3;
/// The speed of swimming up or down. A player who rises much faster is jumping.
const RISE: f32 = 2.2;

pub fn build(it: &mut Builder) {
    let (variant, width, speed) =
        (it.pick(3), it.between(3.0, 6.0), it.speed * it.between(0.5, 0.8));
    let (length, draught) = (it.too_far(0.0) + it.between(3.0, 8.0), it.between(1.0, 2.5));
    let depth = (draught + it.height + it.between(1.0, 2.0)).max(it.too_high() + 1.0);
    let (dives, thickness, sink) = (variant == 2, it.between(0.5, 3.0), it.between(0.8, 1.8));
    it.walkway(4.0, width);
    let (from, half, top) = (it.at, width / 2.0, it.too_high() + 1.2);
    let place = move |x: f32, y: f32, z: f32| from + Vec3::new(x, y, z);
    it.block(place(-0.5, -depth - 0.5, -half), place(length + 0.5, -depth, half));
    it.block(place(-0.5, -depth, -half), place(0.0, -0.5, half));
    for side in [-1.0, 1.0] {
        it.block(place(0.0, -depth, side * half), place(length, top, side * (half + 0.5)));
    }
    let wall = (length - thickness) / 2.0;
    if dives {
        let bottom = if it.is_twin { -depth } else { -BANK - draught };
        it.block(place(wall, bottom, -half), place(wall + thickness, top, half));
    }
    let button = (variant > 0).then(|| it.button());
    let (input, lasts) = button.as_ref().map_or((it.controls().1, 0.4), |it| (&it.held, 0.02));
    let (active, idle) = if dives { (-RISE, RISE) } else { (RISE, -sink) };
    let needed = 2.0 * (draught + it.height) / RISE + (thickness + 1.0) / speed;
    let breath = if dives { needed / it.between(0.55, 0.8) } else { 30.0 };
    let script = format!(
        "{VISITOR_SCRIPT}
         var effort = 0
         var spent = 0
         on tick
           let depth = -1
           if visitor then depth = {:.4} - visitor.position.y end
           if depth > 0.6 then spent += dt else spent = 0 end
           if spent > {breath} then emit \"death\" end
           if depth < 0 or visitor.character.velocity.y > {RISE} + 0.5 and depth < 0.6 then stop end
           effort = max(effort - dt, 0)
           if {input} then effort = {lasts} end
           let rise = {idle}
           if effort > 0 then rise = {active} end
           rise = min(rise, depth * 10 - 1)
           if depth < 0.4 and {} then rise = {} end
           rise += visitor.character.gravity * dt
           visitor.character.velocity = visitor.stick * {speed} + (0, rise, 0)
         end\n",
        from.y - BANK,
        it.controls().1,
        (2.0 * it.gravity * (it.height / 2.0 + BANK + 0.7)).sqrt(),
    );
    let size = Vec3::new(length, depth - BANK, width);
    it.add(scripted(zone(place(length / 2.0, -depth, 0.0), size), &script));
    let (key, bank) = (button.map(|it| it.key), place(length + 1.0, 0.0, 0.0));
    it.play(move |solver| {
        solver.head_for(bank, |it, tick| {
            let offset = it.feet() - from;
            let is_at_the_wall = (wall - 0.8..wall + thickness).contains(&offset.x);
            let is_low = offset.y + it.level.height < -BANK - draught - 0.2;
            if let Some(key) = key.filter(|_| !dives || is_at_the_wall && !is_low) {
                it.press(key);
            }
            let strokes = key.is_none() && offset.y < -BANK - it.level.height;
            tick % 12 == 0 && offset.y < -BANK && (strokes || offset.x > length - 0.8)
        })
    });
    let rise = if it.is_twin && !dives { top } else { 0.0 };
    it.at += Vec3::new(length, -depth, 0.0);
    it.cliff(depth + rise, 3.0, width);
    it.walkway(2.0, 3.0);
}
