//! Levels with five more mechanics, which are held out: the bots are not tuned on them.

use glam::Vec3;
use serde_json::json;

use super::builder::{Builder, Move};
use super::mechanics::Mechanic;
use super::parts::{standing, vector};
use crate::game::{scripted, with};

pub const MECHANICS: [Mechanic; 5] = [
    ("glider", glider),
    ("rope", rope),
    ("swapped platforms", swapped_platforms),
    ("bombs", bombs),
    ("crouching", crouching),
];

/// Returns the kind of level, and the level. The seeds take the mechanics in turn.
pub fn level(seed: u64, is_twin: bool) -> (String, Builder) {
    let (name, build) = MECHANICS[seed as usize % MECHANICS.len()];
    let mut it = Builder::new(seed, is_twin, true);
    it.begin();
    it.walkway(3.0, 3.0);
    build(&mut it);
    it.finish();
    (name.into(), it)
}

/// Something to be seen, which blocks nothing.
fn marker(name: &str, place: Vec3) -> serde_json::Value {
    json!({"name": name, "components": {"transform": {"position": place, "scale": [0.4, 0.4, 0.4]}, "mesh": {}}})
}

/// A held key slows the fall from a tower. The twin's gap is too wide.
fn glider(it: &mut Builder) {
    let (height, sink, button) = (it.between(3.0, 5.0), it.between(1.0, 1.6), it.button());
    it.player_scripts.push(format!(
        "on tick
           let v = self.character.velocity
           if {} and v.y < -{sink} then
             let across = lerp(v, self.stick * self.character.moveSpeed, 0.08)
             self.character.velocity = (across.x, self.character.gravity * dt - {sink}, across.z)
           end
         end",
        button.held
    ));
    it.slope(height);
    it.walkway(3.0, 3.0);
    let (edge, glide) = (it.at.x, it.speed * (height + it.jump_height()) / sink);
    let gap = (glide * it.between(0.6, 0.85)).max(it.too_far(-height));
    it.gap(if it.is_twin { 1.2 * glide + it.too_far(0.0) } else { gap }, -height, 0.15 * gap);
    let landing = it.floor(5.0, 5.0);
    it.play(move |solver| {
        let again = solver.apex() * solver.level.air_jumps;
        solver.until(|it| it.feet().x > edge - 0.3, |it, _| it.tick(Vec3::X, false))
            && solver.head_for(landing, |it, tick| {
                it.press(button.key);
                tick == 0 || tick == again
            })
    });
}

