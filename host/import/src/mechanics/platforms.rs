//! Things that travel: platforms, lifts and patrolling enemies.

use glam::{Vec3, Vec3Swizzles};

use super::animation::Animation;
use super::links::Links;
use crate::naming::Role;
use crate::nodes::LevelNodes;
use crate::scripts::{Mover, Patrol, Script, Signal, Stop};

const LIFT_SPEED: f32 = 2.0;
/// How many seconds a lift that was called waits at the top.
const LIFT_SECONDS: f32 = 3.0;
/// A waypoint within this many metres of its traveller marks where that starts.
const SAME_PLACE: f32 = 0.5;

pub fn add_falling(nodes: &mut LevelNodes, platform: usize) {
    let script = Script::Falling {
        delay: nodes.take_amount(platform, "delay"),
        return_seconds: nodes.take_amount(platform, "return_seconds"),
        down: nodes.in_parent_space(platform, Vec3::NEG_Y),
    };
    nodes.add_motion(platform, script);
}

/// The places that a node goes to, as world-space offsets from where it is.
fn route(nodes: &mut LevelNodes, node: usize, role: Role, links: &Links) -> Vec<Vec3> {
    let Some(waypoints) = links.waypoints.get(&node) else {
        let height = (role == Role::Lift).then(|| nodes.take_number(node, "height")).flatten();
        let travel = nodes.take_vector(node, "travel").or(height.map(|it| Vec3::Y * it));
        return travel.filter(|it| *it != Vec3::ZERO).map_or(Vec::new(), |it| vec![Vec3::ZERO, it]);
    };
    let places = Vec::from_iter(waypoints.iter().map(|it| nodes.position(*it)));
    let (own, position) = (nodes.world_box(node), nodes.position(node));
    let start = places.iter().find(|it| {
        own.distance(**it) < SAME_PLACE && it.xz().distance(own.centre().xz()) < SAME_PLACE
    });
    // An enemy's waypoints lie on the ground, and its origin may not.
    let origin = start.copied().unwrap_or(if role == Role::Enemy {
        position.with_y(places[0].y)
    } else {
        position
    });
    let own_place =
        (start.is_none() && (places.len() == 1 || role != Role::Enemy)).then_some(origin);
    own_place.into_iter().chain(places).map(|it| it - origin).collect()
}

fn patrol(nodes: &mut LevelNodes, node: usize, route: &[Vec3]) -> Patrol {
    let is_a_circuit = nodes.take_flag(node, "loop") == Some(true);
    let stop = |at: usize| {
        let is_an_end = at == 0 || at == route.len() - 1 && !is_a_circuit;
        Stop {
            offset: nodes.in_parent_space(node, route[at]),
            pauses: f32::from(u8::from(is_an_end)),
        }
    };
    let way_back = (1..route.len() - 1).rev().filter(|_| !is_a_circuit);
    let stops = Vec::from_iter((0..route.len()).chain(way_back).map(stop));
    let unit = (route[1] - route[0]).length() / (stops[1].offset - stops[0].offset).length();
    Patrol {
        speed: nodes.take_amount(node, "speed"),
        pause: nodes.take_amount(node, "pause wait"),
        stops,
        unit: Some(unit).filter(|it| it.is_normal() && (it - 1.0).abs() > 1e-4),
        ..Patrol::default()
    }
}

/// Makes a lift go when it is called, or when the player steps on it.
fn add_called_lift(nodes: &mut LevelNodes, lift: usize, mut mover: Mover) {
    mover.stay_seconds = nodes.take_amount(lift, "stay_seconds pause wait").unwrap_or(LIFT_SECONDS);
    nodes.add_motion(lift, Script::Mover(mover));
    if nodes.take_flag(lift, "on_step") == Some(true) {
        let signal = Script::Signal(Signal::to(vec![nodes.name(lift)]));
        nodes.add_child_sensor(
            lift,
            nodes.box_on_top(lift, 0.5),
            vec![Script::Touch { repeat_seconds: None }, signal],
        );
    }
}

/// Moves a node along its route, or else by its animation.
pub fn add_travel(
    nodes: &mut LevelNodes,
    node: usize,
    links: &Links,
    animation: Option<Animation>,
) {
    let travels =
        |it: &Role| matches!(it, Role::Lift | Role::MovingPlatform | Role::Enemy | Role::Hazard);
    let role = nodes.all[node].meaning.role.filter(travels);
    let route = role.map_or(Vec::new(), |role| route(nodes, node, role, links));
    let is_called =
        role.is_some() && (links.is_targeted(node) || nodes.has_property(node, "on_step"));
    match (role, animation) {
        (Some(Role::Lift), _) if route.len() > 1 && is_called => {
            let leg = |pair: &[Vec3]| {
                (nodes.in_parent_space(node, pair[1] - pair[0]), pair[0].distance(pair[1]))
            };
            let legs = Vec::from_iter(route.windows(2).map(leg));
            let speed = nodes.take_amount(node, "speed").unwrap_or(LIFT_SPEED);
            add_called_lift(nodes, node, Mover::sliding(&legs, speed));
        }
        _ if route.len() > 1 => {
            let patrol = Patrol {
                waits_for_signal: is_called.then_some(true),
                ..patrol(nodes, node, &route)
            };
            nodes.add_motion(node, Script::Patrol(patrol));
        }
        (_, Some(animation)) if is_called => {
            add_called_lift(nodes, node, animation.until_farthest().into_mover(None));
        }
        (_, Some(animation)) => animation.play_for_ever(nodes, node),
        (Some(Role::Hazard) | None, None) => {}
        // A parent's or a child's animation may be what moves it.
        _ if nodes
            .lineage(node)
            .chain(nodes.family(node))
            .any(|it| nodes.all[it].node.keyframes.is_some()) => {}
        (Some(Role::Lift), None) => {
            nodes.mark_incomplete(
                node,
                "these lifts stand still until they have `height`, `path` or keyframes",
            );
        }
        _ => nodes.mark_incomplete(
            node,
            "these stand still until they have `travel`, `path` or keyframes",
        ),
    }
}
