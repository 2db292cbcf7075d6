//! The instruction files that the agent works under, and the memory files that they name.

mod named;
mod scope;

use super::name;
use super::work::Work;
use crate::host::{Host, instructions};
use crate::ledger::{INSTRUCTION_BYTES, Ledger};
use crate::redact::{excerpt, is_secret_file};
use crate::{files, project::Project};
use scope::Scope;
use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

const MAX_FILES: usize = 60;
const MAX_FILE: u64 = 1024 * 1024;

pub struct InstructionFile {
    /// From the project's root, or else the whole path.
    pub name: String,
    pub text: String,
}

impl InstructionFile {
    fn new(path: &Path, root: &Path, text: String) -> InstructionFile {
        InstructionFile { name: name::of(path, root).to_string(), text }
    }
}

/// Those that the host recorded, for a session whose files are not on this machine.
pub fn recorded(ledger: &Ledger) -> Vec<InstructionFile> {
    let folder = Path::new(ledger.folder.as_deref().unwrap_or_default());
    let files = ledger.loaded.files.iter().filter(|file| !is_secret_file(&file.path));
    files.map(|file| InstructionFile::new(file.path.as_ref(), folder, file.text.to_string())).collect()
}

/// The rules in force. The agent's own edits to them are work under review, and are left out.
pub fn in_force(host: Host, project: &Project, ledger: &Ledger, work: &Work) -> Vec<InstructionFile> {
    let touched = touched(ledger, project, work);
    let loaded = &ledger.loaded.files;
    let mut candidates: VecDeque<_> = loaded.iter().map(|file| PathBuf::from(&file.path)).collect();
    if !ledger.loaded.is_whole {
        candidates.extend(instructions::at_start(host, project));
    }
    // One that the work has deleted is not found by looking.
    let is_at_root = |path: &&PathBuf| instructions::would_load(host, path);
    candidates
        .extend(touched.iter().filter(is_at_root).map(|path| project.root.join(path)).filter(|path| !path.exists()));
    candidates.extend(nested(host, project, &touched));
    let scope = Scope::new(host, project, touched);
    let edited: BTreeSet<_> = ledger.edited.iter().map(|path| name::resolve(path, project)).collect();
    let text = |path: &Path, real: &Path| {
        // Its text, if the host has recorded that.
        let recorded = loaded.iter().find(|file| path.as_os_str() == file.path.as_str());
        let from_disk = || (!edited.contains(real)).then(|| files::read_text(real, MAX_FILE).ok()).flatten();
        match (work.without_agents_edits(real), recorded) {
            (None, Some(recorded)) => Some(recorded.text.as_str().to_owned()),
            (Some(earlier), Some(_)) => Some(scope.as_loaded(&earlier)),
            (earlier, None) => {
                earlier.or_else(from_disk).filter(|text| scope.takes_in(path, text)).map(|text| scope.as_loaded(&text))
            }
        }
    };
    let shown =
        |(path, text): (PathBuf, String)| InstructionFile::new(&path, &project.root, excerpt(&text, INSTRUCTION_BYTES));
    gather(candidates, project, text).into_iter().map(shown).collect()
}

/// For a branch, which any host's agent may have written. Only the project's own count.
pub fn of_any_host(project: &Project, ledger: &Ledger, work: &Work) -> Vec<InstructionFile> {
    let mut seen = BTreeSet::new();
    let files = Host::all().flat_map(|host| in_force(host, project, ledger, work));
    files.filter(|file| Path::new(&file.name).is_relative() && seen.insert(file.name.clone())).collect()
}

/// Those for the snapshots to watch, since some are ignored by git or lie outside the project.
pub fn to_watch(host: Host, project: &Project, ledger: &Ledger) -> Vec<PathBuf> {
    let loaded = ledger.loaded.files.iter().map(|file| PathBuf::from(&file.path));
    let candidates = loaded.chain(instructions::at_start(host, project)).collect();
    let found = gather(candidates, project, |_, real| files::read_text(real, MAX_FILE).ok());
    found.into_iter().map(|(path, _)| path).collect()
}

/// Reads each candidate, and then the files that it names.
fn gather(
    mut queue: VecDeque<PathBuf>,
    project: &Project,
    text: impl Fn(&Path, &Path) -> Option<String>,
) -> Vec<(PathBuf, String)> {
    let mut kept: Vec<(PathBuf, String)> = Vec::new();
    let mut seen = BTreeSet::new();
    while let Some(candidate) = queue.pop_front().filter(|_| kept.len() < MAX_FILES) {
        let real = files::real(&candidate);
        if is_secret_file(&real.to_string_lossy()) || !seen.insert(real.clone()) {
            continue;
        }
        let Some(text) = text(&candidate, &real).filter(|text| !text.trim().is_empty()) else { continue };
        queue.extend(named::files(&text, &candidate, project));
        // A worktree inside its repository has the same file above it, and Codex records several files as one.
        if !kept.iter().any(|(_, earlier)| earlier.trim() == text.trim()) {
            kept.push((real, text));
        }
    }
    kept
}

/// The files that the agent has changed, from the project's root.
fn touched(ledger: &Ledger, project: &Project, work: &Work) -> BTreeSet<PathBuf> {
    let edited = ledger.edited.iter().map(|path| name::resolve(path, project));
    let changed = work.changes.iter().map(|change| project.root.join(&change.path));
    edited.chain(changed).filter_map(|path| Some(path.strip_prefix(&project.root).ok()?.to_owned())).collect()
}

/// Those of a subfolder apply once the agent works there.
fn nested(host: Host, project: &Project, touched: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let folders: BTreeSet<_> =
        touched.iter().flat_map(|path| path.ancestors().skip(1)).map(|folder| project.root.join(folder)).collect();
    let below = folders.iter().filter(|folder| !project.folder.starts_with(folder));
    below.flat_map(|folder| instructions::in_folder(host, project, folder)).collect()
}
