//! The tools that run checks, with one row for each: its commands, its name in a message and its summary lines.

mod dotnet;
mod generic;
mod go;
mod javascript;
mod jvm;
mod native;
mod others;
mod python;
mod row;
mod ruby;
mod rust;

pub use row::{Line, Printer, Says, Summing, Tool};

use super::Kind;
use row::Job;

/// A line of output is read by the first row that fits it.
const ALL: &[&[Tool]] = &[
    rust::TOOLS,
    python::TOOLS,
    javascript::TOOLS,
    go::TOOLS,
    jvm::TOOLS,
    dotnet::TOOLS,
    ruby::TOOLS,
    native::TOOLS,
    others::TOOLS,
    generic::TOOLS,
];

pub fn all() -> impl Iterator<Item = &'static Tool> {
    ALL.iter().copied().flatten()
}

pub fn started_by(program: &str) -> Option<&'static Tool> {
    all().find(|tool| tool.is_started_by(program))
}

/// The tool of a command that has no wrappers.
pub fn of_command(command: &str) -> Option<&'static Tool> {
    started_by(command.split(' ').next()?)
}

/// The check that a word names, if the word is a tool's name.
pub fn spoken(word: &str) -> Option<Kind> {
    all().find_map(|tool| match tool.jobs.first() {
        Some(job) if tool.is_spoken_by_name && tool.name == word => Some(job.kind),
        _ => tool.spoken.iter().find(|(name, _)| *name == word).map(|(_, kind)| *kind),
    })
}

/// Whether two commands run the tests of different languages, so that neither can stand for the other.
pub fn are_of_different_languages(one: &str, other: &str) -> bool {
    let language = |command| of_command(command)?.language;
    language(one).zip(language(other)).is_some_and(|(one, other)| one != other)
}

impl Tool {
    fn is_started_by(&self, program: &str) -> bool {
        match self.programs {
            [] => self.name == program && (self.runs_tasks || !self.jobs.is_empty()),
            programs => programs.contains(&program),
        }
    }

    pub fn job(&self, subcommand: &str) -> Option<&Job> {
        self.jobs.iter().find(|job| job.subcommands.is_empty() || job.subcommands.contains(&subcommand))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    #[test]
    fn no_name_is_in_two_rows() {
        let names = super::all().map(|tool| ("row", tool.name));
        let programs = super::all().flat_map(|tool| tool.programs).map(|program| ("program", *program));
        let spoken = super::all().flat_map(|tool| tool.spoken).map(|(word, _)| ("word", *word));
        let mut seen = HashSet::new();
        for name in names.chain(programs).chain(spoken) {
            assert!(seen.insert(name), "{name:?}");
        }
    }
}
