//! Every line that a file has had in the session, with who added it and who removed it. One author's changes can
//! then be taken out of it alone, which no merge of patches could do without conflicts.

use super::author::Author;
use super::lines::Evidence;
use similar::{Algorithm, DiffOp, DiffTag};
use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

const DIFF_LIMIT: Duration = Duration::from_millis(500);

pub struct Weave(Vec<Thread>);

struct Thread {
    text: String,
    /// `None` if it was there at the start.
    added: Option<Author>,
    removed: Option<Author>,
}

impl Weave {
    pub fn new(start: &str) -> Weave {
        Weave(start.lines().map(|line| Thread { text: line.to_owned(), added: None, removed: None }).collect())
    }

    /// Brings it up to `new`.
    pub fn apply(&mut self, new: &str, evidence: &mut Evidence) {
        let old_text = self.text_without(None);
        let old: Vec<_> = old_text.lines().collect();
        let new: Vec<_> = new.lines().collect();
        let mut threads = std::mem::take(&mut self.0).into_iter().peekable();
        for step in diff(&old, &new) {
            let mut stretch = Vec::new();
            for _ in step.old_range() {
                stretch.extend(std::iter::from_fn(|| threads.next_if(Thread::is_removed)));
                stretch.extend(threads.next());
            }
            if step.tag() != DiffTag::Equal {
                stretch.extend(std::iter::from_fn(|| threads.next_if(Thread::is_removed)));
                let added = &new[step.new_range()];
                stretch = replace(stretch, added, evidence.authors(&old[step.old_range()], added));
            }
            self.0.extend(stretch);
        }
        self.0.extend(threads);
    }

    /// The file as it would be had `author` done nothing to it.
    pub fn text_without(&self, author: Option<Author>) -> String {
        let stays = |thread: &&Thread| {
            (thread.removed.is_none() || thread.removed == author) && (author.is_none() || thread.added != author)
        };
        self.0.iter().filter(stays).map(|thread| format!("{}\n", thread.text)).collect()
    }

    /// What `author` has done to the file. It is empty if nothing of that is left.
    pub fn diff_of(&self, author: Author) -> String {
        unified(&self.text_without(Some(author)), &self.text_without(None))
    }

    /// The lines from the start that `author` has taken out, each with the numbers of the lines that now stand in
    /// the place of its change.
    pub fn removed_by(&self, author: Author) -> Vec<(&str, RangeInclusive<usize>)> {
        let (mut removed, mut before) = (Vec::new(), 0);
        for stretch in self.0.chunk_by(|a, b| a.is_untouched() == b.is_untouched()) {
            let after = before + stretch.iter().filter(|thread| !thread.is_removed()).count();
            let gone = stretch.iter().filter(|thread| thread.added.is_none() && thread.removed == Some(author));
            removed.extend(gone.map(|thread| (thread.text.as_str(), before..=after)));
            before = after;
        }
        removed
    }

    pub fn has_work_of(&self, author: Author) -> bool {
        self.0.iter().any(|thread| thread.added == Some(author) || thread.removed == Some(author))
    }

    /// The lines that the file has now, each with who added it.
    pub fn lines(&self) -> impl Iterator<Item = (&str, Option<Author>)> {
        self.0.iter().filter(|thread| !thread.is_removed()).map(|thread| (thread.text.as_str(), thread.added))
    }
}

impl Thread {
    fn is_untouched(&self) -> bool {
        self.added.is_none() && self.removed.is_none()
    }

    fn is_removed(&self) -> bool {
        self.removed.is_some()
    }
}

/// Removes the lines of `stretch` and adds others. A line that comes back, as after a switch of branches or an undo,
/// is the one that it was.
fn replace(mut stretch: Vec<Thread>, added: &[&str], [removers, adders]: [Vec<Author>; 2]) -> Vec<Thread> {
    for (thread, author) in stretch.iter_mut().filter(|thread| !thread.is_removed()).zip(removers) {
        thread.removed = Some(author);
    }
    let steps = diff(&Vec::from_iter(stretch.iter().map(|thread| thread.text.as_str())), added);
    let mut threads = stretch.into_iter();
    let mut woven = Vec::new();
    for step in steps {
        let old = threads.by_ref().take(step.old_range().len());
        let new = step.new_range();
        if step.tag() == DiffTag::Equal {
            woven.extend(old.zip(new).map(|(thread, at)| revived(thread, adders[at])));
        } else {
            woven.extend(old.chain(new.map(|at| Thread {
                text: added[at].to_owned(),
                added: Some(adders[at]),
                removed: None,
            })));
        }
    }
    woven
}

fn revived(thread: Thread, by: Author) -> Thread {
    let agent_undoes_another = by == Author::Agent && thread.removed == Some(Author::Other);
    Thread { added: if agent_undoes_another { Some(by) } else { thread.added }, removed: None, ..thread }
}

fn diff(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    similar::capture_diff_slices_deadline(Algorithm::Myers, old, new, Some(Instant::now() + DIFF_LIMIT))
}

pub fn unified(old: &str, new: &str) -> String {
    let diff = similar::TextDiff::configure().timeout(DIFF_LIMIT).diff_lines(old, new);
    diff.unified_diff().context_radius(4).missing_newline_hint(false).to_string()
}
