//! What a bot can be sent to do from a state.

use glam::Vec3;
use playcrew_scene::EntityId;

pub enum Task {
    /// Until it comes to a state that is known to lead to the goal.
    Finish,
    /// All the way to the goal.
    PlayThrough,
    /// To the goal, round the required checkpoint with this bit.
    Skip(usize),
    Visit(Vec3),
    Use(EntityId),
    Flail {
        reaction_time: f32,
        seconds: u32,
    },
}
