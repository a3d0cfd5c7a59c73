//! The kinds of component, and a component's bytes.

use std::sync::Arc;

use playcrew_project::{Code, ProjectPath, Result};

const MAX_FILE_BYTES: usize = 96 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Policy,
    Behavior,
    LoopTemplate,
}

/// A component's file.
#[derive(Clone)]
pub struct Binary {
    pub name: String,
    /// Where it came from, for messages.
    pub origin: String,
    pub bytes: Arc<[u8]>,
    pub(crate) is_built_in: bool,
}

impl Binary {
    pub fn of_file(name: &str, path: &ProjectPath, bytes: Arc<[u8]>) -> Result<Self> {
        if bytes.len() > MAX_FILE_BYTES {
            let message =
                format!("{path} is over a component's limit of {} MiB", MAX_FILE_BYTES >> 20);
            return Err(Code::TooLarge.error(message).hint("build it in release mode, stripped"));
        }
        Ok(Self { name: name.into(), origin: path.to_string(), bytes, is_built_in: false })
    }
}
