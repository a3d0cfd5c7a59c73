//! Paths on the navigation surface, and the `nav_agent`s that walk them.

use std::collections::BTreeMap;

use glam::Vec3;
use playcrew_sandbox::behavior::Answer;
use playcrew_scene::components::{Avoidance, NavAgent};
use playcrew_scene::{Entity, EntityId, Event, Scene, Value};

use super::WorldState;

/// A destination that has moved this far needs a new path.
const REPATH_DISTANCE: f32 = 0.5;
const TICKS_BETWEEN_PATHS: u32 = 15;

#[derive(Clone, Default)]
struct AgentPath {
    follows: Option<EntityId>,
    /// The destination that the corners lead to, and the frame on which they were found.
    planned: Option<(Vec3, u32)>,
    /// The revision of the surface that the corners were found on.
    revision: u32,
    /// The remaining corners in reverse order, so that the next one is last.
    corners: Vec<Vec3>,
    is_complete: bool,
    velocity: Vec3,
    has_arrived: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Navigation {
    paths: BTreeMap<EntityId, AgentPath>,
}

impl Navigation {
    pub fn refresh(&mut self, scene: &Scene, id: EntityId) {
        if scene.get(id).is_some_and(|it| it.components.nav_agent.is_some()) {
            self.paths.entry(id).or_default();
        } else if !self.paths.is_empty() {
            self.paths.remove(&id);
        }
    }
}

pub struct NavPath {
    /// The corners of the path, including its start.
    pub points: Vec<Vec3>,
    /// Whether it reaches the destination. If not, it ends as near as it can.
    pub is_complete: bool,
}

impl NavPath {
    pub fn length(&self) -> f32 {
        self.points.windows(2).map(|it| it[0].distance(it[1])).sum()
    }
}

impl WorldState {
    /// `None` when there is no ground at `from`.
    pub fn nav_path(&self, from: Vec3, to: Vec3) -> Option<NavPath> {
        let surface = self.nav_surface();
        let (corners, is_complete) =
            surface.route(from, to).filter(|_| from.is_finite() && to.is_finite())?;
        let start = surface.route(from, from)?.0;
        Some(NavPath { points: [start, corners].concat(), is_complete })
    }

    fn agent(&mut self, id: EntityId) -> Answer<&mut NavAgent> {
        let Entity { components, name, .. } = self.entity_mut(id)?;
        components.nav_agent.as_deref_mut().ok_or_else(|| format!("{name} has no `nav_agent`"))
    }

    /// Sets an agent's destination. If `to` is `None`, the agent stops.
    pub(crate) fn navigate(
        &mut self,
        id: EntityId,
        to: Option<Vec3>,
        follows: Option<EntityId>,
    ) -> Answer<()> {
        let agent = self.agent(id)?;
        (agent.destination, agent.navigating) = (to.unwrap_or(agent.destination), to.is_some());
        let agent_path = self.navigation.paths.entry(id).or_default();
        (agent_path.follows, agent_path.has_arrived) = (follows, false);
        Ok(())
    }

    pub(crate) fn has_arrived(&mut self, id: EntityId) -> Answer<bool> {
        let is_going = self.agent(id)?.navigating;
        Ok(!is_going && self.navigation.paths.get(&id).is_some_and(|it| it.has_arrived))
    }

    pub(crate) fn steer_agents(&mut self, dt: f32) {
        if self.navigation.paths.is_empty() && !self.nav_layout.is_in_use() {
            return;
        }
        self.update_nav_surface();
        let mut paths = std::mem::take(&mut self.navigation.paths);
        let mut crowd = Vec::from_iter(
            paths
                .keys()
                .filter(|id| self.scene.is_active(**id))
                .map(|id| (self.scene.world_position(*id), *id)),
        );
        crowd.sort_by(|a, b| a.0.x.total_cmp(&b.0.x));
        for (id, agent_path) in &mut paths {
            match self
                .scene
                .get(*id)
                .and_then(|it| it.components.nav_agent.as_deref())
                .filter(|it| it.navigating && self.scene.is_active(*id))
            {
                Some(agent) => self.steer(*id, agent.clone(), agent_path, &crowd, dt),
                None => (agent_path.velocity, agent_path.planned) = (Vec3::ZERO, None),
            }
        }
        self.navigation.paths = paths;
        self.sync();
    }

