//! Jumps and drops between patches: proposed from the geometry, and tried with the real controller.

use std::sync::OnceLock;

use glam::{Vec3, Vec3Swizzles};
use playcrew_game::DT;
use playcrew_game::character::CharacterProbe;
use playcrew_nav::{Patch, PatchId, Spot};
use playcrew_scene::Bounds;
use playcrew_scene::components::Character;
use rustc_hash::{FxHashMap, FxHashSet};

use super::RouteGraph;
use crate::flight::Limits;
use crate::geometry::grown;

const MAX_DROP: f32 = 30.0;
const MAX_SEARCH_RADIUS: f32 = 16.0;
/// A player will try a gap up to this many times what it can clear.
const MAX_EFFORT: f32 = 1.8;
/// Past this share of the longest jump, players miss more and more. A fall then adds this many
/// metres of walking to the cost, for each whole share.
const SAFE_EFFORT: f32 = 0.65;
const MISS_COST: f32 = 150.0;
/// A patch stops trying jumps to an island after this many have failed.
const MAX_FAILURES: u32 = 3;
/// The metres of a long run-up.
const RUN_UP: f32 = 1.8;
/// A probe stays within this many metres of its leap.
const PROBE_RANGE: f32 = RUN_UP + 3.0;
/// Landings within this many metres' walk of each other count as one.
const LANDING_MERGE_DISTANCE: f32 = 5.0;

/// A jump or a drop.
pub struct Leap {
    pub from: Spot,
    pub to: Spot,
    pub jumps: bool,
    /// False for a jump that failed or is too long. A plan takes it only if there is no other way.
    pub is_proven: bool,
    /// The leap's length, as a share of the longest jump to that height.
    pub effort: f32,
    pub cost: f32,
    /// Where to line up, and where to jump.
    take_off: OnceLock<[Vec3; 2]>,
}

impl Leap {
    /// The same leap on another graph's spots.
    pub(super) fn between(&self, [from, to]: [Spot; 2]) -> Self {
        Self { from, to, take_off: OnceLock::new(), ..*self }
    }
}

fn bounds(patch: &Patch) -> Bounds {
    Bounds { min: patch.min, max: patch.max }
}

impl RouteGraph {
    /// How far the player's centre can travel in a jump or a drop that ends `rise` higher. Its
    /// rounded foot lets it stand a little past each edge.
    pub fn jump_range(&self, rise: f32) -> Option<f32> {
        let body = &self.abilities.body;
        let fall = (rise <= 0.0).then(|| {
            self.abilities.limits.speed
                * (-2.0 * rise / self.abilities.limits.gravity.max(0.01)).sqrt()
        });
        let jump = self
            .abilities
            .limits
            .reach(rise - 0.3 * body.radius)
            .filter(|_| self.abilities.jump.is_some());
        jump.or(fall).map(|it| it + 1.4 * body.radius)
    }

    /// The nearest spots of two patches, where no floor or roof is in the way of changing height.
    pub fn closest_spots(&self, from: &Patch, to: &Patch) -> Option<(Spot, Spot)> {
        let (surface, height) = (&self.surface, self.abilities.body.height);
        let nearest = |patch: &Patch, other: &Patch, point: Vec3| {
            let open = patch
                .spots
                .iter()
                .copied()
                .filter(|it| surface.ceiling(*it) >= other.min.y + 0.9 * height);
            let distance = |spot: &Spot| surface.position(*spot).xz().distance_squared(point.xz());
            open.min_by(|a, b| distance(a).total_cmp(&distance(b)))
        };
        let start =
            nearest(from, to, surface.position(nearest(to, from, surface.position(from.centre))?))?;
        Some((start, nearest(to, from, surface.position(start))?))
    }

    /// Leaps are sought to the patches within this many metres.
    pub(super) fn search_radius(&self) -> f32 {
        (MAX_EFFORT * self.jump_range(-2.0).unwrap_or(0.0)).min(MAX_SEARCH_RADIUS)
    }

