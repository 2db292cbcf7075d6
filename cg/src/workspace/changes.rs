//! This session's diff: from git where there is one, and else from the recorded edits.

use super::start::Start;
use crate::facts::Ledger;
use crate::redact::{excerpt, redact};
use crate::text;
use crate::{files, git::Git, project::Project};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

const MAX_FILE: usize = 512 * 1024;
/// More files than this are named only.
const MAX_COMPARED: usize = 150;
const MAX_NAMED: usize = 1000;

pub struct Change {
    pub path: String,
    pub note: &'static str,
    pub diff: String,
    /// Whether a step of the agent could have made it.
    pub explained: bool,
}

/// A file at one time. The default is a file that does not exist.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Version {
    hash: Option<String>,
    /// Redacted. `None` if it is binary, too large or a store of secrets.
    pub text: Option<String>,
}

impl Version {
    pub fn on_disk(root: &Path, name: &str) -> Version {
        let Ok(data) = root.join(name).symlink_metadata() else { return Version::default() };
        // A link may point anywhere, so it is never followed.
        let readable = files::inside(root, name).filter(|_| data.is_file() && data.len() <= MAX_FILE as u64);
        match readable.and_then(|path| std::fs::read(path).ok()) {
            Some(bytes) => Version::of(name, &bytes),
            None => Version { hash: Some(format!("{} {:?}", data.len(), data.modified().ok())), text: None },
        }
    }

    fn of(name: &str, bytes: &[u8]) -> Version {
        let text = (!bytes.contains(&0) && summary_only(name).is_none())
            .then(|| redact(&String::from_utf8_lossy(bytes).replace("\r\n", "\n")));
        Version { hash: Some(text::sha256(bytes)), text }
    }
}

/// Why a file gets a line in place of a diff.
fn summary_only(path: &str) -> Option<&'static str> {
    let name = path.rsplit('/').next().unwrap_or(path);
    let ends = |endings: &str| endings.split(' ').any(|ending| name.ends_with(ending));
    if ends(".lock .lockb -lock.json -lock.yaml .lock.json go.sum shrinkwrap.json") {
        Some("lockfile")
    } else if ends(".min.js .min.css .map .pb.go _pb2.py .g.dart .snap .svg .pyc")
        || name.contains(".generated.")
        || text::contains_any(
            &format!("/{path}"),
            &["/node_modules/", "/dist/", "/vendor/", "/.venv/", "/__pycache__/"],
        )
    {
        Some("generated")
    } else if crate::redact::is_secret_file(path) {
        Some("may hold secrets")
    } else {
        None
    }
}

/// The paths that the agent edited, as git names them.
pub fn edited(ledger: &Ledger, project: &Project) -> BTreeSet<String> {
    ledger.edited.iter().map(|path| from_root(path, project)).collect()
}

fn from_root(path: &str, project: &Project) -> String {
    let whole = project.folder.join(crate::paths::expand(path));
    // An edit through a link changes its target. Of a deleted file, only the folder can be resolved.
    let in_real_folder = whole.parent().zip(whole.file_name()).map(|(folder, name)| files::real(folder).join(name));
    let whole = files::real(&in_real_folder.unwrap_or(whole));
    whole.strip_prefix(&project.root).unwrap_or(&whole).to_string_lossy().replace('\\', "/")
}

