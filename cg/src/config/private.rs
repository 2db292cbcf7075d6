//! The folders, beside or inside a project, whose own settings say `reviewer = "none"`. No model sees their files.

use super::load;
use crate::project::Project;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

pub struct PrivateFolders {
    /// The project's own settings have decided for it already.
    project: Project,
    known: Mutex<HashMap<PathBuf, bool>>,
}

impl PrivateFolders {
    pub fn around(project: &Project) -> PrivateFolders {
        PrivateFolders { project: project.clone(), known: Mutex::default() }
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
