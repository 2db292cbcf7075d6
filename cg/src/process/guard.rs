//! A small process between `cg` and a reviewer. A host may kill a hook without warning; the guard is still
//! there afterwards to end the reviewer and all that it started.

use anyhow::{Context, Result};
use process_wrap::tokio::{CommandWrap, KillOnDrop};
use std::ffi::OsString;
use std::process::ExitCode;
use std::time::Duration;

pub const ROLE: &str = "__guard";
/// Names a folder of the caller's, to remove if the caller is killed.
pub const LITTER: &str = "CORRECTIONGUY_GUARD_REMOVES";

/// The arguments are the limit in microseconds, the caller's process id, and the command.
pub fn main(args: &[OsString]) -> ExitCode {
    super::block_on(supervise(args)).flatten().unwrap_or_else(|error| {
        eprintln!("{error:#}");
        ExitCode::from(127)
    })
}

/// Kills all that a guard has started, upon which it ends by itself.
pub fn end_what_it_guards(guard: &std::process::Child) {
    #[cfg(unix)]
    sweep(guard.id());
    #[cfg(not(unix))]
    let _ = guard;
}

async fn supervise(args: &[OsString]) -> Result<ExitCode> {
    let [limit, caller, program, args @ ..] = args else { anyhow::bail!("the guard needs a command") };
    let limit = Duration::from_micros(limit.to_string_lossy().parse()?);
    let caller = caller.to_string_lossy().parse()?;
    let mut command = CommandWrap::with_new(program, |command| {
        #[cfg(windows)]
        super::windows::add_args(command.as_std_mut(), program, args);
        #[cfg(unix)]
        command.args(args);
        command.env_remove(LITTER);
    });
    #[cfg(unix)]
    command.wrap(process_wrap::tokio::ProcessGroup::leader());
    #[cfg(windows)]
    command.wrap(process_wrap::tokio::JobObject);
    // Orphans of the reviewer then become ours, where the sweep below finds them.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
    let mut child = command.wrap(KillOnDrop).spawn().with_context(|| format!("cannot start {}", program.display()))?;
    // The inner child is the reviewer alone; the wrapper would also wait for what it left running.
    let (code, is_orphaned) = tokio::select! {
        status = child.inner_mut().wait() => (status?.code(), false),
        () = tokio::time::sleep(limit) => (None, false),
        () = gone(caller) => (None, true),
    };
    #[cfg(unix)]
    sweep(std::process::id());
    let _ = child.start_kill();
    if let Some(folder) = crate::env::variable(LITTER).filter(|_| is_orphaned) {
        let _ = crate::files::remove_tree(folder.as_ref());
    }
    Ok(ExitCode::from(code.and_then(|code| u8::try_from(code).ok()).unwrap_or(124)))
}

#[cfg(unix)]
async fn gone(caller: u32) {
    while std::os::unix::process::parent_id() == caller {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

#[cfg(windows)]
async fn gone(caller: u32) {
    let caller = super::windows::Process::open(caller);
    while caller.as_ref().is_some_and(|caller| caller.is_running()) {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

/// Kills every descendant. A process group is not enough: the CLIs start commands in sessions of their own.
#[cfg(unix)]
fn sweep(top: u32) {
    use rustix::process::{Pid, Signal, kill_process};
    let mut killed = vec![top.cast_signed()];
    // Again while any turn up, since one may have forked between the listing and the signal.
    for _ in 0..10 {
        let known = killed.len();
        let found = super::table::descendants(&killed);
        killed.extend(found.iter().map(|process| process.id));
        if killed.len() == known {
            return;
        }
        for pid in killed[known..].iter().filter_map(|pid| Pid::from_raw(*pid)) {
            let _ = kill_process(pid, Signal::KILL);
        }
    }
}
