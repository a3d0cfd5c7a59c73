//! A door that a distant plate or lever opens for a few seconds. The way may have hurdles.
//!
//! The twin's door shuts in half the time that the fastest player needs.

use glam::Vec3;
use serde_json::json;

use crate::game::{scripted, with};
use crate::generated::builder::{Builder, Move};
use crate::generated::parts::{VISITOR_SCRIPT, standing, zone};

pub fn build(it: &mut Builder) {
    let (width, dash) = (it.between(5.0, 9.0), it.dash.map_or(0.0, |it| it.distance));
    let (length, hurdles) = (it.speed * it.between(2.5, 4.5) + dash + 2.0, it.pick(3));
    it.walkway(4.0, width);
    let switch = it.floor(2.0, width) + Vec3::Z * it.aside(width / 2.0 - 1.0);
    let (from, hurdle) = (it.at, 0.5 * it.jump_height() / (1 + it.air_jumps) as f32);
    it.floor(length, width);
    let hurdles = Vec::from_iter((1..=hurdles).map(|at| from.x + length * at as f32 / 3.0));
    for x in &hurdles {
        it.add(standing("Block", from.with_x(*x), Vec3::new(0.3, hurdle, width)));
    }
    let (doorway, door) = (it.at, it.wall_with_door(width, hurdle));
    let fair = (switch.distance(doorway) + 1.5) / it.speed / it.between(0.6, 0.85);
    let top_speed = it.speed + it.dash.map_or(0.0, |it| it.distance / it.period);
    let seconds = if it.is_twin { 0.5 * (length - dash - 1.0) / top_speed } else { fair };
    let (name, height) = (door["name"].clone(), it.height + 0.8);
    let moves = [
        "self.collider.isTrigger = left > 0".into(),
        format!("self.position.y = {} + {height} * min(left * 4, 1)", doorway.y + height / 2.0),
    ];
    let script =
        format!("var left = 0\non tick\n left = max(left - dt, 0)\n {}\nend\n", moves[it.pick(2)]);
    it.add(scripted(with(door, json!({"components": {"body": {"motion": "kinematic"}}})), &script));
    let button = (it.pick(2) == 0).then(|| it.button());
    let script = format!(
        "{VISITOR_SCRIPT}\non tick\n if visitor and {} then find({name}).left = {seconds} end\nend\n",
        button.as_ref().map_or("true", |it| &it.pressed)
    );
    it.add(scripted(
        zone(switch, Vec3::new(1.0, if button.is_some() { 1.2 } else { 0.2 }, 1.0)),
        &script,
    ));
    it.solution.push(Move::Go(switch));
    let (key, beyond) = (button.map(|it| it.key), it.floor(4.0, 3.0));
    it.play(move |solver| {
        let lead = solver.level.radius + 0.15 + solver.level.speed * solver.apex() as f32 / 90.0;
        if let Some(key) = key {
            solver.press(key);
        }
        solver.head_for(doorway - Vec3::X * 0.6, |it, _| {
            it.is_grounded() && hurdles.iter().any(|x| (0.3..lead).contains(&(x - it.feet().x)))
        }) && solver.head_for(beyond, |_, _| false)
    });
}