    pub(super) fn find_leaps(&self, id: PatchId) -> Vec<Leap> {
        let (surface, own) = (&self.surface, self.surface.patch(id));
        let search_radius = Vec3::splat(self.search_radius());
        let has_edge = |it: &Patch| {
            it.spots.iter().any(|spot| surface.clearance(*spot) <= 2.0 * surface.cell_size())
        };
        let is_at_an_edge = has_edge(own);
        let may_reach = |other: &PatchId| {
            let it = surface.patch(*other);
            let (rise, distance_apart) =
                (it.min.y - own.max.y, bounds(own).gap(&bounds(it)).xz().length());
            let is_overhead = rise > self.abilities.body.step_height
                && distance_apart < 2.0
                && it.island != own.island;
            !it.is_dangerous
                && (is_at_an_edge || is_overhead)
                && rise > -MAX_DROP
                && self.jump_range(rise).is_some_and(|it| distance_apart <= MAX_EFFORT * it)
        };
        let others = Vec::from_iter(
            surface
                .patches_under(own.min - search_radius, own.max + search_radius)
                .filter(may_reach),
        );
        if own.is_dangerous || others.is_empty() {
            return Vec::new();
        } else if let Some(leaps) = self.inherited_leaps(id, &others) {
            return leaps;
        }
        let walkable = others.iter().filter(|it| surface.patch(**it).island == own.island);
        let mut unsettled = FxHashSet::from_iter(walkable);
        let walks = surface.walks_from(id, 3.0 * search_radius.x + 4.0, |settled| {
            unsettled.remove(&settled);
            unsettled.is_empty()
        });
        let propose = |other: PatchId| {
            let distance_apart = surface
                .position(own.centre)
                .distance(surface.position(surface.patch(other).centre));
            let needs_a_leap =
                walks.cost(other).is_none_or(|cost| cost > 2.0 * distance_apart + 6.0);
            if !needs_a_leap {
                // The patch can be reached on foot without much of a detour.
                return None;
            }
            let (from, to) = self.closest_spots(own, surface.patch(other))?;
            let offset = self.point(to) - self.point(from);
            let walkable_ahead = self
                .point(self.walk_straight(from, offset.with_y(0.0).normalize_or_zero()))
                - self.point(from);
            // If the player can walk on in that direction, the patch at the edge has the better
            // jump.
            let is_at_the_edge = walkable_ahead.xz().length() < 0.6
                || offset.y > self.abilities.body.step_height && offset.xz().length() < 2.0;
            is_at_the_edge.then_some((
                offset.xz().length() / self.jump_range(offset.y)?,
                offset,
                from,
                to,
            ))
        };
        // Each proposal is (effort, offset, from, to). Short and easy ones are tried first.
        let mut proposals =
            Vec::from_iter(others.into_iter().filter_map(propose).filter(|it| it.0 <= MAX_EFFORT));
        proposals.sort_by(|a, b| (a.1.xz().length() + a.0).total_cmp(&(b.1.xz().length() + b.0)));

        let (mut leaps, mut covered, mut failures) =
            (Vec::new(), FxHashSet::default(), FxHashMap::<u32, u32>::default());
        for (effort, offset, from, edge) in proposals {
            let failed = failures.entry(surface.patch(surface.patch_of(edge)).island).or_default();
            if covered.contains(&surface.patch_of(edge)) || *failed >= MAX_FAILURES {
                continue;
            }
            let inward =
                offset.with_y(0.0).normalize_or_zero() * (self.abilities.body.radius + 0.3);
            let mut leap = Leap {
                from,
                to: surface.toward_clearance(self.walk_straight(edge, inward), 0.55),
                jumps: false,
                is_proven: true,
                effort,
                cost: 0.0,
                take_off: OnceLock::new(),
            };
            let middle = self
                .point(from)
                .midpoint(self.point(edge))
                .with_y(self.point(from).y.max(self.point(edge).y) + 0.5);
            let is_over_ground = self
                .colliders
                .raycast(middle, Vec3::NEG_Y, offset.y.abs() + 4.0, |_| true)
                .is_some();
            let risk = 10.0 * effort * effort
                + if is_over_ground && !self.layout.is_deadly(middle - Vec3::Y * 0.5, 0.1, 1.0) {
                    0.0
                } else {
                    8.0 + MISS_COST * (effort - SAFE_EFFORT).clamp(0.0, 1.0 - SAFE_EFFORT)
                };
            leap.cost = self.point(from).distance(self.point(leap.to)) + 2.0 + risk;
            if effort <= 1.15 && self.prove(&mut leap) {
                let near =
                    surface.walks_from(surface.patch_of(edge), LANDING_MERGE_DISTANCE, |_| false);
                covered.extend(
                    surface
                        .patches_under(
                            self.point(edge) - LANDING_MERGE_DISTANCE,
                            self.point(edge) + LANDING_MERGE_DISTANCE,
                        )
                        .filter(|it| near.cost(*it).is_some()),
                );
                leaps.push(leap);
                continue;
            }
            *failed += 1;
            // Keep the first failure for each island as a last resort, if it is a long jump.
            if *failed == 1
                && effort > 0.7
                && self.abilities.jump.is_some()
                && self.is_path_clear(self.point(from), self.point(leap.to))
            {
                leaps.push(Leap { jumps: true, is_proven: false, ..leap });
            }
        }
        leaps
    }

