//! Takes a snapshot: finds what differs from the last one, keeps the new contents, and notes whose each change is.

use super::attribute::Found;
use super::content::{Content, MAX_COPIES};
use super::repository::Repository;
use super::walk::{self, Stat};
use super::{AttributionInput, File, Mark, Occasion, Snapshots};

use crate::project::Project;

use crate::workspace::name::{self, Name};
use anyhow::Result;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::atomic::Ordering::Relaxed;

/// Reading so few files is quicker than asking git which of them it holds.
const FEW_FILES: usize = 32;
/// The first snapshot leaves room for the changes.
const MAX_FIRST_COPIES: u64 = MAX_COPIES / 4 * 3;
/// A second write this soon after the first may leave a file's time as it was.
const RACY_MILLIS: i64 = 20;

/// The files that git has in its index, and whether each is unchanged on disk.
type Tracked = HashMap<Name, (Content, bool)>;

impl Snapshots {
    /// At a prompt, a file that has changed since `mark.time` may already be the agent's work, and is left for later.
    pub fn take(&mut self, mark: Mark, input: &AttributionInput) -> Result<()> {
        let previous = self.marks.last().copied();
        if mark.occasion == Occasion::Prompt && previous.is_some_and(|previous| previous.time > mark.time) {
            return Ok(());
        }
        let listing = self.list(input)?;
        let mut blurred = std::mem::take(&mut self.late);
        self.meet_repositories(&listing, previous.unwrap_or(mark).time, &mut blurred);
        let mut suspects = self.suspects(listing.files, input);
        let tracked =
            if previous.is_none() || suspects.len() > FEW_FILES { self.tracked(&suspects) } else { Tracked::new() };
        if previous.is_none() {
            self.add_ignored_but_tracked(&tracked, &mut suspects);
        }
        // If the copies run out of room, the small files have had theirs.
        suspects.sort_by_key(|(_, stat)| stat.as_ref().map(|stat| stat.size));
        let mut found: Vec<_> =
            suspects.into_iter().filter_map(|(name, stat)| self.examine(name, stat, &tracked, mark)).collect();
        if let Some(previous) = previous {
            let missed_prompt = mark.prompts > previous.prompts + u64::from(mark.occasion == Occasion::Prompt);
            found.iter_mut().for_each(|file| file.is_blurred = missed_prompt || blurred.contains(&file.name));
            let prompts = if mark.occasion == Occasion::Prompt { previous.prompts } else { mark.prompts };
            self.attribute(found, previous.period_until(input.last_active), prompts, input);
        }
        self.marks.push(mark);
        if mark.occasion == Occasion::Prompt {
            self.forget_others_files();
        }
        Ok(())
    }

    fn list(&mut self, input: &AttributionInput) -> Result<walk::Listing> {
        let ledger = input.ledger;
        let edited =
            ledger.edited.iter().filter_map(|path| Some(name::resolve(path, input.project).parent()?.to_owned()));
        let entered = ledger.moved_to.iter().chain(&ledger.wrote_in).map(|folder| name::resolve(folder, input.project));
        let folders: BTreeSet<_> = edited.filter(|folder| !folder.starts_with(&self.root)).chain(entered).collect();
        let visited = folders.iter().map(|folder| Project::of(folder));
        let worktrees = visited.filter(|other| other.key == input.project.key && other.root != self.root);
        self.worktrees.extend(worktrees.map(|worktree| name::of(&worktree.root, &self.root)));
        let roots = ledger.roots.iter().map(|root| Project::of(&name::resolve(root, input.project)));
        let roots = roots.filter(|other| !other.holds_home() && !other.root.starts_with(&self.root));
        self.worktrees.extend(roots.map(|other| name::of(&other.root, &self.root)));
        self.worktrees.retain(|worktree| name::path(worktree, &self.root).is_dir());
        let folders =
            self.worktrees.iter().map(|worktree| name::path(worktree, &self.root)).chain([self.root.clone()]).collect();
        let is_unchanged = |name: &[u8], stat: &Stat| {
            self.files.get(name).is_some_and(|file| {
                file.is_listed.store(true, Relaxed);
                file.stamp == stat.stamp
            })
        };
        let expected = self.are_begun().then_some(self.files.len());
        walk::Walk { root: &self.root, own_folder: input.own_folder, expected, is_unchanged: &is_unchanged }
            .list(folders)
    }

    /// A clone or a new worktree starts from its commit, and a worktree that is gone takes its files along.
    fn meet_repositories(&mut self, listing: &walk::Listing, since: i64, blurred: &mut HashSet<Name>) {
        let is_gone = |known: &mut Repository| known.is_worktree && !listing.repositories.contains(&known.folder);
        for gone in self.repositories.extract_if(.., is_gone).filter(|gone| !gone.folder.is_empty()) {
            self.files.retain(|name, _| name::within(name, &gone.folder).is_none());
            self.events.retain(|event| name::within(&event.name, &gone.folder).is_none());
        }
        for folder in &listing.repositories {
            if self.repositories.iter().any(|known| known.folder == *folder) {
                continue;
            }
            let repository =
                Repository::as_of(folder.clone(), &self.root, if self.are_begun() { since } else { i64::MAX });
            if self.are_begun() && !self.files.keys().any(|name| name::within(name, folder).is_some()) {
                let committed = repository.first_files(&self.root);
                for (name, _) in listing.files.iter().filter(|(name, _)| name::within(name, folder).is_some()) {
                    self.files.extend(committed.get(name).map(|&content| (name.clone(), File::new(0, content))));
                    blurred.extend(repository.predates(since).then(|| name.clone()));
                }
            }
            self.repositories.push(repository);
        }
    }

