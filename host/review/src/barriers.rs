//! Walls that fail to keep a player in: one that is low enough to get over, and a gap in one.

use glam::Vec3;
use playcrew_results::Edit;

use crate::edits::{rounded_up, turned};
use crate::gap::{Gap, across};
use crate::site::{Object, Site, flat, flat_distance};
use crate::trace::Sample;

/// A solid is a wall if it is no thicker than this many metres, and twice as long.
const MAX_THICKNESS: f32 = 1.6;
/// A wall is raised this many metres over the player's highest jump.
const SPARE_HEIGHT: f32 = 0.5;
const ADDED_THICKNESS: f32 = 0.4;
/// The widest gap in a wall that is looked for, in metres.
const MAX_OPENING: f32 = 40.0;
const DIRECTIONS: u32 = 12;

#[derive(Clone, Debug)]
pub struct LowWall {
    pub wall: Object,
    /// What the player got up from.
    pub from: Object,
    /// How far its top is over that.
    pub height: f32,
    pub point: Vec3,
}

#[derive(Clone, Debug)]
pub struct Opening {
    pub sides: [Object; 2],
    /// The foot of each side.
    pub ends: [Vec3; 2],
}

impl Opening {
    pub fn middle(&self) -> Vec3 {
        self.ends[0].midpoint(self.ends[1])
    }

    pub fn width(&self) -> f32 {
        self.ends[0].distance(self.ends[1])
    }
}

