//! The files that an instruction file names: its `@` imports, and an agent's memory.

use crate::{files, paths, project::Project, text};
use std::path::{Path, PathBuf};

/// In a path, these say that it holds an agent's memory.
const MEMORY_MARKS: &[&str] = &["memor", "lesson", "learning", "decision", "notes"];
const MOST_WORDS: usize = 200;

pub fn files(content: &str, from: &Path, project: &Project) -> Vec<PathBuf> {
    let words = content
        .split(|c: char| c.is_whitespace() || "`()[]<>\"',;*".contains(c))
        .map(|word| word.trim_end_matches(['.', ':']));
    // An index of memories names its files by their titles alone.
    let is_index = from.file_name().is_some_and(|name| name.eq_ignore_ascii_case("MEMORY.md"));
    let is_memory = |word: &str| word.contains(['.', '/']) && (is_index || has_memory_mark(word));
    let fence = fence(from, project);
    let mut found = Vec::new();
    for word in words.filter(|word| word.starts_with('@') || is_memory(word)).take(MOST_WORDS) {
        let is_import = word.starts_with('@');
        let name = paths::expand(word.trim_start_matches('@'));
        let beside = from.parent().unwrap_or(from).join(&name);
        for path in std::iter::once(beside).chain((!is_index).then(|| project.root.join(&name))) {
            let is_folder = path.is_dir() && has_memory_mark(word);
            let mut candidates = if is_folder { files::walk(&path, 1) } else { vec![path] };
            let is_wanted = |path: &PathBuf| path.is_file() && ((is_import && !is_folder) || is_prose(path));
            candidates.retain(|path| is_wanted(path) && fence.is_none_or(|fence| files::inside(fence, path).is_some()));
            found.extend(candidates);
        }
    }
    found
}

/// A file in or above the project may have come with a clone, so it cannot name anything outside.
fn fence<'a>(from: &Path, project: &'a Project) -> Option<&'a Path> {
    let holds_it =
        |folder: &&Path| if *folder == project.root { from.starts_with(folder) } else { from.parent() == Some(folder) };
    project.root.ancestors().find(holds_it)
}

fn has_memory_mark(word: &str) -> bool {
    text::contains_any(&word.to_lowercase(), MEMORY_MARKS)
}

fn is_prose(path: &Path) -> bool {
    path.extension().is_some_and(|end| end == "md" || end == "txt")
}
