//! The pull request that started the job. It is read from the event's file, since its body may be too long for a
//! variable or an argument.

use crate::{env, files};
use anyhow::{Context, Result};
use serde::Deserialize;
use std::path::Path;

/// GitHub's own limit is 25 MB.
const LARGEST_EVENT: u64 = 32 << 20;

#[derive(Deserialize)]
struct Event {
    pull_request: Option<PullRequest>,
}

#[derive(Deserialize)]
pub struct PullRequest {
    title: String,
    body: Option<String>,
    head: Head,
}

#[derive(Deserialize)]
struct Head {
    sha: String,
}

impl PullRequest {
    /// `None` outside a job, and for another kind of event.
    pub fn of_event() -> Result<Option<PullRequest>> {
        let Some(path) = env::variable("GITHUB_EVENT_PATH") else { return Ok(None) };
        let text = files::read_text(Path::new(&path), LARGEST_EVENT)?;
        let event: Event = serde_json::from_str(&text)
            .with_context(|| format!("GITHUB_EVENT_PATH names {path}, which does not hold an event of GitHub's"))?;
        Ok(event.pull_request)
    }

    /// Its title and body.
    pub fn request(&self) -> String {
        format!("{}\n\n{}", self.title, self.body.as_deref().unwrap_or_default().replace("\r\n", "\n"))
    }

    /// Its newest commit.
    pub fn commit(&self) -> &str {
        &self.head.sha
    }
}