/// `project` is `None` when the workspace cannot be used.
pub fn of_session(ledger: &Ledger, project: Option<&Project>, start: Option<&Start>) -> Vec<Change> {
    let mut recorded = recorded(ledger, project);
    let Some((project, git)) = project.and_then(|project| Some((project, Git::open(&project.root)?))) else {
        return recorded;
    };
    let Some(mut paths) = git.dirty() else { return recorded };
    let base = start.map_or_else(|| git.head(), |start| start.base(&git));
    let moved = start.is_none_or(|start| start.moved || start.head != base);
    let edited = edited(ledger, project);
    let edits = ledger.calls_this_turn().flat_map(|call| &call.edits).filter(|edit| !edit.path.is_empty());
    let edited_this_turn: BTreeSet<_> = edits.map(|edit| from_root(&edit.path, project)).collect();
    let mut before = start.map(|start| start.dirty.clone()).unwrap_or_default();
    if start.is_some() {
        paths.extend(git.committed_since(base.as_deref()));
    }
    // After a switch, the user's earlier work may be in a stash.
    before.retain(|path, _| !moved || paths.contains(path));
    paths.extend(before.keys().cloned());
    let mut paths: Vec<_> = paths.iter().collect();
    paths.sort_by_key(|path| (!edited.contains(*path), before.contains_key(*path)));
    paths.retain(|path| before.get(*path).is_none_or(|old| old.hash != Version::on_disk(&project.root, path).hash));
    paths.truncate(MAX_NAMED);
    let compared = &paths[..paths.len().min(MAX_COMPARED)];
    let mut committed = base.map(|base| git.contents(&base, compared, MAX_FILE)).unwrap_or_default().into_iter();
    let mut changes = Vec::new();
    for (place, path) in paths.iter().enumerate() {
        let in_base = match committed.next().flatten() {
            Some(Some(bytes)) => Version::of(path, &bytes),
            Some(None) => Version { hash: Some("large".into()), text: None },
            None => Version::default(),
        };
        let compare = || compare(path, before.get(*path).unwrap_or(&in_base), &Version::on_disk(&project.root, path));
        let Some((note, diff)) = (if place < MAX_COMPARED { compare() } else { Some(("changed", String::new())) })
        else {
            continue;
        };
        let by_user = start.is_some_and(|start| start.written_while_idle(&project.root.join(path)));
        let by_agent = || edited.contains(*path) || ledger.writes_widely || is_named_by_command(ledger, path);
        let explained = edited_this_turn.contains(*path) || (!by_user && by_agent());
        changes.push(Change { path: (*path).clone(), note, diff, explained });
    }
    changes.sort_by_key(|change| !change.explained);
    // Git does not show ignored files, files elsewhere, or commits from before the start that we have.
    let names: Vec<_> = recorded.iter().map(|change| change.path.clone()).collect();
    let mut tracked = git.contents("HEAD", &Vec::from_iter(&names), 0).into_iter();
    recorded.retain(|change| {
        let unseen = tracked.next().flatten().is_none() && project.root.join(&change.path).exists();
        // A shell line's path is read from the session's first folder, which the agent may have left.
        let guessed = ledger.moved_to.is_some() && change.diff.is_empty();
        // A forked session starts with the agent's earlier work among the uncommitted files.
        let inherited = before.contains_key(&change.path);
        (moved || unseen || inherited) && !guessed && !changes.iter().any(|shown| shown.path == change.path)
    });
    changes.extend(recorded);
    changes
}

fn is_named_by_command(ledger: &Ledger, path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    ledger.calls().any(|(.., call)| call.may_write() && call.title.as_str().contains(name))
}

fn compare(path: &str, old: &Version, new: &Version) -> Option<(&'static str, String)> {
    if old.hash == new.hash {
        return None;
    }
    let text = |version: &Version| version.text.clone().or_else(|| version.hash.is_none().then(String::new));
    let (Some(before), Some(after)) = (text(old), text(new)) else {
        return Some((
            summary_only(path).unwrap_or(if new.hash.is_none() { "deleted" } else { "binary or large" }),
            String::new(),
        ));
    };
    if text::contains_any(text::head(&after, 400), &["@generated", "DO NOT EDIT"]) && old.hash.is_none()
        || text::contains_any(text::head(&before, 400), &["@generated", "DO NOT EDIT"])
    {
        return Some(("generated", String::new()));
    }
    let note = if old.hash.is_none() {
        "new"
    } else if new.hash.is_none() {
        "deleted"
    } else {
        "changed"
    };
    let diff = similar::TextDiff::configure().timeout(Duration::from_millis(500)).diff_lines(&before, &after);
    Some((note, diff.unified_diff().context_radius(4).missing_newline_hint(false).to_string()))
}

fn recorded(ledger: &Ledger, project: Option<&Project>) -> Vec<Change> {
    let mut diffs: BTreeMap<_, _> = ledger.edited.iter().map(|path| (path.as_str(), String::new())).collect();
    for edit in ledger.calls().flat_map(|(.., call)| &call.edits).filter(|edit| !edit.path.is_empty()) {
        let diff = diffs.entry(&edit.path).or_default();
        if edit.whole || edit.deleted {
            diff.clear();
        }
        match (edit.deleted, edit.diff.as_str()) {
            (true, _) => diff.push_str("(deleted)\n"),
            (false, "") => {}
            (false, text) => diff.push_str(&format!("@@\n{}\n", text.trim_end())),
        }
    }
    let change = |(path, diff): (&str, String)| {
        let summary = summary_only(path);
        let path = project.map_or_else(|| path.to_owned(), |project| from_root(path, project));
        Change {
            path,
            note: summary.unwrap_or("recorded edits"),
            diff: if summary.is_some() { String::new() } else { excerpt(&diff, 20_000) },
            explained: true,
        }
    };
    diffs.into_iter().map(change).collect()
}
