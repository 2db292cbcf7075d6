//! A home and a project that are thrown away, for running `cg` with nothing of the developer's.

use crate::workspace;
use anyhow::{Result, ensure};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use xshell::cmd;

pub struct Scratch {
    dir: tempfile::TempDir,
    pub project: PathBuf,
}

impl Scratch {
    pub fn new() -> Result<Scratch> {
        let dir = tempfile::tempdir()?;
        let scratch = Scratch { project: dir.path().canonicalize()?.join("shop"), dir };
        std::fs::create_dir(&scratch.project)?;
        workspace::write(&scratch.path(".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n")?;
        Ok(scratch)
    }

    /// A path in the home folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    #[expect(clippy::disallowed_methods, reason = "this is the wrapper")]
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("HOME", self.dir.path()).env("PATH", "/usr/bin:/bin").current_dir(&self.project);
        command.env("CORRECTIONGUY_REVIEWER", "none");
        command
    }

    /// Makes the project a git repository that holds what is in it now.
    pub fn commit(&self) -> Result<()> {
        output(
            self.command("sh").args(["-c", "git init -q && git add -A && git commit -q --allow-empty -m start"]),
            0,
        )?;
        Ok(())
    }
}

/// What the command printed, if it ended with this code.
pub fn output(command: &mut Command, code: i32) -> Result<String> {
    let ran = command.output()?;
    let out = String::from_utf8_lossy(&ran.stdout);
    let err = String::from_utf8_lossy(&ran.stderr);
    ensure!(ran.status.code() == Some(code), "{:?}: {}, not {code}\n{out}{err}", command.get_program(), ran.status);
    Ok(out.into_owned())
}

/// Builds `cg` in a profile and gives its path.
pub fn build_cg(root: &Path, profile: &str) -> Result<PathBuf> {
    let sh = workspace::shell(root)?;
    cmd!(sh, "cargo build --quiet --locked --package cg --profile {profile}").run()?;
    Ok(target_folder(root)?.join(if profile == "dev" { "debug" } else { profile }).join("cg"))
}

pub fn target_folder(root: &Path) -> Result<PathBuf> {
    let sh = workspace::shell(root)?;
    let metadata: serde_json::Value =
        serde_json::from_str(&cmd!(sh, "cargo metadata --no-deps --format-version 1").read()?)?;
    Ok(serde_json::from_value(metadata["target_directory"].clone())?)
}
