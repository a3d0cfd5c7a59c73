//! A behavior that turns its entity, at the degrees a second in its `speed` var.

use playcrew_guest::behavior::scene::{self, Part};
use playcrew_guest::behavior::{Behavior, Moment, var};
use playcrew_guest::{Entity, Vec3, export_behavior};

struct Script {
    yaw: f32,
}

impl Behavior for Script {
    fn attach(_me: Entity) -> Self {
        Self { yaw: 0.0 }
    }

    fn tick(&mut self, me: Entity, now: Moment) {
        let speed = var(me, "speed").as_number().unwrap_or(90.0) as f32;
        self.yaw = (self.yaw + speed * now.dt) % 360.0;
        if let Err(why) = scene::set_local(me, Part::Rotation, (Vec3::Y * self.yaw).into()) {
            playcrew_guest::log(why);
        }
    }
}

export_behavior!(Script);
