//! The queries and changes of the studio, as methods of [`Records`](crate::Records) and
//! [`Studio`](crate::Studio). The records that they work on are plain data, in modules of their own.

mod board;
mod caller;
mod decisions;
mod effect;
mod feedback;
mod roster;
mod undoing;
mod usage;
