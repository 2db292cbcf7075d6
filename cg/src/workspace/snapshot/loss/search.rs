//! Looks for a file's uncommitted work in every place where it may have gone, the cheapest first.

use super::arrivals::Arrivals;
use super::in_git::{InGit, Version};
use super::lines::{self, Work};
use super::texts::Texts;
use super::{Group, Harm, Manner, Touched};
use crate::files;
use crate::redact::is_secret_file;
use crate::workspace::author::Author;
use crate::workspace::name::{self, Name};
use crate::workspace::note;
use crate::workspace::snapshot::{AttributionInput, Content, Event, Id, Kept, Naming, Snapshots};
use bstr::ByteSlice;
use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// Work is looked for line by line in so many older commits of its file.
const MOST_VERSIONS: usize = 10;

pub struct Search<'a> {
    all: &'a Snapshots,
    groups: &'a [Group<'a>],
    input: &'a AttributionInput<'a>,
    texts: Texts<'a>,
    arrivals: OnceCell<Arrivals>,
    /// Each file's changes over the whole session.
    histories: OnceCell<HashMap<&'a Name, Vec<&'a Event>>>,
}

/// A touched file whose content before was not the committed one.
#[derive(Clone, Copy)]
struct Suspect<'a> {
    file: &'a Touched<'a>,
    before: Content,
    git: &'a InGit<'a>,
}

