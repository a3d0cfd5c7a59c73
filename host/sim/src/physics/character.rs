//! The character controller: walking, sliding, stepping, jumping and riding.
//!
//! A move is made in pieces shorter than the capsule's radius, first along the ground and then
//! up or down, and after each the capsule is pushed out of whatever it entered. Ground pushes
//! straight up and walls straight sideways, so nothing slides down a ramp or climbs a wall.

use glam::{Vec3, Vec3Swizzles};
use playcrew_scene::components::{Character, Motion};
use playcrew_scene::{EntityId, Scene};
use rapier3d::math::Pose;

use super::contacts::{Touch, Touches};
use super::crush::{Crush, Passage, Stopped};
use super::probe::{Probe, Proximity};
use super::{FURTHEST_CARRY, Load, Physics, Role};

/// Overlaps smaller than this are rounding.
const SLOP: f32 = 5e-4;
/// Nearer than this counts as touching.
const TOUCH: f32 = 0.02;
const TOP_FALL_SPEED: f32 = 55.0;
const TOP_SPEED: f32 = 300.0;
const SLOWEST_TURNING_SPEED: f32 = 0.2;
/// A touch whose normal rises less than this is from the side.
const STEEP: f32 = 0.7;
const PUSHES: usize = 8;

#[derive(Clone, Copy)]
struct Ground {
    entity: EntityId,
    /// Its pose when it was last stood on.
    pose: Pose,
    /// Of the point that bears the weight.
    height: f32,
}

#[derive(Clone, Default)]
pub(super) struct Walker {
    wish: Vec3,
    jump: Option<f32>,
    /// A script set the velocity on this tick.
    keeps_velocity: bool,
    ground: Option<Ground>,
    /// The movers that would squeeze it.
    stopped: Vec<Stopped>,
}

/// By at most `most` degrees.
pub(crate) fn turn_toward(yaw: &mut f32, way: Vec3, most: f32) {
    let change = libm::remainderf(libm::atan2f(-way.x, -way.z).to_degrees() - *yaw, 360.0);
    *yaw = libm::remainderf(*yaw + change.clamp(-most, most), 360.0);
}

/// A character that is in no scene, for trying moves.
#[derive(Clone)]
pub struct Puppet {
    pub body: Character,
    pub feet: Vec3,
    walker: Walker,
}

impl Puppet {
    pub fn new(body: Character, feet: Vec3) -> Self {
        Self { body: Character { velocity: Vec3::ZERO, ..body }, feet, walker: Walker::default() }
    }

    pub fn is_grounded(&self) -> bool {
        self.walker.ground.is_some()
    }

    /// One tick. `jump` is an upward speed, on the ground or in the air.
    pub fn step(&mut self, physics: &Physics, wish: Vec3, jump: Option<f32>) {
        let (half, ground) =
            (Vec3::Y * (self.body.height / 2.0).max(self.body.radius), self.walker.ground);
        // A script jumps in the air by writing the velocity, which then stands for that tick.
        let keeps_velocity = jump.is_some() && ground.is_none();
        let walker = Walker { wish, jump, keeps_velocity, ground, stopped: Vec::new() };
        let (centre, velocity, ground) = physics.advance(
            0,
            &self.body,
            &walker,
            self.feet + half,
            crate::DT,
            &mut Touches::default(),
        );
        (self.feet, self.body.velocity, self.walker.ground) = (centre - half, velocity, ground);
    }
}

impl Physics {
    /// The owner of what a character stands on.
    pub fn ground(&self, id: EntityId) -> Option<EntityId> {
        self.collider((self.walkers.get(&id)?.ground?.entity, false)).map(|it| it.owner)
    }

    pub(crate) fn walk(&mut self, id: EntityId, direction: Vec3) {
        self.walkers
            .entry(id)
            .and_modify(|it| it.wish = direction.with_y(0.0).clamp_length_max(1.0));
    }

    pub(crate) fn jump(&mut self, id: EntityId, speed: f32) -> bool {
        let walker = self.walkers.get_mut(&id).filter(|it| it.ground.is_some());
        walker.map(|it| it.jump = Some(speed)).is_some()
    }

    pub fn is_grounded(&self, id: EntityId) -> bool {
        self.walkers.get(&id).is_some_and(|it| it.ground.is_some())
    }

