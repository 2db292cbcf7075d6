//! Runs commands in a throwaway view of the workspace, where they have no network, no credentials and no write that lasts.
#![cfg_attr(not(unix), allow(dead_code, reason = "Windows has no sandbox"))]

#[cfg(target_os = "linux")]
mod bubblewrap;
mod compiling;
mod copy;
#[cfg(target_os = "linux")]
mod filter;
mod layer;
#[cfg(target_os = "linux")]
pub mod mounter;
mod moved;
mod scratch;
mod settings;
#[cfg(target_os = "linux")]
mod shell;
mod toolchains;
mod variables;

pub use layer::{Body, Entry, Layout};
pub use scratch::{Scratch, clear_away, stages_outside};
pub use settings::without_logins;
pub use toolchains::{Toolchains, programs};
pub use variables::of_stage as variables;

use crate::{files, project::Project, text};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const SELF_TEST_LIMIT: Duration = Duration::from_secs(5);
/// A shell's codes for a program that it cannot find or cannot start.
const NOT_STARTED: [i32; 2] = [126, 127];

/// A way to run commands that has just been seen to hold.
#[derive(derive_more::Display)]
#[display("{way}")]
pub struct Sandbox {
    way: Way,
    stages: PathBuf,
}

#[derive(derive_more::Display)]
enum Way {
    #[cfg(target_os = "linux")]
    Bubblewrap(bubblewrap::Bubblewrap),
    Moved(moved::Confinement),
}

/// What a stage shows of the disk.
#[derive(Clone, Default)]
pub struct View {
    pub workspace: PathBuf,
    /// Folders outside that the workspace cannot do without, such as a worktree's git folder.
    pub borrowed: Vec<PathBuf>,
    pub toolchains: Toolchains,
}

/// How a stage comes by the workspace's files.
#[derive(Clone, Copy, PartialEq)]
pub enum Basis {
    /// They show through, later changes included.
    Live,
    Copied,
}

/// Gives what to put over the files. For a copy it is called once that has been made.
pub type LayOut<'a> = &'a dyn Fn(Basis) -> Result<Layout>;

/// One view, in which each command finds what those before it have written. It must stay in the thread that opened
/// it, since it ends with that.
pub struct Stage {
    inner: Inner,
    pub basis: Basis,
    /// It goes last, once nothing runs in it.
    _scratch: Scratch,
}

