//! What a bot can be sent to do from a state.

use glam::Vec3;
use playcrew_playtest::TestLevel;
use playcrew_sandbox::policy::Persona;
use playcrew_scene::{EntityId, Value};

use super::sweeping::BlockId;

const ARRIVAL_DISTANCE: Vec3 = Vec3::new(0.75, 0.5, 0.75);

pub fn expert(reaction_time: f32) -> Persona {
    Persona { reaction_time, skill: 1.0, curiosity: 0.0, patience: 8.0 }
}

pub fn has_arrived(feet: Vec3, point: Vec3) -> bool {
    (feet - point).abs().cmple(ARRIVAL_DISTANCE).all()
}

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
    TrialSweep(BlockId),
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

    /// The options of `goal_seeker`. `required` are the level's required checkpoints, and `stop` is
    /// where it is sent now.
    pub fn options(&self, level: &TestLevel, required: &[EntityId], stop: Option<Vec3>) -> Value {
        let id = |id: u32| Value::Number(id.into());
        // Meeting the last goal on the way would end the run short of where it was sent.
        let goals = ("avoid", Value::List(level.rules.goals.iter().copied().map(id).collect()));
        let options = match (self, stop) {
            (Self::Skip(bit), _) => vec![("avoid", Value::List(vec![id(required[*bit])]))],
            (Self::Use(entity), _) => vec![("use", id(*entity)), goals],
            (_, Some(point)) => {
                let point = point.to_array().map(|it| Value::Number(it.into()));
                vec![("target", Value::List(point.into())), goals]
            }
            (_, None) => Vec::new(),
        };
        Value::map(options.into_iter().map(|(name, value)| (name.into(), value)))
    }
}
