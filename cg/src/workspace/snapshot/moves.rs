//! Which of the new files are old ones under another name.

use super::attribute::Found;
use super::{Content, Snapshots};
use crate::workspace::name::Name;
use bstr::ByteSlice;
use std::collections::{HashMap, HashSet};

/// Each new file is compared with each that is gone, so past this only a move without an edit is seen.
const MOST_PAIRS: usize = 2500;
/// So few lines could be the same by chance.
const FEWEST_SHARED_LINES: usize = 2;

impl Snapshots {
    /// For each new file that has one, the file that is gone and that it comes from.
    pub(super) fn sources<'a>(&self, found: &'a [Found]) -> HashMap<&'a Name, &'a Found> {
        let mut gone: Vec<_> =
            found.iter().filter_map(|file| Some((file, file.old.filter(|_| file.new.is_none())?))).collect();
        let mut new: Vec<_> =
            found.iter().filter_map(|file| Some((file, file.new.filter(|_| file.old.is_none())?))).collect();
        let by_id: HashMap<_, _> = gone.iter().map(|(file, old)| (old.id, *file)).collect();
        let mut sources: HashMap<_, _> =
            new.iter().filter_map(|(file, new)| Some((&file.name, *by_id.get(&new.id)?))).collect();
        let taken: HashSet<_> = sources.values().map(|source| &source.name).collect();
        gone.retain(|(file, _)| !taken.contains(&file.name));
        new.retain(|(file, _)| !sources.contains_key(&file.name));
        if (1..=MOST_PAIRS).contains(&(gone.len() * new.len())) {
            sources.extend(self.edited_moves(&gone, &new));
        }
        sources
    }

    /// The pairs that share more than half their lines.
    fn edited_moves<'a>(
        &self,
        gone: &[(&'a Found, Content)],
        new: &[(&'a Found, Content)],
    ) -> Vec<(&'a Name, &'a Found)> {
        let contents = self.read(gone.iter().chain(new).map(|(file, content)| (&file.name, content.id, content.kept)));
        let lines = |content: &Content| -> HashSet<&[u8]> {
            let bytes = contents.get(&content.id).map_or(&[][..], Vec::as_slice);
            bytes.lines().filter(|line| !line.is_empty()).collect()
        };
        let mut gone: Vec<_> = gone.iter().map(|(file, old)| (*file, lines(old))).collect();
        let source_of = |(file, content): &(&'a Found, Content)| {
            let own = lines(content);
            let (at, shared) = gone
                .iter()
                .map(|(_, old)| old.intersection(&own).count())
                .enumerate()
                .max_by_key(|(_, shared)| *shared)?;
            let is_alike = shared >= FEWEST_SHARED_LINES && shared * 2 > own.len().max(gone[at].1.len());
            is_alike.then(|| (&file.name, gone.swap_remove(at).0))
        };
        new.iter().filter_map(source_of).collect()
    }
}