    /// The probe's state on each tick of a run toward the landing, for as long as it is on safe
    /// ground.
    fn run_up(&self, leap: &Leap, length: f32) -> Vec<CharacterProbe> {
        let (from, limits) = (self.point(leap.from), &self.abilities.limits);
        let direction = (self.point(leap.to) - from).with_y(0.0).normalize_or(Vec3::X);
        let back = self.point(self.walk_straight(leap.from, -direction * length));
        let start = (from + (back - from).project_onto(direction)).with_y(back.y + 0.1);
        let move_speed = limits.speed * self.abilities.speed_share_toward(direction.xz());
        let mut probe = CharacterProbe::new(
            Character { move_speed, gravity: limits.gravity, ..self.abilities.body.clone() },
            start,
        );
        // Let the probe land first.
        for _ in 0..20 {
            if probe.is_grounded() {
                break;
            }
            probe.step(&self.colliders, Vec3::ZERO, None);
        }
        let mut run: Vec<CharacterProbe> = Vec::new();
        let has_moved = |run: &[CharacterProbe], it: &CharacterProbe| {
            run.last()
                .is_none_or(|last| (it.feet - last.feet).dot(direction) > 0.3 * move_speed * DT)
        };
        while probe.is_grounded()
            && !self.is_hurt(&probe)
            && has_moved(&run, &probe)
            && (probe.feet - from).dot(direction) < 1.0
        {
            run.push(probe.clone());
            probe.step(&self.colliders, direction, None);
        }
        run
    }

    fn is_hurt(&self, it: &CharacterProbe) -> bool {
        self.layout.is_deadly(it.feet + Vec3::Y * 0.02, it.body.radius + 0.01, it.body.height)
    }

    /// Whether the probe, leaving from its present state, gets to the leap's end unhurt.
    fn lands(&self, mut it: CharacterProbe, leap: &Leap) -> bool {
        let (limits, end) =
            (Limits { speed: it.body.move_speed, ..self.abilities.limits }, self.point(leap.to));
        let (mut jumps_left, mut grounded_ticks, mut lowest) =
            (limits.air_jumps, 0, it.feet.y.min(end.y) - 1.0);
        for tick in 0..600 {
            let (offset, takes_off) = (end - it.feet, tick == 0 && leap.jumps);
            let velocity = if takes_off { Vec3::Y * limits.jump_speed } else { it.body.velocity };
            let steering = limits.steer(offset, velocity, jumps_left, it.is_grounded());
            let wish = match it.is_grounded() {
                // Walking is always at full speed, and so is a take-off with keys.
                true if !takes_off || !self.abilities.is_analog() => {
                    offset.xz().normalize_or_zero()
                }
                _ => steering.wish,
            };
            jumps_left -= u32::from(steering.jumps);
            it.step(
                &self.colliders,
                wish.extend(0.0).xzy(),
                takes_off
                    .then_some(limits.jump_speed)
                    .or(steering.jumps.then_some(limits.air_jump_speed)),
            );
            if it.is_grounded()
                && (end - it.feet).xz().length() < 0.35
                && (end.y - it.feet.y).abs() < 0.4
            {
                return !self.is_hurt(&it);
            }
            grounded_ticks += u32::from(it.is_grounded());
            if jumps_left > 0 {
                lowest = lowest.min(it.feet.y);
            }
            if it.feet.y < lowest
                || grounded_ticks as f32 * DT * limits.speed > 1.4
                || self.is_hurt(&it)
            {
                return false;
            }
        }
        false
    }

