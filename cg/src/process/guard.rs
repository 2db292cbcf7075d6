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
    sweep();
    let _ = child.start_kill();
    if let Some(folder) = crate::env::variable(LITTER).filter(|_| is_orphaned) {
        let _ = std::fs::remove_dir_all(folder);
    }
    Ok(ExitCode::from(code.and_then(|code| u8::try_from(code).ok()).unwrap_or(124)))
}

#[cfg(unix)]
async fn gone(caller: u32) {
    while std::os::unix::process::parent_id() == caller {
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

#[cfg(windows)]
async fn gone(caller: u32) {
    let caller = super::windows::Process::open(caller);
    while caller.as_ref().is_some_and(|caller| caller.is_running()) {
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

/// Kills every descendant. A process group is not enough: the CLIs start commands in sessions of their own.
#[cfg(unix)]
fn sweep() {
    use rustix::process::{Pid, Signal, kill_process};
    let mut killed = vec![std::process::id().cast_signed()];
    // Again while any turn up, since one may have forked between the listing and the signal.
    for _ in 0..10 {
        let table = parents();
        let known = killed.len();
        let mut next = 0;
        while let Some(&parent) = killed.get(next) {
            let children: Vec<_> = table.iter().filter(|(pid, of)| *of == parent && !killed.contains(pid)).collect();
            killed.extend(children.iter().map(|(pid, _)| pid));
            next += 1;
        }
        if killed.len() == known {
            return;
        }
        for pid in killed[known..].iter().filter_map(|pid| Pid::from_raw(*pid)) {
            let _ = kill_process(pid, Signal::KILL);
        }
    }
}

/// Each process with its parent.
#[cfg(target_os = "linux")]
fn parents() -> Vec<(i32, i32)> {
    let read = |folder: &std::path::PathBuf| {
        let pid = folder.file_name()?.to_str()?.parse().ok()?;
        let stat = std::fs::read(folder.join("stat")).ok()?;
        Some((pid, crate::decode::text(&stat).rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()?))
    };
    crate::files::list("/proc".as_ref()).iter().filter_map(read).collect()
}

#[cfg(all(unix, not(target_os = "linux")))]
fn parents() -> Vec<(i32, i32)> {
    let mut ps = super::at("/bin/ps");
    let Ok(child) = ps.args(["-A", "-o", "pid=,ppid="]).stdout(std::process::Stdio::piped()).spawn() else {
        return Vec::new();
    };
    let own = child.id().cast_signed();
    let listing = child.wait_with_output().map(|output| output.stdout).unwrap_or_default();
    let read = |line: &str| {
        let mut numbers = line.split_whitespace().map(str::parse);
        Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
    };
    crate::decode::text(&listing).lines().filter_map(read).filter(|(pid, _)| *pid != own).collect()
}
