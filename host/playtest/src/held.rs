//! Input that is given afresh on each tick, as a direction and the controls that are down.

use glam::{Vec2, Vec3, Vec3Swizzles};
use playcrew_routes::{Control, Performer};

use crate::attempt::Attempt;

#[derive(Clone, Default)]
pub struct HeldControls(Vec<Control>);

impl HeldControls {
    /// Gives the coming tick's input. The length of `direction` is a fraction of the top speed.
    pub fn give(
        &mut self,
        attempt: &mut Attempt,
        performer: &mut Performer,
        direction: Vec3,
        held: &[Control],
    ) {
        let before = std::mem::replace(&mut self.0, held.to_vec());
        let released =
            before.iter().filter(|it| !held.contains(it)).flat_map(|it| it.events(false));
        let pressed = held.iter().filter(|it| !before.contains(it)).flat_map(|it| it.events(true));
        attempt.give_all(released.chain(pressed));
        let direction = if direction.is_finite() { direction.xz() } else { Vec2::ZERO };
        performer.controller.steer(attempt.state(), direction);
        attempt.give_all(performer.controller.take_events());
    }
}
