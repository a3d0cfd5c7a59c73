//! What a tool needs from the front end that called it.

use playcrew_project::Progress;

use crate::approval::{Answer, Approval};

/// A front end: it shows progress, can cancel, and can put a question to the human.
pub trait Client: Progress {
    fn ask(&self, approval: &Approval) -> Answer;

    /// Tells the client that the human is being asked elsewhere, such as in the panel.
    fn wait_for(&self, _approval: &Approval) {}

    /// Whether the caller has disconnected without cancelling, and so cannot get a reply.
    fn has_hung_up(&self) -> bool {
        false
    }

    /// Names the work that the following progress belongs to.
    fn begin(&self, _work: &str) {}
}

/// A client with no human to ask.
pub struct Unattended;

impl Progress for Unattended {
    fn progress(&self, _: u32, _: u32) {}

    fn is_cancelled(&self) -> bool {
        false
    }
}

impl Client for Unattended {
    fn ask(&self, _: &Approval) -> Answer {
        Answer::Unasked
    }
}
