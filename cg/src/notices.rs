//! Lines for the user that wait, a file each, until a session of the project can show them.

use crate::{files, paths::Home, project::Project, redact::redact, text};
use std::fs;
use std::path::{Path, PathBuf};

const FOLDER: &str = "notices";
const EVERYWHERE: &str = "everywhere";
const MOST_SHOWN: usize = 10;

pub fn post(home: &Home, project: &Project, text: &str) {
    write(&folder(home, project), text);
}

/// For what concerns every project. The first to look shows it.
pub fn post_everywhere(home: &Home, text: &str) {
    write(&home.data(FOLDER).join(EVERYWHERE), text);
}

/// The waiting lines, oldest first. Each goes to one caller only.
pub fn take(home: &Home, project: &Project) -> Vec<String> {
    let mut lines = [take_everywhere(home), drain(&folder(home, project))].concat();
    if lines.len() > MOST_SHOWN {
        let more = lines.split_off(MOST_SHOWN).len();
        lines.push(format!("And {more} more. `{} list` shows what is saved.", crate::paths::program()));
    }
    lines
}

pub fn take_everywhere(home: &Home) -> Vec<String> {
    drain(&home.data(FOLDER).join(EVERYWHERE))
}

/// Deletes the waiting lines that `doomed` picks, in one project or in all.
pub fn delete(home: &Home, project: Option<&Project>, doomed: impl Fn(&str) -> bool) -> anyhow::Result<()> {
    let top = project.map_or_else(|| home.data(FOLDER), |project| folder(home, project));
    let picked = |path: &PathBuf| fs::read_to_string(path).is_ok_and(|line| doomed(&line));
    files::walk(&top, 1).into_iter().filter(picked).try_for_each(|path| files::deleted(&path, fs::remove_file(&path)))
}

/// It holds an empty file for each session of the project whose last block nobody may have heard of.
pub fn unheard_folder(home: &Home, project: &Project) -> PathBuf {
    home.data("unheard").join(project.file_name())
}

fn folder(home: &Home, project: &Project) -> PathBuf {
    home.data(FOLDER).join(project.file_name())
}

fn write(folder: &Path, line: &str) {
    let name = format!("{:020}-{}.txt", jiff::Timestamp::now().as_nanosecond(), std::process::id());
    if let Err(error) = files::replace(&folder.join(name), redact(&text::printable(line)).as_bytes()) {
        tracing::warn!("a notice was lost: {error:#}");
    }
}

fn drain(folder: &Path) -> Vec<String> {
    let whole = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "txt");
    // Of two readers, only one can remove the file.
    let claim = |path: PathBuf| fs::read_to_string(&path).ok().filter(|_| fs::remove_file(&path).is_ok());
    files::list(folder).into_iter().filter(whole).filter_map(claim).collect()
}
