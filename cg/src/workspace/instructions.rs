//! The instruction files that the agent works under, and the memory files that they name.

use super::start::Start;
use crate::facts::Ledger;
use crate::host::{Host, instructions};
use crate::redact::excerpt;
use crate::{
    files,
    git::{Blob, Git},
    paths,
    project::Project,
    text,
};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

const MAX_FILES: usize = 24;
const MAX_FILE: u64 = 1024 * 1024;
const KEPT_BYTES: usize = 14_000;
/// In a path, these say that it holds an agent's memory.
const MEMORY_MARKS: &[&str] = &["memor", "lesson", "learning", "decision", "notes"];

#[derive(Clone, Serialize, Deserialize)]
pub struct InstructionFile {
    /// From the project's root, or else the whole path.
    pub name: String,
    pub text: String,
}

/// The rules as they were before the agent could edit them.
pub fn in_force(host: Host, project: &Project, start: Option<&Start>, ledger: &Ledger) -> Vec<InstructionFile> {
    let edited = super::changes::edited(ledger, project);
    let by_user = |name: &String| start.is_some_and(|start| start.written_while_idle(&project.root.join(name)));
    let by_agent = |name: &String| edited.contains(name) || (ledger.writes_widely && !by_user(name));
    let git = std::cell::LazyCell::new(|| Git::open(&project.root));
    let as_committed = |file: InstructionFile| {
        let commit = start.and_then(|start| start.head.as_deref()).unwrap_or("HEAD");
        let Blob::Bytes(bytes) = git.as_ref()?.contents(commit, &[&file.name], MAX_FILE as usize).pop()? else {
            return None;
        };
        Some(InstructionFile { text: excerpt(&String::from_utf8_lossy(&bytes), KEPT_BYTES), ..file })
    };
    let now = read(host, project).into_iter();
    let mut kept: Vec<_> = match start {
        // The user's own edits during the session count.
        Some(start) => {
            let earlier = start.instructions.iter().filter(|file| by_agent(&file.name)).cloned();
            earlier.chain(now.filter(|file| !by_agent(&file.name))).collect()
        }
        None => {
            now.filter_map(|file| if edited.contains(&file.name) { as_committed(file) } else { Some(file) }).collect()
        }
    };
    // Those of a subfolder apply once the agent works there, so the start has no copy of them.
    let paths: Vec<_> = edited.iter().map(|name| project.root.join(name)).collect();
    let is_below = |folder: &&Path| folder.starts_with(&project.root) && !project.folder.starts_with(folder);
    let folders: BTreeSet<_> = paths.iter().flat_map(|path| path.ancestors().skip(1).take_while(is_below)).collect();
    let nested = folders.into_iter().flat_map(|folder| instructions::in_folder(host, project, folder)).collect();
    for file in read_all(nested, project) {
        if !kept.iter().any(|known| known.name == file.name || known.text == file.text) {
            kept.extend(if by_agent(&file.name) { as_committed(file) } else { Some(file) });
        }
    }
    kept
}

pub fn read(host: Host, project: &Project) -> Vec<InstructionFile> {
    read_all(instructions::at_start(host, project), project)
}

fn read_all(mut queue: Vec<PathBuf>, project: &Project) -> Vec<InstructionFile> {
    let mut kept = Vec::new();
    let mut next = 0;
    while let Some(path) = queue.get(next).cloned().filter(|_| kept.len() < MAX_FILES) {
        next += 1;
        let Ok(content) = files::read_text(&path, MAX_FILE) else { continue };
        for named in named_files(&content, &path, project) {
            if !queue.contains(&named) {
                queue.push(named);
            }
        }
        let path = files::real(&path);
        let name = path.strip_prefix(&project.root).unwrap_or(&path).to_string_lossy().replace('\\', "/");
        let text = excerpt(&content, KEPT_BYTES);
        // A worktree inside its repository has the same file above it.
        if !kept.iter().any(|file: &InstructionFile| file.text == text) {
            kept.push(InstructionFile { name, text });
        }
    }
    kept
}

/// `@path` imports, and the files and folders whose names say that they are memory.
fn named_files(content: &str, from: &Path, project: &Project) -> Vec<PathBuf> {
    let words = content
        .split(|c: char| c.is_whitespace() || "`()[]<>\"',;*".contains(c))
        .map(|word| word.trim_end_matches(['.', ':']));
    let is_memory = |word: &str| text::contains_any(&word.to_lowercase(), MEMORY_MARKS) && word.contains(['.', '/']);
    // A file in or above the project may have come with a clone, so it cannot name anything outside.
    let fence = project
        .root
        .ancestors()
        .find(|folder| if *folder == project.root { from.starts_with(folder) } else { from.parent() == Some(folder) });
    let mut found = Vec::new();
    for word in words.filter(|word| word.starts_with('@') || is_memory(word)).take(200) {
        let word = word.trim_start_matches('@');
        let name = paths::expand(word);
        for path in [from.parent().unwrap_or(from).join(&name), project.root.join(&name)] {
            let candidates = if path.is_dir() && is_memory(word) { files::walk(&path, 1) } else { vec![path] };
            let allowed = |path: &PathBuf| fence.is_none_or(|fence| files::inside(fence, path).is_some());
            let prose =
                |path: &PathBuf| path.is_file() && path.extension().is_some_and(|end| end == "md" || end == "txt");
            found.extend(
                candidates.into_iter().filter(|path| prose(path) && allowed(path)).map(|path| files::real(&path)),
            );
        }
    }
    found
}
