//! Measures the space between two pieces of ground, from the colliders' own edges.

use glam::{Vec2, Vec3, Vec3Swizzles};
use playcrew_game::Observation;
use playcrew_scene::EntityId;

use crate::site::{Object, Site, flat, flat_distance};

/// The metres between the rays that look for an edge.
const STRIDE: f32 = 0.05;
/// Ground goes on while its height changes by less than this from ray to ray.
const MAX_BUMP: f32 = 0.12;
/// It ends at a slope that is this many degrees too steep for the player.
const SLOPE_MARGIN: f32 = 5.0;
/// The faces within this many metres of an edge may come nearer to the other side than it does.
const NEIGHBOURHOOD: f32 = 1.5;

/// Where ground ends, on the way to some point.
pub struct Rim {
    object: Object,
    point: Vec3,
    /// The faces that can be stood on near it.
    faces: Vec<[Vec3; 3]>,
}

#[derive(Clone, Debug)]
pub struct Gap {
    pub sides: [Object; 2],
    /// The middle of each side's edge, where a player would cross.
    pub ends: [Vec3; 2],
    /// Level, from the first side to the second.
    pub direction: Vec3,
    pub width: f32,
    pub rise: f32,
    /// The widest gap that a plain jump clears at this rise.
    pub reach: Option<f32>,
    /// A hazard that lies on the ground, and is itself what has to be cleared.
    pub hazard: Option<Object>,
}

/// The point of a triangle that is nearest to another point, seen from above.
fn nearest_on(face: &[Vec3; 3], point: Vec3) -> Vec3 {
    let edges = [0, 1, 2].map(|at| (face[at], face[(at + 1) % 3]));
    let sides = edges.map(|(a, b)| (b - a).xz().perp_dot((point - a).xz()));
    if sides.iter().all(|it| *it > 0.0) || sides.iter().all(|it| *it < 0.0) {
        let weighted = face[2] * sides[0] + face[0] * sides[1] + face[1] * sides[2];
        return weighted / sides.iter().sum::<f32>();
    }
    let on_edge = |(a, b): (Vec3, Vec3)| {
        let along = (point - a).xz().dot((b - a).xz()) / (b - a).xz().length_squared().max(1e-9);
        a.lerp(b, along.clamp(0.0, 1.0))
    };
    let nearer = |a: Vec3, b| if flat_distance(b, point) < flat_distance(a, point) { b } else { a };
    edges.map(on_edge).into_iter().reduce(nearer).expect("there are three")
}

impl Rim {
    /// A rim that is only known as a point, such as the end of a platform's travel.
    pub fn at(object: Object, point: Vec3) -> Self {
        Self { object, point, faces: Vec::new() }
    }

    /// Follows the ground from `feet` toward a point, and stops where it ends.
    pub fn find(
        state: &dyn Observation,
        player: EntityId,
        feet: Vec3,
        toward: Vec3,
    ) -> Option<Self> {
        let is_level = |id| !state.scene().is_within(id, player);
        let under = |at: Vec3, within: f32| {
            let hit = state.colliders().raycast(
                at + Vec3::Y * within,
                Vec3::NEG_Y,
                2.0 * within,
                is_level,
            );
            hit.filter(|it| it.distance > 0.0)
        };
        let (direction, length) = flat(toward - feet).normalize_and_length();
        // The feet may hang over an edge, so the ground is also sought behind and beside them.
        let offsets =
            [Vec3::ZERO, -direction, direction.cross(Vec3::Y), Vec3::Y.cross(direction), direction];
        let first = [0.25, 0.5].into_iter().flat_map(|it| offsets.map(|offset| feet + offset * it));
        let mut last = first.into_iter().find_map(|it| under(it, 0.4))?;
        let body = state.scene().get(player).and_then(|it| it.components.character.as_ref());
        let max_slope = body.map_or(45.0, |it| it.max_slope);
        for _ in 0..(length / STRIDE) as u32 {
            // A wall that is a mesh is hollow, so the ground seems to go on inside it.
            let ahead = state.colliders().raycast(
                last.point + Vec3::Y * MAX_BUMP,
                direction,
                STRIDE,
                is_level,
            );
            let next = under(last.point + direction * STRIDE, MAX_BUMP).filter(|_| ahead.is_none());
            let Some(next) = next.filter(|it| is_standable(it.normal, max_slope)) else {
                break;
            };
            last = next;
        }
        let is_near = |face: &[Vec3; 3]| {
            let normal = (face[1] - face[0]).cross(face[2] - face[0]).normalize_or_zero();
            let offset = nearest_on(face, last.point) - last.point;
            normal.y.abs() > 0.5 && offset.y.abs() < 0.15 && offset.xz().length() < NEIGHBOURHOOD
        };
        let solid = state.colliders().solid(last.entity);
        let faces = solid.iter().flat_map(|it| it.triangles()).filter(is_near).collect();
        Some(Self { object: Object::of(state, last.entity), point: last.point, faces })
    }

