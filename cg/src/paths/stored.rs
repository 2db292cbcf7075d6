//! All that `cg` keeps in its data folder. `CORRECTIONGUY_HOME` may name a folder that has the user's other files,
//! a `bin` or a `sessions` among them, so ours are known by the whole shape of their names.

use super::Home;
use crate::files;
use regex_lite::Regex;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// The corrections, and the history of reviews.
    Database,
    /// Each session's record, and the copies of a project's files.
    Sessions,
    /// What `cg install` or the launcher has put there for the hooks to run.
    Programs,
    Other,
}

/// The pattern of `text::key`, with any extension.
const KEY: &str = r"[0-9a-f]{24}(\.\w+)?";
/// What the tempfile crate names a file or a folder.
const TEMPORARY: &str = r"\.tmp[0-9A-Za-z]{6}";

const FILES: &[(Part, &str)] = &[
    (Part::Database, r"store\.(db|damaged-\d+-\d+\.db)(-wal|-shm|-journal|\.suspect)?|rules-\d+\.index"),
    (Part::Other, r"cg\.log(\.1)?|(store|spool|checks|running)\.lock|doctor\.tmp|codex-models\.json|canary|generation"),
];

/// Each folder, after any inside it, with the pattern of our entries in it. Such an entry is ours with all that it holds.
const FOLDERS: &[(Part, &str, &str)] = &[
    (Part::Database, "spool", r"\d{20}-\d+(\.\w+)?"),
    (Part::Sessions, "sessions", r"[a-z]+-[0-9a-f]{24}(\.\d+)?"),
    (Part::Sessions, "stages", TEMPORARY),
    (Part::Programs, "plugin", r"correctionguy(\.new|\.old)?"),
    (Part::Programs, "bin", r"cg-(current|previous|origin\.(json|lock))|installed|failed|told|path%.*|download\.lock"),
    (Part::Other, "hosts", r"(claude|codex|copilot|cursor|gemini|opencode|pi)(\.misread|-[0-9a-f]{24}\.plugin)?"),
    (Part::Other, "teams", r"[0-9a-f]{1,64}\.(index|settings)"),
    (Part::Other, "notices", r"[0-9a-f]{24}|everywhere"),
    (Part::Other, "checks", KEY),
    (Part::Other, "excused", KEY),
    (Part::Other, "fits", KEY),
    (Part::Other, "parents", KEY),
    (Part::Other, "paused/transcripts", KEY),
    (Part::Other, "paused", KEY),
    (Part::Other, "unheard", KEY),
    (Part::Other, "empty", TEMPORARY),
];

/// The launcher's folders in `bin`, with the pattern of what they hold. Their names are too common to go by.
const OF_DOWNLOADS: (&str, &str) = (r"v\d+\.\d+\.\d+|lock|download", r"cg(\.exe)?|\d+|archive|LICENSE|[A-Z]+\.md");

/// Whether this path in the data folder starts with a name that is listed here.
pub(super) fn is_listed(path: &str) -> bool {
    static FILE: LazyLock<Regex> =
        LazyLock::new(|| whole(&Vec::from_iter(FILES.iter().map(|(_, pattern)| *pattern)).join("|")));
    let first = path.split('/').next().unwrap_or_default();
    FOLDERS.iter().any(|(_, name, _)| *name == first) || FILE.is_match(first)
}

/// Our files and folders that are there now.
pub fn all(home: &Home) -> Vec<(Part, PathBuf)> {
    let of = |part: Part, paths: Vec<PathBuf>| paths.into_iter().map(move |path| (part, path));
    let files = FILES.iter().flat_map(|(part, pattern)| of(*part, matching(home.root(), pattern)));
    let mut found = Vec::from_iter(files.filter(|(_, path)| !path.is_dir()));
    found.extend(FOLDERS.iter().flat_map(|(part, name, pattern)| of(*part, matching(&home.data(name), pattern))));
    found.extend(of(Part::Programs, downloads(home)));

    // A kill can leave half a file beside ours. Among the user's files, one of that name may be another program's.
    for folder in folders(home) {
        let halves = matching(&folder, TEMPORARY);
        let is_known = |path: &PathBuf| found.iter().any(|(_, ours)| ours == path);
        let is_our_folder = |path: &PathBuf| folders(home).any(|ours| ours == *path);
        if files::list(&folder).iter().all(|path| is_known(path) || is_our_folder(path) || halves.contains(path)) {
            let new = Vec::from_iter(halves.into_iter().filter(|path| !is_known(path)));
            found.extend(of(Part::Other, new));
        }
    }
    found
}

/// The versions that the launcher has downloaded, and the folders of a download that is under way.
pub fn downloads(home: &Home) -> Vec<PathBuf> {
    let (name, inside) = OF_DOWNLOADS;
    let is_ours = |folder: &PathBuf| folder.is_dir() && matching(folder, inside) == files::list(folder);
    matching(&home.data("bin"), name).into_iter().filter(is_ours).collect()
}

/// The folders that hold our entries, the data folder last.
pub fn folders(home: &Home) -> impl Iterator<Item = PathBuf> {
    FOLDERS.iter().map(|(_, name, _)| home.data(name)).chain([home.root().to_owned()])
}

fn matching(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    let pattern = whole(pattern);
    let fits = |path: &PathBuf| path.file_name().is_some_and(|name| pattern.is_match(&name.to_string_lossy()));
    files::list(folder).into_iter().filter(fits).collect()
}

fn whole(pattern: &str) -> Regex {
    Regex::new(&format!("^(?:{pattern})$")).expect("the patterns are constants")
}
