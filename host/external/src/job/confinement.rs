//! Has the operating system limit what a program can read and write, and keep it off the network.

use std::io;
use std::path::PathBuf;
use std::process::{Child, Command};

use serde::{Deserialize, Serialize};

/// Set to `off` by users whose packaged Blender cannot start confined.
const CONFINE_VARIABLE: &str = "PLAYCREW_CONFINE";

/// What a program may reach, beside the system's own libraries and settings.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Access {
    pub readable: Vec<PathBuf>,
    /// These can be read too.
    pub writable: Vec<PathBuf>,
    /// It may open local sockets. Through the display it can then do all that the user can.
    pub has_window: bool,
}

/// Starts the program, and also returns whether it is fully confined.
pub fn spawn(mut command: Command, access: Option<&Access>) -> io::Result<(Child, bool)> {
    let access = access.filter(|_| std::env::var_os(CONFINE_VARIABLE).is_none_or(|it| it != "off"));
    // Landlock and seccomp apply to one thread and its children, so the rest of this process stays
    // unconfined.
    let start = || {
        let is_confined = access.map_or(Ok(false), confine_this_thread)?;
        command.spawn().map(|child| (child, is_confined))
    };
    std::thread::scope(|scope| scope.spawn(start).join().expect("starting does not panic"))
}

#[cfg(target_os = "linux")]
fn confine_this_thread(access: &Access) -> io::Result<bool> {
    let has_files_confined = linux::confine_files(access).map_err(io::Error::other)?;
    let has_no_sockets = linux::deny_sockets(access.has_window).is_ok();
    Ok(has_files_confined && has_no_sockets && !access.has_window)
}

#[cfg(not(target_os = "linux"))]
fn confine_this_thread(_: &Access) -> io::Result<bool> {
    Ok(false)
}

#[cfg(target_os = "linux")]
mod linux {
    use std::collections::BTreeMap;

    use landlock::{
        ABI, Access as _, AccessFs, AccessNet, LandlockStatus, Ruleset, RulesetAttr,
        RulesetCreatedAttr, RulesetError, RulesetStatus, Scope, path_beneath_rules,
    };
    use seccompiler::{
        BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
        SeccompRule,
    };

    use super::Access;

    /// What a program needs in order to start and to draw. The rest of `/etc` and `/proc` holds secrets.
    const SYSTEM: &str = "/usr /bin /sbin /lib /lib32 /lib64 /nix/store /gnu/store /sys /dev/urandom \
        /dev/random /dev/zero /proc/cpuinfo /proc/meminfo /proc/stat /proc/driver /proc/modules \
        /etc/ld.so.cache /etc/localtime /etc/passwd /etc/nsswitch.conf /etc/python3 /etc/fonts \
        /etc/drirc /etc/glvnd /etc/vulkan /etc/OpenCL /var/cache/fontconfig";
    /// On x86-64, a system call's number with this bit is the same call in another convention.
    const X32: i64 = 0x4000_0000;

    pub fn confine_files(access: &Access) -> Result<bool, RulesetError> {
        // The third version is the first that covers truncating.
        let (all, reads) = (AccessFs::from_all(ABI::V3), AccessFs::from_read(ABI::V3));
        // Forbid symbolic links and device files, which could later redirect our own writes.
        let writes = all
            & !(AccessFs::MakeSym | AccessFs::MakeBlock | AccessFs::MakeChar | AccessFs::MakeFifo);
        let status = Ruleset::default()
            .handle_access(all)?
            .handle_access(AccessNet::from_all(ABI::V4))?
            .scope(Scope::Signal)?
            .create()?
            .add_rules(path_beneath_rules(SYSTEM.split_whitespace(), reads))?
            .add_rules(path_beneath_rules(&access.readable, reads))?
            .add_rules(path_beneath_rules(&access.writable, writes))?
            // The working folder can be listed, but its files cannot be read.
            .add_rules(path_beneath_rules(["."], AccessFs::ReadDir))?
            .restrict_self()?;
        let has_every_right = matches!(status.landlock, LandlockStatus::Available { effective_abi, .. } if effective_abi >= ABI::V3);
        Ok(status.ruleset != RulesetStatus::NotEnforced && has_every_right)
    }

    /// Blocks sockets with seccomp. Landlock alone would still allow UDP and Unix sockets.
    pub fn deny_sockets(allows_local: bool) -> Result<(), seccompiler::Error> {
        let mut denied = BTreeMap::from([(libc::SYS_io_uring_setup, Vec::new())]);
        if allows_local {
            let (size, local) = (SeccompCmpArgLen::Dword, libc::AF_UNIX as u64);
            let is_remote = SeccompCondition::new(0, size, SeccompCmpOp::Ne, local)?;
            denied.insert(libc::SYS_socket, vec![SeccompRule::new(vec![is_remote])?]);
        } else {
            denied.extend([libc::SYS_socket, libc::SYS_connect].map(|call| (call, Vec::new())));
        }
        if cfg!(target_arch = "x86_64") {
            denied.extend(denied.clone().into_keys().map(|call| (call | X32, Vec::new())));
        }
        let refusal = SeccompAction::Errno(libc::EACCES as u32);
        let machine = std::env::consts::ARCH.try_into()?;
        let filter = SeccompFilter::new(denied, SeccompAction::Allow, refusal, machine)?;
        seccompiler::apply_filter(&BpfProgram::try_from(filter)?)
    }
}
