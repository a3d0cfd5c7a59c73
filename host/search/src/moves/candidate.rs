//! A sequence of inputs to try. Its later steps are decided only as it is played, so that they can
//! end at an edge, at a wall or at the top of a jump.

use glam::Vec3;
use playcrew_routes::{Aim, Step};
use playcrew_scene::EntityId;

/// A push ends by itself, so this is only a limit.
pub const PUSH_TICKS: u32 = 1800;

bitflags::bitflags! {
    /// The moments at which a step ends early.
    #[derive(Clone, Copy, PartialEq)]
    pub struct Until: u16 {
        /// The ground is about to end.
        const EDGE = 1;
        /// The player has run into something.
        const WALL = 1 << 1;
        const APEX = 1 << 2;
        const LANDING = 1 << 3;
        /// The player is at the point that it steers for.
        const ARRIVAL = 1 << 4;
        /// The player has stopped getting nearer to the target, or higher, or anywhere.
        const STALL = 1 << 5;
        /// The player has stopped moving, after a wait for it to begin.
        const REST = 1 << 6;
        /// The player has fallen back to the height at which it left the ground.
        const LEVEL = 1 << 7;
        /// The player has come nearer to the target, and is now going away.
        const CLOSEST = 1 << 8;
        /// The player has entered a trigger.
        const ENTRY = 1 << 9;
    }
}

#[derive(Clone, Copy)]
pub enum Heading {
    Fixed(Aim),
    /// To the nearest new ground, from wherever the player then is.
    NewGround,
    /// Away from the nearest wall, with this share of the way to the target added.
    OffWall(f32),
    /// To the top of a thing, where it is then nearest to a point, or else to the player.
    Onto(EntityId, Option<Vec3>),
}

#[derive(Clone, Copy)]
pub struct Draft {
    pub heading: Heading,
    pub buttons: u32,
    /// Those of the buttons that are pressed anew, even if they are held already.
    pub presses: u32,
    pub click: Option<EntityId>,
    pub max_ticks: u32,
    pub until: Until,
}

impl Draft {
    pub fn new(heading: Heading, max_ticks: u32, until: Until) -> Self {
        Self { heading, buttons: 0, presses: 0, click: None, max_ticks, until }
    }

    pub fn aimed(aim: Aim, max_ticks: u32, until: Until) -> Self {
        Self::new(Heading::Fixed(aim), max_ticks, until)
    }

    pub fn pressing(self, buttons: u32) -> Self {
        Self { buttons: self.buttons | buttons, presses: self.presses | buttons, ..self }
    }
}

/// A moment in a sequence: the index of a step, and the ticks of it that have been played.
pub type Moment = (usize, u32);

#[derive(Clone, Default)]
pub struct Candidate {
    pub start: Vec3,
    /// The ticks to wait at the start.
    pub wait: u32,
    /// These come first, then the drafts, and then this many steps that are chosen at random.
    pub steps: Vec<Step>,
    pub drafts: Vec<Draft>,
    pub improvised: u32,
}

impl Candidate {
    pub fn new(start: Vec3, drafts: Vec<Draft>) -> Self {
        Self { start, drafts, ..Self::default() }
    }

    /// Its steps up to a moment.
    pub fn until(&self, (index, ticks): Moment) -> Self {
        let mut steps = Vec::from_iter(self.steps.iter().copied().take(index + 1));
        if let Some(last) = steps.get_mut(index).filter(|it| !matches!(it.aim, Aim::Push(..))) {
            last.ticks = ticks.max(1);
        }
        Self { start: self.start, wait: self.wait, steps, ..Self::default() }
    }
}
