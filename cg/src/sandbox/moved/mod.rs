//! A stage that is a copy at another path: under Seatbelt on macOS, or with no walls at all.

mod relocate;
#[cfg_attr(target_os = "linux", allow(dead_code, reason = "it is compiled everywhere, so that it is tested"))]
mod seatbelt;

use super::compiling::Compiling;
use super::{Basis, Ending, Inner, LayOut, Limit, Limits, Scratch, Stage, View, copy, layer, variables};
use crate::{files, process};
use anyhow::Result;
use relocate::{GoCache, Mirror};
use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

const LOOK_EVERY: Duration = Duration::from_millis(5);
/// Names the stage in the environment of all that runs in it.
const MARK: &str = "CORRECTIONGUY_STAGE";

#[derive(Clone, Copy, PartialEq, strum::Display)]
pub enum Confinement {
    #[strum(to_string = "none: a plain copy of the project, since `runs` is `unconfined`")]
    None,
    #[strum(to_string = "Seatbelt, with a copy of the project at another path")]
    Seatbelt,
}

pub struct Moved {
    mirror: Mirror,
    workspace: PathBuf,
    /// What comes between `env -i` and the shell.
    arguments: Vec<OsString>,
    output: PathBuf,
    mark: String,
}

impl Confinement {
    pub fn open(self, view: &View, lay_out: LayOut, stages: &Path) -> Result<Stage> {
        let scratch = Scratch::new(stages)?;
        let mirror = Mirror::new(scratch.path().join("r"), &view.folders());
        view.folders().iter().try_for_each(|folder| copy::tree(folder, &mirror.of(folder)))?;
        let layout = lay_out(Basis::Copied)?;
        view.folders().iter().try_for_each(|folder| layer::write_over(&layout, folder, &mirror.of(folder)))?;
        mirror.relocate();
        let go_cache = match self {
            Confinement::None => GoCache::Linked,
            Confinement::Seatbelt if view.workspace.join("go.mod").exists() => GoCache::Cloned,
            Confinement::Seatbelt => GoCache::Empty,
        };
        mirror.furnish_home(&view.toolchains, go_cache)?;
        let temporary = scratch.path().join("t");
        files::create_dir(&temporary)?;
        let mut variables = variables::of_stage(&view.workspace);
        mirror.redirect(&mut variables);
        variables.insert("TMPDIR", temporary.to_string_lossy().into_owned());
        // Xcode's `xcrun` would write its cache to the user's own temporary folder.
        variables.insert("xcrun_db", temporary.join("xcrun_db").to_string_lossy().into_owned());
        let mark = format!("{MARK}={}", crate::text::key(&scratch.path().to_string_lossy()));
        let variables = variables.iter().map(|(name, value)| format!("{name}={value}")).chain([mark.clone()]);
        let mut arguments: Vec<_> = variables.map(OsString::from).collect();
        if self == Confinement::Seatbelt {
            arguments.extend(seatbelt::arguments(view, scratch.path()));
        }
        let (workspace, output) = (mirror.of(&view.workspace), scratch.path().join("output"));
        let inner = Inner::Moved(Moved { mirror, workspace, arguments, output, mark });
        Ok(Stage { inner, basis: Basis::Copied, _scratch: scratch })
    }
}

impl Moved {
    /// The output goes to a file, which unlike a pipe is not held open by a daemon that the script leaves.
    pub fn run(&self, folder: &Path, script: &str, limits: Limits) -> Result<(Ending, String)> {
        // The guard in between needs our environment, so it is `env` that drops it.
        let mut command = process::at("/usr/bin/env");
        command.arg("-i").args(&self.arguments).current_dir(&self.workspace);
        command.args(["/bin/sh", "-c", "cd \"./$1\" && exec /bin/sh -c \"$2\"", "sh"]).arg(folder).arg(script);
        files::deleted(&self.output, std::fs::remove_file(&self.output))?;
        let output = files::open_private(&self.output)?;
        let began = Instant::now();
        let mut command = process::guarded(&command, limits.time)?;
        let mut guard = command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output.try_clone()?).spawn()?;
        let mut compiling = Compiling::below(guard.id());
        let mut is_flooded = false;
        let status = loop {
            if let Some(status) = guard.try_wait()? {
                break status;
            }
            if output.metadata()?.len() > limits.output as u64 {
                is_flooded = true;
                process::guard::end_what_it_guards(&guard);
            }
            compiling.look();
            std::thread::sleep(LOOK_EVERY);
        };
        #[cfg(unix)]
        if !cfg!(target_os = "linux") {
            process::table::kill_marked(&self.mark);
        }
        let stopped = |limit| Ending::Stopped { limit, was_compiling: compiling.was_of_late() };
        let ending = match status.code() {
            _ if is_flooded => stopped(Limit::Output),
            Some(1..) if began.elapsed() >= limits.time => stopped(Limit::Time),
            Some(code) => Ending::of(code),
            None => anyhow::bail!("the run was killed"),
        };
        let mut printed = Vec::new();
        files::open_regular(&self.output)?.take(limits.output as u64).read_to_end(&mut printed)?;
        Ok((ending, self.mirror.with_original_paths(&crate::decode::lines(&printed))))
    }
}
