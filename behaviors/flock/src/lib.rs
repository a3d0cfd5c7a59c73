//! A behavior that makes entities with the tag `bird` fly as a flock.
//!
//! Other scripts set a bird's `speed` var and read its `neighbors`. The event `scatter`, with a
//! point as its payload, sends the birds away from there, and each answers with `scattered`.

use playcrew_guest::behavior::scene::{self, Part};
use playcrew_guest::behavior::{Behavior, Happening, Moment, emit, set_var, var};
use playcrew_guest::{Entity, Vec3, export_behavior};

const SIGHT: f32 = 6.0;
const ROOM: f32 = 1.5;
/// How far the heading can turn in a second, as a fraction of its length.
const AGILITY: f32 = 3.0;

struct Bird {
    heading: Vec3,
}

fn position(id: Entity) -> Result<Vec3, String> {
    scene::world_position(id).map(Vec3::from)
}

impl Bird {
    fn fly(&mut self, me: Entity, dt: f32) -> Result<(), String> {
        let here = position(me)?;
        let others = scene::placements(&scene::tagged("bird")).into_iter().filter(|it| it.id != me);
        let near: Vec<_> = others
            .map(|it| Vec3::from(it.pose.position) - here)
            .filter(|to| to.length() < SIGHT)
            .collect();
        let pull = |to: &Vec3| to.normalize_or_zero() * (to.length() - ROOM).min(1.0);
        let wish = near.iter().map(pull).sum::<Vec3>().clamp_length_max(1.0);
        self.heading = (self.heading + wish * AGILITY * dt).normalize_or(Vec3::NEG_Z);
        let speed = var(me, "speed").as_number().unwrap_or(3.0) as f32;
        set_var(me, "neighbors", near.len() as f64)?;
        scene::set_local(me, Part::Position, (here + self.heading * speed * dt).into())
    }

    fn scatter(&mut self, me: Entity, from: Vec3) -> Result<(), String> {
        self.heading = (position(me)? - from).normalize_or(Vec3::Y);
        emit(me, "scattered", &self.heading.into(), None)
    }
}

impl Behavior for Bird {
    fn attach(_me: Entity) -> Self {
        Self { heading: Vec3::NEG_Z }
    }

    fn on(&mut self, me: Entity, happening: &Happening) {
        if let Happening::Event(event) = happening
            && event.name == "scatter"
            && let Some(from) = event.data().as_vector()
        {
            self.scatter(me, from).unwrap_or_else(playcrew_guest::log);
        }
    }

    fn tick(&mut self, me: Entity, now: Moment) {
        self.fly(me, now.dt).unwrap_or_else(playcrew_guest::log);
    }
}

export_behavior!(Bird);
