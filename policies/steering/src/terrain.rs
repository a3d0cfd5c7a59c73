//! What lies ahead of the player, found with rays.

use playcrew_guest::glam::Vec3Swizzles;
use playcrew_guest::policy::{run, senses};
use playcrew_guest::{Bounds, Entity, Vec2, Vec3};

const PROBE_SPACING: f32 = 0.2;
/// A longer fall than this is not one that a player takes by choice.
const SAFE_DROP: f32 = 4.0;
/// A player attempts a gap up to this many times what its jump clears.
const OPTIMISM: f32 = 2.5;

pub fn flat(vector: Vec3) -> Vec2 {
    vector.xz()
}

#[derive(Clone, Copy, PartialEq)]
pub enum Obstacle {
    Wall,
    /// Low enough to jump onto or over.
    Hurdle,
    /// The ground ends, and more lies beyond.
    Gap,
    /// The ground ends.
    Brink,
}

pub struct Body {
    pub feet: Vec3,
    pub speed: f32,
    pub is_airborne: bool,
    pub is_falling: bool,
    radius: f32,
    height: f32,
    step_height: f32,
    jump_height: f32,
    jump_length: f32,
    /// False for a player that a script moves without physics.
    has_weight: bool,
    hazards: Vec<Bounds>,
}

impl Body {
    pub fn of(player: Entity) -> Option<Self> {
        let seen = senses::look(player)?;
        let hazards =
            run::hazards().into_iter().filter_map(senses::look).map(|it| it.bounds).collect();
        let weightless = Self {
            feet: seen.pose.position.with_y(seen.bounds.min.y),
            speed: flat(seen.velocity).length().max(4.0),
            is_airborne: false,
            is_falling: false,
            radius: 0.35,
            height: seen.bounds.max.y - seen.bounds.min.y,
            step_height: 0.35,
            jump_height: 0.0,
            jump_length: 0.0,
            has_weight: false,
            hazards,
        };
        let Some(it) = senses::character(player).filter(|it| it.gravity > 0.0) else {
            return Some(weightless);
        };
        Some(Self {
            feet: it.feet,
            speed: it.move_speed.max(0.1),
            is_airborne: !it.grounded,
            is_falling: seen.velocity.y < 0.0,
            radius: it.radius,
            height: it.height,
            step_height: it.step_height,
            jump_height: it.jump_speed * it.jump_speed / (2.0 * it.gravity),
            jump_length: it.move_speed * 2.0 * it.jump_speed / it.gravity,
            has_weight: true,
            ..weightless
        })
    }

    /// How far before an obstacle a jump should start.
    pub fn lead(&self, obstacle: Obstacle) -> f32 {
        if obstacle == Obstacle::Hurdle {
            self.radius + self.jump_length / 4.0
        } else {
            self.radius / 2.0
        }
    }

    fn is_in_reach(&self, hazard: &Bounds) -> bool {
        hazard.max.y > self.feet.y - 0.2 && hazard.min.y < self.feet.y + self.height
    }

    /// Whether a hazard is low, and short enough along `heading`, to be cleared by a jump.
    fn can_clear(&self, hazard: &Bounds, heading: Vec2) -> bool {
        let crossing = (flat(hazard.max - hazard.min) / heading.abs()).min_element();
        hazard.max.y < self.feet.y + self.jump_height * 0.6 && crossing < self.jump_length * 1.5
    }

    /// The height of safe ground at `offset`, looking down from `top`.
    fn ground(&self, offset: Vec2, top: f32) -> Option<f32> {
        let from = Vec3::new(self.feet.x + offset.x, top, self.feet.z + offset.y);
        let hit = senses::raycast(from, Vec3::NEG_Y, top - self.feet.y + SAFE_DROP)?;
        let covers = |it: &Bounds| {
            flat(it.nearest(from)) == flat(from) && it.max.y >= hit.point.y && it.max.y < top
        };
        (!self.hazards.iter().any(covers)).then_some(hit.point.y)
    }

    /// Whether there is safe ground there, no higher than its head.
    pub fn can_stand_at(&self, offset: Vec2) -> bool {
        !self.has_weight || self.ground(offset, self.feet.y + self.height).is_some()
    }

