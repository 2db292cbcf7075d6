//! Starts bubblewrap, holds the stage to its limits, and sees whether it reached for a network.

use super::{Ending, Limits};
use crate::files;
use anyhow::Result;
use rustix::process::{Pid, Resource, Rlimit, prlimit};
use std::fs::File;
use std::io::{BufRead, BufReader, PipeReader, Read, Write};
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

const LOOK_EVERY: Duration = Duration::from_millis(100);
const MOST_PROCESSES: u64 = 4096;
/// These count tries at a port that nobody listens on, at another address, and at a name server.
const NETWORK_COUNTERS: &[&str] = &["AttemptFails", "OutNoRoutes", "NoPorts"];

/// What can be seen of a stage from outside, through its first process.
struct Stage {
    folder: PathBuf,
    counters: Option<File>,
}

/// `command` has bubblewrap's options so far, and `script` is what ends them. Writes to `scratch` count as its own.
pub fn run(
    mut command: Command,
    filter: File,
    script: &[&str],
    limits: Limits,
    scratch: &Path,
) -> Result<(Ending, String)> {
    let (output, output_end) = std::io::pipe()?;
    let (status, status_end) = std::io::pipe()?;
    let (gate_end, mut gate) = std::io::pipe()?;
    let passed = [
        ("--seccomp", filter.as_raw_fd()),
        ("--json-status-fd", status_end.as_raw_fd()),
        ("--block-fd", gate_end.as_raw_fd()),
    ];
    for (flag, descriptor) in passed {
        hand_over(command.arg(flag).arg(descriptor.to_string()), descriptor);
    }
    let mut child =
        command.args(script).stdin(Stdio::null()).stdout(output_end.try_clone()?).stderr(output_end).spawn()?;
    drop((command, status_end, gate_end));
    let mut status = BufReader::new(status).lines().map_while(Result::ok);
    let stage = status.next().and_then(|line| Stage::open(&line));
    let _ = gate.write_all(b".");
    let (cut_short, output) = supervise(&mut child, output, stage.as_ref(), limits, scratch)?;
    let code = status.find_map(|line| number(&line, "exit-code"));
    let ending = match (cut_short, code) {
        (Some(ending), _) => ending,
        (None, Some(0)) => Ending::Passed,
        (None, Some(_)) if stage.is_some_and(Stage::reached_out) => Ending::Confined,
        (None, Some(code)) => Ending::Failed(code),
        (None, None) => Ending::NotStarted,
    };
    Ok((ending, crate::decode::lines(&output)))
}

/// Only this child gets the descriptor, and not one that another thread starts meanwhile.
fn hand_over(command: &mut Command, descriptor: RawFd) {
    // SAFETY: the descriptor stays open until the child has started, and `fcntl` is safe between fork and exec.
    unsafe {
        command.pre_exec(move || {
            Ok(rustix::io::fcntl_setfd(BorrowedFd::borrow_raw(descriptor), rustix::io::FdFlags::empty())?)
        })
    };
}

/// Returns the limit that ended it, if one did, and its output. Killing bubblewrap ends all that runs in the stage.
fn supervise(
    child: &mut Child,
    output: PipeReader,
    stage: Option<&Stage>,
    limits: Limits,
    scratch: &Path,
) -> Result<(Option<Ending>, Vec<u8>)> {
    let began = Instant::now();
    let used_before = used_bytes(scratch);
    let (sender, closed) = mpsc::channel();
    let reader = std::thread::spawn(move || {
        let mut bytes = Vec::new();
        let _ = output.take(limits.output as u64).read_to_end(&mut bytes);
        let _ = sender.send(bytes.len() == limits.output);
        bytes
    });
    let cut_short = loop {
        // Bubblewrap holds the pipe open itself, so it closes when the stage ends.
        match closed.recv_timeout(LOOK_EVERY) {
            Ok(true) => break Some(Ending::OverLimit("output")),
            Ok(false) | Err(RecvTimeoutError::Disconnected) => break None,
            Err(RecvTimeoutError::Timeout) if began.elapsed() >= limits.time => break Some(Ending::TimedOut),
            Err(RecvTimeoutError::Timeout) => {}
        }
        let written = used_bytes(scratch).saturating_sub(used_before) + stage.map_or(0, Stage::written);
        if written > limits.disk {
            break Some(Ending::OverLimit("disk"));
        }
        if stage.is_some_and(|stage| stage.memory() > limits.memory) {
            break Some(Ending::OverLimit("memory"));
        }
    };
    if cut_short.is_some() {
        child.kill()?;
    }
    child.wait()?;
    Ok((cut_short, reader.join().unwrap_or_default()))
}

impl Stage {
    /// The stage waits at its gate, so nothing has run in it yet.
    fn open(status: &str) -> Option<Stage> {
        let pid = number(status, "child-pid")?;
        for (resource, most) in [(Resource::Nproc, MOST_PROCESSES), (Resource::Core, 0)] {
            let _ = prlimit(Pid::from_raw(pid), resource, Rlimit { current: Some(most), maximum: Some(most) });
        }
        let folder = PathBuf::from(format!("/proc/{pid}"));
        Some(Stage { counters: File::open(folder.join("net/snmp")).ok(), folder })
    }

    /// Until it is set up, its root is the machine's.
    fn root(&self) -> Option<PathBuf> {
        let root = self.folder.join("root/");
        (root.metadata().ok()?.dev() != Path::new("/").metadata().ok()?.dev()).then_some(root)
    }

    fn written(&self) -> u64 {
        self.root().map_or(0, |root| used_bytes(&root) + used_bytes(&root.join("dev")))
    }

    /// A limit on address space would break runtimes that only reserve much. Shared pages count for nobody.
    fn memory(&self) -> u64 {
        let pages = |process: &PathBuf| {
            let sizes = std::fs::read_to_string(process.join("statm")).ok()?;
            let mut sizes = sizes.split(' ').skip(1).map(str::parse::<u64>);
            sizes.next()?.ok()?.checked_sub(sizes.next()?.ok()?)
        };
        let processes = self.root().map(|root| files::list(&root.join("proc"))).unwrap_or_default();
        processes.iter().filter_map(pages).sum::<u64>() * 4096
    }

    /// If the counters cannot be read, a failure proves nothing either.
    fn reached_out(self) -> bool {
        let Some(table) = self.counters.and_then(|file| std::io::read_to_string(file).ok()) else { return true };
        let lines: Vec<_> = table.lines().collect();
        let counted = |[names, values]: &[&str; 2]| {
            names
                .split(' ')
                .zip(values.split(' '))
                .any(|(name, value)| NETWORK_COUNTERS.contains(&name) && value != "0")
        };
        lines.as_chunks().0.iter().any(counted)
    }
}

fn number(line: &str, key: &str) -> Option<i32> {
    serde_json::from_str::<serde_json::Value>(line).ok()?.get(key)?.as_i64()?.try_into().ok()
}

fn used_bytes(folder: &Path) -> u64 {
    rustix::fs::statvfs(folder).map_or(0, |system| (system.f_blocks - system.f_bfree) * system.f_frsize)
}
