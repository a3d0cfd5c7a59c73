//! How far the player jumps, with the moment of grace that many games give after an edge.

use glam::Vec3;
use playcrew_game::{DT, TICKS_PER_SECOND};
use playcrew_playtest::TestLevel;
use playcrew_routes::Abilities;

/// A jump that still works this many ticks after leaving the ground is a jump in the air.
const MAX_GRACE_TICKS: u32 = 18;
/// The metres that the player is lifted by, to try it.
const LIFT: f32 = 1.6;

/// The seconds after leaving the ground for which a jump still works.
pub fn grace(level: &TestLevel, abilities: &Abilities) -> f32 {
    let Some(jump) = abilities.jump.as_ref().filter(|_| abilities.has_gravity) else { return 0.0 };
    let (mut session, player) = (level.game.reset(level.config.seed), abilities.player);
    (0..TICKS_PER_SECOND).for_each(|_| session.step());
    let standing = session.save();
    let mut works_after = |ticks: u32| {
        session.restore(&*standing);
        session
            .teleport(player, standing.observe().scene().world_position(player) + Vec3::Y * LIFT);
        (0..ticks).for_each(|_| session.step());
        let is_in_the_air = !session.observe().is_grounded(player);
        jump.events(true).iter().for_each(|it| _ = session.send(it));
        (0..2).for_each(|_| session.step());
        is_in_the_air && session.observe().velocity(player).y > abilities.limits.jump_speed / 2.0
    };
    let ticks = (1..=MAX_GRACE_TICKS).take_while(|it| works_after(*it)).count() as u32;
    if ticks < MAX_GRACE_TICKS { ticks as f32 * DT } else { 0.0 }
}
