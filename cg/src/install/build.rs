//! Which `cg` a command leads to. Only the program can say, since links, shims and wrappers may stand before it.

use super::source;
use crate::{files, paths::Home, process};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, SystemTime};

/// Prints this program's [`Build`]. Older versions ask newer ones, so its fields may only be added to.
pub const ROLE: &str = "__build";
/// Room for an npm package that was installed without its scripts to fetch its program.
const LIMIT: Duration = Duration::from_secs(120);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Build {
    pub version: semver::Version,
    /// The native program, with no link on the way.
    pub file: PathBuf,
    size: u64,
    modified: SystemTime,
    /// The digest of the plugin's files that it carries.
    pub plugin: String,
}

impl Build {
    pub fn own() -> Result<Build> {
        let file = own_file()?;
        let data = file.metadata().with_context(|| format!("cannot read {}", file.display()))?;
        let (version, plugin) = (env!("CARGO_PKG_VERSION").parse()?, source::built_in_digest());
        Ok(Build { version, file, size: data.len(), modified: data.modified()?, plugin })
    }

    /// `None` if the command is gone, or is another program of that name. `search` is the PATH to run it with.
    pub(super) fn of(home: &Home, command: &Path, search: Option<&str>) -> Option<Build> {
        // Away from any project, where a version manager would choose the project's Node.
        let folder = home.empty_folder().ok()?;
        let ask = |argument: &str| {
            let mut command = process::at(command);
            command.arg(argument).current_dir(&folder).envs(search.map(|folders| ("PATH", folders)));
            process::run_tree(&command, b"", LIMIT).ok().filter(|output| output.success).map(|output| output.text())
        };
        ask("--version").filter(|said| said.contains("(Correction Guy)"))?;
        serde_json::from_str(ask(ROLE)?.lines().last()?).ok()
    }

    /// Whether it is the running program, unchanged. This reads less than [`Build::own`].
    pub(super) fn is_running(&self) -> bool {
        let is_same = |data: std::fs::Metadata| (data.len(), data.modified().ok()) == (self.size, Some(self.modified));
        own_file().is_ok_and(|own| own == self.file) && self.file.metadata().is_ok_and(is_same)
    }
}

pub fn own_file() -> Result<PathBuf> {
    Ok(files::real(&std::env::current_exe().context("cannot find the cg program itself")?))
}

pub fn main() -> ExitCode {
    let printed = Build::own().and_then(|build| Ok(serde_json::to_writer(std::io::stdout(), &build)?));
    if printed.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
