//! Follows the transcripts of a session's subagents, and hands out their steps in the order of time.

use crate::host::{self, Host, Reader};
use crate::lines::Lines;
use crate::step::Step;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// The most that is read at once of all subagents' transcripts. The newest files come first.
const MOST_BYTES: u64 = 48 * 1024 * 1024;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Subagents {
    files: Vec<Subagent>,
    /// Records that have been read and are not due yet, the latest first.
    #[serde(skip)]
    waiting: Vec<(Option<i64>, Step)>,
    #[serde(skip)]
    bytes_read: u64,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Subagent {
    /// As its parent knows it.
    name: String,
    path: PathBuf,
    offset: u64,
    reader: Reader,
    time: Option<i64>,
    folder: Option<String>,
}

impl Subagents {
    /// Reads what is new in every subagent's transcript that can be found.
    pub fn catch_up(&mut self, parent: &Path) {
        for path in host::subagents::beside(parent) {
            if !self.files.iter().any(|known| known.path == path) {
                self.files.push(Subagent { name: host::subagents::name_of(&path), path, ..Subagent::default() });
            }
        }
        self.bytes_read = 0;
        self.files.sort_by_cached_key(|subagent| std::cmp::Reverse(crate::files::modified(&subagent.path)));
        (0..self.files.len()).for_each(|index| self.read(index));
    }

    /// Follows a subagent that a transcript has named, if it has one of its own.
    pub fn follow(&mut self, host: Host, parent: &Path, name: &str) {
        if !self.files.iter().any(|known| known.name == name)
            && let Some(path) = host::subagents::named(host, parent, name)
        {
            self.files.push(Subagent { name: name.to_owned(), path, ..Subagent::default() });
            self.read(self.files.len() - 1);
        }
    }

    /// The next record from before `time`. One with no time is due only when `None` is asked for.
    pub fn next_before(&mut self, time: Option<i64>) -> Option<Step> {
        let is_due = |(at, _): &mut (Option<i64>, Step)| time.is_none_or(|time| at.is_some_and(|at| at < time));
        self.waiting.pop_if(is_due).map(|(_, step)| step)
    }

    fn read(&mut self, index: usize) {
        let subagent = &mut self.files[index];
        let length = subagent.path.metadata().map_or(0, |data| data.len());
        if length <= subagent.offset {
            return;
        }
        self.bytes_read += length - subagent.offset;
        let records = if self.bytes_read > MOST_BYTES { None } else { subagent.read() };
        let records = records.unwrap_or_else(|| {
            subagent.offset = length;
            vec![(Some(0), Step::Delegated { subagent: String::new(), steps: vec![Step::Gap] })]
        });
        self.waiting.extend(records.into_iter().rev());
        self.waiting.sort_by_key(|(time, _)| std::cmp::Reverse(time.unwrap_or(i64::MAX)));
    }
}

impl Subagent {
    fn read(&mut self) -> Option<Vec<(Option<i64>, Step)>> {
        let mut lines = Lines::open(&self.path, self.offset).ok()?;
        let mut records = Vec::new();
        while let Some(line) = lines.next().ok()?.filter(|line| !line.is_being_written()) {
            let steps = self.reader.line(line.bytes).unwrap_or_else(|_| vec![Step::Gap]);
            self.offset = lines.offset;
            if !steps.is_empty() {
                records.push(self.record(steps));
            }
        }
        self.reader.forget_branches();
        Some(records)
    }

    /// The record opens with the time and the folder at which this subagent's last one left off.
    fn record(&mut self, steps: Vec<Step>) -> (Option<i64>, Step) {
        let mut all: Vec<_> =
            self.time.map(Step::Time).into_iter().chain(self.folder.clone().map(Step::Moved)).collect();
        for step in &steps {
            match step {
                Step::Time(time) => self.time = Some(*time),
                Step::Opened { folder: Some(folder), .. } | Step::Moved(folder) => self.folder = Some(folder.clone()),
                _ => {}
            }
        }
        all.extend(steps);
        (self.time, Step::Delegated { subagent: self.name.clone(), steps: all })
    }
}
