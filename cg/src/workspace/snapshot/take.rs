//! Takes a snapshot: finds what differs from the last one, keeps the new contents, and notes whose each change is.

use super::attribute::Found;
use super::content::{Content, Kept};
use super::copies::Original;
use super::repository::Repository;
use super::walk::{self, Folders, Listing, Stat};
use super::{AttributionInput, File, FolderEvent, Mark, Occasion, Snapshots};
use crate::project::Project;
use crate::redact::lists_secrets;
use crate::workspace::name::{self, Name};
use anyhow::Result;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;

/// Reading so few files is quicker than asking git which of them it holds.
const FEW_FILES: usize = 32;
/// A second write this soon after the first may leave a file's time as it was.
const RACY_MILLIS: i64 = 20;
/// For so many snapshots, all that a stage needs is kept.
const RECENT_MARKS: usize = 6;

/// The files that git has in its index.
type Tracked = HashMap<Name, Indexed>;
/// A file that may have changed, and is gone if it has no metadata.
type Suspect = (Name, Option<Stat>);

struct Indexed {
    content: Content,
    /// Git vouches that the file on disk is a checkout of this.
    is_clean: bool,
    /// The blob's size, unless a filter stands between it and the file.
    size: Option<u64>,
}

impl Snapshots {
    /// One snapshot of the files as they are, which is not saved.
    pub fn of_disk(root: &Path, own_folder: &Path) -> Result<Snapshots> {
        let mut snapshots = Snapshots { root: root.to_owned(), ..Snapshots::default() };
        let mark = Mark { time: crate::clock::now_in_millis(), occasion: Occasion::Stop, ..Mark::default() };
        snapshots.update(mark, &crate::files::real(own_folder), &[])?;
        snapshots.marks.push(mark);
        Ok(snapshots)
    }

    /// At a prompt, a file that has changed since `mark.time` may already be the agent's work, and is left for later.
    pub fn take(&mut self, mark: Mark, input: &AttributionInput) -> Result<()> {
        let previous = self.marks.last().copied();
        // A later time alone may be that of a clock that has since been set back.
        let is_overtaken =
            previous.is_some_and(|previous| previous.time > mark.time && previous.prompts >= mark.prompts);
        if mark.occasion == Occasion::Prompt && is_overtaken {
            return Ok(());
        }
        self.follow_agent(input);
        let mut found = self.update(mark, input.own_folder, &input.also)?;
        if let Some(previous) = previous {
            let missed_prompt = mark.prompts > previous.prompts + u64::from(mark.occasion == Occasion::Prompt);
            found.iter_mut().for_each(|file| file.is_blurred |= missed_prompt);
            let prompts = if mark.occasion == Occasion::Prompt { previous.prompts } else { mark.prompts };
            let previous = Mark { time: previous.time.min(mark.time), ..previous };
            self.attribute(found, previous.period_until(input.last_active), prompts, input);
        }
        self.marks.push(mark);
        if mark.occasion == Occasion::Prompt {
            self.forget_what_is_old();
        }
        Ok(())
    }

    /// Brings the files and folders up to date, and returns the files' changes.
    fn update(&mut self, mark: Mark, own_folder: &Path, also: &[PathBuf]) -> Result<Vec<Found>> {
        let mut listing = self.list(own_folder)?;
        let mut blurred = std::mem::take(&mut self.late);
        let is_new = |folder: &Name| self.repositories.iter().all(|known| known.folder != *folder);
        let has_new_repository = listing.repositories.iter().any(is_new);
        self.meet_repositories(&listing, self.marks.last().unwrap_or(&mark).time, &mut blurred);
        let was_ignored = std::mem::replace(&mut self.ignored, std::mem::take(&mut listing.ignored));
        let mut suspects = self.suspects(listing.files, also);
        let asks_git = has_new_repository || suspects.len() > FEW_FILES;
        let tracked = if asks_git { self.tracked(&suspects) } else { Tracked::new() };
        if !self.are_begun() {
            self.add_ignored_but_tracked(&tracked, &mut suspects);
        }
        // If the copies run out of room, the small files have had theirs.
        suspects.sort_by_key(|(_, stat)| stat.as_ref().map(|stat| stat.size));
        let mut found: Vec<_> =
            suspects.into_iter().filter_map(|(name, stat)| self.examine(name, stat, &tracked, mark)).collect();
        // A file that an ignore file has let go of was there all along.
        let last_time = self.marks.last().map_or(0, |last| last.time);
        found.retain(|file| file.old.is_some() || *file.time.end() >= last_time || !is_among(&file.name, &was_ignored));
        found.iter_mut().for_each(|file| file.is_blurred = blurred.contains(&file.name));
        self.note_folders(listing.folders, &was_ignored);
        Ok(found)
    }

