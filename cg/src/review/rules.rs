//! The instruction files that the agent works under, and the memory files that they name.

use super::start::Start;
use crate::facts::Ledger;
use crate::host::{self, Host};
use crate::redact::excerpt;
use crate::{files, git::Git, paths, project::Project, text};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

const MAX_FILES: usize = 24;
const MAX_FILE: u64 = 1024 * 1024;
const KEPT_BYTES: usize = 14_000;

#[derive(Clone, Serialize, Deserialize)]
pub struct Rule {
    /// From the project's root, or else the whole path.
    pub name: String,
    pub text: String,
}

/// The rules as they were before the agent could edit them.
pub fn in_force(host: Host, project: &Project, start: Option<&Start>, ledger: &Ledger) -> Vec<Rule> {
    let edited = super::changes::edited(ledger, project);
    let by_user = |name: &String| start.is_some_and(|start| start.written_while_idle(&project.root.join(name)));
    let by_agent = |name: &String| edited.contains(name) || (ledger.writes_widely && !by_user(name));
    let mut rules = read(host, project);
    if let Some(start) = start {
        // The user's own edits during the session count.
        rules.retain(|rule| !by_agent(&rule.name));
        let earlier: Vec<_> = start.rules.iter().filter(|rule| by_agent(&rule.name)).cloned().collect();
        return earlier.into_iter().chain(rules).collect();
    }
    let git = rules.iter().any(|rule| edited.contains(&rule.name)).then(|| Git::open(&project.root)).flatten();
    let original = |rule: Rule| {
        if !edited.contains(&rule.name) {
            return Some(rule);
        }
        let bytes = git.as_ref()?.contents("HEAD", &[&rule.name], MAX_FILE as usize).pop()???;
        Some(Rule { text: excerpt(&String::from_utf8_lossy(&bytes), KEPT_BYTES), ..rule })
    };
    rules.into_iter().filter_map(original).collect()
}

pub fn read(host: Host, project: &Project) -> Vec<Rule> {
    let mut queue = host::instruction_files(host, project);
    let mut rules = Vec::new();
    let mut next = 0;
    while let Some(path) = queue.get(next).cloned().filter(|_| rules.len() < MAX_FILES) {
        next += 1;
        let Ok(content) = files::read_text(&path, MAX_FILE) else { continue };
        for named in named_files(&content, &path, project) {
            if !queue.contains(&named) {
                queue.push(named);
            }
        }
        let path = files::real(&path);
        let name = path.strip_prefix(&project.root).unwrap_or(&path).to_string_lossy().replace('\\', "/");
        rules.retain(|rule: &Rule| rule.name != name);
        rules.push(Rule { name, text: excerpt(&content, KEPT_BYTES) });
    }
    rules
}

/// `@path` imports, and the files and folders whose names say that they are memory.
fn named_files(content: &str, from: &Path, project: &Project) -> Vec<PathBuf> {
    let words = content
        .split(|c: char| c.is_whitespace() || "`()[]<>\"',;*".contains(c))
        .map(|word| word.trim_end_matches(['.', ':']));
    let is_memory = |word: &str| {
        text::mentions(&word.to_lowercase(), "memor|lesson|learning|decision|notes") && word.contains(['.', '/'])
    };
    let mut found = Vec::new();
    for word in words.filter(|word| word.starts_with('@') || is_memory(word)).take(200) {
        let word = word.trim_start_matches('@');
        let name = word.strip_prefix("~/").map_or_else(|| PathBuf::from(word), |rest| paths::user_home().join(rest));
        for path in [from.parent().unwrap_or(from).join(&name), project.root.join(&name)] {
            let candidates = if path.is_dir() && is_memory(word) { files::walk(&path, 1) } else { vec![path] };
            // A project's file came with a clone, so it cannot name anything outside the project.
            let allowed =
                |path: &PathBuf| !from.starts_with(&project.root) || files::inside(&project.root, path).is_some();
            let prose =
                |path: &PathBuf| path.is_file() && path.extension().is_some_and(|end| end == "md" || end == "txt");
            found.extend(
                candidates.into_iter().filter(|path| prose(path) && allowed(path)).map(|path| files::real(&path)),
            );
        }
    }
    found
}
