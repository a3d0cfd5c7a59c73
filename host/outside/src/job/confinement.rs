//! Has the operating system limit what a program can write.

use std::io;
use std::path::PathBuf;
use std::process::{Child, Command};

/// The user's own switch, for a packaged Blender that cannot start confined.
const SWITCH: &str = "PLAYCREW_CONFINE";

/// Also says whether it is confined.
pub fn spawn(mut command: Command, writable: Option<&[PathBuf]>) -> io::Result<(Child, bool)> {
    let writable = writable.filter(|_| std::env::var_os(SWITCH).is_none_or(|it| it != "off"));
    // Landlock binds a thread and what it starts, so the rest of this process stays free.
    let start = || {
        let is_confined = writable.map_or(Ok(false), confine_this_thread)?;
        command.spawn().map(|child| (child, is_confined))
    };
    std::thread::scope(|scope| scope.spawn(start).join().expect("starting does not panic"))
}

#[cfg(target_os = "linux")]
fn confine_this_thread(writable: &[PathBuf]) -> io::Result<bool> {
    use landlock::{
        ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus, Scope,
        path_beneath_rules,
    };

    let confine = || {
        // The third version is the first that covers truncating.
        let writes = AccessFs::from_write(ABI::V3);
        // A link could lead one of our tools astray later, and a device anywhere.
        let allowed = writes
            & !(AccessFs::MakeSym | AccessFs::MakeBlock | AccessFs::MakeChar | AccessFs::MakeFifo);
        let rules = Ruleset::default().handle_access(writes)?.scope(Scope::Signal)?.create()?;
        let status = rules.add_rules(path_beneath_rules(writable, allowed))?.restrict_self()?;
        let has_every_right = matches!(status.landlock, landlock::LandlockStatus::Available { effective_abi, .. } if effective_abi >= ABI::V3);
        Ok::<_, landlock::RulesetError>(
            status.ruleset != RulesetStatus::NotEnforced && has_every_right,
        )
    };
    confine().map_err(io::Error::other)
}

#[cfg(not(target_os = "linux"))]
fn confine_this_thread(_: &[PathBuf]) -> io::Result<bool> {
    Ok(false)
}
