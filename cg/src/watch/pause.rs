//! A pause of one project, in all of its sessions.

use crate::{clock, files, paths::Home, project::Project};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Serialize, Deserialize)]
pub struct Pause {
    /// In milliseconds, so that no two pauses are told as one.
    began: i64,
    pub until: Option<i64>,
    pub by_agent: bool,
}

pub fn begin(home: &Home, project: &Project, seconds: Option<i64>, by_agent: bool) -> Result<Pause> {
    let pause = Pause {
        began: jiff::Timestamp::now().as_millisecond(),
        until: seconds.map(|seconds| clock::now() + seconds),
        by_agent,
    };
    files::save(&file(home, project), &pause)?;
    Ok(pause)
}

/// Returns what to tell the user.
pub fn end(home: &Home, project: &Project) -> Result<&'static str> {
    if current(home, project).is_none() {
        return Ok("This project was not paused.");
    }
    let path = file(home, project);
    std::fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
    Ok("Resumed: this project is watched again.")
}

pub fn current(home: &Home, project: &Project) -> Option<Pause> {
    // A clock set far back must not turn ten minutes into years.
    let runs = |pause: &Pause| {
        pause.until.is_none_or(|until| (pause.began / 1000 - clock::HOUR..until).contains(&clock::now()))
    };
    files::load(&file(home, project)).filter(runs)
}

fn file(home: &Home, project: &Project) -> PathBuf {
    home.data("paused").join(project.file_name())
}

impl Pause {
    pub(super) fn topic(&self) -> String {
        format!("pause {}", self.began)
    }
}

impl std::fmt::Display for Pause {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let length = self.until.map(|until| format!(" for {}", clock::span(until - clock::now()))).unwrap_or_default();
        let by = if self.by_agent { " The pause came from an agent's shell." } else { "" };
        write!(f, "This project is paused{length}: no reviews run, and no corrections are recalled or saved.{by}")
    }
}