    pub(crate) fn keep_velocity(&mut self, id: EntityId) {
        self.walkers.entry(id).and_modify(|it| it.keeps_velocity = true);
    }

    pub(crate) fn lift_off(&mut self, id: EntityId) {
        self.walkers.entry(id).and_modify(|it| *it = Walker::default());
    }

    /// A character that starts on the ground can jump on the first tick.
    pub(crate) fn find_footing(&mut self, scene: &Scene) {
        let footing = |(&id, walker): (&EntityId, &Walker)| {
            let character = scene.get(id)?.components.character.as_deref()?;
            let start = scene.world_position(id) + character.offset;
            Some((
                id,
                Walker {
                    ground: self
                        .advance(id, character, walker, start, crate::DT, &mut Touches::default())
                        .2,
                    ..Walker::default()
                },
            ))
        };
        self.walkers = self.walkers.iter().filter_map(footing).collect();
    }

    pub(crate) fn move_characters(&mut self, scene: &mut Scene, dt: f32) -> Vec<Crush> {
        let mut crushes = Vec::new();
        let (mut walkers, mut bumps) =
            (std::mem::take(&mut self.walkers), std::mem::take(&mut self.bumps));
        bumps.0.clear();
        for (&id, walker) in &mut walkers {
            let Some(character) = scene.get(id).and_then(|it| it.components.character.as_deref())
            else {
                continue;
            };
            let (start, offset) = (scene.world_position(id) + character.offset, character.offset);
            let earlier = bumps.0.len();
            let stopped = std::mem::take(&mut walker.stopped);
            let mut moved = self.advance(id, character, walker, start, dt, &mut bumps);
            let passage = Passage { id, character, from: start, to: moved.0 };
            let movers = self.movers_near(passage, &stopped);
            if !movers.is_empty() {
                let spared = Walker { stopped: movers, ..walker.clone() };
                let again = |bumps: &mut _| self.advance(id, character, &spared, start, dt, bumps);
                let otherwise = || again(&mut Touches::default()).0;
                if self.squeezes(passage, (&spared.stopped, &stopped), otherwise) {
                    bumps.0.truncate(earlier);
                    moved = again(&mut bumps);
                    let mover = self.crusher(&spared.stopped).filter(|_| stopped.is_empty());
                    crushes.extend(mover.map(|mover| Crush { character: id, mover }));
                    walker.stopped = spared.stopped;
                }
            }
            let (end, velocity, ground) = moved;
            let (own_motion, turn) =
                (walker.wish * character.move_speed, character.turn_speed * dt);
            if self.dynamics.is_some() || !self.stale.is_empty() {
                let mut own = Touches(bumps.0[earlier..].into());
                own.settle();
                self.shove(scene, id, own_motion, character.push_strength, &own, dt);
            }
            *walker = Walker {
                ground,
                stopped: std::mem::take(&mut walker.stopped),
                ..Walker::default()
            };

            scene.set_world_position(id, end - offset);
            let Some(components) = scene.get_to_move(id).map(|it| &mut it.components) else {
                continue;
            };
            components.character.iter_mut().for_each(|it| it.velocity = velocity);
            if own_motion.length() > SLOWEST_TURNING_SPEED {
                turn_toward(&mut components.transform.rotation.y, own_motion, turn);
            }
        }
        (self.walkers, self.bumps) = (walkers, bumps);
        self.earlier.clear();
        crushes
    }

    /// Pushes the dynamic bodies that a character walks into, up to its own speed. The push goes
    /// through a body's centre, so that a crate slides and does not tip.
    fn shove(
        &mut self,
        scene: &Scene,
        id: EntityId,
        motion: Vec3,
        strength: f32,
        bumps: &Touches,
        dt: f32,
    ) {
        for &((_, other), touch) in
            bumps.0.iter().filter(|(pair, it)| pair.0 == id && it.normal.y < STEEP)
        {
            let body = scene
                .get(other)
                .and_then(|it| it.components.body.as_deref())
                .filter(|it| it.motion == Motion::Dynamic);
            if let Some((body, way)) = body
                .zip((-touch.normal).with_y(0.0).try_normalize())
                .filter(|(_, way)| motion.dot(*way) > 0.0)
            {
                let needed = (motion - body.velocity).dot(way) * body.mass / dt;
                self.add_load(
                    other,
                    Load { force: way * needed.clamp(0.0, strength), ..Load::default() },
                );
            }
        }
    }

