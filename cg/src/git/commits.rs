//! Which versions of files the commits and the stashes hold.

use super::{Difference, Entry, Git, columns, finish, split};
use bstr::{BString, ByteSlice};
use std::collections::HashSet;

/// More paths than this do not go on a command line.
const MOST_PATHS: usize = 100;
const MOST_COMMITS: &str = "200";
const RAW_LOG: [&str; 8] =
    ["log", "-m", "--root", "--raw", "-z", "--no-abbrev", "--no-renames", "--format=%x00commit %H %P%x00"];

pub struct Commit {
    pub id: String,
    pub parents: Vec<String>,
    pub files: Vec<Difference>,
}

impl Git {
    pub fn first_commit(&self) -> Option<String> {
        self.lines(&["rev-list", "--max-parents=0", "--first-parent", "HEAD"]).pop()
    }

    /// Whether a commit up to `tip` has put this text into a file, or taken it out.
    pub fn has_had(&self, tip: &str, path: &str, text: &str) -> bool {
        let (text, path) = (format!("-S{text}"), format!(":(literal){path}"));
        !self.lines(&["log", "-1", "--format=%H", "--no-textconv", &text, tip, "--", &path]).is_empty()
    }

    /// The files of a commit, among which are all of `paths` that it has. `None` if git cannot tell.
    pub fn tree_with(&self, commit: &str, paths: &[&[u8]]) -> Option<Vec<Entry>> {
        let mut args = vec!["--literal-pathspecs", "ls-tree", "-r", "-z", commit, "--"];
        args.extend(as_arguments(paths).unwrap_or_default());
        let entry = |line: &BString| {
            columns(line).map(|([mode, _, id], path)| Entry { path, mode, id, is_clean: false, size: None })
        };
        Some(self.fields(&args)?.iter().filter_map(entry).collect())
    }

    /// The newest commits that `base` lacks, of all references and of these stashes.
    pub fn commits_beside(&self, base: Option<&str>, stashes: &[String]) -> Option<Vec<Commit>> {
        let tips = stashes.iter().cloned().chain(base.map(|base| format!("^{base}")));
        let args = [&RAW_LOG[..], &["-n", MOST_COMMITS, "--all", "--stdin"]].concat();
        Some(commits(&self.run(&args, &String::from_iter(tips.map(|tip| tip + "\n")))?))
    }

    /// The commits up to `tip` that changed one of these paths, if the history can be gone through in a moment.
    pub fn commits_of(&self, tip: &str, paths: &[&[u8]]) -> Vec<Commit> {
        let paths = as_arguments(&paths[..paths.len().min(MOST_PATHS)]).unwrap_or_default();
        let args = [&["--literal-pathspecs"], &RAW_LOG[..], &["-n", MOST_COMMITS, tip, "--"], &paths].concat();
        commits(&self.bytes_at_once(&args).unwrap_or_default())
    }

    /// The stashes that a rebase or a merge holds until it ends.
    pub fn autostashes(&self) -> Vec<String> {
        let folder = crate::project::private_folder(&self.root);
        let of_rebase = ["rebase-merge", "rebase-apply"]
            .map(|name| crate::files::read_text(&folder.join(name).join("autostash"), 100).ok());
        let ids = of_rebase
            .into_iter()
            .flatten()
            .filter_map(|id| self.commit(&format!("{}^{{commit}}", id.trim().trim_start_matches('-'))));
        ids.chain(self.commit("MERGE_AUTOSTASH")).collect()
    }

    /// For each id, whether the repository has that object, whether or not anything leads to it.
    pub fn has_objects(&self, ids: &[String]) -> Vec<bool> {
        self.sizes(&Vec::from_iter(ids.iter().map(|id| format!("{id}\n")))).iter().map(Option::is_some).collect()
    }

    /// Those of these files that git stores in another form than they have on disk, apart from their line endings.
    pub fn converted(&self, paths: &[&[u8]]) -> HashSet<BString> {
        let input = Vec::from_iter(paths.iter().flat_map(|path| [*path, b"\0"].concat()));
        let git = self.command(&["check-attr", "--stdin", "-z", "filter", "ident", "working-tree-encoding"]);
        let fields = split(&git.and_then(|git| finish(git, &input)).unwrap_or_default());
        let set = fields.as_chunks().0.iter().filter(|[_, _, value]| value != "unspecified" && value != "unset");
        set.map(|[path, ..]| path.clone()).collect()
    }
}

fn as_arguments<'a>(paths: &[&'a [u8]]) -> Option<Vec<&'a str>> {
    paths.iter().map(|path| path.to_str().ok().filter(|_| paths.len() <= MOST_PATHS)).collect()
}

/// Reads the output of [`RAW_LOG`]. A merge comes once for each of its parents.
fn commits(output: &[u8]) -> Vec<Commit> {
    let mut commits: Vec<Commit> = Vec::new();
    let mut fields = split(output).into_iter();
    while let Some(field) = fields.next() {
        let field = field.trim_ascii();
        if let Some(ids) = field.strip_prefix(b"commit ") {
            let mut ids = ids.fields().map(|id| id.to_str_lossy().into_owned());
            commits.extend(ids.next().map(|id| Commit { id, parents: ids.collect(), files: Vec::new() }));
        } else if let Some(commit) = commits.last_mut().filter(|_| field.starts_with(b":")) {
            commit.files.extend(fields.next().and_then(|path| Difference::of(field, path)));
        }
    }
    commits
}
