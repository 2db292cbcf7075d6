//! A stage that is a copy at another path: under Seatbelt on macOS, or with no walls at all.

use super::{Ending, Job, layer, toolchains};
use crate::process::{self, TimedOut};
use anyhow::Result;
use std::path::Path;

#[derive(strum::Display)]
pub enum Confinement {
    #[strum(to_string = "none: a plain copy of the workspace, since `runs` is `unconfined`")]
    None,
    /// With the folder in which `cg` keeps its state.
    #[cfg(not(target_os = "linux"))]
    #[strum(to_string = "Seatbelt, with a copy of the workspace at another path")]
    Seatbelt(std::path::PathBuf),
}

impl Confinement {
    pub fn run(&self, job: &Job, scratch: &Path) -> Result<(Ending, String)> {
        let scratch = crate::files::real(scratch);
        let copy = scratch.join(job.view.workspace.file_name().unwrap_or("workspace".as_ref()));
        let temporary = scratch.join(".tmp");
        layer::write_copy(job.view, &copy, job.limits.time)?;
        std::fs::create_dir(&temporary)?;
        // The guard in between needs our environment, so it is `env` that drops it.
        let mut command = process::at("/usr/bin/env");
        command.arg("-i").args(toolchains::variables().iter().map(|(name, value)| format!("{name}={value}")));
        command.arg(format!("TMPDIR={}", temporary.display())).current_dir(copy.join(job.folder));
        #[cfg(not(target_os = "linux"))]
        if let Confinement::Seatbelt(private) = self {
            command.args(seatbelt::arguments(job, &scratch, private));
        }
        command.args(["/bin/sh", "-c", &format!("exec 2>&1 </dev/null\n{}", job.script)]);
        match process::run_tree(&command, b"", job.limits.time) {
            Ok(ran) if ran.stdout.len() > job.limits.output => Ok((Ending::OverLimit("output"), String::new())),
            Ok(ran) => Ok((
                if ran.success { Ending::Passed } else { Ending::Failed(ran.code.unwrap_or(127)) },
                ran.text() + &ran.stderr,
            )),
            Err(error) if error.is::<TimedOut>() => Ok((Ending::TimedOut, String::new())),
            Err(error) => Err(error),
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod seatbelt;
