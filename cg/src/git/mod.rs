//! Reads a repository without writing to it, and without running any program that its settings name.

mod blobs;
mod branches;
mod commits;
pub mod patch;

pub use branches::current_branch;
pub use commits::Commit;

use crate::process;
use bstr::{BString, ByteSlice};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

const LIMIT: Duration = Duration::from_secs(15);
const SUBMODULE: &[u8] = b"160000";

pub struct Git {
    root: PathBuf,
    overrides: Vec<(String, &'static str)>,
    has_filters: bool,
}

/// A line of the reflog.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Move {
    pub commit: String,
    pub seconds: i64,
    pub reason: String,
}

/// A file in a commit or in the index.
pub struct Entry {
    pub path: BString,
    pub mode: BString,
    pub id: BString,
    /// Git vouches that the file on disk is the same.
    pub is_clean: bool,
    /// The size of an indexed file's blob, unless a filter stands between the two.
    pub size: Option<u64>,
}

/// A file that differs between two commits, with its ids.
pub struct Difference {
    pub path: BString,
    pub old: BString,
    pub new: BString,
    pub is_submodule: bool,
}

impl Difference {
    /// From the line that git's raw format has for it.
    fn of(about: &[u8], path: BString) -> Option<Difference> {
        let [old_mode, new_mode, old, new, _] = words(about)?;
        Some(Difference { path, old, new, is_submodule: old_mode.ends_with(SUBMODULE) || new_mode == SUBMODULE })
    }
}

impl Git {
    /// `None` where there is no repository, or no git.
    pub fn open(root: &Path) -> Option<Git> {
        root.join(".git").exists().then_some(())?;
        let overrides = [
            ("core.fsmonitor", "false"),
            ("protocol.allow", "never"),
            ("log.showSignature", "false"),
            ("core.hooksPath", "/dev/null"),
            ("core.splitIndex", "false"),
        ];
        let mut git = Git {
            root: root.to_owned(),
            overrides: overrides.map(|(name, value)| (name.to_owned(), value)).into(),
            has_filters: false,
        };
        // Even `git status` pipes files through clean filters, and there is no switch for all of them.
        for name in git.fields(&["config", "--list", "--name-only", "-z"])?.iter().map(BString::to_string) {
            if name.starts_with("filter.") {
                git.has_filters = true;
                git.overrides.push((name.clone(), if name.ends_with(".required") { "false" } else { "" }));
            }
        }
        Some(git)
    }

    /// False where git refuses the folder, as it does one of another owner.
    pub fn is_readable(&self) -> bool {
        self.run(&["rev-parse", "--git-dir"], "").is_some()
    }

    pub fn commit(&self, name: &str) -> Option<String> {
        self.lines(&["rev-parse", "--verify", "--quiet", name]).pop()
    }

    pub fn merge_base(&self, one: &str, other: &str) -> Option<String> {
        self.lines(&["merge-base", one, other]).pop()
    }

    /// The files that differ from `HEAD`, untracked ones included.
    pub fn dirty(&self) -> Option<Vec<BString>> {
        let entries = self.fields(&[
            "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all",
        ])?;
        Some(entries.iter().filter_map(|entry| entry.get(3..)).map(BString::from).collect())
    }

    pub fn index(&self) -> Vec<Entry> {
        let Some(modified) = self.fields(&["ls-files", "--modified", "-z"]) else { return Vec::new() };
        let modified: HashSet<_> = modified.into_iter().collect();
        let entry = |line: &BString| {
            let ([tag, mode, id, stage], path) = columns(line)?;
            // Any other tag marks a file that git has been told not to look at.
            let is_clean = tag == "H" && stage == "0" && !modified.contains(&path);
            Some(Entry { path, mode, id, is_clean, size: None })
        };
        let listed = self.fields(&["ls-files", "--stage", "-v", "-z"]).unwrap_or_default();
        let mut entries: Vec<_> = listed.iter().filter_map(entry).collect();
        let sizes = self.sizes(&Vec::from_iter(entries.iter().map(|entry| format!("{}\n", entry.id))));
        let filtered = self.filtered(None);
        for (entry, size) in entries.iter_mut().zip(sizes).filter(|(entry, _)| !filtered.contains(&entry.path)) {
            entry.size = size.map(|size| size as u64);
        }
        entries
    }

    pub fn tree(&self, commit: &str) -> Vec<Entry> {
        self.tree_with(commit, &[]).unwrap_or_default()
    }

    /// With no `from`, every file of `to` is new.
    pub fn differences(&self, from: Option<&str>, to: &str) -> Vec<Difference> {
        let Some(from) = from else {
            let new = |file: Entry| Difference {
                path: file.path,
                old: BString::default(),
                new: file.id,
                is_submodule: file.mode == SUBMODULE,
            };
            return self.tree(to).into_iter().map(new).collect();
        };
        let difference = |[about, path]: &[BString; 2]| Difference::of(about, path.clone());
        let fields = self
            .fields(&["diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--no-renames", from, to])
            .unwrap_or_default();
        fields.as_chunks().0.iter().filter_map(difference).collect()
    }

