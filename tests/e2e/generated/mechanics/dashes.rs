//! A dash, which crosses wide gaps or breaks through a wall.

use glam::Vec3;

use crate::game::scripted;
use crate::generated::builder::{Builder, Dash, Move};

/// The dash works on the ground and in the air, once until the player lands. It either holds the
/// player's height, or only adds speed.
pub fn give_dash(it: &mut Builder) {
    let distance = 1.1 * it.impossible_gap(0.0) / it.between(0.72, 0.86) - it.longest_jump(0.0);
    let ticks = (60.0 * distance / it.between(16.0, 26.0)).clamp(8.0, 20.0).round();
    let (button, rest, hovers) = (it.button(), it.between(0.3, 0.9), it.pick(3) > 0);
    let speed = distance * 60.0 / ticks + if hovers { 0.0 } else { it.speed };
    let rise = if hovers { "self.character.gravity * dt" } else { "self.character.velocity.y" };
    it.player_scripts.push(format!(
        "var burst = 0
         var rest = 0
         var heading = (0, 0, 0)
         var is_ready = true
         on event \"death\" burst = 0 end
         on tick
           if is_ready and {} then
             is_ready = false
             burst = {ticks} + 1
             rest = {rest}
             heading = self.facing
           end
           if burst > 0 then
             burst -= 1
             let speed = {speed}
             if burst == 0 then speed = self.character.moveSpeed end
             self.character.velocity = heading * speed + (0, {rise}, 0)
           elif rest > 0 then
             rest -= dt
           elif grounded(self) then
             is_ready = true
           end
         end",
        button.pressed
    ));
    it.dash = Some(Dash { key: button.key, distance, period: rest + ticks / 60.0 });
}

pub fn build(it: &mut Builder) {
    let (dash, width) = (it.dash.unwrap(), it.between(2.0, 5.0));
    it.walkway(4.0, width);
    if it.pick(4) == 0 { through_a_wall(it, dash, width) } else { over_gaps(it, dash, width) }
}

/// The twin's last gap is too wide.
fn over_gaps(it: &mut Builder, dash: Dash, width: f32) {
    let count = 1 + it.pick(3);
    for number in 1..=count {
        let (edge, gap) = (it.at.x, it.impossible_gap(0.0) * it.between(1.0, 1.1));
        let gap = if it.is_twin && number == count { it.too_far(0.0) + 1.0 } else { gap };
        it.solution.push(Move::Go(it.at - Vec3::X * 2.0));
        it.gap(gap, 0.0, 1.0);
        let (landing, length) = (it.at + Vec3::X * 1.5, it.between(4.0, 6.0));
        it.floor(length, width);
        it.play(move |solver| {
            let (apex, rest) = (solver.apex(), (60.0 * dash.period) as u32);
            solver.wait(rest)
                && solver.until(|it| it.feet().x > edge - 0.2, |it, _| it.tick(Vec3::X, false))
                && solver.any(
                    [(apex, 2), (apex / 2, 2), (apex, 3), (2, 2)],
                    |it, (start, again)| {
                        it.head_for(landing, |it, tick| {
                            if tick == start {
                                it.press(dash.key);
                            }
                            tick == 0 || it.level.air_jumps > 0 && tick == again * apex + 8
                        })
                    },
                )
        });
    }
}

/// The twin's wall does not break.
fn through_a_wall(it: &mut Builder, dash: Dash, width: f32) {
    it.solution.push(Move::Go(it.at - Vec3::X * 1.5));
    let (door, script) = (
        it.wall_with_door(width, 0.0),
        "on tick
           let player = find(\"Player\")
           if player.burst > 0 and distance(player.position, world_position(self)) < 1.2 then
             destroy self
           end
         end\n",
    );
    it.add(if it.is_twin { door } else { scripted(door, script) });
    let beyond = it.floor(dash.distance + 3.0, width);
    it.play(move |solver| {
        solver.head_for(beyond, |it, tick| {
            if tick == 2 {
                it.press(dash.key);
            }
            false
        })
    });
}
