//! The chats that the hosts keep on this machine.

use super::table::ChatProject;
use super::{Host, dialect, opencode};
use crate::lines::Lines;
use crate::pause::Pauses;
use crate::project::Project;
use crate::redact::excerpt;
use crate::step::Step;
use crate::{files, host::Reader};
use anyhow::Result;
use std::path::{Path, PathBuf};

pub struct Chat {
    /// For [`open`].
    pub path: PathBuf,
    /// In milliseconds.
    pub changed: i64,
}

pub fn root(host: Host) -> PathBuf {
    let spec = host.spec();
    super::place_of(spec.chats.home.as_ref().unwrap_or(&spec.home)).join(spec.chats.folder)
}

/// The chats that are kept at `root`, less those of subagents.
pub fn all(host: Host, root: &Path) -> Result<Vec<Chat>> {
    (dialect::of(host).chats)(root)
}

/// A transcript, or a session of a database, which is named as if the database were its folder.
pub fn open(path: &Path, offset: u64) -> Result<Lines> {
    match path.parent().filter(|parent| parent.is_file()).zip(path.file_name()) {
        Some((database, id)) => Ok(Lines::of_document(opencode::database::export(database, &id.to_string_lossy())?)),
        None => Lines::open(path, offset),
    }
}

pub(super) fn files(root: &Path, is_chat: impl Fn(&Path) -> bool) -> Vec<Chat> {
    let changed = |path: &Path| jiff::Timestamp::try_from(path.metadata().ok()?.modified().ok()?).ok();
    let chat = |path: PathBuf| Some(Chat { changed: changed(&path)?.as_millisecond(), path });
    files::walk(root, 6).into_iter().filter(|path| is_chat(path)).filter_map(chat).collect()
}

pub(super) fn has_lines(path: &Path) -> bool {
    path.extension().is_some_and(|end| end == "jsonl")
}

/// For a host whose subagents' transcripts are known by their paths.
pub(super) fn by_path(root: &Path) -> Result<Vec<Chat>> {
    Ok(files(root, |path| has_lines(path) && !is_named_for_subagent(path.strip_prefix(root).unwrap_or(path))))
}

fn is_named_for_subagent(path: &Path) -> bool {
    path.iter().any(|part| part == "subagents")
        || path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("agent-"))
}

/// The folder of a chat that does not name it, where the host has noted it nearby.
pub fn noted_folder(host: Host, chat: &Path) -> Option<String> {
    let ChatProject::NotedBeside(name) = host.spec().chats.project else { return None };
    let note = files::real(chat).parent()?.with_file_name(name);
    Some(files::read_text(&note, 8192).ok()?.trim().to_owned())
}

/// This project's most recently written transcript, of any host.
pub fn newest(project: &Project) -> Option<PathBuf> {
    let mut chats: Vec<_> = Host::all().flat_map(|host| all(host, &root(host)).unwrap_or_default()).collect();
    chats.sort_by_key(|chat| std::cmp::Reverse(chat.changed));

    let slug = project.root.to_string_lossy().replace(|c: char| !c.is_alphanumeric(), "-");
    let named_after_it: Vec<_> = Host::all()
        .filter(|host| host.spec().chats.project == ChatProject::InFolderName)
        .map(|host| root(host).join(slug.trim_matches('-')))
        .collect();
    chats.into_iter().map(|chat| chat.path).find(|path| {
        let is_named_after_it = || named_after_it.iter().any(|folder| path.starts_with(folder));
        opening(path).map_or_else(is_named_after_it, |chat| Project::of(&chat.folder).key == project.key)
    })
}

/// Whose chat it is, and where it began.
pub struct Opening {
    pub host: Host,
    pub id: Option<String>,
    pub folder: PathBuf,
}

/// `None` if the chat does not say.
pub fn opening(path: &Path) -> Option<Opening> {
    let opens_or_begins =
        |step: &Step| matches!(step, Step::Opened { .. } | Step::Prompt { .. } | Step::Call { .. } | Step::Say { .. });
    let (mut lines, mut reader) = (open(path, 0).ok()?, Reader::default());
    let mut records = std::iter::from_fn(|| Some(reader.line_of(path, lines.next().ok()??.bytes).unwrap_or_default()));
    let Step::Opened { id, folder } = records.find_map(|steps| steps.into_iter().find(opens_or_begins))? else {
        return None;
    };
    Some(Opening { host: reader.host()?, id, folder: folder?.into() })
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

/// What was said during a pause is not among them.
pub fn exchanges(path: &Path, pauses: &Pauses) -> Result<Vec<Exchange>> {
    let mut found = Vec::new();
    let mut next = Exchange::default();
    for step in pauses.sieve(Some(path), None, super::skill::is_switch).pass_all(Reader::default().steps(path, 0)?) {
        match step? {
            Step::Opened { folder, .. } => next.folder = folder.map(PathBuf::from),
            Step::Say { text, .. } => next.reply = text,
            Step::Time(millis) => next.at = Some(millis / 1000),
            Step::Answer { question, text, is_typed: true } => {
                let reply = excerpt(&format!("{}\n{question}", next.reply), 2000);
                found.push(Exchange { reply, message: excerpt(&text, 16_000), ..next.clone() });
            }
            Step::Prompt { text, at } => {
                let message = excerpt(&text, 16_000);
                let reply = excerpt(&std::mem::take(&mut next.reply), 2000);
                found.push(Exchange { at, reply, message: message.clone(), ..next.clone() });
                next.request = message;
            }
            _ => {}
        }
    }
    Ok(found)
}