    /// One tick. Returns the capsule's new centre, its velocity, and what it stands on.
    fn advance(
        &self,
        id: EntityId,
        character: &Character,
        walker: &Walker,
        start: Vec3,
        dt: f32,
        bumps: &mut Touches,
    ) -> (Vec3, Vec3, Option<Ground>) {
        let is_free = |it: &Ground| walker.stopped.iter().all(|mover| mover.entity != it.entity);
        let carry = walker.ground.filter(is_free).and_then(|ground| {
            let now = self.collider((ground.entity, false)).filter(|it| it.pose != ground.pose)?;
            Some(now.pose * (ground.pose.inverse() * start) - start)
                .filter(|it| it.length() <= FURTHEST_CARRY)
        });
        let carry = carry.unwrap_or_default();
        let (wanted, mut velocity) = (walker.wish * character.move_speed, character.velocity);
        if walker.ground.is_none() {
            velocity += (wanted - velocity).with_y(0.0)
                * if walker.keeps_velocity { 0.0 } else { character.air_control };
        } else if !walker.keeps_velocity {
            velocity = wanted;
        }
        velocity.y = walker.jump.unwrap_or(velocity.y);
        let stays_down = walker.ground.filter(|_| velocity.y <= 0.0);
        velocity.y = (velocity.y - character.gravity * dt).max(-TOP_FALL_SPEED);
        velocity = velocity.clamp_length_max(TOP_SPEED);

        let reach = velocity.length() * dt + character.step_height + character.radius / 2.0;
        let mut body = Body {
            probe: Probe::new(self, id, character, start + carry, reach, &walker.stopped),
            centre: start + carry,
            velocity,
            least_rise: libm::cosf(character.max_slope.to_radians()) - 1e-4,
            step_height: character.step_height,
            footing: stays_down.map(|ground| ground.height + carry.y),
        };
        body.slide(velocity.with_y(0.0) * dt);
        let support = body
            .footing
            .and_then(|_| body.settle(character.step_height + TOUCH))
            .or_else(|| body.fall(dt));

        for near in body.probe.around(body.centre, TOUCH) {
            let touch = Touch {
                point: near.point,
                normal: near.normal,
                speed: (-velocity.dot(near.normal)).max(0.0),
            };
            touch.record(bumps, id, near.collider.owner);
        }
        let ground = support.map(|it| Ground {
            entity: it.collider.entity,
            pose: it.collider.pose,
            height: it.point.y,
        });
        let velocity = if ground.is_some() { body.velocity.with_y(0.0) } else { body.velocity };
        let leaves_platform = ground.is_none() || !walker.keeps_velocity;
        (
            body.centre,
            velocity + if leaves_platform { carry.with_y(0.0) / dt } else { Vec3::ZERO },
            ground,
        )
    }
}

struct Body<'a> {
    probe: Probe<'a>,
    centre: Vec3,
    velocity: Vec3,
    /// The least upward part that walkable ground's normal has.
    least_rise: f32,
    step_height: f32,
    /// The height that steps are measured from. `None` in the air.
    footing: Option<f32>,
}

impl<'a> Body<'a> {
    fn pieces(&self, distance: f32) -> u32 {
        (distance / (self.probe.radius / 2.0)).ceil().clamp(1.0, 256.0) as u32
    }

