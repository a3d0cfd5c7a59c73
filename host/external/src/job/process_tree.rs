//! Ends a process with all that it started.

use std::io;
use std::process::{Child, Command};

#[cfg(unix)]
use rustix::process::{self, Pid, Signal};

/// Makes the command start in a process group of its own.
pub fn set_new_process_group(command: &mut Command) {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(command, 0x200);
}

/// On Linux its threads then do not interrupt each other, or us, as they wake. A program that takes
/// short turns with us spends less time switching.
pub fn set_batch_scheduling(command: &mut Command) {
    #[cfg(target_os = "linux")]
    #[expect(unsafe_code, reason = "neither std nor rustix sets a scheduling policy")]
    // SAFETY: the child makes one system call, which is safe after a fork.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || {
            libc::sched_setscheduler(0, libc::SCHED_BATCH, &std::mem::zeroed());
            Ok(())
        });
    }
    #[cfg(not(target_os = "linux"))]
    let _ = command;
}

/// On Linux a descendant whose parent ends then becomes our child, even if it has left its group.
pub fn adopt_orphans() -> io::Result<()> {
    #[cfg(target_os = "linux")]
    process::set_child_subreaper(Some(process::getpid()))?;
    Ok(())
}

/// Ends a child and its process group.
pub fn end_group(child: &mut Child) {
    #[cfg(unix)]
    let _ = process::kill_process_group(Pid::from_child(child), Signal::KILL);
    #[cfg(windows)]
    let _ = Command::new("taskkill").args(["/T", "/F", "/PID", &child.id().to_string()]).output();
    _ = child.kill();
    _ = child.wait();
}

/// Also ends every other child of this process, so only a supervisor may call it.
pub(crate) fn end(child: &mut Child) {
    end_group(child);
    #[cfg(target_os = "linux")]
    while children().into_iter().filter(|it| reap(*it)).count() > 0 {}
}

/// Kills and reaps a child. Its id cannot be reused before it is reaped, so this is safe.
#[cfg(target_os = "linux")]
fn reap(child: Pid) -> bool {
    process::kill_process(child, Signal::KILL).is_ok()
        && process::waitpid(Some(child), process::WaitOptions::empty()).is_ok()
}

#[cfg(target_os = "linux")]
fn children() -> Vec<Pid> {
    let child_at = |entry: std::fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let status = std::fs::read(entry.path().join("stat")).ok()?;
        // The name, in brackets, may hold anything. The state and the parent come after it.
        let parent: u32 = String::from_utf8_lossy(&status)
            .rsplit_once(") ")?
            .1
            .split(' ')
            .nth(1)?
            .parse()
            .ok()?;
        (parent == std::process::id()).then_some(pid)
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(child_at).collect()
}
