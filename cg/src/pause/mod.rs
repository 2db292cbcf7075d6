//! A pause of one project, in all of its sessions.

mod sieve;

pub use sieve::Sieve;

use crate::{clock, files, paths::Home, project::Project};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// From when to when a project was paused, in milliseconds.
pub type Span = std::ops::Range<i64>;

/// Every pause that there has been. They are kept for good, since a transcript can be read at any later time.
#[derive(Clone, Default)]
pub struct Pauses {
    folder: PathBuf,
}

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
    let pauses = Pauses::of(home);
    pauses.close(project)?;
    files::save(&pauses.latest(project), &pause)?;
    Ok(pause)
}

/// Returns what to tell the user.
pub fn end(home: &Home, project: &Project) -> Result<&'static str> {
    if current(home, project).is_none() {
        return Ok("This project was not paused.");
    }
    let pauses = Pauses::of(home);
    pauses.close(project)?;
    let path = pauses.latest(project);
    std::fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
    Ok("Resumed: this project is watched again.")
}

pub fn current(home: &Home, project: &Project) -> Option<Pause> {
    // A clock set far back must not turn ten minutes into years.
    let runs = |pause: &Pause| {
        pause.until.is_none_or(|until| (pause.began / 1000 - clock::HOUR..until).contains(&clock::now()))
    };
    files::load(&Pauses::of(home).latest(project)).filter(runs)
}

impl Pauses {
    pub fn of(home: &Home) -> Pauses {
        Pauses { folder: home.data("paused") }
    }

    fn latest(&self, project: &Project) -> PathBuf {
        self.folder.join(project.file_name())
    }

    fn past(&self, project: &Project) -> PathBuf {
        self.latest(project).with_extension("past")
    }

    pub fn spans(&self, project: &Project) -> Vec<Span> {
        let mut spans: Vec<Span> = files::load(&self.past(project)).unwrap_or_default();
        let latest = files::load::<Pause>(&self.latest(project));
        spans.extend(latest.map(|pause| pause.began..pause.until.map_or(i64::MAX, |until| until.saturating_mul(1000))));
        spans
    }

    /// Puts the latest pause among the past ones, ending now at the latest.
    fn close(&self, project: &Project) -> Result<()> {
        let now = clock::now_in_millis();
        let spans = self.spans(project).into_iter().map(|span| span.start..span.end.min(now));
        files::save(&self.past(project), &Vec::from_iter(spans))
    }
}

impl Pause {
    pub fn topic(&self) -> String {
        format!("pause {}", self.began)
    }
}

impl std::fmt::Display for Pause {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let length = self.until.map(|until| format!(" for {}", clock::span(until - clock::now()))).unwrap_or_default();
        let by = if self.by_agent { " The pause came from an agent's shell." } else { "" };
        write!(
            f,
            "This project is paused{length}: nothing is checked, no rule is enforced, and no corrections are shown or saved.{by}"
        )
    }
}