    /// Where `HEAD` has been, newest first.
    pub fn reflog(&self) -> Vec<Move> {
        let read = |line: &String| {
            let [commit, time, reason] = line.splitn(3, '\t').collect::<Vec<_>>()[..] else { return None };
            // What follows the colon is a commit's subject, which is of no use here and could hold a secret.
            let reason = reason.split(':').next()?.to_owned();
            Some(Move {
                commit: commit.to_owned(),
                seconds: crate::text::between(time, "{", "}")?.parse().ok()?,
                reason,
            })
        };
        self.lines(&["reflog", "show", "-n", "1000", "--date=unix", "--format=%H%x09%gd%x09%gs", "HEAD", "--"])
            .iter()
            .filter_map(read)
            .collect()
    }

    pub fn stashes(&self) -> Vec<String> {
        self.lines(&["reflog", "show", "--format=%H", "refs/stash", "--"])
    }

    /// The commits of `tip` that `base` lacks, each as its short id and its subject.
    pub fn subjects(&self, base: &str, tip: &str) -> Vec<String> {
        self.lines(&["log", "-n", "10", "--format=%h %s", &format!("{base}..{tip}"), "--"])
    }

    /// The newest commits up to `tip` that changed a path, or any if it is empty, outside the folders `without`.
    /// Each is the second in which it was written, and a line with its date and its subject.
    pub fn history(&self, tip: &str, path: &str, without: &[String], most: usize) -> Vec<(i64, String)> {
        let most = most.to_string();
        let within = Some(path).filter(|path| !path.is_empty()).map(|path| format!(":(literal){path}"));
        let paths = Vec::from_iter(
            within.into_iter().chain(without.iter().map(|folder| format!(":(exclude,literal){folder}"))),
        );
        let log = ["log", "-n", &most, "--date=short", "--format=%at %ad %s", tip, "--"];
        let lines = self.lines(&Vec::from_iter(log.into_iter().chain(paths.iter().map(String::as_str))));
        let commit = |(second, rest): (&str, &str)| Some((second.parse().ok()?, rest.to_owned()));
        lines.iter().filter_map(|line| commit(line.split_once(' ')?)).collect()
    }

    /// The commit at which `commit` has the submodule in `folder`.
    pub fn pinned(&self, commit: &str, folder: &BString) -> Option<String> {
        self.commit(&format!("{commit}:{folder}"))
    }

    pub fn tracked(&self) -> Vec<BString> {
        self.fields(&["ls-files", "-z"]).unwrap_or_default()
    }

    /// Whether the index has a file of just this name.
    /// The files that git has been told not to look at on disk, as those outside a sparse checkout.
    pub fn skipped(&self) -> Vec<BString> {
        let listed = self.fields(&["ls-files", "-t", "-z"]).unwrap_or_default();
        listed.iter().filter_map(|entry| entry.strip_prefix(b"S ")).map(BString::from).collect()
    }

    pub fn tracks(&self, path: &str) -> bool {
        let found = self.fields(&["--literal-pathspecs", "ls-files", "-z", "--", path]).unwrap_or_default();
        found.iter().any(|name| name == path)
    }

    pub fn only_on_other_branches(&self) -> Vec<String> {
        self.lines(&["rev-list", "-n", "1000", "--branches", "--not", "HEAD", "--"])
    }

    fn lines(&self, args: &[&str]) -> Vec<String> {
        crate::decode::text(&self.run(args, "").unwrap_or_default()).lines().map(str::to_owned).collect()
    }

    fn fields(&self, args: &[&str]) -> Option<Vec<BString>> {
        Some(split(&self.run(args, "")?))
    }

    fn run(&self, args: &[&str], input: &str) -> Option<Vec<u8>> {
        finish(self.command(args)?, input.as_bytes())
    }

    fn command(&self, args: &[&str]) -> Option<Command> {
        let mut git = process::command("git").ok()?;
        git.arg("--no-pager").args(args).current_dir(&self.root).envs([
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("GIT_NO_LAZY_FETCH", "1"),
            ("LC_ALL", "C"),
            ("GIT_TERMINAL_PROMPT", "0"),
        ]);
        git.env_remove("GIT_DIR")
            .env_remove("GIT_WORK_TREE")
            .env_remove("GIT_INDEX_FILE")
            .env("GIT_CONFIG_COUNT", self.overrides.len().to_string());
        for (index, (name, value)) in self.overrides.iter().enumerate() {
            git.env(format!("GIT_CONFIG_KEY_{index}"), name).env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        Some(git)
    }
}

fn finish(git: Command, input: &[u8]) -> Option<Vec<u8>> {
    process::run(git, input, LIMIT).ok().filter(|output| output.success).map(|output| output.stdout)
}

fn split(output: &[u8]) -> Vec<BString> {
    output.split_str("\0").filter(|field| !field.is_empty()).map(BString::from).collect()
}

/// A line of words, a tab and a path.
fn columns<const N: usize>(line: &[u8]) -> Option<([BString; N], BString)> {
    let (about, path) = line.split_once_str("\t")?;
    Some((words(about)?, path.into()))
}

fn words<const N: usize>(text: &[u8]) -> Option<[BString; N]> {
    Vec::from_iter(text.split_str(" ").map(BString::from)).try_into().ok()
}
