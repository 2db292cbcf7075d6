//! Removing corrections from every place where `cg` keeps text.

use super::Saved;
use crate::correction::Correction;
use crate::runs::Catalogue;
use crate::store::Store;
use crate::{correction, files, notices, paths, paths::Home, project::Project, quotation::Quotation, session};
use anyhow::Result;
use std::fs;
use std::path::{Path, PathBuf};

const GENERATION: &str = "generation";

pub enum Target<'a> {
    Some(Vec<Correction>),
    Project(&'a Project),
    All,
}

/// A value that changes with each forget. A capture that began under another value saves nothing.
pub fn generation(home: &Home) -> String {
    fs::read_to_string(home.data(GENERATION)).unwrap_or_default()
}

/// The way back from a save. Forgetting a repeated correction takes the earlier one too, so that is no undo.
pub fn way_back(saved: Saved) -> String {
    let label = if matches!(saved, Saved::New(_)) { "Undo" } else { "To delete it altogether" };
    format!("{label}: {} forget {} --yes", paths::program(), saved.id())
}

/// Removes the target for good. Returns the corrections that it had retired, which are in use again.
pub fn run(home: &Home, target: &Target) -> Result<Vec<i64>> {
    let stamp = format!("{}-{}", jiff::Timestamp::now().as_nanosecond(), std::process::id());
    files::replace(&home.data(GENERATION), stamp.as_bytes())?;
    let store = Store::open(home)?;
    store.take_spool(home)?;
    let mut restored = Vec::new();
    // The corrections go last, so that the command can be run again if an earlier step fails.
    match target {
        Target::Some(doomed) => {
            for correction in doomed {
                delete_copies(home, &store, correction)?;
            }
            delete_damaged_stores(home, target)?;
            restored = delete_rows(&store, doomed)?;
        }
        Target::Project(_) | Target::All => {
            let project = if let Target::Project(project) = target { Some(*project) } else { None };
            notices::delete(home, project, |_| true)?;
            for folder in session::folders(home, project) {
                files::deleted(&folder, fs::remove_dir_all(&folder))?;
            }
            for folder in [Catalogue::folder(home), super::rules::excused::folder(home)] {
                let own =
                    project.map_or_else(|| files::list(&folder), |project| vec![folder.join(project.file_name())]);
                own.iter().try_for_each(|path| files::deleted(path, fs::remove_file(path)))?;
            }
            super::rules::discard_indexes(home);
            crate::sandbox::clear_away(home.root());
            delete_logs(home, |_| true)?;
            delete_damaged_stores(home, target)?;
            store.clear(project.map(|project| keys(&store, project)).transpose()?.as_deref())?;
        }
    }
    store.purge()?;
    Ok(restored)
}

/// What counts as the project's. An imported record may know only the subfolder where it was said.
pub fn keys(store: &Store, project: &Project) -> Result<Vec<String>> {
    Ok(store.reach(project)?.own.into_iter().chain(super::import::subfolders(project)).collect())
}

/// The stores that were set aside and hold the target. They cannot be edited, so they go whole.
pub fn damaged_stores(home: &Home, target: &Target) -> Vec<PathBuf> {
    let needles: Vec<_> = match target {
        Target::All => return Store::set_aside_files(home),
        Target::Project(project) => correction::keys(project).iter().map(|key| Quotation::exactly(key)).collect(),
        Target::Some(doomed) => doomed.iter().map(|old| Quotation::of(&old.text)).collect(),
    };
    let holds = |path: &PathBuf| fs::read(path).is_ok_and(|bytes| needles.iter().any(|needle| needle.is_in(&bytes)));
    Store::set_aside_files(home).into_iter().filter(holds).collect()
}

fn delete_damaged_stores(home: &Home, target: &Target) -> Result<()> {
    damaged_stores(home, target).iter().try_for_each(|path| files::deleted(path, fs::remove_file(path)))
}

/// Deletes the log files that `doomed` picks. A model's malformed answer is logged, and may repeat what it was asked.
fn delete_logs(home: &Home, doomed: impl Fn(&str) -> bool) -> Result<()> {
    let picked = |path: &PathBuf| fs::read(path).is_ok_and(|log| doomed(&crate::decode::text(&log)));
    let logs = ["cg.log", "cg.log.1"].map(|name| home.data(name));
    logs.into_iter().filter(picked).try_for_each(|path| files::deleted(&path, fs::remove_file(&path)))
}

fn delete_copies(home: &Home, store: &Store, doomed: &Correction) -> Result<()> {
    // It could have been shown in any project if it is global or knows only its folder's mark, or in any clone of its own.
    let known = Path::new(&doomed.project).is_absolute() && !store.is_seen_elsewhere(&doomed.project)?;
    let project = known.then(|| Project { key: doomed.project.clone(), ..Project::default() });
    let words = Quotation::of(&doomed.text);
    session::scrub(home, project.as_ref(), &words)?;
    delete_logs(home, |log| words.is_quoted_by(log))?;
    let number = format!("#{}:", doomed.id);
    notices::delete(home, project.as_ref(), |line| line.contains(&number) || words.is_quoted_by(line))?;
    let key = project.as_ref().map(|project| project.key.as_str());
    store.delete_reviews(key, |text| words.is_quoted_by(text))
}

fn delete_rows(store: &Store, doomed: &[Correction]) -> Result<Vec<i64>> {
    let quotations: Vec<_> = doomed.iter().map(|old| Quotation::of(&old.text)).collect();
    store.edit(|editor| {
        doomed.iter().try_for_each(|old| editor.delete(old.id))?;
        let mut restored = Vec::new();
        for project in doomed.iter().map(|old| &old.project).collect::<std::collections::BTreeSet<_>>() {
            for other in editor.in_project(project)? {
                let mut kept = other.clone();
                // The message before a correction is its request, and may itself have been a correction.
                if quotations.iter().any(|words| words.is_quoted_by(&other.request)) {
                    kept.request.clear();
                }
                if kept.retired_by.take_if(|by| doomed.iter().any(|old| old.id == *by)).is_some() {
                    restored.push(kept.id);
                }
                if kept != other {
                    editor.put(&kept)?;
                }
            }
        }
        Ok(restored)
    })
}
