//! Which worktrees and repositories the snapshots take in, and what is known of one when it is first met.

use super::repository::Repository;
use super::take::{RACY_MILLIS, folders_of};
use super::walk::{self, Listing};
use super::{AttributionInput, File, Snapshots};
use crate::files;
use crate::ledger::{Call, Ledger};
use crate::project::{self, Project};
use crate::workspace::name::{self, Name};
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

impl Snapshots {
    /// Takes in the other worktrees and roots that the agent has gone to.
    pub(super) fn follow_agent(&mut self, input: &AttributionInput) {
        let ledger = input.ledger;
        let edited =
            ledger.edited.iter().filter_map(|path| Some(name::resolve(path, input.project).parent()?.to_owned()));
        let entered = ledger.moved_to.iter().chain(&ledger.wrote_in).map(|folder| name::resolve(folder, input.project));
        let is_unlisted = |folder: &PathBuf| !self.folders.contains_key(&name::of(folder, &self.root));
        let folders: BTreeSet<_> = edited.chain(entered).filter(is_unlisted).collect();
        let visited =
            folders.into_iter().chain(worktrees_made_by(ledger, &self.root)).map(|folder| Project::of(&folder));
        let worktrees = visited.filter(|other| other.key == input.project.key && other.root != self.root);
        self.worktrees.extend(worktrees.map(|worktree| name::of(&worktree.root, &self.root)));
        let roots = ledger.roots.iter().map(|root| Project::of(&name::resolve(root, input.project)));
        let roots = roots.filter(|other| !other.holds_home() && !other.root.starts_with(&self.root));
        self.worktrees.extend(roots.map(|other| name::of(&other.root, &self.root)));
        self.worktrees.retain(|worktree| name::path(worktree, &self.root).is_dir());
    }

    /// A clone or a new worktree starts from its commit, and a worktree that is gone takes its files along.
    pub(super) fn meet_repositories(&mut self, listing: &Listing, since: i64, blurred: &mut HashSet<Name>) {
        let is_gone = |known: &mut Repository| known.is_worktree && !listing.repositories.contains(&known.folder);
        for gone in self.repositories.extract_if(.., is_gone).filter(|gone| !gone.folder.is_empty()) {
            self.files.retain(|name, _| name::within(name, &gone.folder).is_none());
            self.folders.retain(|name, _| name::within(name, &gone.folder).is_none());
            self.events.retain(|event| name::within(&event.name, &gone.folder).is_none());
        }
        for folder in &listing.repositories {
            if self.repositories.iter().any(|known| known.folder == *folder) {
                continue;
            }
            let repository =
                Repository::as_of(folder.clone(), &self.root, if self.are_begun() { since } else { i64::MAX });
            let is_inside = |name: &Name| name::within(name, folder).is_some();
            if self.are_begun() && !self.files.keys().any(is_inside) {
                let mut committed = repository.first_files(&self.root);
                // Of a worktree that was there already, a file that is missing may be the user's doing.
                if repository.predates(since) {
                    let listed = listing.files.iter().map(|(name, _)| name).filter(|name| is_inside(name));
                    blurred.extend(listed.chain(committed.keys()).cloned());
                }
                if !(repository.is_worktree || self.worktrees.contains(folder)) || repository.is_sparse(&self.root) {
                    let listed: HashSet<_> = listing.files.iter().map(|(name, _)| name).collect();
                    committed.retain(|name, _| listed.contains(name));
                }
                self.folders.extend(folders_of(committed.keys(), &listing.folders).filter(|(name, _)| is_inside(name)));
                self.files.extend(committed.into_iter().map(|(name, content)| (name, File::unseen(content))));
            }
            self.repositories.push(repository);
        }
    }
}

/// The worktrees that were added during a command of this turn.
fn worktrees_made_by(ledger: &Ledger, root: &Path) -> Vec<PathBuf> {
    let made = |private: &PathBuf| {
        let time = walk::last_change(&private.join("commondir"))?;
        let was_running = |call: &Call| {
            call.when.from.is_some_and(|from| from - RACY_MILLIS <= *time.end())
                && call.when.to.is_none_or(|to| to >= *time.start())
        };
        ledger.calls_this_turn().any(|call| call.writes_widely && was_running(call)).then_some(())?;
        Some(private.join(files::read_text(&private.join("gitdir"), 4096).ok()?.trim()).parent()?.to_owned())
    };
    files::list(&project::common_folder(root).join("worktrees")).iter().filter_map(made).collect()
}