    /// Its point that is nearest to one on the other side.
    fn nearest(&self, other: &Self, to: Vec3) -> Vec3 {
        // One mesh may hold both sides.
        let is_own = |face: &&[Vec3; 3]| {
            let distance = |point| nearest_on(face, point).distance(point);
            self.object != other.object || distance(self.point) <= distance(other.point)
        };
        let all = self.faces.iter().filter(is_own).map(|it| nearest_on(it, to));
        let near =
            all.filter(|it| it.distance(self.point) < 2.0 * NEIGHBOURHOOD).chain([self.point]);
        near.min_by(|a, b| flat_distance(*a, to).total_cmp(&flat_distance(*b, to)))
            .expect("it has a point")
    }
}

impl Gap {
    /// `heading` is the way that a player goes, for sides that touch.
    pub fn between(site: &Site, [near, far]: [Rim; 2], heading: Vec3) -> Self {
        let mut ends = [near.point, far.point];
        // Ground that goes on all the way takes each rim past the other.
        let is_continuous = (far.point - near.point).dot(flat(heading)) <= 0.0
            && (far.point.y - near.point.y).abs() < MAX_BUMP;
        if is_continuous {
            ends = [near.point.midpoint(far.point); 2];
        }
        for _ in (0..4).filter(|_| !is_continuous) {
            ends[0] = near.nearest(&far, ends[1]);
            ends[1] = far.nearest(&near, ends[0]);
        }
        let (width, rise) = (flat_distance(ends[0], ends[1]), ends[1].y - ends[0].y);
        let heading = flat(heading).normalize_or(Vec3::X);
        let wall =
            || site.ray(ends[0] - heading * 0.3 + Vec3::Y * rise.max(0.2) / 2.0, heading, 1.0);
        let direction = match width > 2.0 * STRIDE {
            true => flat(ends[1] - ends[0]) / width,
            false => wall().and_then(|it| flat(-it.normal).try_normalize()).unwrap_or(heading),
        };
        let reach = site.reach(rise);
        Self { sides: [near.object, far.object], ends, direction, width, rise, reach, hazard: None }
    }

    /// The gap between ground at two points, which do not move.
    pub fn measure(site: &Site, [from, to]: [Vec3; 2]) -> Option<Self> {
        let rim = |feet, toward| Rim::find(site.state, site.abilities.player, feet, toward);
        Some(
            Self::between(site, [rim(from, to)?, rim(to, from)?], to - from)
                .with_hazard(site, [from, to]),
        )
    }

    /// The gap that a hazard on the ground between two points makes, if that is the wider one.
    pub fn with_hazard(self, site: &Site, [from, to]: [Vec3; 2]) -> Self {
        let count = (from.distance(to) / STRIDE).ceil().max(1.0);
        let points = (0..=count as u32).map(|at| from.lerp(to, at as f32 / count));
        let mut deadly = points
            .filter_map(|it| Some((site.graph.hazard_at(it - Vec3::Y * 0.02, 0.02, 0.4)?, it)));
        let (Some((id, first)), Some((_, last))) = (deadly.next(), deadly.next_back()) else {
            return self;
        };
        let (width, rise) = (flat_distance(first, last), to.y - from.y);
        if width < self.width + 4.0 * STRIDE {
            return self;
        }
        let limits = site.abilities.limits_as_of(site.state);
        let sides = [from, to].map(|it| site.floor(it));
        Self {
            sides: [0, 1].map(|at| sides[at].clone().unwrap_or(self.sides[at].clone())),
            ends: [first, last],
            direction: flat(to - from).normalize_or(self.direction),
            width,
            rise,
            reach: limits.reach(rise).map(|it| (it - site.abilities.body.radius).max(0.0)),
            hazard: Some(site.object(id)),
        }
    }

    pub fn middle(&self) -> Vec3 {
        self.ends[0].midpoint(self.ends[1])
    }

    /// Its width as a share of the player's reach. It is infinite if the far side is too high.
    pub fn effort(&self) -> f32 {
        self.reach.map_or(f32::INFINITY, |it| self.width / it.max(0.01))
    }

    pub fn objects(&self) -> Vec<&Object> {
        self.sides.iter().chain(&self.hazard).collect()
    }
}

/// Whether a face counts as ground for a player who climbs `max_slope` degrees.
pub fn is_standable(normal: Vec3, max_slope: f32) -> bool {
    normal.y.abs() >= (max_slope + SLOPE_MARGIN).to_radians().cos()
}

/// The level direction at right angles to another.
pub fn across(direction: Vec3) -> Vec3 {
    let Vec2 { x, y } = direction.xz().perp();
    Vec3::new(x, 0.0, y)
}