/// A held key ties the player to a hook above the gap, to swing from. The twin's hook is too high.
fn rope(it: &mut Builder) {
    let (button, edge, gap) = (it.button(), it.at, it.too_far(0.0) * it.between(1.0, 1.3));
    let (offset, name) =
        (Vec3::new(gap / 2.0, 2.0 + gap * it.between(0.4, 0.6), 0.0), it.new_name());
    let range = offset.length() + 0.5;
    let lift = if it.is_twin { range + it.too_high() + it.height } else { offset.y };
    it.add(marker(&name, edge + offset.with_y(lift)));
    it.player_scripts.push(format!(
        "var span = 0
         on event \"death\" span = 0 end
         on tick
           let hook = world_position(find(\"{name}\"))
           if grounded(self) or not {} then
             span = 0
           elif span == 0 and distance(self.position, hook) < {range} then
             span = distance(self.position, hook)
           end
           if span == 0 then stop end
           let weight = (0, self.character.gravity * dt, 0)
           let next = self.position + (self.character.velocity - weight + self.stick * 4 * dt) * dt
           if distance(next, hook) > span then next = hook + normalize(next - hook) * span end
           self.character.velocity = (next - self.position) / dt + weight
           self.coast = 0.6
         end",
        button.held
    ));
    it.at.x += gap;
    let landing = it.at + Vec3::X * 3.0;
    it.floor(8.0, 4.0);
    it.play(move |solver| {
        let apex = solver.apex();
        solver.until(|it| it.feet().x > edge.x - 0.3, |it, _| it.tick(Vec3::X, false))
            && solver.any([0.9, 1.0, 0.8, 0.95, 0.85], |it, share| {
                let mut has_let_go = false;
                it.head_for(landing, |it, tick| {
                    has_let_go |= it.feet().x > edge.x + share * gap;
                    if tick > apex && !has_let_go {
                        it.press(button.key);
                    }
                    tick == 0
                })
            })
    });
}

/// A key swaps which of two sets of platforms is solid, and they alternate. The twin lacks one.
fn swapped_platforms(it: &mut Builder) {
    let (button, count) = (it.button(), 2 + it.pick(4));
    it.player_scripts.push(format!(
        "var side = 0\non tick\n if {} then side = 1 - side end\nend",
        button.pressed
    ));
    let missing = it.pick(count);
    for number in 0..=count {
        let (edge, gap) = (it.at.x, it.longest_jump(0.0) * it.between(0.55, 0.7));
        it.gap(gap, 0.0, 0.15 * gap);
        let length = (it.too_far(0.0) - 1.1 * it.longest_jump(0.0)).max(2.0) + it.between(0.3, 1.5);
        let (base, width) = (it.at + Vec3::new(length / 2.0, -0.4, 0.0), it.between(2.0, 3.0));
        let platform = standing("Block", base, Vec3::new(length, 0.4, width));
        let script = format!(
            "on tick\n self.collider.isTrigger = find(\"Player\").side == {}\nend\n",
            number % 2
        );
        if number == count {
            it.add(platform);
        } else if !(it.is_twin && number == missing) {
            it.add(scripted(platform, &script));
        }
        let landing = it.at + Vec3::X;
        it.at.x += length;
        it.play(move |solver| {
            let again = 2 * solver.apex() * solver.level.air_jumps;
            solver.until(|it| it.feet().x > edge - 0.3, |it, _| it.tick(Vec3::X, false))
                && solver.head_for(landing, |it, tick| {
                    if tick == 8 {
                        it.press(button.key);
                    }
                    tick == 0 || tick == again
                })
        });
    }
}

/// A key lays a bomb, which breaks weak walls and kills a player who stays. The twin's last wall is strong.
fn bombs(it: &mut Builder) {
    let (button, blast, count) = (it.button(), it.between(2.0, 3.2), 1 + it.pick(2));
    let fuse = 0.5 + blast / it.speed / it.between(0.4, 0.7);
    let script = format!(
        "on tick
           if not {} then stop end
           let player = find(\"Player\")
           teleport(self, player.position)
           wait {fuse}
           emit \"burst\" with world_position(self)
           if distance(player.position, world_position(self)) < {blast} then emit \"death\" end
           self.position.y = -10
         end\n",
        button.pressed
    );
    it.add(scripted(marker("Ball", Vec3::Y * -10.0), &script));
    let breaks = format!(
        "on event \"burst\"\n if distance(data, world_position(self)) < {blast} then destroy self end\nend\n"
    );
    for number in 1..=count {
        let (length, width) = (blast + it.between(4.0, 8.0), it.between(3.0, 7.0));
        it.floor(length, width);
        let (spot, door) = (it.at - Vec3::X * 0.8, it.wall_with_door(width, 0.0));
        it.add(if it.is_twin && number == count { door } else { scripted(door, &breaks) });
        it.solution.push(Move::Go(spot));
        it.play(move |solver| {
            solver.press(button.key);
            solver.head_for(spot - Vec3::X * (blast + 0.8), |_, _| false)
                && solver.wait((60.0 * fuse) as u32)
        });
    }
}

/// A held key makes the player short and slow, to pass under low roofs. The twin's last is too low.
fn crouching(it: &mut Builder) {
    let (button, low, count) = (it.button(), 2.0 * it.radius + 0.02, 1 + it.pick(2));
    let (tall, speed, slow) = (it.height, it.speed, it.speed * it.between(0.4, 0.7));
    let ahead = vector(it.turn() * Vec3::X * it.radius);
    it.player_scripts.push(format!(
        "var is_low = false
         on event \"death\" become(false) end
         fn become(low)
           if low == is_low then return end
           is_low = low
           let before = self.character.height
           self.character.height = {tall}
           self.character.moveSpeed = {speed}
           if low then
             self.character.height = {low}
             self.character.moveSpeed = {slow}
           end
           move self by (0, (self.character.height - before) / 2, 0)
         end
         on tick
           if not grounded(self) then stop end
           let has_room = true
           for side in -1..=1
             if raycast(self.position + {ahead} * side, (0, 1, 0), {}) then has_room = false end
           end
           become({} or is_low and not has_room)
         end",
        tall - low / 2.0,
        button.held
    ));
    for number in 1..=count {
        let (room, width, length) =
            (it.between(4.0, 8.0), it.between(3.0, 7.0), it.between(1.0, 4.0));
        it.walkway(room, width);
        let (mouth, door) = (it.at, it.wall_with_door(width, 0.0));
        let clearance = if it.is_twin && number == count { low / 2.0 } else { low.midpoint(tall) };
        let centre = mouth + Vec3::new(length / 2.0, clearance + (tall + 0.8) / 2.0, 0.0);
        let transform = json!({"position": centre, "scale": [length, tall + 0.8, 2.0]});
        it.add(with(door, json!({"components": {"transform": transform}})));
        it.floor(length, 2.0);
        it.play(move |solver| {
            solver.until(
                |it| it.feet().x > mouth.x + length + 1.0,
                |it, _| {
                    it.press(button.key);
                    it.tick(Vec3::X, false);
                },
            )
        });
    }
}
