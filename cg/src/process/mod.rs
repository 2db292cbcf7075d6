//! Child processes. Each one has a deadline, and none outlives it.

pub mod guard;
pub mod shutdown;
#[cfg(unix)]
pub mod table;
#[cfg(windows)]
mod windows;

use anyhow::{Context, Result};
use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};

const MAX_OUTPUT: u64 = 32 * 1024 * 1024;
/// How long the guard has, after the deadline, to end its tree before it is killed itself.
const GRACE: Duration = Duration::from_millis(1500);

pub struct Output {
    pub success: bool,
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Output {
    pub fn text(&self) -> String {
        crate::decode::text(&self.stdout).into_owned()
    }
}

#[derive(Debug, derive_more::Display, derive_more::Error)]
#[display("it did not finish in time")]
pub struct TimedOut;

/// A command for a program on the PATH. The look-up also finds the `.cmd` shims of npm on Windows.
pub fn command(program: &str) -> Result<Command> {
    Ok(at(which::which(program).ok().with_context(|| format!("`{program}` is not on the PATH"))?))
}

#[expect(clippy::disallowed_methods, reason = "this is the wrapper")]
pub fn at(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    // Or cmd, which runs npm's shims, would take a `node.cmd` from a cloned project.
    command.envs(cfg!(windows).then_some(("NoDefaultCurrentDirectoryInExePath", "1")));
    command
}

pub fn shell(line: &str) -> Command {
    #[cfg(windows)]
    if which::which("sh").is_err() {
        let mut command = at(windows::CMD);
        command.args(windows::CMD_FLAGS).arg(line);
        return command;
    }
    let mut command = at(if cfg!(unix) { "/bin/sh" } else { "sh" });
    command.args(["-c", line]);
    command
}

pub fn block_on<F: Future>(future: F) -> Result<F::Output> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let output = runtime.block_on(future);
    // A name look-up that hangs must not hold the process.
    runtime.shutdown_background();
    Ok(output)
}

/// Runs a program that starts no others. Fails with [`TimedOut`] at the limit.
pub fn run(command: Command, input: &[u8], limit: Duration) -> Result<Output> {
    let name = command.get_program().to_string_lossy().into_owned();
    let mut command = tokio::process::Command::from(command);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    block_on(async {
        let mut child = command.spawn().with_context(|| format!("cannot start {name}"))?;
        let stdin = child.stdin.take();
        let stdout = child.stdout.take();
        let stderr = child.stderr.take();
        let feed = async {
            // A program may answer without reading all of its input.
            let _ = stdin?.write_all(input).await;
            Some(())
        };
        let all = async { tokio::join!(feed, drain(stdout), drain(stderr), child.wait()) };
        let (_, stdout, stderr, status) = tokio::time::timeout(limit, all).await.map_err(|_| TimedOut)?;
        let status = status?;
        let stderr = crate::decode::text(&stderr).into_owned();
        Ok(Output { success: status.success(), code: status.code(), stdout, stderr })
    })?
}

/// As [`run`], for a program that must succeed and whose output is too large to hold.
pub fn run_into(command: Command, file: &std::path::Path, limit: Duration) -> Result<()> {
    let mut command = tokio::process::Command::from(command);
    command.stdin(Stdio::null()).stdout(std::fs::File::create(file)?).stderr(Stdio::null()).kill_on_drop(true);
    let status = block_on(async { tokio::time::timeout(limit, command.status()).await })?.map_err(|_| TimedOut)??;
    anyhow::ensure!(status.success(), "it ended with {status}");
    Ok(())
}

async fn drain(stream: Option<impl AsyncRead + Unpin>) -> Vec<u8> {
    let mut bytes = Vec::new();
    if let Some(stream) = stream {
        let _ = stream.take(MAX_OUTPUT).read_to_end(&mut bytes).await;
    }
    bytes
}