    /// Takes in the other worktrees and roots that the agent has gone to.
    fn follow_agent(&mut self, input: &AttributionInput) {
        let ledger = input.ledger;
        let edited =
            ledger.edited.iter().filter_map(|path| Some(name::resolve(path, input.project).parent()?.to_owned()));
        let entered = ledger.moved_to.iter().chain(&ledger.wrote_in).map(|folder| name::resolve(folder, input.project));
        let is_unlisted = |folder: &PathBuf| !self.folders.contains_key(&name::of(folder, &self.root));
        let folders: BTreeSet<_> = edited.chain(entered).filter(is_unlisted).collect();
        let visited = folders.iter().map(|folder| Project::of(folder));
        let worktrees = visited.filter(|other| other.key == input.project.key && other.root != self.root);
        self.worktrees.extend(worktrees.map(|worktree| name::of(&worktree.root, &self.root)));
        let roots = ledger.roots.iter().map(|root| Project::of(&name::resolve(root, input.project)));
        let roots = roots.filter(|other| !other.holds_home() && !other.root.starts_with(&self.root));
        self.worktrees.extend(roots.map(|other| name::of(&other.root, &self.root)));
        self.worktrees.retain(|worktree| name::path(worktree, &self.root).is_dir());
    }

    fn list(&self, own_folder: &Path) -> Result<Listing> {
        let others: Vec<_> = self.worktrees.iter().map(|worktree| name::path(worktree, &self.root)).collect();
        let is_unchanged = |name: &[u8], stat: &Stat| {
            self.files.get(name).is_some_and(|file| {
                file.is_listed.store(true, Relaxed);
                file.stamp == stat.stamp && !file.is_racy
            })
        };
        let expected = self.are_begun().then_some(self.files.len());
        let mut listing =
            walk::Walk { root: &self.root, own_folder, expected, is_unchanged: &is_unchanged }.list(&others)?;
        // A worktree outside may hold the root, or another worktree.
        listing.files.sort_by(|one, other| one.0.cmp(&other.0));
        listing.files.dedup_by(|one, other| one.0 == other.0);
        Ok(listing)
    }