    /// `crowd` is sorted along X.
    fn steer(
        &mut self,
        id: EntityId,
        mut agent: NavAgent,
        agent_path: &mut AgentPath,
        crowd: &[(Vec3, EntityId)],
        dt: f32,
    ) {
        let followed = agent_path.follows.filter(|it| self.scene.is_active(*it));
        agent.destination = followed.map_or(agent.destination, |it| self.scene.world_position(it));
        let (here, to) = (self.scene.world_position(id), agent.destination);
        let is_stale = |(old, frame): (Vec3, u32)| {
            old.distance(to) > REPATH_DISTANCE
                && (followed.is_none()
                    || agent.auto_repath && self.frame >= frame + TICKS_BETWEEN_PATHS)
        };
        let is_surface_outdated =
            agent.auto_repath && agent_path.revision != self.nav_layout.revision;
        if is_surface_outdated || agent_path.planned.is_none_or(is_stale) {
            agent_path.revision = self.nav_layout.revision;
            let path = self
                .nav_path(here, to)
                .unwrap_or(NavPath { points: Vec::new(), is_complete: false });
            (agent_path.planned, agent_path.is_complete) =
                (Some((to, self.frame)), path.is_complete);
            agent_path.corners = path.points.into_iter().skip(1).rev().collect();
        }
        let flat_offset = |point: Vec3| (point - here).with_y(0.0);
        while agent_path.corners.len() > 1
            && agent_path.corners.last().is_some_and(|it| flat_offset(*it).length() < 0.3)
        {
            agent_path.corners.pop();
        }
        let next = agent_path.corners.last().map_or(Vec3::ZERO, |it| flat_offset(*it));
        let remaining = if agent_path.corners.len() > 1 { f32::MAX } else { next.length() };
        let is_near =
            agent_path.corners.len() <= 2 && flat_offset(to).length() <= agent.stopping_distance;
        agent_path.has_arrived = agent_path.is_complete && (is_near || remaining < 0.05);
        agent.navigating = !agent_path.has_arrived;
        if agent_path.has_arrived {
            _ = self.emit(
                Event { name: "arrived".into(), sender: Some(id), payload: Value::None },
                Some(id),
            );
        }

        let speed =
            agent.speed.min((2.0 * agent.acceleration * remaining).sqrt()).min(remaining / dt);
        let wanted = (next.normalize_or_zero() + avoidance(id, here, next, &agent, crowd))
            .normalize_or_zero()
            * speed;
        // It turns at once, since drifting wide of a corner would take it off the surface.
        agent_path.velocity =
            wanted.clamp_length_max(agent_path.velocity.length() + agent.acceleration * dt);
        let (velocity, max_turn) = (agent_path.velocity, agent.turn_speed * dt);
        let Some(components) = self.scene.get_mut(id).map(|it| &mut it.components) else { return };
        components.nav_agent = Some(Box::new(agent));
        if let Some(character) = &components.character {
            return self.physics.walk(id, velocity / character.move_speed.max(1e-3));
        }
        if velocity != Vec3::ZERO {
            crate::physics::turn_toward(&mut components.transform.rotation.y, velocity, max_turn);
        }
        let surface = self.nav_surface();
        let ground = |point: Vec3| {
            surface.nearest(point, 0.3, [0.6, 2.0], |_| true).map(|it| surface.position(it).y)
        };
        let moved = [velocity, next.clamp_length_max(1.0) * velocity.length()]
            .map(|it| here + it * dt)
            .into_iter()
            .find_map(|it| Some((it, ground(it)?)));
        let there = moved
            .map_or(here + velocity * dt, |(it, y)| it + Vec3::Y * (y - ground(here).unwrap_or(y)));
        self.scene.set_world_position(id, there);
    }
}

/// A steering offset away from other agents, and to the right of one that is ahead.
fn avoidance(
    id: EntityId,
    here: Vec3,
    ahead: Vec3,
    agent: &NavAgent,
    crowd: &[(Vec3, EntityId)],
) -> Vec3 {
    let range = agent.radius
        * match agent.avoidance {
            Avoidance::None => 0.0,
            Avoidance::Low => 2.2,
            Avoidance::Medium => 3.0,
            Avoidance::High => 4.0,
        };
    let near = crowd[crowd.partition_point(|it| it.0.x < here.x - range)..]
        .iter()
        .take_while(|it| it.0.x < here.x + range);
    let push = |(other, _): &(Vec3, EntityId)| {
        let (away, distance) = (here - *other).with_y(0.0).normalize_and_length();
        let head_on = (-away.dot(ahead.normalize_or_zero())).max(0.0);
        (away + Vec3::Y.cross(away) * head_on) * 2.0 * (1.0 - distance / range).max(0.0)
    };
    // Keep the offset weaker than the pull of the path, so that agents which share a destination
    // still get there.
    near.filter(|it| it.1 != id && (it.0.y - here.y).abs() < agent.height)
        .take(16)
        .map(push)
        .sum::<Vec3>()
        .clamp_length_max(0.95)
}
