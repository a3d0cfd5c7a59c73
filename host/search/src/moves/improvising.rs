//! Chooses a trial's next step at random, with a lean toward what a player would try there.

use glam::{Vec2, Vec3, Vec3Swizzles};
use playcrew_routes::Aim;
use playcrew_scene::EntityId;

use super::candidate::{Draft, Heading, PUSH_TICKS, Until};
use super::situation::{Nature, Thing};
use super::trial::Trial;

/// Walls are looked for within this many metres.
const WALL_RANGE: f32 = 7.0;
const POINTS_ON_A_THING: usize = 12;
/// The longest step that goes on only while it makes progress.
const MAX_PERSISTENT_TICKS: u32 = 900;

impl Trial<'_, '_> {
    /// A point on top of a thing, near another point.
    pub(super) fn aim_onto(&mut self, id: EntityId, near: Vec3) -> Aim {
        let (state, dice) = (self.rehearsal.state(), &mut *self.dice);
        let (bounds, scene) = (state.bounds(id), state.scene());
        let on_top = |_| {
            let [x, z] = [0, 2].map(|axis| dice.between(bounds.min[axis], bounds.max[axis]));
            let from = Vec3::new(x, bounds.max.y + 0.1, z);
            Some(
                state
                    .colliders()
                    .raycast(from, Vec3::NEG_Y, bounds.size().y + 0.2, |it| {
                        scene.is_within(it, id)
                    })?
                    .point,
            )
        };
        let points = (0..POINTS_ON_A_THING).filter_map(on_top);
        let point = points
            .min_by(|a, b| a.distance(near).total_cmp(&b.distance(near)))
            .unwrap_or(bounds.centre());
        // Not at the very edge.
        let point = point.move_towards(bounds.centre().with_y(point.y), 0.5);
        Aim::On(id, scene.world_rotation(id).inverse() * (point - scene.world_position(id)))
    }

    /// The directions of the walls round the player, each with its distance, nearest first.
    fn walls(&self) -> Vec<(f32, Vec2)> {
        let abilities = self.context.abilities;
        let waist = self.rehearsal.feet() + Vec3::Y * 0.5 * abilities.body.height;
        let wall = |eighth: u8| {
            let way =
                Vec2::from_angle(f32::from(eighth) * std::f32::consts::FRAC_PI_4).extend(0.0).xzy();
            let hit = self
                .rehearsal
                .state()
                .colliders()
                .raycast(waist, way, WALL_RANGE, |id| id != abilities.player)?;
            Some((hit.distance, -hit.normal.xz().try_normalize()?))
        };
        let mut all = Vec::from_iter((0..8).filter_map(wall));
        all.sort_by(|a, b| a.0.total_cmp(&b.0));
        all
    }

    pub(super) fn aim_off_wall(&self, share: f32) -> Aim {
        let onward = (self.target.point - self.rehearsal.feet()).xz().normalize_or_zero();
        match self.walls().first().filter(|it| it.0 < self.context.abilities.body.radius + 0.5) {
            Some((_, way)) => Aim::Along((share * onward - *way).normalize_or(-*way)),
            None => Aim::At(self.target.point),
        }
    }

    fn heading_for(&mut self, thing: Thing) -> Heading {
        let may_be_pushed = thing.nature == Nature::Loose
            || thing.is_solid && thing.bounds.size().max_element() < 3.0;
        match thing.nature {
            _ if may_be_pushed && self.rehearsal.is_grounded() && self.dice.chance(0.3) => {
                let other = self
                    .dice
                    .pick(&self.target.helpers)
                    .filter(|it| it.id != thing.id && self.dice.chance(0.3));
                let aside = (self.dice.direction() * self.dice.between(0.0, 1.5)).extend(0.0).xzy();
                Heading::Fixed(Aim::Push(
                    thing.id,
                    other.map_or(self.target.point + aside, |it| it.bounds.centre()),
                ))
            }
            Nature::Fixed if self.dice.chance(0.6) => {
                Heading::Fixed(Aim::At(thing.bounds.centre()))
            }
            _ => Heading::Onto(thing.id, Some(self.target.point).filter(|_| self.dice.chance(0.3))),
        }
    }

