//! The tick rate that bots and planners are built for.

pub const TICKS_PER_SECOND: u32 = 60;
/// The length of a tick, in seconds.
pub const DT: f32 = 1.0 / TICKS_PER_SECOND as f32;
