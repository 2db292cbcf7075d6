//! The chats that the hosts keep on this machine.

use super::Host;
use crate::lines::Lines;
use crate::project::Project;
use crate::redact::excerpt;
use crate::step::Step;
use crate::{files, host::Reader};
use anyhow::Result;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

pub fn root(host: Host) -> PathBuf {
    super::home(host).join(match host {
        Host::Claude | Host::Cursor => "projects",
        Host::Codex | Host::Pi => "sessions",
        Host::Copilot => "session-state",
    })
}

/// The transcripts below `root`, less those of subagents.
pub fn all(host: Host, root: &Path) -> Vec<PathBuf> {
    let of_helper = |path: &Path| match host {
        Host::Codex => is_codex_helper(path).unwrap_or(false),
        _ => {
            path.strip_prefix(root).unwrap_or(path).iter().any(|part| part == "subagents")
                || path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("agent-"))
        }
    };
    files::walk(root, 6)
        .into_iter()
        .filter(|path| path.extension().is_some_and(|end| end == "jsonl") && !of_helper(path))
        .collect()
}

fn is_codex_helper(path: &Path) -> Option<bool> {
    let meta: serde_json::Value = crate::json::parse(Lines::open(path, 0).ok()?.next().ok()??.bytes).ok()?;
    Some(meta["payload"]["thread_source"] == "subagent" || meta["payload"]["source"].get("subagent").is_some())
}

/// This project's most recently written transcript, of any host.
pub fn newest(project: &Project) -> Option<PathBuf> {
    let mut paths: Vec<_> = Host::ALL.iter().flat_map(|host| all(*host, &root(*host))).collect();
    paths.sort_by_cached_key(|path| std::cmp::Reverse(path.metadata().and_then(|data| data.modified()).ok()));
    // Cursor's transcripts name no folder, but lie under one that is named after it.
    let slug = project.root.to_string_lossy().replace(|c: char| !c.is_alphanumeric(), "-");
    let cursor = root(Host::Cursor).join(slug.trim_matches('-'));
    paths.into_iter().find(|path| {
        let mut ours = path.starts_with(&cursor);
        let _ = read(path, |step| {
            if let Step::Opened { folder: Some(folder), .. } = step {
                ours = Project::of(folder.as_ref()).key == project.key;
            }
            ControlFlow::Break(())
        });
        ours
    })
}

/// One message of a person's, with what came before it.
#[derive(Clone, Default)]
pub struct Exchange {
    pub at: Option<i64>,
    pub folder: Option<PathBuf>,
    /// The person's previous message; empty for the first.
    pub request: String,
    /// The agent's last words in between.
    pub reply: String,
    pub message: String,
}

pub fn exchanges(path: &Path) -> Result<Vec<Exchange>> {
    let (mut found, mut next) = (Vec::new(), Exchange::default());
    read(path, |step| {
        match step {
            Step::Opened { folder, .. } => next.folder = folder.map(PathBuf::from),
            Step::Say { text, .. } => next.reply = text,
            Step::Prompt { text, at } => {
                let message = excerpt(&text, 16_000);
                found.push(Exchange {
                    at,
                    reply: excerpt(&next.reply, 2000),
                    message: message.clone(),
                    ..next.clone()
                });
                (next.request, next.reply) = (message, String::new());
            }
            _ => {}
        }
        ControlFlow::Continue(())
    })?;
    Ok(found)
}

fn read(path: &Path, mut each: impl FnMut(Step) -> ControlFlow<()>) -> Result<()> {
    let (mut lines, mut reader) = (Lines::open(path, 0)?, Reader::default());
    while let Some(line) = lines.next()? {
        if reader.line(line.bytes).unwrap_or_default().into_iter().try_for_each(&mut each).is_break() {
            break;
        }
    }
    Ok(())
}
