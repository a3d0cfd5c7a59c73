//! Portals to a far island: one to walk or jump into, one that takes a key, or one of three.
//!
//! The twin's portal leads back to the same room.

use glam::Vec3;

use crate::game::scripted;
use crate::generated::builder::{Builder, Move, Scheme};
use crate::generated::parts::{VISITOR_SCRIPT, vector, zone};

pub fn build(it: &mut Builder) {
    let variant = it.pick(if it.scheme == Scheme::SideOn { 3 } else { 4 });
    let (length, width) = (it.between(6.0, 12.0), it.between(8.0, 12.0));
    it.floor(3.0, 3.0);
    let (entrance, button) = (it.walkway(2.0, width), (variant == 2).then(|| it.button()));
    it.floor(length, width);
    let (row, chosen) = (it.at - Vec3::X * it.between(1.0, 3.0), it.pick(3));
    let places = match variant {
        3 => {
            Vec::from_iter([-1.0, 0.0, 1.0].map(|side| row + Vec3::Z * side * (width / 2.0 - 1.0)))
        }
        _ => vec![row + Vec3::Z * it.aside(width / 2.0 - 1.0)],
    };
    let lift = if variant == 1 { it.height + 0.4 * it.jump_height() } else { 0.0 };
    let (gap, rise) = (it.too_far(0.0) + it.between(2.0, 12.0), it.between(0.0, 6.0));
    it.gap(gap, rise, 12.0);
    let (exit, portal) = (it.floor(4.0, 4.0), places[chosen % places.len()]);
    for place in places {
        let to = if place == portal && !it.is_twin { exit } else { entrance };
        let to = vector(it.turn() * to + Vec3::Y * (it.height / 2.0 + 0.05));
        let script = match &button {
            Some(button) => format!(
                "{VISITOR_SCRIPT}\non tick\n if visitor and {} then teleport(visitor, {to}) end\nend\n",
                button.pressed
            ),
            None => format!("on trigger_enter \"player\"\n teleport(other, {to})\nend\n"),
        };
        it.add(scripted(zone(place + Vec3::Y * lift, Vec3::new(1.2, 2.0, 1.2)), &script));
    }
    let key = button.map(|it| it.key);
    it.solution.push(Move::Go(portal - Vec3::X * 2.0));
    it.play(move |solver| {
        solver.until(
            |it| it.feet().distance(exit) < 1.0,
            |it, tick| {
                let is_there = it.feet().with_y(portal.y).distance(portal) < 0.3 && tick % 10 == 0;
                if let Some(key) = key.filter(|_| is_there) {
                    it.press(key);
                }
                it.tick(it.toward(portal), is_there && lift > 0.0);
            },
        )
    });
    it.walkway(2.0, 3.0);
}
