//! Tries input in a copy of the game. The WIT says what each item means.

use super::bindings::playcrew::guest::look_ahead as wit;
use super::routes::Control;
use crate::Vec3;

#[derive(Clone, Debug)]
pub struct Step {
    pub ticks: u32,
    pub direction: Vec3,
    pub held: Vec<Control>,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub ticks: u32,
    pub feet: Vec3,
    pub velocity: Vec3,
    pub grounded: bool,
    pub died: bool,
    pub completed: bool,
    pub events: Vec<String>,
}

impl Step {
    /// Gives the coming tick this step's input.
    pub fn give(&self) {
        wit::give(self.direction.into(), &self.held);
    }
}

/// Plays the steps from the present state, and changes nothing. It costs fuel by the tick.
pub fn play(steps: &[Step]) -> Option<Outcome> {
    let step = |it: &Step| wit::Step {
        ticks: it.ticks,
        direction: it.direction.into(),
        held: it.held.clone(),
    };
    let wit::Outcome { ticks, feet, velocity, grounded, died, completed, events } =
        wit::play(&Vec::from_iter(steps.iter().map(step)))?;
    let (feet, velocity) = (feet.into(), velocity.into());
    Some(Outcome { ticks, feet, velocity, grounded, died, completed, events })
}
