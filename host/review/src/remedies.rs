//! The edits that would get a player past an obstacle. Each function gives the smallest first.

use glam::{Vec3, Vec3Swizzles};
use playcrew_results::Edit;

use crate::edits::{rounded_up, shift};
use crate::gap::{Gap, across};
use crate::obstacle::{Obstacle, Opener};
use crate::site::{Object, Site, flat_distance};

/// Ways to mend one finding, each of them a list of edits.
pub type Candidates = Vec<Vec<Edit>>;

/// The shares of the player's reach that a mended jump is tried at. The first still takes skill.
const EFFORTS: [f32; 3] = [0.75, 0.67, 0.58];
/// An added step takes these shares of the player's jump, in height and in length.
const STEP_EFFORTS: [f32; 2] = [0.75, 0.55];
const MAX_STEPS: u32 = 12;
/// In metres: the side of an added block, the least depth of a step, and a floating block's height.
const BLOCK_SIDE: f32 = 1.4;
const MIN_STEP_DEPTH: f32 = 0.45;
const SLAB: f32 = 0.4;
/// A platform that is larger than this many metres is stretched, and never moved.
const MAX_MOVED_SIZE: f32 = 8.0;
/// A floor of more square metres than this is not raised.
const MAX_RAISED_AREA: f32 = 60.0;

