//! Whether a line that a reviewer objects to is someone else's work.

use super::author::Author;
use super::name;
use super::snapshot::MAX_FILE;
use super::work::Work;
use crate::finding::normal;
use crate::git::Git;
use crate::redact::{MASK, redact};
use crate::{files, project::Project};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// How many files of the user's uncommitted work are searched for a quote.
const MOST_SEARCHED: usize = 5000;

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Agent,
    /// It was in the commit on which the session began. The agent's change may have broken it.
    Committed,
    /// Uncommitted work from before, and what others have written or brought in since.
    Others,
}

impl Work {
    /// `evidence` is a quote without white space, and `named` the file that the finding names.
    pub fn is_others_work(&self, evidence: &str, named: Option<&Path>) -> bool {
        // A finding may be put in any file, so its own is asked first, and the others only if that lacks the quote.
        if let Some(origin) = named.and_then(|path| self.origin_in(path, evidence)) {
            return origin == Origin::Others;
        }
        let origins: Vec<_> =
            self.uncommitted_files().iter().filter_map(|path| self.origin_in(path, evidence)).take(8).collect();
        origins.contains(&Origin::Others) && !origins.contains(&Origin::Agent)
    }

    /// An instruction file as it would be without the agent's edits, if there may be any.
    pub(super) fn without_agents_edits(&self, path: &Path) -> Option<String> {
        let weave = self.weaves.get(path)?;
        let of_unknown: HashSet<_> =
            weave.lines().filter(|(_, added)| *added == Some(Author::Unknown)).map(|(line, _)| line).collect();
        let earlier = weave.text_without(Some(Author::Agent));
        Some(earlier.lines().filter(|line| !of_unknown.contains(line)).map(|line| format!("{line}\n")).collect())
    }

    fn uncommitted_files(&self) -> Vec<PathBuf> {
        let mut seen = HashSet::new();
        let views = self.snapshots.as_deref().into_iter().chain(&self.against_head);
        let files = views.flat_map(|view| {
            view.events
                .iter()
                .rev()
                .map(|event| &event.name)
                .chain(view.uncommitted())
                .map(|name| name::path(name, &view.root))
        });
        files.filter(|path| seen.insert(path.clone())).take(MOST_SEARCHED).collect()
    }

    /// `None` if the file does not hold the quote. Where it holds it twice, the agent's lines count first.
    fn origin_in(&self, path: &Path, evidence: &str) -> Option<Origin> {
        let text = files::read_text(path, MAX_FILE).ok()?;
        let shown = if evidence.contains(MASK) { redact(&text) } else { text.clone() };
        let mut ends = Vec::new();
        let mut joined = String::new();
        for line in shown.lines() {
            joined += &normal(line);
            ends.push(joined.len());
        }
        let places: Vec<_> = joined
            .match_indices(evidence)
            .take(20)
            .map(|(at, _)| {
                ends.partition_point(|end| *end <= at)..=ends.partition_point(|end| *end < at + evidence.len())
            })
            .collect();
        if places.is_empty() {
            return None;
        }
        let origins = self.origins(path, &text);
        let covers = |place: &std::ops::RangeInclusive<usize>, origin| {
            origins.get(place.clone()).is_some_and(|lines| lines.contains(&origin))
        };
        Some(if places.iter().any(|place| covers(place, Origin::Agent)) {
            Origin::Agent
        } else if places.iter().all(|place| covers(place, Origin::Others)) {
            Origin::Others
        } else {
            Origin::Committed
        })
    }

    fn origins(&self, path: &Path, text: &str) -> Vec<Origin> {
        let committed = self.first_committed(path).unwrap_or_default();
        let committed: HashSet<_> = committed.lines().collect();
        let woven: Vec<_> = self.weaves.get(path).into_iter().flat_map(|weave| weave.lines()).collect();
        let origin = |(at, line): (usize, &str)| match woven
            .get(at)
            .filter(|(own, _)| *own == line)
            .and_then(|(_, added)| *added)
        {
            Some(Author::Agent) => Origin::Agent,
            None if committed.contains(line) => Origin::Committed,
            _ => Origin::Others,
        };
        text.lines().enumerate().map(origin).collect()
    }

    fn first_committed(&self, path: &Path) -> Option<String> {
        let repository = Project::of(path.parent()?).root;
        let known = self.snapshots.as_ref().and_then(|all| all.repository_of(&name::of(path, &all.root)));
        let commit = known.map_or(Some("HEAD"), |known| known.start.as_deref())?;
        let object = format!("{commit}:{}", name::of(path, &repository));
        Some(crate::decode::lines(&Git::open(&repository)?.objects(&[object], MAX_FILE as usize).pop()??))
    }
}
