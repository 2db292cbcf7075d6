//! Takes a snapshot: finds what differs from the last one, keeps the new contents, and notes whose each change is.

use super::attribute::Found;
use super::content::{Content, Kept};
use super::copies::Original;
use super::repository::Repository;
use super::walk::{self, Folders, Listing, Stat};
use super::{AttributionInput, Event, File, FolderEvent, Mark, Occasion, Snapshots};
use crate::files;
use crate::redact::lists_secrets;
use crate::workspace::name::{self, Name};
use anyhow::Result;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;

/// Reading so few files is quicker than asking git which of them it holds.
const FEW_FILES: usize = 32;
/// A second write this soon after the first may leave a file's time as it was.
pub(super) const RACY_MILLIS: i64 = 20;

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
        snapshots.update(mark, &files::real(own_folder), &[])?;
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
        let Some(previous) = previous else {
            self.marks.push(mark);
            return Ok(());
        };
        let missed_prompt = mark.prompts > previous.prompts + u64::from(mark.occasion == Occasion::Prompt);
        found.iter_mut().for_each(|file| file.is_blurred |= missed_prompt);
        let prompts = if mark.occasion == Occasion::Prompt { previous.prompts } else { mark.prompts };
        let previous = Mark { time: previous.time.min(mark.time), ..previous };
        let known = self.events.len();
        self.attribute(found, previous.period_until(input.last_active), prompts, input);
        self.marks.push(mark);
        // To drop a stash changes no file.
        let has_worked = mark.occasion == Occasion::Stop && mark.calls > previous.calls;
        if has_worked || self.events[known..].iter().any(Event::is_suspect) {
            self.note_losses(prompts, input);
        }
        if mark.prompts > prompts {
            self.repositories.iter_mut().for_each(Repository::begin_turn);
        }
        if mark.occasion == Occasion::Prompt {
            self.forget_what_is_old(input.pauses);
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
        // A file that an ignore file has let go of was there all along, and so was older work in a worktree just met.
        let last_time = self.marks.last().map_or(0, |last| last.time.min(mark.time));
        let is_first_seen = |file: &Found| match file.old {
            None => is_among(&file.name, &was_ignored) || blurred.contains(&file.name),
            Some(old) => old.kept == Kept::Committed && blurred.contains(&file.name),
        };
        found.retain(|file| *file.time.end() + RACY_MILLIS >= last_time || !is_first_seen(file));
        found.iter_mut().for_each(|file| file.is_blurred = blurred.contains(&file.name));
        self.note_folders(listing.folders, &was_ignored);
        Ok(found)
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
        let mut listing = walk::Walk { root: &self.root, own_folder, expected, is_unchanged: &is_unchanged }
            .list(std::iter::once(&self.root).chain(&others).map(PathBuf::as_path))?;
        // A worktree outside may hold the root, or another worktree.
        listing.files.sort_by(|one, other| one.0.cmp(&other.0));
        listing.files.dedup_by(|one, other| one.0 == other.0);
        Ok(listing)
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
        walk::stat(&path).filter(|_| path.parent().is_some_and(|folder| files::real(folder) == folder))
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
