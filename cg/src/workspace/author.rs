//! Whose a change is. It goes by time: the agent's, if one of its calls was running and nobody else recorded it.

use super::name;
use crate::ledger::Ledger;
use crate::ledger::activity::{Course, Patch, When};
use crate::project::Project;
use crate::shell::{Imports, Reach};
use globset::GlobMatcher;
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

/// A file's time comes from a clock that ticks less often than the one which dates a call.
const TICK_MILLIS: i64 = 12;

/// In milliseconds. A coarse clock gives a range.
pub type Time = RangeInclusive<i64>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Author {
    Agent,
    /// It may be the agent's, but that grounds no block.
    Unknown,
    /// The user, another session, or those whose commits came with a pull.
    Other,
}

/// The time from one snapshot to the next.
#[derive(Clone, Copy)]
pub struct Period {
    pub from: i64,
    /// The last moment at which the agent may have been at work.
    pub to: i64,
    /// How many calls the agent had made before it.
    pub calls_before: u64,
    /// It began with a prompt, so the calls that are new were made in it.
    pub is_in_turn: bool,
}

/// The calls that one session made in a period.
pub struct Calls<'a> {
    commands: Vec<Command>,
    edits: Vec<Edit<'a>>,
    known_since: i64,
}

struct Command {
    time: Time,
    course: Course,
    imports: Imports,
    reach: Reach,
}

struct Edit<'a> {
    path: PathBuf,
    time: Time,
    patch: &'a Patch,
    pattern: Option<GlobMatcher>,
}

/// The last write to a file.
pub struct Write<'a> {
    pub path: &'a Path,
    /// For a deletion, the last change to its folder, which may have come later.
    pub time: Time,
    pub is_deletion: bool,
    /// No snapshot parts the agent's time from the user's, so the file may hold the work of both.
    pub is_blurred: bool,
}

