//! Starts other programs without passing secrets to them.

use std::ffi::OsStr;
use std::process::Command;

/// The variables that hold the keys of model providers.
pub const ANTHROPIC_KEY: &str = "ANTHROPIC_API_KEY";
pub const OPENAI_KEY: &str = "OPENAI_API_KEY";

/// Every child process is started through this, so that a build script or a git hook never sees an
/// API key.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env_remove(ANTHROPIC_KEY).env_remove(OPENAI_KEY);
    command
}
