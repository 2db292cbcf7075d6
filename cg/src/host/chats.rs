//! The chats that the hosts keep on this machine.

use super::Host;
use super::table::{ChatProject, HelperChats};
use crate::lines::Lines;
use crate::project::Project;
use crate::redact::excerpt;
use crate::step::Step;
use crate::{files, host::Reader};
use anyhow::Result;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

pub fn root(host: Host) -> PathBuf {
    super::home(host).join(host.spec().chats.folder)
}

/// The transcripts below `root`, less those of subagents.
pub fn all(host: Host, root: &Path) -> Vec<PathBuf> {
    let of_helper = |path: &Path| match host.spec().chats.of_helpers {
        HelperChats::ByPath => is_named_for_helper(path.strip_prefix(root).unwrap_or(path)),
        HelperChats::ByFirstRecord => opens_as_helper(path).unwrap_or(false),
    };
    files::walk(root, 6)
        .into_iter()
        .filter(|path| path.extension().is_some_and(|end| end == "jsonl") && !of_helper(path))
        .collect()
}

fn is_named_for_helper(path: &Path) -> bool {
    path.iter().any(|part| part == "subagents")
        || path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("agent-"))
}

fn opens_as_helper(path: &Path) -> Option<bool> {
    let meta: serde_json::Value = crate::json::parse(Lines::open(path, 0).ok()?.next().ok()??.bytes).ok()?;
    Some(meta["payload"]["thread_source"] == "subagent" || meta["payload"]["source"].get("subagent").is_some())
}

/// This project's most recently written transcript, of any host.
pub fn newest(project: &Project) -> Option<PathBuf> {
    let mut paths: Vec<_> = Host::all().flat_map(|host| all(host, &root(host))).collect();
    paths.sort_by_cached_key(|path| std::cmp::Reverse(path.metadata().and_then(|data| data.modified()).ok()));

    let slug = project.root.to_string_lossy().replace(|c: char| !c.is_alphanumeric(), "-");
    let named_after_it: Vec<_> = Host::all()
        .filter(|host| host.spec().chats.project == ChatProject::InFolderName)
        .map(|host| root(host).join(slug.trim_matches('-')))
        .collect();
    paths.into_iter().find(|path| {
        let is_named_after_it = || named_after_it.iter().any(|folder| path.starts_with(folder));
        folder_of(path).map_or_else(is_named_after_it, |folder| Project::of(&folder).key == project.key)
    })
}

/// The folder in which a chat began, if it says.
pub fn folder_of(path: &Path) -> Option<PathBuf> {
    let mut found = None;
    let _ = read(path, |step| match step {
        Step::Opened { folder, .. } => {
            found = folder.map(PathBuf::from);
            ControlFlow::Break(())
        }
        Step::Prompt { .. } | Step::Call { .. } | Step::Say { .. } => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    });
    found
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
    let mut found = Vec::new();
    let mut next = Exchange::default();
    read(path, |step| {
        match step {
            Step::Opened { folder, .. } => next.folder = folder.map(PathBuf::from),
            Step::Say { text, .. } => next.reply = text,
            Step::Time(millis) => next.at = Some(millis / 1000),
            Step::Answer { question, text, is_typed: true } => {
                let reply = excerpt(&format!("{}\n{question}", next.reply), 2000);
                found.push(Exchange { reply, message: excerpt(&text, 16_000), ..next.clone() });
            }
            Step::Prompt { text, at } => {
                let message = excerpt(&text, 16_000);
                found.push(Exchange {
                    at,
                    reply: excerpt(&next.reply, 2000),
                    message: message.clone(),
                    ..next.clone()
                });
                next.request = message;
                next.reply.clear();
            }
            _ => {}
        }
        ControlFlow::Continue(())
    })?;
    Ok(found)
}

fn read(path: &Path, mut each: impl FnMut(Step) -> ControlFlow<()>) -> Result<()> {
    let mut lines = Lines::open(path, 0)?;
    let mut reader = Reader::default();
    while let Some(line) = lines.next()? {
        if reader.line(line.bytes).unwrap_or_default().into_iter().try_for_each(&mut each).is_break() {
            break;
        }
    }
    Ok(())
}