    fn deepest(&self) -> Option<Proximity<'a>> {
        self.deepest_at(self.centre)
    }

    fn deepest_at(&self, centre: Vec3) -> Option<Proximity<'a>> {
        self.probe
            .around(centre, 0.0)
            .filter(|it| it.gap < -SLOP)
            .min_by(|a, b| a.gap.total_cmp(&b.gap))
    }

    fn is_ground(&self, near: &Proximity) -> bool {
        near.normal.y >= self.least_rise
    }

    /// The height of the walkable top behind `near`, if it is a step that we are going up.
    fn step_top(&self, near: &Proximity) -> Option<f32> {
        let (footing, inward) = (self.footing?, -near.normal.with_y(0.0).try_normalize()?);
        if near.collider.role == Role::Character || self.velocity.dot(inward) < 0.0 {
            return None;
        }
        let highest = footing + self.step_height + 0.005;
        let (top, normal) = self.probe.surface_below(
            (near.point + inward * 0.01).with_y(highest),
            self.step_height + TOUCH,
        )?;
        (normal.y >= self.least_rise && top >= near.point.y - 0.011).then_some(top)
    }

    /// Rests the capsule's round foot on the step's edge, if there is room.
    fn step_up(&mut self, near: &Proximity) -> bool {
        let (Some(top), before) = (self.step_top(near), self.centre) else { return false };
        let aside = (self.centre - near.point).xz().length_squared();
        let lifted =
            top + (self.probe.radius.powi(2) - aside).max(0.0).sqrt() + self.probe.half_axis;
        self.centre.y = lifted.max(before.y);
        let fits = lifted > before.y
            && self
                .deepest()
                .is_none_or(|it| it.normal.y > -0.1 && it.point.y > top + TOUCH || it.gap > -TOUCH);
        self.centre = if fits { self.centre } else { before };
        fits
    }

    fn push_out(&mut self, near: &Proximity, way: Vec3) {
        self.centre += way * (-near.gap / way.dot(near.normal));
        self.velocity -= way * self.velocity.dot(way).min(0.0);
    }

    fn slide(&mut self, travel: Vec3) {
        let (pieces, speed) = (self.pieces(travel.length()), self.velocity);
        for _ in 0..pieces {
            let before = self.centre;
            self.centre += travel / pieces as f32;
            let mut deepest = self.deepest();
            for _ in 0..PUSHES {
                let Some(near) = deepest else { break };
                if self.is_ground(&near) {
                    self.centre.y -= near.gap / near.normal.y;
                } else if !self.step_up(&near) {
                    let sideways = near.normal.with_y(0.0);
                    self.push_out(
                        &near,
                        if sideways.length() > 0.1 { sideways.normalize() } else { near.normal },
                    );
                }
                deepest = self.deepest();
            }
            // Wedged, as under a sloping roof: better not to move than to be squeezed through.
            if deepest.is_some_and(|it| it.gap < -TOUCH / 2.0) && self.deepest_at(before).is_none()
            {
                (self.centre, self.velocity) = (before, Vec3::Y * speed.y);
                return;
            }
        }
    }

    /// Lowers the capsule by at most `reach` onto something that bears it.
    fn settle(&mut self, reach: f32) -> Option<Proximity<'a>> {
        let mut lowered = 0.0;
        for _ in 0..PUSHES {
            // Each piece is convex, so it cannot be met sooner than its tangent plane is.
            let drop = |it: &Proximity| if it.gap < SLOP { 0.0 } else { it.gap / it.normal.y };
            let below = self
                .probe
                .around(self.centre - Vec3::Y * lowered, reach - lowered)
                .filter(|it| it.normal.y > 0.02);
            let first = below.min_by(|a, b| {
                drop(a).total_cmp(&drop(b)).then(b.normal.y.total_cmp(&a.normal.y))
            })?;
            lowered += drop(&first);
            if lowered > reach {
                return None;
            }
            if first.gap < 4.0 * SLOP {
                let at = self.centre - Vec3::Y * lowered;
                let touching = self.probe.around(at, TOUCH / 2.0).filter(|it| it.normal.y > 0.02);
                let bearing =
                    touching.filter(|it| self.is_ground(it) || self.step_top(it).is_some());
                let support = bearing.max_by(|a, b| a.normal.y.total_cmp(&b.normal.y))?;
                self.centre = at;
                return Some(support);
            }
        }
        None
    }

    /// Moves up or down through the air, and returns what it landed on.
    fn fall(&mut self, dt: f32) -> Option<Proximity<'a>> {
        let (travel, start) = (self.velocity.y * dt, self.centre);
        let (pieces, mut last) = (self.pieces(travel.abs()), None);
        self.footing = None;
        for _ in 0..pieces {
            self.centre.y += travel / pieces as f32;
            for _ in 0..PUSHES {
                let Some(near) = self.deepest() else { break };
                let rise = self.velocity.y;
                self.push_out(&near, if self.is_ground(&near) { Vec3::Y } else { near.normal });
                // A steep slope turns a fall aside, but must not throw anyone upward.
                self.velocity.y = self.velocity.y.min(rise.max(0.0));
                last = Some(near);
            }
            if travel <= 0.0 && last.is_some_and(|near| self.is_ground(&near)) {
                return last;
            }
        }
        // Held up between two steep slopes, it can stand, and so jump out.
        last.filter(|_| travel < -SLOP && self.centre.distance(start) < SLOP)
    }
}
