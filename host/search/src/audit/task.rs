//! What a bot can be sent to do from a state.

use glam::Vec3;
use playcrew_scene::EntityId;

pub enum Task {
    /// Head for the goal, and stop at a state that is known to lead there.
    Finish,
    /// Go all the way to the goal.
    PlayThrough,
    /// Go to the goal, and avoid the required checkpoint with this bit.
    Skip(usize),
    Visit(Vec3),
    /// Go to each of these points in turn.
    Sweep(Vec<Vec3>),
    Use(EntityId),
    /// Let the user's bot do as it likes.
    OwnBot,
    RandomPlay {
        reaction_time: f32,
        seconds: u32,
    },
}

impl Task {
    /// The points that it goes to.
    pub fn stops(&self) -> &[Vec3] {
        match self {
            Self::Visit(point) => std::slice::from_ref(point),
            Self::Sweep(points) => points,
            _ => &[],
        }
    }
}
