//! One check: a command, where it came from, and how it last ended.

use super::stage::Command;
use super::trial::Account;
use crate::ledger::Call;
use crate::shell::Kind;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Check {
    pub id: u64,
    pub command: String,
    /// From the checkout's root.
    pub folder: PathBuf,
    pub origin: Origin,
    /// How long it takes, if that is known.
    pub millis: Option<u64>,
    pub last: Option<Last>,
    pub has_passed_on_stage: bool,
    pub(super) identity: String,
    pub(super) places: Vec<String>,
    /// When the agent last ran it, or the user forgot or refused it.
    pub(super) seen_at: i64,
    pub(super) is_dropped: bool,
    /// The checkout that it is due in, and whether the agent stands in another.
    #[serde(skip)]
    pub root: PathBuf,
    #[serde(skip)]
    pub is_elsewhere: bool,
    /// It belongs to a project inside the project, and is due only for a change there.
    #[serde(skip)]
    pub is_inner: bool,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, derive_more::Display)]
pub enum Origin {
    #[default]
    #[display("learned")]
    Learned,
    /// In the project's own files.
    #[display("found")]
    Found,
    /// The user's own settings, and where.
    User(String),
    /// A file that may have come with a clone.
    #[display("{}", _0.display())]
    Project(PathBuf),
}

/// A check's last run on a stage.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Last {
    pub at: i64,
    pub result: String,
    pub error: String,
    /// How many tests ran.
    pub counted: Option<u32>,
    /// What spares another run on the same files.
    pub memory: Option<(Conditions, Account)>,
}

/// What a result holds for.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Conditions {
    /// Fingerprints of the files at the stop, of those before the work, and of the surroundings and settings.
    pub tree: u64,
    pub before: Option<u64>,
    pub surroundings: u64,
    /// When the runs began, in milliseconds.
    pub time: i64,
}

impl Check {
    pub fn as_command(&self) -> Command {
        Command { folder: self.folder.clone(), script: self.command.clone() }
    }

    /// What a finding knows it by.
    pub fn key(&self) -> u64 {
        crate::text::fingerprint(&format!("{} {}", self.command, self.root.join(&self.folder).display()))
    }

    /// Its folder from the root of the agent's own checkout, and the whole path of one in another.
    pub fn shown_folder(&self) -> String {
        let folder = if self.is_elsewhere { self.root.join(&self.folder) } else { self.folder.clone() };
        folder.components().as_path().display().to_string()
    }

    /// " in FOLDER", or nothing at the root of the agent's own checkout.
    pub fn place(&self) -> String {
        let folder = self.shown_folder();
        if folder.is_empty() { folder } else { format!(" in {folder}") }
    }

    /// The command for a screen, redacted and in at most `longest` characters.
    pub fn shown(&self, longest: usize) -> String {
        crate::text::label(&crate::redact::redact(&self.command), longest)
    }

    pub fn is_found(&self) -> bool {
        self.origin == Origin::Found
    }

    /// Whether someone has asked for it, as nobody has for one that was learned or found.
    pub fn is_set(&self) -> bool {
        matches!(self.origin, Origin::User(_) | Origin::Project(_))
    }

    /// Whether it may have come with a clone, and so may not run in a plain copy.
    pub fn needs_sandbox(&self) -> bool {
        matches!(self.origin, Origin::Project(_) | Origin::Found)
    }

    /// Whether all that it does is to build.
    pub fn is_build(&self) -> bool {
        let kinds = self.kinds();
        !kinds.is_empty() && kinds.iter().all(|kind| *kind == Some(Kind::Build))
    }

    /// The kind of each command of it that is known for a check.
    pub fn kinds(&self) -> Vec<Option<Kind>> {
        Call::of_command(&self.command, None).rerunnables.iter().map(|part| part.kind).collect()
    }

    /// Whether `other` may read what this one writes. A compiler that runs tests builds for them itself.
    pub fn builds_for(&self, other: &Check) -> bool {
        let tool = |check: &Check| crate::shell::tools::of_command(&check.command).filter(|tool| !tool.runs_tasks);
        let is_one_compiler = tool(self).zip(tool(other)).is_some_and(|(one, other)| one.name == other.name);
        self.root == other.root && self.is_build() && !other.is_build() && !is_one_compiler
    }

    /// The files and folders that it names and that are gone. The agent may have renamed one, which breaks the command
    /// and not the code.
    pub fn lost_files(&self) -> Vec<PathBuf> {
        let folder = self.root.join(&self.folder);
        let words = self.command.split(' ').filter(|word| {
            !word.starts_with('-') && !word.contains(['=', ':', '\'', '@']) && word.contains(['/', '.'])
        });
        let paths = words.skip_while(|word| !self.is_set() && self.command.starts_with(word));
        let paths = paths.chain(self.places.iter().map(String::as_str).filter(|place| place.contains(['/', '.'])));
        let is_there = |path: &Path| {
            let as_module = folder.join(path.to_string_lossy().replace('.', "/"));
            folder.join(path).exists() || as_module.exists() || as_module.with_extension("py").exists()
        };
        let lost = paths.map(|path| Path::new(path.trim_end_matches("..."))).filter(|path| !is_there(path));
        lost.map(|path| folder.join(path)).chain((!folder.is_dir()).then(|| folder.clone())).collect()
    }
}
