//! Other programs.

use std::ffi::OsStr;
use std::process::Command;

/// The variables that hold the keys of model providers.
pub const ANTHROPIC_KEY: &str = "ANTHROPIC_API_KEY";
pub const OPENAI_KEY: &str = "OPENAI_API_KEY";

/// Every child starts from this, since a build script or a hook must not see a key.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_remove(ANTHROPIC_KEY).env_remove(OPENAI_KEY);
    command
}