impl Site<'_> {
    pub fn is_a_wall(&self, object: &Object) -> bool {
        let own = self.own_box(object.id);
        let [a, b] = own.level_axes().map(|it| own.length(it));
        a.min(b) <= MAX_THICKNESS && a.max(b) >= 2.0 * a.min(b)
    }

    fn top(&self, object: &Object) -> f32 {
        self.state.bounds(object.id).max.y
    }

    /// The wall that a stretch of a run last got onto or over.
    pub fn low_wall(&self, path: &[Sample]) -> Option<LowWall> {
        let standing = Vec::from_iter(path.iter().enumerate().filter(|it| it.1.is_grounded));
        let floor = |it: &Sample| it.ground.map(|id| self.object(id));
        let low_wall = |wall: Object, from: &Sample, point: Vec3| {
            let height = self.top(&wall) - from.feet.y;
            let found =
                LowWall { point: point.with_y(self.top(&wall)), wall, from: floor(from)?, height };
            (height > 0.0 && self.is_a_wall(&found.wall)).then_some(found)
        };
        // The player may have walked on along the tops of other walls.
        let is_on_a_wall = |it: &Sample| floor(it).is_some_and(|it| self.is_a_wall(&it));
        let pairs = standing.windows(2).rev().filter(|it| !is_on_a_wall(it[0].1));
        let climbed =
            pairs.into_iter().find_map(|it| low_wall(floor(it[1].1)?, it[0].1, it[1].1.feet));
        let jumped = standing.iter().rev().find_map(|&(at, from)| {
            let flight =
                path[at + 1..].iter().take_while(|it| !it.is_grounded && it.feet.y > from.feet.y);
            let knee = from.feet + Vec3::Y * (self.abilities.body.step_height + 0.05);
            let hit = self.between(knee, flight.last()?.feet.with_y(knee.y))?;
            low_wall(self.object(hit.entity), from, hit.point)
        });
        climbed.or(jumped)
    }

    /// Raises the wall out of reach, with those that join it at the same height.
    pub fn raised(&self, low: &LowWall) -> Option<Vec<Edit>> {
        let lack = self.jump_height() + SPARE_HEIGHT - low.height;
        let mut walls = vec![low.wall.clone()];
        // From a crate only that wall can be climbed, but from the floor its neighbours can too.
        let is_from_the_floor =
            self.state.bounds(low.from.id).size().with_y(0.0).max_element() > 3.0;
        let mut done = 0;
        while let Some(own) =
            walls.get(done).filter(|_| is_from_the_floor).map(|it| self.state.bounds(it.id))
        {
            let joins = |id: &u32| {
                let other = self
                    .state
                    .colliders()
                    .bounds(*id)
                    .filter(|_| self.graph.colliders().solid(*id).is_some());
                other.is_some_and(|it| {
                    (it.max.y - own.max.y).abs() < 0.05 && it.gap(&own).length() < 0.1
                })
            };
            let others =
                self.state.scene().active().map(|it| it.id).filter(joins).map(|id| self.object(id));
            walls.extend(Vec::from_iter(
                others.filter(|it| !walls.contains(it) && self.is_a_wall(it)),
            ));
            done += 1;
        }
        walls.iter().map(|it| self.stretch(it, Vec3::Y, lack.max(0.1))).collect()
    }

    /// The narrowest space between two facing walls that a point lies in.
    pub fn opening_at(&self, feet: Vec3) -> Option<Opening> {
        let lift = Vec3::Y * (self.abilities.body.step_height + 0.15);
        if self.graph.colliders().enclosing(feet + lift, |_| true).is_some() {
            return None;
        }
        let span = |direction: Vec3| {
            let [a, b] = [-direction, direction].map(|it| self.ray(feet + lift, it, MAX_OPENING));
            a.zip(b).filter(|(a, b)| {
                a.normal.dot(b.normal) < -0.9 && a.distance + b.distance <= MAX_OPENING
            })
        };
        // A thin wall's end is easily missed, so the axes of the floor are tried first.
        let own = self.floor(feet).map(|it| self.own_box(it.id).level_axes());
        let spread = (0..DIRECTIONS)
            .map(|it| turned(Vec3::X, std::f32::consts::PI * it as f32 / DIRECTIONS as f32));
        let spans = own.into_iter().flatten().chain(spread).filter_map(span);
        let square = spans.filter_map(|(_, b)| span(flat(-b.normal).try_normalize()?));
        let (a, b) = square.min_by(|x, y| {
            (x.0.distance + x.1.distance).total_cmp(&(y.0.distance + y.1.distance))
        })?;
        Some(Opening {
            sides: [a, b].map(|it| self.object(it.entity)),
            ends: [a, b].map(|it| it.point - lift),
        })
    }

    /// The openings that a stretch of a run passes, in order.
    pub fn openings_along(&self, path: &[Vec3]) -> Vec<Opening> {
        let points = path.windows(2).flat_map(|it| {
            let count = (flat_distance(it[0], it[1]) / 0.1).ceil().clamp(1.0, 30.0);
            (0..count as u32).map(move |at| it[0].lerp(it[1], at as f32 / count))
        });
        points.filter_map(|it| self.opening_at(it)).collect()
    }

    /// Closes an opening: by lengthening a wall that ends at it, or else with a new one.
    pub fn closed(&self, opening: &Opening) -> Vec<Vec<Edit>> {
        let (direction, width) = (opening.ends[1] - opening.ends[0]).normalize_and_length();
        let lengthened = [(0, direction), (1, -direction)].into_iter().find_map(|(at, toward)| {
            let (wall, own) = (&opening.sides[at], self.own_box(opening.sides[at].id));
            let is_in_line = own.length(across(toward)) <= MAX_THICKNESS && self.is_a_wall(wall);
            (is_in_line && !self.is_scripted(wall.id)).then(|| self.stretch(wall, toward, width))?
        });
        let lowest = opening.sides.iter().map(|it| self.top(it)).fold(f32::MAX, f32::min)
            - opening.middle().y;
        let added = self.wall(opening.middle(), direction, width, lowest);
        lengthened.into_iter().chain([added]).map(|it| vec![it]).collect()
    }

    fn wall(&self, foot: Vec3, along: Vec3, length: f32, height: f32) -> Edit {
        let height = rounded_up(height.clamp(
            self.jump_height() + SPARE_HEIGHT,
            12.0_f32.max(self.jump_height() + SPARE_HEIGHT),
        ));
        self.block(
            "Wall",
            (foot + Vec3::Y * height, along),
            Vec3::new(length, height, ADDED_THICKNESS),
            &[],
        )
    }

    /// A wall along the whole edge that a jump or a drop leaves from.
    pub fn fence(&self, gap: &Gap) -> Edit {
        let own = self.own_box(gap.sides[0].id);
        let along = flat(own.facing(across(gap.direction)).1).normalize_or(Vec3::X);
        let foot = gap.ends[0] + along * along.dot(own.centre() - gap.ends[0]);
        self.wall(foot, along, own.length(along), 0.0)
    }
}