    /// A clone or a new worktree starts from its commit, and a worktree that is gone takes its files along.
    fn meet_repositories(&mut self, listing: &Listing, since: i64, blurred: &mut HashSet<Name>) {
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
                if !repository.is_worktree || repository.is_sparse(&self.root) {
                    let listed: HashSet<_> = listing.files.iter().map(|(name, _)| name).collect();
                    committed.retain(|name, _| listed.contains(name));
                }
                self.folders.extend(folders_of(committed.keys(), &listing.folders).filter(|(name, _)| is_inside(name)));
                self.files.extend(committed.into_iter().map(|(name, content)| (name, File::unseen(content))));
            }
            self.repositories.push(repository);
        }
    }

    /// The files whose metadata differs, and those that are gone. One that has become ignored is still watched.
    fn suspects(&self, listed: Vec<(Name, Stat)>, also: &[PathBuf]) -> Vec<Suspect> {
        let lists = self.ignored.iter().filter(|name| lists_secrets(&name.to_string())).cloned();
        let watched: BTreeSet<_> = also.iter().map(|path| name::of(path, &self.root)).chain(lists).collect();
        let missed =
            self.files.iter().filter(|(_, file)| !file.is_listed.swap(false, Relaxed)).map(|(name, _)| name.clone());
        let mut unlisted: BTreeSet<_> = missed.chain(watched.iter().cloned()).collect();
        listed.iter().for_each(|(name, _)| {
            unlisted.remove(name);
        });
        let looked_up = unlisted.into_iter().filter_map(|name| {
            // Where case does not count, a name that the walk has not met may still lead to a file.
            let stat = (watched.contains(&name) || is_among(&name, &self.ignored)).then(|| self.stat(&name)).flatten();
            let known = self.files.get(&name);
            let is_same = stat.as_ref().map(|stat| stat.stamp) == known.map(|file| file.stamp);
            (!is_same || known.is_some_and(|file| file.is_racy)).then_some((name, stat))
        });
        looked_up.chain(listed.into_iter().map(|(name, stat)| (name, Some(stat)))).collect()
    }

    /// A file that the walk did not reach. A folder on its way may have become a link that leads elsewhere.
    pub(super) fn stat(&self, name: &Name) -> Option<Stat> {
        let path = name::path(name, &self.root);
        walk::stat(&path).filter(|_| path.parent().is_some_and(|folder| crate::files::real(folder) == folder))
    }

    fn tracked(&self, suspects: &[Suspect]) -> Tracked {
        let mut tracked = Tracked::new();
        let holds_suspect = |repository: &&Repository| {
            suspects.iter().any(|(name, _)| name::within(name, &repository.folder).is_some())
        };
        for repository in self.repositories.iter().filter(holds_suspect) {
            for file in self.git(repository).map(|git| git.index()).unwrap_or_default() {
                let indexed = |content| Indexed { content, is_clean: file.is_clean, size: file.size };
                let indexed = Content::committed(&file.mode, &file.id).map(indexed);
                tracked.extend(indexed.map(|indexed| (name::below(&repository.folder, &file.path), indexed)));
            }
        }
        tracked
    }

    fn add_ignored_but_tracked(&self, tracked: &Tracked, suspects: &mut Vec<Suspect>) {
        let listed: HashSet<_> = suspects.iter().map(|(name, _)| name).collect();
        let missing: Vec<_> =
            tracked.keys().filter(|name| !listed.contains(name)).map(|name| (name.clone(), self.stat(name))).collect();
        suspects.extend(missing);
    }

    /// Brings one file up to date, and returns its change if it has one.
    fn examine(&mut self, name: Name, stat: Option<Stat>, tracked: &Tracked, mark: Mark) -> Option<Found> {
        let path = name::path(&name, &self.root);
        let old = self.files.get(&name).map(|file| file.content);
        let indexed = tracked.get(&name);
        let clean = indexed.filter(|indexed| indexed.is_clean);
        let (new, time) = match (&stat, clean) {
            // Git converts a file only by adding bytes or dropping them, unless it has a filter.
            (Some(stat), Some(clean)) if clean.size == Some(stat.size) => {
                (Some(Content::new(clean.content.id, stat, Kept::InGit)), stat.changed.clone())
            }
            (Some(stat), _) => {
                let naming = self.repository_of(&name).map(|repository| repository.naming).unwrap_or_default();
                let (indexed, is_first) = (indexed.map(|indexed| indexed.content.id), !self.are_begun());
                let content = self.copies.take(&Original { path: &path, stat, naming, old, indexed, is_first });
                // The time is taken after the reading, so that a write during it shows.
                (Some(content), walk::last_change(&path)?)
            }
            (None, _) => (None, walk::last_change(&path)?),
        };
        let now = crate::clock::now_in_millis();
        if mark.occasion == Occasion::Prompt && (mark.time + 1..=now + RACY_MILLIS).contains(time.start()) {
            if let Some(indexed) = indexed.filter(|_| !self.are_begun()) {
                self.files.insert(name.clone(), File::unseen(indexed.content));
            }
            self.late.insert(name);
            return None;
        }
        match stat.zip(new) {
            Some((stat, content)) => {
                let is_racy = *time.end() + RACY_MILLIS > now && stat.size <= super::MAX_FILE;
                self.files.insert(name.clone(), File { stamp: stat.stamp, is_racy, ..File::unseen(content) })
            }
            None => self.files.remove(&name),
        };
        let is_checkout_of_old = old.zip(clean).is_some_and(|(old, clean)| {
            old.kept == Kept::Committed && Content::are_same(Some(old), Some(clean.content))
        });
        let has_changed = !Content::are_same(old, new) && !is_checkout_of_old && self.are_begun();
        has_changed.then_some(Found { name, old, new, time, is_blurred: false })
    }

    /// A folder that an ignore file has taken in or let go of is neither new nor gone.
    fn note_folders(&mut self, now: Folders, was_ignored: &BTreeSet<Name>) {
        let then = std::mem::replace(&mut self.folders, now);
        if !self.are_begun() {
            return;
        }
        let new = self.folders.iter().filter(|(name, permissions)| then.get(*name) != Some(permissions));
        let new = new.map(|(name, _)| name).filter(|name| then.contains_key(*name) || !is_among(name, was_ignored));
        let gone = then.keys().filter(|name| !self.folders.contains_key(*name) && !is_among(name, &self.ignored));
        let event =
            |name: &Name| FolderEvent { name: name.clone(), mark: self.marks.len(), old: then.get(name).copied() };
        self.folder_events.extend(Vec::from_iter(new.chain(gone).map(event)));
    }

    /// The history of a file that the agent never touched is of no use after a few turns, and a pull can bring thousands.
    fn forget_what_is_old(&mut self) {
        let mut touched = HashSet::new();
        for event in &self.events {
            if event.may_be_agents() || event.moved_from.as_ref().is_some_and(|(from, _)| touched.contains(from)) {
                touched.insert(event.name.clone());
            }
        }
        let recent = self.marks.len().saturating_sub(RECENT_MARKS);
        self.events.retain(|event| event.mark >= recent || touched.contains(&event.name));
        self.copies.drop_large(|| {
            let of_events = self.events.iter().filter(|event| event.mark >= recent).filter_map(|event| event.old);
            of_events.chain(self.files.values().map(|file| file.content)).map(|content| content.id).collect()
        });
    }
}

/// Whether `name`, or a folder that holds it, is one of `names`.
pub(super) fn is_among(name: &Name, names: &BTreeSet<Name>) -> bool {
    names.contains(name) || name::folders_above(name).any(|folder| names.contains(&folder))
}

/// The folders that hold these files, each with the permissions that it has now.
pub(super) fn folders_of<'a>(
    files: impl Iterator<Item = &'a Name>,
    now: &Folders,
) -> impl Iterator<Item = (Name, u16)> {
    let folders: BTreeSet<_> = files.flat_map(|name| name::folders_above(name)).collect();
    folders.into_iter().map(|name| (now.get(&name).copied().unwrap_or(0o755), name)).map(|(bits, name)| (name, bits))
}