    /// Whether the leap works as a drop or else as a jump. Sets `leap.jumps` if it takes a jump.
    fn prove(&self, leap: &mut Leap) -> bool {
        let Some(surroundings) = &self.surroundings else { return self.try_out(leap) };
        let [from, to] = [leap.from, leap.to].map(|it| self.point(it));
        let area = grown(Bounds { min: from.min(to), max: from.max(to) }, Vec3::splat(PROBE_RANGE));
        let ends = [from, to].map(|it| it.to_array().map(f32::to_bits));
        let jumps = surroundings.remember(ends, area, || self.try_out(leap).then_some(leap.jumps));
        leap.jumps = jumps.unwrap_or(false);
        jumps.is_some()
    }

    fn try_out(&self, leap: &mut Leap) -> bool {
        let ([from, to], can_jump) =
            ([leap.from, leap.to].map(|it| self.point(it)), self.abilities.jump.is_some());
        let over = [
            from,
            from.with_y(from.y + self.abilities.limits.height()),
            to.with_y(from.y + self.abilities.limits.height()),
        ];
        if !(self.is_path_clear(from, to)
            || can_jump && self.is_path_clear(over[1], to) && self.is_path_clear(over[0], over[2]))
        {
            return false;
        }
        let run = self.run_up(leap, 0.25);
        // A drop cannot be timed as a jump can, so it has to work with speed to spare.
        let slower = |it: &CharacterProbe| {
            let (mut it, share) = (it.clone(), if can_jump { 0.85 } else { 1.0 });
            (it.body.move_speed, it.body.velocity) =
                (it.body.move_speed * share, it.body.velocity * share);
            it
        };
        if to.y < from.y + self.abilities.body.step_height
            && run.last().is_some_and(|it| self.lands(slower(it), leap))
        {
            return true;
        }
        leap.jumps = true;
        // `back` counts ticks from the end of the run-up.
        let lands = |run: &[CharacterProbe], back: usize| {
            run.len()
                .checked_sub(back)
                .and_then(|at| run.get(at))
                .is_some_and(|it| self.lands(it.clone(), leap))
        };
        let from_further_back = || {
            let run = self.run_up(leap, RUN_UP);
            [0.35, 0.75, 1.3].into_iter().any(|metres| {
                lands(
                    &run,
                    run.len().min(2 + (metres / (self.abilities.limits.speed * DT)) as usize),
                )
            })
        };
        can_jump && (lands(&run, 2) || lands(&run, 1) || from_further_back())
    }

    /// Where to line up, and where to jump: the middle of the longest stretch from which it lands.
    pub(super) fn take_off(&self, leap: &Leap) -> [Vec3; 2] {
        *leap.take_off.get_or_init(|| {
            let run = self.run_up(leap, RUN_UP + self.abilities.run_up);
            let Some(last) = run.len().checked_sub(1) else { return [self.point(leap.from); 2] };
            let tried = if leap.jumps && leap.is_proven { run.len() } else { 0 };
            let landing_ticks =
                Vec::from_iter((0..tried).filter(|at| self.lands(run[*at].clone(), leap)));
            let window = landing_ticks.chunk_by(|a, b| a + 1 == *b).max_by_key(|it| it.len());
            let at = window.map_or(last.saturating_sub(1), |it| it[it.len() / 2]);
            let lead_ticks =
                ((0.45 + self.abilities.run_up) / (self.abilities.limits.speed * DT)) as usize;
            [run[at.saturating_sub(lead_ticks)].feet, run[at].feet]
        })
    }
}
