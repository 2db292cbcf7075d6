//! A project that stands where another once stood starts clean.

use super::rules::excused;
use crate::runs::Catalogue;
use crate::store::Store;
use crate::{notices, paths, paths::Home, project::Project, text};
use anyhow::Result;

/// Files all that was kept of the earlier project under a name of its own. Returns what to tell the user.
pub fn settle(home: &Home, project: &Project) -> Result<Option<String>> {
    if !Store::read(home)?.map_or(Ok(false), |store| store.has_predecessor(project))? {
        return Ok(None);
    }
    let store = Store::open(home)?;
    store.take_spool(home)?;
    let moved = store.edit(|editor| editor.enter(project))?;
    notices::delete(home, Some(project), |_| true)?;
    let _ = std::fs::remove_dir_all(notices::unheard_folder(home, project));
    for file in [Catalogue::file(home, project), excused::folder(home).join(project.file_name())] {
        let _ = std::fs::remove_file(file);
    }
    Ok((moved > 0).then(|| {
        format!(
            "Another project stood at this path, and left {0}. Nothing of that holds here. `{1} list --all` shows it, and \
             `{1} edit ID --project` moves a correction here.",
            text::count(moved, "correction"),
            paths::program()
        )
    }))
}
