//! The folders, beside or inside a project, whose own settings say `reviewer = "none"`. No model sees their files.

use super::load;
use crate::{files, paths, project::Project};
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// Each word costs a look at the disk.
const MOST_WORDS: usize = 2000;
const LONGEST_PATH: usize = 1024;

pub struct PrivateFolders {
    /// The project's own settings have decided for it already.
    project: Project,
    known: Mutex<HashMap<PathBuf, bool>>,
}

impl PrivateFolders {
    pub fn around(project: &Project) -> PrivateFolders {
        PrivateFolders { project: project.clone(), known: Mutex::default() }
    }

    /// With no project at hand.
    pub fn anywhere() -> PrivateFolders {
        PrivateFolders::around(&Project::default())
    }

    /// The private folder that is this real path, or holds it.
    pub fn holding<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let mut others = path.ancestors().take_while(|folder| !self.project.folder.starts_with(folder));
        others.find(|folder| self.is_private(folder))
    }

    /// The same for a path that is known to be a file's, which spares a look into it.
    pub fn holding_file<'p>(&self, file: &'p Path) -> Option<&'p Path> {
        self.holding(file.parent()?)
    }

    /// The private folder that a path in this text leads to, from the project's folder or from one of `others`.
    pub fn named_in(&self, text: &str, others: &[&str]) -> Option<PathBuf> {
        let starts =
            Vec::from_iter([""].iter().chain(others).map(|other| self.project.folder.join(paths::expand(other))));
        let words = text.split(|c: char| c.is_whitespace() || "\"'`;|&<>()=,".contains(c)).chain([text, "."]);
        // A line's number may follow a path.
        let words: BTreeSet<_> = words.flat_map(|word| [word, word.split(':').next().unwrap_or(word)]).collect();
        let words = words.into_iter().filter(|word| word.len() <= LONGEST_PATH).take(MOST_WORDS);
        let mut paths = words.flat_map(|word| starts.iter().map(move |start| start.join(paths::expand(word))));
        paths.find_map(|path| {
            let nearest = path.ancestors().find(|part| part.exists())?;
            self.holding(&files::real(nearest)).map(Path::to_owned)
        })
    }

    fn is_private(&self, folder: &Path) -> bool {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(is_private) = known.get(folder) {
            return *is_private;
        }
        let file = match folder.join(".git").exists().then(|| Project::of(folder)) {
            Some(other) if other.key == self.project.key => None,
            Some(other) => Some(load::project_file(&other, folder)),
            None => Some(folder.join(load::PROJECT_FILE)),
        };
        *known.entry(folder.to_owned()).or_insert(file.is_some_and(|file| load::forbids_models(&file)))
    }
}