enum Inner {
    #[cfg(target_os = "linux")]
    Shell(shell::Shell),
    Moved(moved::Moved),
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

#[derive(Clone, Copy, Debug, PartialEq, derive_more::Display)]
pub enum Ending {
    #[display("passed")]
    Passed,
    #[display("exit {_0}")]
    Failed(i32),
    /// It was ended at a limit. A compiler's appetite says nothing of the code.
    #[display("{limit}")]
    Stopped { limit: Limit, was_compiling: bool },
    /// The fault is the stage's, and the output says what it is.
    #[display("could not be set up in the sandbox")]
    NoStage,
}

impl Ending {
    /// For a script, which may exit 0 and have shown a fault.
    pub fn with_status(self) -> String {
        if self == Ending::Passed { "exit 0".to_owned() } else { self.to_string() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
pub enum Limit {
    #[strum(to_string = "ran out of time")]
    Time,
    #[strum(to_string = "went over the limit on output")]
    Output,
    #[strum(to_string = "went over the limit on disk")]
    Disk,
    #[strum(to_string = "went over the limit on memory")]
    Memory,
}

/// Why there is no sandbox.
#[derive(Clone, Debug)]
pub struct NoSandbox {
    pub cause: String,
    pub cure: &'static str,
}

impl Limits {
    pub fn within(time: Duration) -> Limits {
        Limits { time, output: 16 << 20, disk: 8 << 30, memory: 8 << 30 }
    }
}

impl Ran {
    pub fn without_stage(error: &anyhow::Error) -> Ran {
        Ran { ending: Ending::NoStage, output: format!("{error:#}"), took: Duration::ZERO }
    }

    pub fn could_not_start(&self) -> bool {
        matches!(self.ending, Ending::Failed(code) if NOT_STARTED.contains(&code))
    }
}

impl Ending {
    fn of(code: i32) -> Ending {
        if code == 0 { Ending::Passed } else { Ending::Failed(code) }
    }
}

impl Sandbox {
    /// The first way that passes its self-test on this workspace. `own_folder` is where `cg` keeps its state.
    pub fn find(workspace: &Path, own_folder: &Path) -> Result<Sandbox, NoSandbox> {
        let stages = scratch::folder_for(workspace, own_folder);
        let canary = own_folder.join("canary");
        files::open_private(&canary)
            .map_err(|error| NoSandbox { cause: format!("{error:#}"), cure: "Make that folder writable." })?;
        #[cfg(target_os = "linux")]
        let way = bubblewrap::Bubblewrap::find(workspace, &stages, &canary).map(Way::Bubblewrap);
        #[cfg(not(target_os = "linux"))]
        let way = moved::Confinement::seatbelt(&stages, &canary).map(Way::Moved);
        Ok(Sandbox { way: way?, stages })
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
        Sandbox { way: Way::Moved(moved::Confinement::None), stages: scratch::folder_for(workspace, own_folder) }
    }

    /// Without walls, a copy at another path may reach the original's code, so a pass there says little.
    pub fn is_confined(&self) -> bool {
        !matches!(self.way, Way::Moved(moved::Confinement::None))
    }

    /// Whether its stages lie at another path than the workspace.
    pub fn is_moved(&self) -> bool {
        matches!(self.way, Way::Moved(_))
    }

    /// A private folder outside the workspace.
    pub fn scratch(&self) -> Result<Scratch> {
        Scratch::new(&self.stages)
    }

    /// The stage is a copy if that is `wanted`, or the only way.
    pub fn open(&self, view: &View, wanted: Basis, lay_out: LayOut) -> Result<Stage> {
        match &self.way {
            #[cfg(target_os = "linux")]
            Way::Bubblewrap(bubblewrap) => bubblewrap.open(view, wanted, lay_out, &self.stages),
            Way::Moved(confinement) => {
                let _ = wanted;
                confinement.open(view, lay_out, &self.stages)
            }
        }
    }
}

impl Stage {
    /// `folder` is from the workspace's root. Nothing that the script has started outlives it.
    pub fn run(&mut self, folder: &Path, script: &str, limits: Limits) -> Ran {
        let began = Instant::now();
        let outcome = match &mut self.inner {
            #[cfg(target_os = "linux")]
            Inner::Shell(shell) => shell.run(folder, script, limits),
            Inner::Moved(moved) => moved.run(folder, script, limits),
        };
        match outcome {
            Ok((ending, output)) => {
                Ran { ending, output: text::printable(&output).into_owned(), took: began.elapsed() }
            }
            Err(error) => Ran::without_stage(&error),
        }
    }

    /// Runs a self-test's script, which prints `held` if the stage holds.
    fn ensure_held(mut self, script: &str) -> Result<()> {
        let ran = self.run(Path::new(""), script, Limits::within(SELF_TEST_LIMIT));
        let first_line = ran.output.lines().find(|line| !line.is_empty()).unwrap_or("the sandbox failed its self-test");
        anyhow::ensure!(ran.ending == Ending::Passed && ran.output.trim() == "held", "{first_line}");
        Ok(())
    }
}

impl View {
    /// The folders that a layout may change, the outer before the inner.
    fn folders(&self) -> Vec<&Path> {
        let mut folders: Vec<_> = self.borrowed.iter().chain([&self.workspace]).map(PathBuf::as_path).collect();
        folders.sort();
        folders.dedup_by(|inner, outer| inner.starts_with(outer));
        folders
    }
}