impl<'a> Search<'a> {
    pub fn new(all: &'a Snapshots, groups: &'a [Group<'a>], input: &'a AttributionInput<'a>) -> Search<'a> {
        Search {
            all,
            groups,
            input,
            texts: Texts::of(all, groups),
            arrivals: OnceCell::new(),
            histories: OnceCell::new(),
        }
    }

    pub fn harms_in(&self, git: &'a InGit, files: &'a [Touched]) -> Vec<(&'a Touched<'a>, Harm)> {
        let harmed = files.iter().filter(|file| file.may_be_harmed());
        let mut suspects = Vec::from_iter(harmed.filter_map(|file| Some(Suspect { file, before: file.before?, git })));
        suspects.retain(Suspect::may_be_uncommitted);
        self.texts.fetch(
            suspects
                .iter()
                .filter(|suspect| suspect.committed().is_some() || suspect.file.now.is_some())
                .flat_map(Suspect::contents),
        );
        suspects.retain(|suspect| !self.is_as_committed(suspect, Some(suspect.before)) && self.may_be_gone(suspect));
        let Some(versions) = (!suspects.is_empty()).then(|| git.versions()).flatten() else { return Vec::new() };
        let held: HashSet<_> = versions.iter().map(|version| version.id).collect();
        suspects.retain(|suspect| !self.ids(suspect, suspect.before).any(|id| held.contains(&id)));
        let mut by_name: HashMap<&Name, Vec<&Version>> = HashMap::new();
        versions.iter().for_each(|version| by_name.entry(&version.name).or_default().push(version));
        let left = suspects.iter().filter_map(|suspect| Some((suspect, suspect.file.now?)));
        let left = left.flat_map(|(suspect, now)| self.ids(suspect, now).map(|id| (suspect.file.name, id)));
        let older = git.in_history(&Vec::from_iter(left.filter(|(_, id)| !held.contains(id))));
        let harm = |suspect: &Suspect<'a>| {
            let own = by_name.get(suspect.file.name).map_or(&[][..], Vec::as_slice);
            Some((suspect.file, self.harm(suspect, own, &older)?))
        };
        let mut harms = Vec::from_iter(suspects.iter().filter_map(harm));
        let is_in_git = |name: &&Name| git.committed.contains_key(*name) || by_name.contains_key(name);
        let converted = git.converted(harms.iter().map(|(file, _)| file.name).filter(is_in_git));
        harms.retain(|(file, _)| !converted.contains(file.name));
        let is_restored = |file: &&Touched| {
            let is_committed = file.now.is_some_and(|now| git.committed.get(file.name) == Some(&now.id));
            file.before.is_none() && file.manner() == Manner::AfterDiscard && is_committed
        };
        harms.extend(files.iter().filter(is_restored).map(|file| (file, Harm::Incidental)));
        harms
    }

    /// Spares a file that was plainly edited any further look into git.
    fn may_be_gone(&self, suspect: &Suspect) -> bool {
        if suspect.file.now.is_none() || !suspect.before.has_bytes() || suspect.file.manner() >= Manner::AfterDiscard {
            return true;
        }
        let [old, committed, new] = self.texts_of(suspect);
        let uncommitted = lines::only_in(&old, &[&committed]).len();
        lines::only_in(&old, &[&new]).len() * 2 >= uncommitted
    }

    /// `versions` are those of this file in other commits, and `older` the contents that the history is known to have.
    fn harm(&self, suspect: &Suspect, versions: &[&Version], older: &HashSet<Id>) -> Option<Harm> {
        let Suspect { file, before, .. } = *suspect;
        let is_older =
            |id: Id| older.contains(&id) || versions.iter().any(|version| version.id == id && !version.is_new);
        let harm = match file.now {
            None => Harm::Deleted,
            Some(now) if self.is_as_committed(suspect, Some(now)) || self.ids(suspect, now).any(is_older) => {
                Harm::Reverted
            }
            Some(_) if self.is_generated(suspect) || self.is_own_redraft(suspect) => return None,
            Some(_) => Harm::Overwritten,
        };
        let arrivals = self.arrivals();
        if before.id == self.naming(file.name).of_bytes(b"") {
            return (harm != Harm::Overwritten && !arrivals.moves.contains_key(file.name)).then_some(Harm::Incidental);
        } else if arrivals.written.contains(&before.id) || self.lies_outside(suspect) {
            return None;
        } else if arrivals.already_there.contains(&before.id) {
            return (harm != Harm::Overwritten).then_some(Harm::Incidental);
        }
        let is_gone = match before.has_bytes() {
            true => self.are_lines_gone(suspect, harm, versions),
            false => {
                harm != Harm::Overwritten && !versions.iter().any(|version| version.is_new || !suspect.has_true_id())
            }
        };
        is_gone.then_some(harm)
    }

    fn are_lines_gone(&self, suspect: &Suspect, harm: Harm, versions: &[&Version]) -> bool {
        let (file, arrivals) = (suspect.file, self.arrivals());
        let saved = versions.iter().filter(|version| version.is_new && file.now.is_none_or(|now| now.id != version.id));
        let moved = arrivals.moves.get(file.name).map(|(name, content)| (name, content.id, content.kept));
        let successors = Vec::from_iter(saved.map(|version| (&version.name, version.id, Kept::InGit)).chain(moved));
        if harm == Harm::Deleted && versions.is_empty() && successors.is_empty() && arrivals.lines.is_empty() {
            return true;
        }
        let older = Vec::from_iter(versions.iter().filter(|version| !version.is_new).take(MOST_VERSIONS));
        let in_git = older.iter().map(|version| (&version.name, version.id, Kept::InGit));
        self.texts.fetch(suspect.contents().chain(successors.iter().copied()).chain(in_git));
        let [old, committed, now] = self.texts_of(suspect);
        let diffs = String::from_iter(file.events.iter().map(|event| self.all.recorded_diffs(event)[0].clone()));
        let edited = Work::new(&old, &committed, file.manner(), &diffs);
        let is_thrown_away = match (harm, file.manner()) {
            (Harm::Deleted, _) => true,
            (Harm::Reverted, Manner::EditLast) => edited.has_lost_its_edits(&now),
            // A formatter may undo a change of the layout.
            (Harm::Reverted, manner) => manner == Manner::AfterDiscard || !lines::differ_in_layout_only(&old, &now),
            _ => false,
        };
        if edited.has_no_lines() {
            let is_undone =
                is_thrown_away || (file.manner() == Manner::AfterDiscard && edited.are_removed_lines_back(&now));
            return is_undone && successors.is_empty();
        }
        let is_gone_from = |work: &Work, text: &[u8]| work.is_mostly_gone(text, &arrivals.lines);
        let is_gone_here = match is_thrown_away {
            // What an edit had changed went with the rest.
            true => is_gone_from(&Work::new(&old, &committed, Manner::Whole, ""), b""),
            false => !lines::differ_in_layout_only(&old, &now) && is_gone_from(&edited, &now),
        };
        // As after a merge, or a stash that was applied.
        let is_from_commits =
            || edited.is_all_in(&Vec::from_iter(older.iter().map(|version| self.texts.longer_start(Some(version.id)))));
        is_gone_here
            && successors.iter().all(|(_, id, _)| is_gone_from(&edited, &self.texts.longer_start(Some(*id))))
            && !is_from_commits()
    }

    /// Whether programs write it anew as a matter of course: a lockfile, or what only the agent's commands have ever written.
    fn is_generated(&self, Suspect { file, before, .. }: &Suspect) -> bool {
        let history = || self.history(file.name).iter();
        let is_unnamed = |manner| matches!(manner, Manner::Unnamed | Manner::AfterDiscard);
        let is_output = || {
            history().next().is_some_and(|first| first.old.is_none())
                && history()
                    .all(|event| is_unnamed(event.blame.manner) && event.rest == Author::Agent && !event.is_recorded())
        };
        let is_marked = || note::is_generated(&self.texts.start(Some(before.id)).to_str_lossy());
        is_unnamed(file.manner())
            && (note::summary_only(&file.name.to_string(), false).is_some() || is_marked() || is_output())
    }

    /// Whether the agent has used an edit tool to write anew what was all its own. Some agents make every edit so.
    fn is_own_redraft(&self, suspect: &Suspect) -> bool {
        let mut history = self.history(suspect.file.name).iter().peekable();
        suspect.file.manner() == Manner::Rewritten
            && history.peek().is_some_and(|first| first.old.is_none_or(|old| Some(old.id) == suspect.committed()))
            && history.all(|event| event.is_agents() && event.rest != Author::Other)
    }

    /// Whether a command has moved or copied it to a path that no snapshot shows, or into a folder there.
    fn lies_outside(&self, suspect: &Suspect) -> bool {
        let own = name::path(suspect.file.name, Path::new(""));
        let parts = Vec::from_iter(own.iter());
        let holds_it = |path: PathBuf| {
            let size = path.symlink_metadata().ok().filter(|data| !data.is_dir()).map(|data| data.len());
            let id = || self.naming(suspect.file.name).of_stream(files::open_regular(&path).ok()?, size?).ok();
            size.is_some() && (!suspect.has_true_id() || path.is_symlink() || id() == Some(suspect.before.id))
        };
        let below = |target: &PathBuf| {
            (0..=parts.len()).any(|start| holds_it(target.iter().chain(parts[start..].iter().copied()).collect()))
        };
        self.arrivals().destinations.iter().any(below) || (!suspect.has_true_id() && self.arrivals().has_unread_file)
    }

    /// What it held before, what is committed, and what it holds now.
    fn texts_of(&self, suspect: &Suspect) -> [Rc<[u8]>; 3] {
        let [committed, now] =
            [suspect.committed(), suspect.file.now.map(|now| now.id)].map(|id| self.texts.longer_start(id));
        // What is added to a last line that has no end would otherwise look like an edit of that line.
        let parted = |text: Rc<[u8]>| match text.strip_prefix(&committed[..]).filter(|_| !committed.ends_with(b"\n")) {
            Some(added) => [&committed, &b"\n"[..], added].concat().into(),
            None => text,
        };
        [parted(self.texts.start(Some(suspect.before.id))), committed.clone(), parted(now)]
    }

    fn arrivals(&self) -> &Arrivals {
        self.arrivals.get_or_init(|| Arrivals::of(self.all, self.groups, &self.texts, self.input))
    }

    fn history(&self, name: &Name) -> &[&'a Event] {
        let histories = self.histories.get_or_init(|| {
            let mut histories: HashMap<_, Vec<_>> = HashMap::new();
            self.all.events.iter().for_each(|event| histories.entry(&event.name).or_default().push(event));
            histories
        });
        histories.get(name).map_or(&[], Vec::as_slice)
    }

    fn is_as_committed(&self, suspect: &Suspect, content: Option<Content>) -> bool {
        content
            .zip(suspect.committed())
            .is_some_and(|(content, committed)| self.ids(suspect, content).any(|id| id == committed))
    }

    /// The names that git may give to a content: that of its bytes, and that of them with git's own line endings.
    fn ids(&self, suspect: &Suspect, content: Content) -> impl Iterator<Item = Id> + use<> {
        let is_own_copy = matches!(content.kept, Kept::Packed(_) | Kept::Apart { is_large: false });
        self.texts.fetch(is_own_copy.then_some((suspect.file.name, content.id, content.kept)));
        let text = self.texts.get(Some(content.id));
        let with_lf =
            text.contains_str("\r\n").then(|| self.naming(suspect.file.name).of_bytes(&text.replace("\r\n", "\n")));
        std::iter::once(content.id).chain(with_lf)
    }

    fn naming(&self, name: &Name) -> Naming {
        self.all.repository_of(name).map(|repository| repository.naming).unwrap_or_default()
    }
}

impl<'a> Suspect<'a> {
    fn committed(&self) -> Option<Id> {
        self.git.committed.get(self.file.name).copied()
    }

    /// A file that was never read has an id that is drawn from its metadata.
    fn has_true_id(&self) -> bool {
        self.before.has_bytes()
            || (self.before.kept != Kept::TooLarge && is_secret_file(&self.file.name.to_str_lossy()))
    }

    fn may_be_uncommitted(&self) -> bool {
        let went_with_repository = self.before.is_in_git() && !self.git.has_repository();
        !went_with_repository
            && self.before.kept != Kept::Committed
            && self.committed().is_none_or(|committed| committed != self.before.id && self.has_true_id())
    }

    fn contents(&self) -> impl Iterator<Item = (&'a Name, Id, Kept)> + use<'a> {
        let (name, committed) = (self.file.name, self.committed().map(|id| (id, Kept::InGit)));
        let seen = [Some(self.before), self.file.now].into_iter().flatten().map(|content| (content.id, content.kept));
        seen.chain(committed).map(move |(id, kept)| (name, id, kept))
    }
}
