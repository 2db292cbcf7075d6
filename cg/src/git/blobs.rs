//! The contents of a repository's files: as its objects hold them, and as a checkout would write them.

use super::{Git, LIMIT, finish, split};
use crate::process;
use bstr::{BString, ByteSlice};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// So many bytes of objects are read at once, which stays below the limit on a program's output.
const LARGEST_BATCH: usize = 16 << 20;
const MOMENT: std::time::Duration = std::time::Duration::from_secs(2);

impl Git {
    /// The bytes of each object, unless git lacks it or it is over `limit`.
    pub fn objects(&self, names: &[String], limit: usize) -> Vec<Option<Vec<u8>>> {
        let names: Vec<_> = names.iter().map(|name| format!("{}\n", name.replace('\n', " "))).collect();
        let sizes = self.sizes(&names);
        let mut wanted =
            names.iter().zip(sizes).map(|(name, size)| (name, size.filter(|size| *size <= limit))).peekable();
        let mut blobs = Vec::new();
        while wanted.peek().is_some() {
            let mut bytes = 0;
            let batch: Vec<_> = std::iter::from_fn(|| {
                let next = wanted.next_if(|_| bytes < LARGEST_BATCH)?;
                bytes += next.1.unwrap_or(0);
                Some(next)
            })
            .collect();
            blobs.extend(self.batch(&batch));
        }
        blobs
    }

    /// Reads the objects that have a size.
    fn batch(&self, objects: &[(&String, Option<usize>)]) -> Vec<Option<Vec<u8>>> {
        let names: String = objects.iter().filter(|(_, size)| size.is_some()).map(|(name, _)| name.as_str()).collect();
        let output = self.run(&["cat-file", "--batch=-"], &names).unwrap_or_default();
        let mut end = 0;
        let blob = |(_, size): &(&String, Option<usize>)| {
            // Each comes as "-", a newline, its bytes and a newline.
            let start = end + 2;
            end = start + (*size)? + 1;
            output.get(start..end - 1).map(<[u8]>::to_vec)
        };
        objects.iter().map(blob).collect()
    }

    /// `names` end in a newline. One that git does not know has no size.
    pub(super) fn sizes(&self, names: &[String]) -> Vec<Option<usize>> {
        let output =
            self.run(&["cat-file", "--buffer", "--batch-check=%(objectsize)"], &names.concat()).unwrap_or_default();
        let mut sizes: Vec<_> = crate::decode::text(&output).lines().map(|size| size.parse().ok()).collect();
        sizes.resize(names.len(), None);
        sizes
    }

    /// The files of an index that a filter would change on their way to the disk.
    pub(super) fn filtered(&self, index: Option<&Path>) -> HashSet<BString> {
        let list = || {
            let mut git = self.command(&["ls-files", "-z", "--", ".", ":(exclude,attr:!filter)"])?;
            git.envs(index.map(|index| ("GIT_INDEX_FILE", index)));
            finish(git, b"")
        };
        split(&self.has_filters.then(list).flatten().unwrap_or_default()).into_iter().collect()
    }

    /// Writes blobs into the empty `folder`, each as a checkout would at its path. It returns where a path has come to
    /// lie, which is nowhere for one that has a filter.
    pub fn check_out(&self, files: &[(&[u8], String)], folder: &Path) -> impl Fn(&[u8]) -> Option<PathBuf> + use<> {
        let (index, tree) = (folder.join("index"), folder.join("tree"));
        let entries = files.iter().flat_map(|(path, id)| [format!("100644 {id}\t").as_bytes(), path, b"\0"].concat());
        let prefix = format!("--prefix={}/", tree.display());
        for (args, input) in [
            (["update-index", "-z", "--index-info"], entries.collect()),
            (["checkout-index", "--all", &prefix], Vec::new()),
        ] {
            self.command(&args).and_then(|mut git| {
                git.env("GIT_INDEX_FILE", &index);
                finish(git, &input)
            });
        }
        let filtered = self.filtered(Some(&index));
        move |path| Some(tree.join(path.to_path().ok()?)).filter(|file| file.is_file() && !filtered.contains(path))
    }

    /// Writes a blob of any size to a file, and says whether that worked.
    pub fn write_blob(&self, id: &str, to: &Path) -> bool {
        let written =
            self.command(&["cat-file", "blob", id]).is_some_and(|git| process::run_into(git, to, LIMIT).is_ok());
        if !written {
            let _ = std::fs::remove_file(to);
        }
        written
    }

    /// A line for each object that a reference, the reflog or the index leads to: its id and, for a file, a name.
    /// `None` if the history is too long to go through in a moment.
    pub fn named_objects(&self) -> Option<String> {
        self.at_once(&["rev-list", "--objects", "--all", "--reflog", "--indexed-objects"])
    }

    /// The id of every file's content that the repository holds, whether or not anything leads to it.
    pub fn all_blobs(&self) -> Option<Vec<String>> {
        let all = self.at_once(&[
            "cat-file",
            "--batch-all-objects",
            "--unordered",
            "--batch-check=%(objecttype) %(objectname)",
        ])?;
        Some(all.lines().filter_map(|line| line.strip_prefix("blob ")).map(str::to_owned).collect())
    }

    fn at_once(&self, args: &[&str]) -> Option<String> {
        Some(crate::decode::text(&self.bytes_at_once(args)?).into_owned())
    }

    pub(super) fn bytes_at_once(&self, args: &[&str]) -> Option<Vec<u8>> {
        Some(process::run(self.command(args)?, b"", MOMENT).ok().filter(|output| output.success)?.stdout)
    }

    /// For each path, whether `HEAD` has it.
    pub fn are_committed(&self, paths: &[&Path]) -> Vec<bool> {
        let name = |path: &&Path| format!("HEAD:{}\n", path.to_string_lossy().replace('\n', " "));
        self.sizes(&Vec::from_iter(paths.iter().map(name))).iter().map(Option::is_some).collect()
    }
}