    fn heading(&mut self) -> Heading {
        let (feet, target) = (self.rehearsal.feet(), self.target.point);
        let onward = (target - feet).xz().normalize_or(Vec2::X);
        let carrier = self.rehearsal.state().ground(self.context.abilities.player);
        let carrier = carrier.filter(|id| {
            self.target.helpers.iter().any(|it| it.id == *id && it.nature != Nature::Loose)
        });
        let along = |way| Heading::Fixed(Aim::Along(way));
        if let Some(id) = carrier.filter(|_| self.dice.chance(0.5)) {
            return if self.dice.chance(0.5) {
                Heading::Fixed(Aim::Rest)
            } else {
                Heading::Onto(id, Some(target))
            };
        }
        let choice = self.dice.below(100)
            * if self.last_stop == Until::WALL && self.dice.chance(0.5) { 0 } else { 1 };
        match choice {
            0..10 => match self.walls().as_slice() {
                [] => Heading::Fixed(Aim::At(target)),
                [(distance, _), ..] if *distance < 1.0 && self.dice.chance(0.7) => {
                    Heading::OffWall(self.dice.between(-0.8, 1.6).max(0.0))
                }
                walls => along(self.dice.pick_early(walls).map_or(onward, |it| it.1)),
            },
            10..28 if !self.target.helpers.is_empty() => {
                let mut near = self.target.helpers.clone();
                near.sort_by(|a, b| a.bounds.distance(feet).total_cmp(&b.bounds.distance(feet)));
                self.dice.pick_early(&near).map_or(Heading::NewGround, |it| self.heading_for(*it))
            }
            28..36 => along(self.dice.direction()),
            36..44 => along(Vec2::from_angle(self.dice.between(-1.0, 1.0)).rotate(onward)),
            44..52 => Heading::Fixed(self.last_step().map_or(Aim::Rest, |it| it.aim)),
            52..57 => Heading::Fixed(Aim::Rest),
            57..61 => Heading::NewGround,
            _ => Heading::Fixed(Aim::At(target)),
        }
    }

    /// One of the buttons other than the jump, as a bit, or none if the level has no other.
    pub(super) fn other_button(&mut self) -> u32 {
        let (all, first) = (&self.context.buttons().all, usize::from(self.context.jump() != 0));
        let distinct = all.iter().filter(|it| !it.is_duplicate).count();
        let end = if self.dice.chance(0.1) { all.len() } else { distinct };
        if first < end { 1 << (first + self.dice.below(end - first)) } else { 0 }
    }

    fn presses(&mut self) -> u32 {
        let (is_grounded, (jump, other)) =
            (self.rehearsal.is_grounded(), (self.context.jump(), self.other_button()));
        let (jump_chance, other_chance) = match is_grounded {
            _ if self.last_stop == Until::WALL => (0.75, 0.3),
            true if self.last_stop == Until::EDGE => (0.85, 0.15),
            true => (0.3, 0.25),
            false => (0.25, 0.6),
        };
        (jump * u32::from(self.dice.chance(jump_chance)))
            | (other * u32::from(self.dice.chance(other_chance)))
    }

    pub(super) fn improvise(&mut self) -> Draft {
        let heading = self.heading();
        if let Heading::Fixed(Aim::Push(..)) = heading {
            return Draft::new(heading, PUSH_TICKS, Until::empty());
        }
        let presses = self.presses();
        let held = self.last_step().map_or(0, |it| it.buttons) * u32::from(self.dice.chance(0.5));
        let stays_down = self.rehearsal.is_grounded() && presses & self.context.jump() == 0;
        let chances = match stays_down {
            true => [
                (Until::EDGE, 0.85),
                (Until::WALL, 0.5),
                (Until::ARRIVAL, 0.4),
                (Until::ENTRY, 0.2),
                (Until::CLOSEST, 0.3),
            ],
            false => [
                (Until::APEX, 0.3),
                (Until::WALL, 0.65),
                (Until::LANDING, 0.9),
                (Until::ENTRY, 0.3),
                (Until::LEVEL, 0.3),
            ],
        };
        let until: Until =
            chances.into_iter().filter(|it| self.dice.chance(it.1)).map(|it| it.0).collect();
        let is_waiting =
            matches!(heading, Heading::Onto(..) | Heading::Fixed(Aim::Rest)) && stays_down;
        let (max_ticks, until) = match self.dice.below(10) {
            0..4 if is_waiting => (MAX_PERSISTENT_TICKS / 2, Until::CLOSEST | Until::REST),
            4..6 if is_waiting => (self.dice.scale(30, 400), Until::empty()),
            0..2 => (MAX_PERSISTENT_TICKS, (until & Until::EDGE) | Until::STALL),
            2..6 => (150, until | Until::STALL),
            6..8 if self.last_stop == Until::WALL => (150, Until::WALL | Until::LANDING),
            _ => (self.dice.scale(4, 90), until),
        };
        Draft { buttons: held, ..Draft::new(heading, max_ticks, until) }.pressing(presses)
    }
}
