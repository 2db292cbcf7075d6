//! A shell inside bubblewrap that takes one command after another, and holds each to its limits.

use super::compiling::Compiling;
use super::{Ending, Limit, Limits};
use crate::{files, paths, text};
use anyhow::{Context, Result, bail};
use bstr::ByteSlice;
use rustix::process::{Pid, Resource, Rlimit, prlimit};
use std::fs::File;
use std::io::{BufRead, BufReader, PipeReader, Read, Write};
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

const LOOK_EVERY: Duration = Duration::from_millis(100);
const MOST_PROCESSES: u64 = 4096;

/// The shell is the stage's first process, so no command can signal it. Killing bubblewrap ends all that runs there.
pub struct Shell {
    bubblewrap: Child,
    output: Receiver<Vec<u8>>,
    /// Bubblewrap would be killed for writing to it once it was closed.
    _status: BufReader<PipeReader>,
    /// The shell's folder in `/proc`.
    process: Option<PathBuf>,
    /// What the shell prints after a command, before its exit code.
    marker: String,
    /// A folder on the disk to which the stage's writes go, if they do not stay in memory.
    on_disk: Option<PathBuf>,
}

impl Shell {
    /// `command` has bubblewrap's options so far.
    pub fn start(mut command: Command, filter: File, on_disk: Option<PathBuf>) -> Result<Shell> {
        let (output, output_end) = std::io::pipe()?;
        let (status, status_end) = std::io::pipe()?;
        for (flag, descriptor) in [("--seccomp", filter.as_raw_fd()), ("--json-status-fd", status_end.as_raw_fd())] {
            hand_over(command.arg(flag).arg(descriptor.to_string()), descriptor);
        }
        command.args(["--as-pid-1", "--", "/bin/sh", "-s"]);
        let bubblewrap = command.stdin(Stdio::piped()).stdout(output_end.try_clone()?).stderr(output_end).spawn()?;
        drop((command, status_end));
        let (mut status, mut first_line) = (BufReader::new(status), String::new());
        status.read_line(&mut first_line)?;
        let id = text::number_after(&first_line, "\"child-pid\": ");
        for (resource, most) in [(Resource::Nproc, MOST_PROCESSES), (Resource::Core, 0)] {
            let limit = Rlimit { current: Some(most), maximum: Some(most) };
            let _ = id.and_then(Pid::from_raw).map(|id| prlimit(Some(id), resource, limit));
        }
        let marker = format!("\nended-{} ", text::key(&format!("{id:?} {:?}", Instant::now())));
        let process = id.map(|id| PathBuf::from(format!("/proc/{id}")));
        let mut shell = Shell { bubblewrap, output: read_on(output), _status: status, process, marker, on_disk };
        // What keeps bubblewrap from setting up must not pass for a command's failure.
        shell.run(Path::new(""), ":", Limits::within(super::SELF_TEST_LIMIT * 4))?;
        Ok(shell)
    }

    pub fn run(&mut self, folder: &Path, script: &str, limits: Limits) -> Result<(Ending, String)> {
        // Only as the first process of its own namespace may the shell end all others.
        let line = format!(
            "(cd {} && exec /bin/sh -c {}) </dev/null; code=$?; test $$ = 1 && kill -9 -1 2>/dev/null; echo '{}'$code.\n",
            paths::quoted(&Path::new(".").join(folder)),
            shlex::try_quote(script).context("the command holds a zero byte")?,
            self.marker
        );
        // If the shell is gone, its output says why.
        let _ = self.bubblewrap.stdin.as_mut().map(|input| input.write_all(line.as_bytes()));
        let mut output = Vec::new();
        let ending = self.supervise(&mut output, limits)?;
        if matches!(ending, Ending::Stopped { .. }) {
            self.bubblewrap.kill()?;
        }
        Ok((ending, crate::decode::lines(&output)))
    }

    fn supervise(&self, output: &mut Vec<u8>, limits: Limits) -> Result<Ending> {
        let (began, mut looked) = (Instant::now(), Instant::now());
        let used_before = self.on_disk.as_deref().map_or(0, used_bytes);
        let mut compiling = Compiling::below(self.bubblewrap.id());
        let limit = loop {
            match self.output.recv_timeout(LOOK_EVERY) {
                Ok(piece) => output.extend(piece),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    let said = crate::decode::lines(output);
                    bail!("{}", said.lines().rfind(|line| !line.is_empty()).unwrap_or("the sandbox was ended"));
                }
            }
            if let Some(code) = self.take_exit_code(output) {
                return Ok(Ending::of(code));
            } else if output.len() > limits.output {
                break Limit::Output;
            } else if looked.elapsed() < LOOK_EVERY {
                continue;
            }
            looked = Instant::now();
            compiling.look();
            let on_disk = self.on_disk.as_deref().map_or(0, used_bytes).saturating_sub(used_before);
            match () {
                () if began.elapsed() >= limits.time => break Limit::Time,
                () if on_disk + self.written() > limits.disk => break Limit::Disk,
                () if self.memory() > limits.memory => break Limit::Memory,
                () => {}
            }
        };
        Ok(Ending::Stopped { limit, was_compiling: compiling.was_of_late() })
    }

    /// The exit code that closes an output, which is then cut off.
    fn take_exit_code(&self, output: &mut Vec<u8>) -> Option<i32> {
        // A process that is being killed may get one more write in.
        let from = output.len().saturating_sub(2 * PIECE);
        let at = from + output[from..].rfind(&self.marker)?;
        let code = output[at + self.marker.len()..].split_once_str(".")?.0.to_str().ok()?.parse().ok()?;
        output.truncate(at);
        Some(code)
    }

    /// Until it is set up, its root is the machine's.
    fn root(&self) -> Option<PathBuf> {
        let root = self.process.as_ref()?.join("root/");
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
}

impl Drop for Shell {
    fn drop(&mut self) {
        let _ = self.bubblewrap.kill();
        let _ = self.bubblewrap.wait();
    }
}

const PIECE: usize = 64 * 1024;

/// Passes on what comes through a pipe until it closes.
fn read_on(mut pipe: PipeReader) -> Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::sync_channel(16);
    std::thread::spawn(move || {
        let mut piece = vec![0; PIECE];
        while pipe.read(&mut piece).is_ok_and(|length| length > 0 && sender.send(piece[..length].to_vec()).is_ok()) {}
    });
    receiver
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

fn used_bytes(folder: &Path) -> u64 {
    rustix::fs::statvfs(folder).map_or(0, |system| (system.f_blocks - system.f_bfree) * system.f_frsize)
}
