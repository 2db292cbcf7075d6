//! Reads a repository without writing to it, and without running any program that its settings name.

use crate::process;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

const LIMIT: Duration = Duration::from_secs(15);

pub struct Git {
    root: PathBuf,
    overrides: Vec<(String, &'static str)>,
}

/// A file in a commit.
#[derive(PartialEq)]
pub enum Blob {
    Absent,
    /// It is there, but too large, or git failed to give it.
    Unread,
    Bytes(Vec<u8>),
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
        ];
        let mut git =
            Git { root: root.to_owned(), overrides: overrides.map(|(name, value)| (name.to_owned(), value)).into() };
        // Even `git status` pipes files through clean filters, and there is no switch for all of them.
        for name in git.names(&["config", "--list", "--name-only", "-z"])? {
            if name.starts_with("filter.") {
                git.overrides.push((name.clone(), if name.ends_with(".required") { "false" } else { "" }));
            }
        }
        Some(git)
    }

    pub fn head(&self) -> Option<String> {
        self.lines(&["rev-parse", "--verify", "--quiet", "HEAD"]).pop()
    }

    /// The files that differ from `HEAD`, untracked ones included.
    pub fn dirty(&self) -> Option<BTreeSet<String>> {
        let entries = self.names(&[
            "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all",
        ])?;
        Some(entries.iter().filter_map(|entry| entry.get(3..)).map(str::to_owned).collect())
    }

    pub fn committed_since(&self, base: Option<&str>) -> Vec<String> {
        match base {
            Some(base) => self.names(&["diff-tree", "-r", "-z", "--name-only", "--no-renames", base, "HEAD"]),
            None => self.names(&["ls-tree", "-r", "-z", "--name-only", "HEAD"]),
        }
        .unwrap_or_default()
    }

    /// Where `HEAD` has been, newest first: the commit, when, and why, with tabs between.
    pub fn reflog(&self) -> Vec<String> {
        self.lines(&["reflog", "show", "-n", "1000", "--date=unix", "--format=%H%x09%gd%x09%gs", "HEAD"])
    }

    /// Each file as it is in `commit`. One over `limit` bytes is not read.
    pub fn contents(&self, commit: &str, paths: &[&String], limit: usize) -> Vec<Blob> {
        let names: Vec<_> = paths.iter().map(|path| format!("{commit}:{}\n", path.replace('\n', " "))).collect();
        let sizes = self.sizes(&names);
        let wanted = names.iter().zip(&sizes).filter(|(_, size)| size.is_some_and(|size| size <= limit));
        let wanted: String = wanted.map(|(name, _)| name.as_str()).collect();
        let output = self.run(&["cat-file", "--batch=-"], &wanted).unwrap_or_default();
        let mut end = 0;
        let blob = |size: Option<usize>| match size {
            None => Blob::Absent,
            Some(size) if size > limit => Blob::Unread,
            // Each comes as "-", a newline, its bytes and a newline.
            Some(size) => {
                let start = end + 2;
                end = start + size + 1;
                output.get(start..start + size).map_or(Blob::Unread, |bytes| Blob::Bytes(bytes.to_vec()))
            }
        };
        sizes.into_iter().map(blob).collect()
    }

    /// `names` end in a newline. One that git does not know has no size.
    fn sizes(&self, names: &[String]) -> Vec<Option<usize>> {
        let output = self.run(&["cat-file", "--batch-check=%(objectsize)"], &names.concat()).unwrap_or_default();
        let mut sizes: Vec<_> = String::from_utf8_lossy(&output).lines().map(|size| size.parse().ok()).collect();
        sizes.resize(names.len(), None);
        sizes
    }

    fn lines(&self, args: &[&str]) -> Vec<String> {
        String::from_utf8_lossy(&self.run(args, "").unwrap_or_default()).lines().map(str::to_owned).collect()
    }

    fn names(&self, args: &[&str]) -> Option<Vec<String>> {
        Some(String::from_utf8_lossy(&self.run(args, "")?).split_terminator('\0').map(str::to_owned).collect())
    }

    fn run(&self, args: &[&str], input: &str) -> Option<Vec<u8>> {
        let mut git = process::command("git").ok()?;
        git.arg("--no-pager").args(args).current_dir(&self.root).envs([
            ("GIT_OPTIONAL_LOCKS", "0"),
            ("GIT_NO_LAZY_FETCH", "1"),
            ("GIT_TERMINAL_PROMPT", "0"),
        ]);
        git.env_remove("GIT_DIR")
            .env_remove("GIT_WORK_TREE")
            .env_remove("GIT_INDEX_FILE")
            .env("GIT_CONFIG_COUNT", self.overrides.len().to_string());
        for (index, (name, value)) in self.overrides.iter().enumerate() {
            git.env(format!("GIT_CONFIG_KEY_{index}"), name).env(format!("GIT_CONFIG_VALUE_{index}"), value);
        }
        process::run(git, input.as_bytes(), LIMIT).ok().filter(|output| output.success).map(|output| output.stdout)
    }
}