impl Site<'_> {
    pub fn ways_past(&self, obstacle: &Obstacle, reached: &[bool]) -> Candidates {
        let body = &self.abilities.body;
        match obstacle {
            Obstacle::Gap(gap) => self.ways_across(gap),
            Obstacle::Door { opener, near, .. } => match opener.as_deref() {
                Some(Opener { obstacle: Some(it), object }) => [
                    self.ways_past(it, reached),
                    self.brought_near(object, reached, self.state.bounds(object.id).centre()),
                ]
                .concat(),
                Some(Opener { obstacle: None, object }) => {
                    self.brought_near(object, reached, *near)
                }
                None => Vec::new(),
            },
            Obstacle::LowRoof { roof, height, .. } => {
                let lack = rounded_up(body.height + 0.15 - height);
                let cut = self.stretch(roof, Vec3::NEG_Y, -lack);
                let moved = self.own_box(roof.id).is_convex.then(|| shift(roof, Vec3::Y * lack));
                cut.into_iter().chain(moved).map(|it| vec![it]).collect()
            }
            Obstacle::Narrow { sides, width, across, .. } => {
                let lack = 2.0 * body.radius + 0.4 - width;
                let cuts = [(0, *across), (1, -*across)]
                    .map(|(at, toward)| self.stretch(&sides[at], toward, -lack));
                cuts.into_iter().flatten().map(|it| vec![it]).collect()
            }
            // Moving a goal would change what is measured.
            Obstacle::TooHigh { thing, .. }
            | Obstacle::Inside { thing, .. }
            | Obstacle::TooFar { thing, .. }
                if self.level.rules.goals.contains(&thing.id) =>
            {
                Vec::new()
            }
            Obstacle::TooHigh { thing, height, reach, .. } => {
                let lowered = |share: f32| {
                    vec![shift(
                        thing,
                        Vec3::NEG_Y * rounded_up(height - reach + share * self.jump_height()),
                    )]
                };
                vec![lowered(0.4), lowered(1.2)]
            }
            Obstacle::Inside { thing, point, .. } | Obstacle::TooFar { thing, point, .. } => {
                self.brought_near(thing, reached, *point)
            }
            Obstacle::Wall { .. } => Vec::new(),
        }
    }

    /// Moves a thing onto the reached ground that is nearest to a point.
    pub fn brought_near(&self, thing: &Object, reached: &[bool], point: Vec3) -> Candidates {
        let (surface, bounds) = (&self.graph.surface, self.state.bounds(thing.id));
        let has_room =
            |it: &u32| reached[*it as usize] && surface.clearance(surface.patch(*it).centre) >= 0.6;
        let places = self.safe_patches().filter(has_room).map(|it| self.patch_centre(it));
        let nearest = places.min_by(|a, b| a.distance(point).total_cmp(&b.distance(point)));
        let base = bounds.centre().with_y(bounds.min.y - 0.4);
        nearest
            .map(|it| vec![shift(thing, ((it - base) * 10.0).round() / 10.0)])
            .into_iter()
            .collect()
    }

    pub fn ways_across(&self, gap: &Gap) -> Candidates {
        let is_about_width = gap.rise <= 0.9 * self.jump_height();
        let Some(reach) = gap.reach.filter(|_| is_about_width) else {
            return self.steps(gap).into_iter().chain(self.raised_floor(gap)).collect();
        };
        let lacks = EFFORTS.map(|it| rounded_up(gap.width - it * reach)).into_iter();
        // A platform that has to grow by more than a jump is better left, and a stone added.
        let lacks = lacks.filter(|it| *it > 0.0 && (*it < reach || gap.hazard.is_some()));
        let mut all = Vec::from_iter(lacks.filter_map(|it| Some(vec![self.narrowed(gap, it)?])));
        all.extend(self.steps(gap).filter(|_| gap.effort() > EFFORTS[2] && gap.hazard.is_none()));
        all
    }

    fn narrowed(&self, gap: &Gap, metres: f32) -> Option<Edit> {
        let [near, far] = &gap.sides;
        let has_edge_there = |object: &Object, end: Vec3, toward: Vec3| {
            let own = self.own_box(object.id);
            !self.is_scripted(object.id)
                && (own.side(toward) - own.facing(toward).1.dot(end)).abs() < 0.4
        };
        let extended = |object, end, toward| {
            has_edge_there(object, end, toward).then(|| self.stretch(object, toward, metres))?
        };
        let in_place = match &gap.hazard {
            Some(hazard) => return self.stretch(hazard, gap.direction, -metres),
            None if self.can_move(gap, metres) => Some(shift(far, -gap.direction * metres)),
            None => extended(far, gap.ends[1], -gap.direction)
                .or_else(|| extended(near, gap.ends[0], gap.direction)),
        };
        in_place.or_else(|| {
            let top = gap.ends[1] - gap.direction * metres / 2.0;
            Some(self.block(
                "Ledge",
                (top, gap.direction),
                Vec3::new(metres, SLAB, 2.0 * BLOCK_SIDE),
                &[],
            ))
        })
    }

    /// Whether the far side stands alone, and the jumps on from it would stay easy if it were moved.
    fn can_move(&self, gap: &Gap, metres: f32) -> bool {
        let (far, state) = (&gap.sides[1], self.state);
        let own = state.bounds(far.id);
        if self.is_scripted(far.id)
            || own.size().xz().max_element() > MAX_MOVED_SIZE
            || gap.sides[0] == *far
        {
            return false;
        }
        let space =
            playcrew_scene::Bounds { min: own.min - 0.1, max: own.max + Vec3::new(0.1, 3.0, 0.1) };
        let is_attached = |it: &playcrew_scene::Entity| {
            let bounds = state.colliders().bounds(it.id).or(state.mesh_bounds(it));
            !state.scene().is_within(it.id, far.id)
                && !self.level.rules.hazards.contains(&it.id)
                && bounds.is_some_and(|it| it.gap(&space) == Vec3::ZERO)
        };
        let is_on_it = |it: Vec3| own.distance(it) < 0.5;
        let patches = self
            .graph
            .surface
            .patches_under(own.min, own.max)
            .filter(|it| is_on_it(self.patch_centre(*it)));
        let flights = patches
            .flat_map(|it| self.graph.connections(it, &self.overlay))
            .filter_map(|it| it.ends);
        let onward = flights
            .filter_map(|it| Gap::measure(self, it))
            .filter(|it| !gap.sides.contains(&it.sides[1]));
        let efforts = Vec::from_iter(onward.map(|it| {
            Gap { width: flat_distance(it.ends[0] - gap.direction * metres, it.ends[1]), ..it }
                .effort()
        }));
        !efforts.is_empty()
            && efforts.iter().all(|it| *it <= EFFORTS[1])
            && !state.scene().active().any(is_attached)
    }

    /// Stones across a gap, or a stair up to its far side.
    fn steps(&self, gap: &Gap) -> Option<Vec<Edit>> {
        let ([near, far], direction) = (gap.ends, gap.direction);
        let is_enough = |count: &u32| {
            let (stones, hops) = (*count as f32, *count as f32 + 1.0);
            let reach = self.graph.jump_range(gap.rise / hops).unwrap_or(0.0);
            gap.rise / hops <= STEP_EFFORTS[0] * self.jump_height()
                && (gap.width - stones * BLOCK_SIDE) / hops <= STEP_EFFORTS[1] * reach
        };
        let count = (1..=MAX_STEPS).find(is_enough)? as f32;
        let from = near - direction * 0.1 + Vec3::Y * 0.3;
        let room = |toward: Vec3| self.ray(from, toward, 20.0).map_or(20.0, |it| it.distance);
        let depth = ((gap.width + room(-direction) - 2.0 * self.abilities.body.radius - 0.2)
            / count)
            .min(BLOCK_SIDE);
        let spacing = ((gap.width - count * depth) / (count + 1.0)).max(0.0);
        // Keep it out of the walls on either side.
        let [left, right] =
            [-1.0, 1.0].map(|it| (BLOCK_SIDE / 2.0 - room(across(direction) * it)).max(0.0));
        let mut edits = Vec::new();
        for number in (1..=count as u32).map(|it| it as f32) {
            let back = (count - number + 1.0) * (depth + spacing) - depth / 2.0;
            let top = (far - direction * back + across(direction) * (left - right))
                .with_y(near.y + gap.rise * number / (count + 1.0));
            let height = if spacing > 0.0 { SLAB } else { (top.y - near.y).max(SLAB) };
            edits.push(self.block(
                "Step",
                (top, direction),
                Vec3::new(depth, height, BLOCK_SIDE),
                &edits,
            ));
        }
        (depth >= MIN_STEP_DEPTH).then_some(edits)
    }

    fn raised_floor(&self, gap: &Gap) -> Option<Vec<Edit>> {
        let (floor, size) = (&gap.sides[0], self.state.bounds(gap.sides[0].id).size());
        let lack = gap.rise - STEP_EFFORTS[0] * self.jump_height();
        let is_suitable =
            size.x * size.z <= MAX_RAISED_AREA && lack > 0.0 && !self.is_scripted(floor.id);
        Some(vec![self.stretch(floor, Vec3::Y, lack).filter(|_| is_suitable)?])
    }

    /// Makes a small landing larger on every side but the one that is jumped to.
    pub fn wider_landing(&self, gap: &Gap) -> Candidates {
        let (far, sideways) = (&gap.sides[1], across(gap.direction));
        let own = self.own_box(far.id);
        let widened = |metres: f32| {
            let small = [sideways, -sideways, gap.direction]
                .into_iter()
                .filter(|it| own.length(*it) < 2.0 * BLOCK_SIDE);
            let edits: Option<Vec<_>> = small.map(|it| self.stretch(far, it, metres)).collect();
            edits.filter(|it| !it.is_empty() && !self.is_scripted(far.id))
        };
        [0.3, 0.6].into_iter().filter_map(widened).collect()
    }
}