/// Like [`run`], under a [`guard`] that ends all that the program started, even if this process is killed.
pub fn run_tree(command: &Command, input: &[u8], limit: Duration) -> Result<Output> {
    let started = Instant::now();
    let output = run(guarded(command, limit)?, input, limit + GRACE)?;
    if !output.success && started.elapsed() >= limit { Err(TimedOut.into()) } else { Ok(output) }
}

/// Sends a few lines to a server that leaves when its input closes, and waits for the line that `pick` accepts.
pub fn converse<T>(command: &Command, input: &str, limit: Duration, pick: impl Fn(&str) -> Option<T>) -> Result<T> {
    let mut child =
        guarded(command, limit)?.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let (mut stdin, stdout) = child.stdin.take().zip(child.stdout.take()).context("no pipes to the program")?;
    let _ = stdin.write_all(input.as_bytes());
    let picked = BufReader::new(stdout).lines().map_while(Result::ok).find_map(|line| pick(&line));
    drop(stdin);
    child.wait()?;
    picked.with_context(|| format!("{} gave no answer", command.get_program().display()))
}

/// The command under a [`guard`].
pub fn guarded(command: &Command, limit: Duration) -> Result<Command> {
    let mut guarded = own_command([guard::ROLE, &limit.as_micros().to_string(), &std::process::id().to_string()])?;
    guarded.arg(command.get_program()).args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => guarded.env(name, value),
            None => guarded.env_remove(name),
        };
    }
    if let Some(folder) = command.get_current_dir() {
        guarded.current_dir(folder);
    }
    Ok(guarded)
}

/// Starts this program again, out of the host's reach, and hands it `input` through a pipe so that it never
/// touches the disk. A worker that shared the hook's streams would stall the host or spoil the hook's reply.
pub fn detach(role: &str, input: &[u8]) -> Result<()> {
    start_apart(role, input, Stdio::null()).map(drop)
}

/// As [`detach`], but returns only once the new process has called [`say_ready`], or has ended.
pub fn detach_until_ready(role: &str, input: &[u8]) -> Result<()> {
    let output = start_apart(role, input, Stdio::piped())?.context("no pipe from the background process")?;
    Ok(BufReader::new(output).read_line(&mut String::new()).map(drop)?)
}

pub fn say_ready() {
    let _ = writeln!(std::io::stdout());
}

/// Whether nobody is left to read this process's output, as when its host was killed.
pub fn is_output_closed() -> bool {
    #[cfg(unix)]
    {
        use rustix::event::{PollFd, PollFlags, Timespec, poll};
        let output = std::io::stdout();
        let mut watched = [PollFd::new(&output, PollFlags::empty())];
        let _ = poll(&mut watched, Some(&Timespec::default()));
        watched[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
    }
    #[cfg(not(unix))]
    false
}

fn start_apart(role: &str, input: &[u8], output: Stdio) -> Result<Option<ChildStdout>> {
    #[cfg(not(unix))]
    let mut command = own_command([role])?;
    // A group of its own is enough for a worker, and unlike a session it needs no fork.
    #[cfg(unix)]
    let mut command = at(std::env::current_exe().context("cannot find the cg program itself")?);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command.arg(role), 0);
    command.stdin(Stdio::piped()).stdout(output).stderr(Stdio::null());
    #[cfg(unix)]
    let child = command.spawn();
    #[cfg(windows)]
    let child = windows::spawn_outside_job(&mut command);
    let child = child.context("cannot start a background process")?;
    child.stdin.context("no pipe to the background process")?.write_all(input)?;
    Ok(child.stdout)
}

/// This program, outside the process group that a host kills with the hook.
fn own_command(args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Command> {
    let mut command = at(std::env::current_exe().context("cannot find the cg program itself")?);
    command.args(args);
    #[cfg(unix)]
    // SAFETY: `setsid` is one system call, which is safe between fork and exec.
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(&mut command, || Ok(rustix::process::setsid().map(drop)?));
    }
    #[cfg(windows)]
    windows::set_apart(&mut command);
    Ok(command)
}