    pub fn has_ground_at(&self, offset: Vec2) -> bool {
        self.ground(offset, self.feet.y + self.step_height).is_some()
    }

    /// The first thing in the way within `reach`, and how far off it is.
    pub fn obstacle(&self, heading: Vec2, reach: f32) -> Option<(f32, Obstacle)> {
        let along = Vec3::new(heading.x, 0.0, heading.y);
        let blocked = |height: f32, reach| {
            senses::raycast(self.feet + Vec3::Y * height, along, reach)
                .filter(|hit| hit.normal.y < 0.65)
        };
        let wall = blocked(self.step_height + 0.05, reach).map(|hit| {
            let is_low = self.has_weight
                && blocked(self.jump_height * 1.4 + self.step_height, hit.distance + self.radius)
                    .is_none();
            (hit.distance, if is_low { Obstacle::Hurdle } else { Obstacle::Wall })
        });
        if !self.has_weight {
            return wall;
        }
        let probes = |from: f32, to: f32| {
            (1..200)
                .map(move |step| from + step as f32 * PROBE_SPACING)
                .take_while(move |at| *at <= to)
        };
        // A ramp can rise as fast as the probes go on.
        let top =
            |at: f32| self.feet.y + self.jump_height.max(at.min(self.height)) + self.step_height;
        let mut near = probes(0.0, wall.map_or(reach, |(distance, _)| distance));
        let Some(edge) = near.find(|at| self.ground(heading * *at, top(*at)).is_none()) else {
            return wall;
        };
        let lands = probes(edge, edge + self.jump_length * OPTIMISM)
            .any(|at| self.ground(heading * at, top(at)).is_some());
        let is_hazard = self.hazards.iter().any(|it| {
            self.is_in_reach(it)
                && flat(it.nearest(self.feet + along * edge) - self.feet).distance(heading * edge)
                    < 0.01
        });
        let edge = edge - PROBE_SPACING / 2.0 - if is_hazard { self.radius } else { 0.0 };
        Some((edge, if lands { Obstacle::Gap } else { Obstacle::Brink }))
    }

    /// `steered`, or the nearest turn from it that leads neither into a wall nor off the level.
    /// A gap is passable only for one who `dares`, and never away from what is `wanted`.
    pub fn passable_heading(&self, steered: Vec2, wanted: Vec2, stride: f32, dares: bool) -> Vec2 {
        let side = if steered.perp_dot(wanted) < 0.0 { -1.0 } else { 1.0 };
        let turns = [0.0, 22.0, -22.0, 45.0, -45.0, 90.0, -90.0, 135.0, -135.0, 180.0];
        let mut headings = turns
            .map(|turn: f32| steered.rotate(Vec2::from_angle(side * turn.to_radians())))
            .into_iter();
        let is_passable = |heading: &Vec2| match self.obstacle(*heading, stride + self.radius) {
            None | Some((_, Obstacle::Hurdle)) => true,
            Some((_, Obstacle::Gap)) => dares && heading.dot(wanted) > -0.1,
            Some((distance, Obstacle::Wall)) => distance > self.radius + stride / 2.0,
            Some((_, Obstacle::Brink)) => false,
        };
        headings.find(is_passable).unwrap_or(Vec2::ZERO)
    }
}

/// Away from each near hazard, and round one that is ahead. Skill keeps more distance.
pub fn push_from_hazards(body: &Body, wanted: Vec2, skill: f32) -> Vec2 {
    let range = 1.2 + 1.6 * skill;
    let push = |hazard: &Bounds| {
        let offset = flat(body.feet - hazard.nearest(body.feet));
        let away = offset.normalize_or(flat(body.feet - hazard.centre()).normalize_or_zero());
        let weight = (1.0 - offset.length() / range).max(0.0) * (0.6 + 2.4 * skill);
        let side = wanted.perp() * wanted.perp().dot(flat(body.feet - hazard.centre())).signum();
        // Pushed straight back, it would stand before the hazard for ever.
        let ahead = (-away.dot(wanted)).max(0.0);
        (away + (wanted * 0.75 + side) * ahead) * weight
    };
    let in_the_way =
        body.hazards.iter().filter(|it| body.is_in_reach(it) && !body.can_clear(it, wanted));
    in_the_way.map(push).sum()
}