impl<'a> Calls<'a> {
    pub fn during(period: Period, ledger: &'a Ledger, project: &Project) -> Calls<'a> {
        let activity = &ledger.activity;
        let whens = || {
            activity.stretches.iter().map(|stretch| stretch.when).chain(activity.patches.iter().map(|patch| patch.when))
        };
        let is_new = |when: &When| when.serial > period.calls_before;
        let overlaps =
            |when: &When| when.to.is_none_or(|to| to >= period.from) && when.from.is_some_and(|from| from <= period.to);
        // A host in a container, or on another machine, may go by another clock than the files.
        let clock_is_off = period.is_in_turn && !whens().any(|when| overlaps(&when));
        let time_of = |when: When| match when.from {
            Some(from) if !clock_is_off => {
                overlaps(&when).then(|| from - TICK_MILLIS..=when.to.map_or(i64::MAX, |to| to + 1))
            }
            _ => is_new(&when).then_some(period.from - TICK_MILLIS..=period.to),
        };
        let commands = activity.stretches.iter().filter_map(|stretch| {
            let still_runs = stretch.course == Course::Lingers
                && stretch.when.turn == ledger.turn
                && ledger.calls > period.calls_before;
            let time = time_of(stretch.when).or(still_runs.then_some(0..=0))?;
            Some(Command { time, course: stretch.course, imports: stretch.imports, reach: stretch.reach })
        });
        let edits = activity.patches.iter().filter_map(|patch| {
            let time = time_of(patch.when)?;
            let path = name::resolve(&patch.path, project);
            let pattern = patch.is_pattern().then(|| name::matching(&path.to_string_lossy())).flatten();
            Some(Edit { path, time, patch, pattern })
        });
        Calls { commands: commands.collect(), edits: edits.collect(), known_since: activity.known_since }
    }

    /// Another session's count of calls says nothing of this period, so its undated calls are those of its last turn.
    pub fn of_neighbour(period: Period, ledger: &'a Ledger, project: &Project) -> Calls<'a> {
        let calls_before = ledger.calls_before_turn();
        Calls::during(
            Period { calls_before, to: crate::clock::now_in_millis(), is_in_turn: false, ..period },
            ledger,
            project,
        )
    }

    /// The recorded edits of a file, the oldest first.
    pub fn patches(&self, path: &Path) -> impl Iterator<Item = &'a Patch> {
        self.edits.iter().filter(move |edit| edit.path == path).map(|edit| edit.patch)
    }

    /// Whose the lines of a change are that no recorded edit and no pull accounts for.
    pub fn author_of_rest(&self, write: &Write) -> Author {
        let is_named = self.names(write.path);
        let author = if write.is_deletion && is_named {
            Author::Agent
        } else if self.edit_tool_made(write) {
            // Before that call the user may have written there too, and after it a host's formatter.
            if is_named { Author::Agent } else { Author::Unknown }
        } else {
            match self.at_despite(&write.time, if is_named { Imports::Stash } else { Imports::Nothing }) {
                Author::Agent if write.is_deletion && self.wrote_beside(write) => Author::Unknown,
                Author::Other if is_named || (write.is_deletion && self.ran_before(&write.time)) => Author::Unknown,
                author => author,
            }
        };
        if write.is_blurred && author == Author::Agent && !(write.is_deletion && is_named) {
            Author::Unknown
        } else {
            author
        }
    }

    /// The same, when `neighbours` worked in the folder too.
    pub fn author_among(&self, neighbours: &[Calls], write: &Write) -> Author {
        let own = self.author_of_rest(write);
        let is_named = self.names(write.path);
        let they_recorded = |other: &Calls| other.names(write.path) || other.edit_tool_made(write);
        let they_ran = |other: &Calls| other.commands.iter().any(|command| meet(&command.time, &write.time));
        match own {
            Author::Other => Author::Other,
            _ if is_named && neighbours.iter().any(they_recorded) => Author::Unknown,
            _ if is_named => own,
            _ if neighbours.iter().any(they_recorded) => Author::Other,
            _ if neighbours.iter().any(they_ran) => Author::Unknown,
            _ => own,
        }
    }

    /// Who did what happened at this time, if a command did it.
    pub fn at(&self, time: &Time) -> Author {
        self.at_despite(time, Imports::Nothing)
    }

    fn at_despite(&self, time: &Time, harmless: Imports) -> Author {
        let running = || self.commands.iter().filter(|command| meet(&command.time, time));
        let lingers = |command: &Command| command.course == Course::Lingers && command.time.start() <= time.end();
        if running().any(|command| command.course != Course::Unclear)
            && !running().any(|command| command.imports > harmless)
        {
            Author::Agent
        } else if running().next().is_some() || self.commands.iter().any(lingers) || *time.start() < self.known_since {
            Author::Unknown
        } else {
            Author::Other
        }
    }

    /// The widest reach of the commands that surely ran at this time, and of all that may have by then. `None` with no command.
    pub fn reach(&self, time: &Time) -> [Option<Reach>; 2] {
        let begun = || self.commands.iter().filter(|command| command.time.start() <= time.end());
        let running = begun().filter(|command| command.course != Course::Unclear && meet(&command.time, time));
        [running.map(|command| command.reach).max(), begun().map(|command| command.reach).max()]
    }

    /// Whether a call deletes the file, or a folder that holds it.
    pub fn deletes(&self, path: &Path) -> bool {
        self.edits.iter().any(|edit| edit.patch.deleted && edit.is_of(path))
    }

    pub fn edit_tool_made(&self, write: &Write) -> bool {
        self.edits.iter().any(|edit| !edit.patch.by_shell && edit.path == write.path && meet(&edit.time, &write.time))
    }

    /// Whether a call changed the file, or a folder that holds it, with text that is not on record.
    pub fn names(&self, path: &Path) -> bool {
        self.edits.iter().any(|edit| edit.patch.diff.is_none() && edit.is_of(path))
    }

    /// Whether a call wrote to another file of the folder at that time, which then says nothing of when this one went.
    fn wrote_beside(&self, write: &Write) -> bool {
        let is_beside = |edit: &Edit| edit.path.parent().is_some_and(|folder| write.path.starts_with(folder));
        self.edits.iter().any(|edit| is_beside(edit) && meet(&edit.time, &write.time))
    }

    fn ran_before(&self, time: &Time) -> bool {
        self.commands.iter().any(|command| command.time.start() <= time.end())
    }
}

impl Edit<'_> {
    fn is_of(&self, path: &Path) -> bool {
        self.path == path
            || self.pattern.as_ref().is_some_and(|pattern| pattern.is_match(path))
            || (path.starts_with(&self.path) && (self.patch.deleted || !self.path.exists()))
    }
}

fn meet(one: &Time, other: &Time) -> bool {
    one.start() <= other.end() && other.start() <= one.end()
}

/// Whether a call of the agent's in this turn may have made the last change to a file, or have deleted it.
pub fn agent_may_have_written(path: &Path, period: Period, ledger: &Ledger, project: &Project) -> bool {
    let path = crate::files::real(path);
    let exists = path.exists();
    let Some(time) = super::snapshot::last_change(&path).filter(|time| *time.end() >= period.from - TICK_MILLIS) else {
        return false;
    };
    let calls = Calls::during(period, ledger, project);
    let write = Write { path: &path, time, is_deletion: !exists, is_blurred: false };
    calls.patches(&path).next().is_some() || calls.author_of_rest(&write) != Author::Other
}