    /// The files whose metadata differs, and those that are gone. One that has become ignored is still watched.
    fn suspects(&self, listed: Vec<(Name, Stat)>, input: &AttributionInput) -> Vec<(Name, Option<Stat>)> {
        let missed =
            self.files.iter().filter(|(_, file)| !file.is_listed.swap(false, Relaxed)).map(|(name, _)| name.clone());
        let mut unlisted: BTreeSet<_> =
            input.also.iter().map(|path| name::of(path, &self.root)).chain(missed).collect();
        listed.iter().for_each(|(name, _)| {
            unlisted.remove(name);
        });
        let looked_up = unlisted.into_iter().filter_map(|name| {
            let stat = self.stat(&name);
            (stat.as_ref().map(|stat| stat.stamp) != self.files.get(&name).map(|file| file.stamp))
                .then_some((name, stat))
        });
        looked_up.chain(listed.into_iter().map(|(name, stat)| (name, Some(stat)))).collect()
    }

    /// A file that the walk did not reach. A folder on its way may have become a link that leads elsewhere.
    fn stat(&self, name: &Name) -> Option<Stat> {
        let path = name::path(name, &self.root);
        walk::stat(&path).filter(|_| path.parent().is_some_and(|folder| crate::files::real(folder) == folder))
    }

    fn tracked(&self, suspects: &[(Name, Option<Stat>)]) -> Tracked {
        let mut tracked = Tracked::new();
        let holds_suspect = |repository: &&Repository| {
            suspects.iter().any(|(name, _)| name::within(name, &repository.folder).is_some())
        };
        for repository in self.repositories.iter().filter(holds_suspect) {
            for file in self.git(repository).map(|git| git.index()).unwrap_or_default() {
                let content = Content::in_git(&file.mode, &file.id);
                tracked.extend(
                    content.map(|content| (name::below(&repository.folder, &file.path), (content, file.is_clean))),
                );
            }
        }
        tracked
    }

    fn add_ignored_but_tracked(&self, tracked: &Tracked, suspects: &mut Vec<(Name, Option<Stat>)>) {
        let listed: HashSet<_> = suspects.iter().map(|(name, _)| name).collect();
        let missing: Vec<_> =
            tracked.keys().filter(|name| !listed.contains(name)).map(|name| (name.clone(), self.stat(name))).collect();
        suspects.extend(missing);
    }

    /// Brings one file up to date, and returns its change if it has one.
    fn examine(&mut self, name: Name, stat: Option<Stat>, tracked: &Tracked, mark: Mark) -> Option<Found> {
        let path = name::path(&name, &self.root);
        let old = self.files.get(&name).map(|file| file.content);
        let in_git = tracked.get(&name);
        let limit = if self.are_begun() { MAX_COPIES } else { MAX_FIRST_COPIES };
        let (new, time) = match (&stat, in_git) {
            (Some(stat), Some((content, true))) => {
                (Some(Content { mode: stat.mode, ..*content }), stat.changed.clone())
            }
            // The time is taken after the reading, so that a write during it shows.
            (Some(stat), _) => (Some(self.copies.take(&path, stat, old, limit)), walk::last_change(&path)?),
            (None, _) => (None, walk::last_change(&path)?),
        };
        if mark.occasion == Occasion::Prompt && *time.start() > mark.time {
            if !self.are_begun()
                && let Some((content, _)) = in_git
            {
                self.files.insert(name.clone(), File::new(0, *content));
            }
            self.late.insert(name);
            return None;
        }
        match stat.zip(new) {
            Some((stat, content)) => {
                let is_racy = *time.end() + RACY_MILLIS > crate::clock::now_in_millis() && stat.size <= super::MAX_FILE;
                self.files.insert(name.clone(), File::new(if is_racy { 0 } else { stat.stamp }, content))
            }
            None => self.files.remove(&name),
        };
        (!Content::are_same(old, new) && self.are_begun()).then_some(Found { name, old, new, time, is_blurred: false })
    }

    /// The history of a file that the agent never touched is of no use after a few turns, and a pull can bring thousands.
    fn forget_others_files(&mut self) {
        let mut touched = HashSet::new();
        for event in &self.events {
            if event.may_be_agents() || event.moved_from.as_ref().is_some_and(|(from, _)| touched.contains(from)) {
                touched.insert(event.name.clone());
            }
        }
        let recent = self.marks.len().saturating_sub(6);
        self.events.retain(|event| event.mark >= recent || touched.contains(&event.name));
    }
}
