//! Pads that throw the player: up to a ledge, at a target, or from one pad to the next.

use glam::Vec3;

use crate::game::scripted;
use crate::generated::builder::{Builder, Move};
use crate::generated::parts::{vector, zone};

pub fn build(it: &mut Builder) {
    it.walkway(3.0, 3.0);
    [up_to_a_ledge, at_a_target, over_a_void][it.pick(3)](it);
}

/// Adds a pad that throws the player straight up by `height`.
pub fn add_pad(it: &mut Builder, place: Vec3, side: f32, height: f32) {
    let script = format!(
        "on trigger_enter \"player\"
           let v = other.character.velocity
           other.character.velocity = (v.x, {}, v.z)
         end\n",
        (2.0 * it.gravity * height).sqrt()
    );
    it.add(scripted(zone(place, Vec3::new(side, 0.15, side)), &script));
}

/// Steers onto the pad until it throws the player.
fn step_on(it: &mut Builder, pad: Vec3) {
    it.play(move |solver| {
        solver.until(|it| it.velocity().y < 1.0, |it, _| it.tick(it.toward(pad), false))
            && solver.until(|it| it.velocity().y > 1.0, |it, _| it.tick(it.toward(pad), false))
    });
}

/// The twin's pad is too weak.
fn up_to_a_ledge(it: &mut Builder) {
    let (ledge, width) = (it.too_high() + it.between(1.5, 4.0), it.between(4.0, 7.0));
    let (height, side) = (ledge / it.between(0.6, 0.88), it.between(1.0, 1.8));
    let time = (2.0 / it.gravity).sqrt() * (height.sqrt() + (height - ledge).sqrt());
    let back = (it.between(0.4, 0.75) * it.speed * time - side).max(side);
    it.floor(back + 3.0, width);
    let pad = it.at + Vec3::new(-back, 0.0, it.aside(width / 2.0 - 1.0));
    add_pad(it, pad, side, if it.is_twin { ledge - it.too_high() - 0.3 } else { height });
    step_on(it, pad);
    it.cliff(ledge, 3.0, width);
    let top = it.at.with_z(pad.z) - Vec3::X * 2.0;
    it.play(move |solver| solver.head_for(top, |_, _| false));
    it.solution.push(Move::Go(it.at - Vec3::X));
    it.run_out(height - ledge);
}

/// The twin's island is far beyond the target.
fn at_a_target(it: &mut Builder) {
    let (rise, width) = (it.between(0.0, 3.0), it.between(4.0, 7.0));
    let (height, gap) = (rise + it.between(2.5, 5.0), it.too_far(0.0) + it.between(1.0, 6.0));
    let pad = it.floor(4.0, width) + Vec3::Z * it.aside(width / 2.0 - 1.0);
    it.gap(gap, rise, 6.0);
    let target = it.at + Vec3::X * 2.5;
    let time = (2.0 / it.gravity).sqrt() * (height.sqrt() + (height - rise).sqrt());
    let script = format!(
        "on trigger_enter \"player\"
           let way = ({} - other.position) / {time}
           other.character.velocity = (way.x, {}, way.z)
           other.coast = {time}
         end\n",
        vector(it.turn() * target),
        (2.0 * it.gravity * height).sqrt()
    );
    it.add(scripted(zone(pad, Vec3::new(1.4, 0.15, 1.4)), &script));
    step_on(it, pad);
    it.play(move |solver| solver.head_for(target, |_, _| false));
    if it.is_twin {
        it.at.x += 3.0 + it.too_far(rise - height);
    }
    it.floor(5.0, 5.0);
    it.run_out(height - rise);
}

/// The twin's last gap is too wide.
fn over_a_void(it: &mut Builder) {
    let side = (it.speed * it.between(0.25, 0.35)).max(1.1);
    let height = it.too_high() + it.between(3.0, 7.0);
    let pitch = it.between(0.65, 0.85) * it.speed * (8.0 * height / it.gravity).sqrt();
    let count = 2 + it.pick(2);
    for number in 1..=count {
        let pad = it.floor(side, side);
        add_pad(it, pad, side, height);
        step_on(it, pad);
        // The first throw starts at the pad's near edge, and the others at its middle.
        let gap = pitch - side * if number == 1 { 1.5 } else { 1.0 };
        let is_impossible = it.is_twin && number == count;
        let gap = if is_impossible {
            it.too_far(-height) + it.speed * it.air_time(-height) / 2.0
        } else {
            gap
        };
        it.gap(gap, 0.0, 0.25 * pitch);
    }
    let landing = it.floor(3.0, 4.0);
    it.play(move |solver| solver.head_for(landing, |_, _| false));
    it.run_out(height);
}
