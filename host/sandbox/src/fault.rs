//! What a guest did wrong.

use std::fmt;

use playcrew_project::{Code, Error};

/// A guest's failure. Its instance cannot be used afterwards.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Fault {
    pub guest: String,
    /// `None` outside the game, and before its first tick.
    pub tick: Option<u32>,
    pub cause: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let when = self.tick.map(|tick| format!(" on tick {tick}")).unwrap_or_default();
        write!(f, "`{}` was stopped{when}: {}", self.guest, self.cause)
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Code::GuestFault.error(fault.to_string())
    }
}
