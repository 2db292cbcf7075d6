//! Runs a command in a throwaway view of the workspace, where it has no network, no credentials and no write that lasts.
#![cfg_attr(not(unix), allow(dead_code, reason = "Windows has no sandbox"))]

#[cfg(target_os = "linux")]
mod bubblewrap;
#[cfg(target_os = "linux")]
mod filter;
mod layer;
#[cfg(target_os = "linux")]
pub mod mounter;
mod moved;
mod toolchains;
#[cfg(target_os = "linux")]
mod watchdog;

pub use layer::{Mode, OverlayFile};
pub use toolchains::without_logins;

use crate::{files, project::Project, text};
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// In an output, these show that the command met the sandbox itself, and not a fault in the code.
const SANDBOX_MARKS: &[&str] = &[
    "Invalid cross-device link", "EXDEV", "Value too large", "EOVERFLOW", "No space left on device",
    "Read-only file system", "Operation not permitted", "--offline", "offline mode", "GOPROXY=off", "ENOTCACHED",
    ".s.PGSQL", ".sock", "Network is unreachable", "Network connectivity is disabled",
];
const SELF_TEST_LIMIT: Duration = Duration::from_secs(5);
/// A scratch folder this old was left by a process that was killed.
const LEFT_BEHIND: i64 = 10 * crate::clock::MINUTE;

/// A way to run commands that has just been seen to hold.
#[derive(derive_more::Display)]
#[display("{way}")]
pub struct Sandbox {
    way: Way,
    scratch: PathBuf,
}

#[derive(derive_more::Display)]
enum Way {
    #[cfg(target_os = "linux")]
    Bubblewrap(bubblewrap::Bubblewrap),
    Moved(moved::Confinement),
}

/// The workspace with some files put over it.
#[derive(Clone)]
pub struct View {
    pub workspace: PathBuf,
    pub files: Vec<OverlayFile>,
}

pub struct Job<'a> {
    pub view: &'a View,
    /// From the workspace's root.
    pub folder: &'a Path,
    pub script: &'a str,
    pub limits: Limits,
}

#[derive(Clone, Copy)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux holds a command to all of them"))]
pub struct Limits {
    pub time: Duration,
    pub output: usize,
    pub disk: u64,
    pub memory: u64,
}

#[derive(Clone)]
pub struct Ran {
    pub ending: Ending,
    pub output: String,
    pub took: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux holds a command to all its limits"))]
pub enum Ending {
    #[strum(to_string = "passed")]
    Passed,
    #[strum(to_string = "exit {0}")]
    Failed(i32),
    // None of the rest proves anything.
    #[strum(to_string = "ran out of time")]
    TimedOut,
    #[strum(to_string = "went over the limit on {0}")]
    OverLimit(&'static str),
    #[strum(to_string = "could not start")]
    NotStarted,
    #[strum(to_string = "needs a network, or something else that the sandbox withholds")]
    Confined,
}

/// Why there is no sandbox.
#[derive(Debug)]
pub struct NoSandbox {
    pub cause: String,
    pub cure: &'static str,
}

impl Limits {
    pub fn within(time: Duration) -> Limits {
        Limits { time, output: 1 << 20, disk: 2 << 30, memory: 4 << 30 }
    }
}

impl Sandbox {
    /// The first way that passes its self-test on this workspace. `own_folder` is where `cg` keeps its state.
    pub fn find(workspace: &Path, own_folder: &Path) -> Result<Sandbox, NoSandbox> {
        let scratch = scratch_folder(workspace, own_folder);
        let canary = own_folder.join("canary");
        files::open_private(&canary)
            .map_err(|error| NoSandbox { cause: format!("{error:#}"), cure: "Make that folder writable." })?;
        #[cfg(target_os = "linux")]
        let way = bubblewrap::Bubblewrap::find(workspace, &scratch, &canary).map(Way::Bubblewrap);
        #[cfg(not(target_os = "linux"))]
        let way = moved::Confinement::seatbelt(&scratch, &canary).map(Way::Moved);
        Ok(Sandbox { way: way?, scratch })
    }

    /// As [`Sandbox::find`], from any folder. The home folder is never staged, so an empty one stands in for it.
    pub fn try_out(project: &Project, own_folder: &Path) -> Result<Sandbox, NoSandbox> {
        let stand_in = project.holds_home().then(|| tempfile::tempdir().ok()).flatten();
        Sandbox::find(
            &stand_in.as_ref().map_or_else(|| project.root.clone(), |folder| files::real(folder.path())),
            own_folder,
        )
    }

    /// A plain copy, for a machine that is itself throwaway.
    pub fn unconfined(workspace: &Path, own_folder: &Path) -> Sandbox {
        Sandbox { way: Way::Moved(moved::Confinement::None), scratch: scratch_folder(workspace, own_folder) }
    }

    /// Without walls, a copy at another path may reach the original's code, so a pass there says little.
    pub fn is_confined(&self) -> bool {
        !matches!(self.way, Way::Moved(moved::Confinement::None))
    }

    pub fn run(&self, job: &Job) -> Ran {
        let began = Instant::now();
        let outcome = in_scratch(&self.scratch, |scratch| match &self.way {
            #[cfg(target_os = "linux")]
            Way::Bubblewrap(bubblewrap) => bubblewrap.run(job, scratch),
            Way::Moved(confinement) => confinement.run(job, scratch),
        });
        let (ending, output) = outcome.unwrap_or_else(|error| (Ending::NotStarted, format!("{error:#}")));
        let ending = match ending {
            Ending::Failed(126 | 127) => Ending::NotStarted,
            Ending::Failed(_) if text::contains_any(&output, SANDBOX_MARKS) => Ending::Confined,
            ending => ending,
        };
        Ran { ending, output: text::printable(&output).into_owned(), took: began.elapsed() }
    }
}

/// An overlay's layer may not lie inside the workspace.
fn scratch_folder(workspace: &Path, own_folder: &Path) -> PathBuf {
    let own = files::real(own_folder);
    let folder = if own.starts_with(workspace) {
        std::env::temp_dir().join(format!("cg-stages-{}", text::key(&own.to_string_lossy())))
    } else {
        own.join("stages")
    };
    for old in files::list(&folder)
        .iter()
        .filter(|old| files::modified(old).is_some_and(|at| crate::clock::now() - at > LEFT_BEHIND))
    {
        let _ = std::fs::remove_dir_all(old);
    }
    folder
}

/// Has `run` run a self-test's script, which prints `held` if the stage holds.
fn ensure_held(view: &View, script: &str, run: impl FnOnce(&Job) -> Result<(Ending, String)>) -> Result<()> {
    let (ending, output) = run(&Job { view, folder: Path::new(""), script, limits: Limits::within(SELF_TEST_LIMIT) })?;
    let first_line = output.lines().next().unwrap_or("the stage does not hold");
    anyhow::ensure!(ending == Ending::Passed && output.trim() == "held", "{first_line}");
    Ok(())
}

fn in_scratch<T>(folder: &Path, work: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
    files::create_dir(folder)?;
    work(tempfile::tempdir_in(folder)?.path())
}
