//! The words of a packed tick. Components that `playcrew compile` made contain a runtime that reads
//! them, so their meaning must never change. Numbers are the bits of an `f32`.
//!
//! The input is a [`Heading`], the turns, a row for each input action, and a row for each watched
//! entity. The output is the changes, then the entities to watch from now on, then how many those
//! are.

/// In place of a count: the list is as it was.
pub const UNCHANGED: u32 = u32::MAX;

/// How many turns follow, and how many actions.
pub type Heading = [u32; 2];
/// An entity, whether it is stopped, and its `dt`.
pub type TurnRow = [u32; 3];
/// Flags, x and y.
pub type ActionRow = [u32; 3];
/// Flags, and the local position, rotation and scale.
pub type EntityRow = [u32; 10];
/// An entity, a part of its transform or [`WALK`], and a vector. Or else it is a [`ROOM`].
pub type ChangeRow = [u32; 5];

pub const fn words<Row>() -> usize {
    size_of::<Row>() / size_of::<u32>()
}

/// After the three parts of a transform.
pub const WALK: u32 = 3;
/// In the row `[address, ROOM, words, 0, 0]`: the guest keeps that block, and an input that fits
/// may be written there.
pub const ROOM: u32 = 4;

pub mod action {
    pub const HELD: u32 = 1;
    pub const PRESSED: u32 = 2;
    pub const RELEASED: u32 = 4;
    pub const TWO_AXES: u32 = 8;
}

pub mod entity {
    /// If this flag is clear, the row is invalid and the host must be asked.
    pub const KNOWN: u32 = 1;
    pub const ROOT: u32 = 2;
    pub const CHARACTER: u32 = 4;
    pub const GROUNDED: u32 = 8;
}
