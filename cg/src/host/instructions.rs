//! Finds the instruction files that a host loads.

use super::{Host, table::Load};
use crate::{files, json, project::Project};
use std::path::{Path, PathBuf};

/// The files that the host loads when a session starts, the project's own first.
pub fn at_start(host: Host, project: &Project) -> Vec<PathBuf> {
    let places = &host.spec().instructions;
    let own = project.folders().into_iter().flat_map(|folder| in_folder(host, project, folder));
    // A folder above may be a clone too, with this project as its submodule.
    let above = project.root.ancestors().skip(1).flat_map(|folder| look_within(folder, folder, places.above_project));
    let mut found: Vec<_> = own.chain(above).chain(look(&super::home(host), places.in_home)).collect();
    found.extend(memory_index(host, project));
    found.dedup();
    found
}

/// The patterns of the files that the user has told the host not to load.
pub fn excluded(host: Host, project: &Project) -> Vec<String> {
    let Some(exclusions) = &host.spec().instructions.exclusions else { return Vec::new() };
    let in_project = exclusions
        .in_project
        .iter()
        .flat_map(|name| project.folders().into_iter().map(move |folder| folder.join(name)));
    let listed = |path: PathBuf| {
        let mut settings: serde_json::Value = json::parse(&files::read_bytes(&path, 1024 * 1024).ok()?).ok()?;
        serde_json::from_value::<Vec<String>>(settings.get_mut(exclusions.key)?.take()).ok()
    };
    in_project.chain([super::home(host).join(exclusions.in_home)]).filter_map(listed).flatten().collect()
}

fn memory_index(host: Host, project: &Project) -> Option<PathBuf> {
    let folder = super::chats::root(host).join(project.key.replace(|c: char| !c.is_ascii_alphanumeric(), "-"));
    Some(folder.join(host.spec().instructions.memory_index?)).filter(|path| path.is_file())
}

/// The files of one folder of the project. A clone could link one of these names to any file of the user's.
pub fn in_folder(host: Host, project: &Project, folder: &Path) -> Vec<PathBuf> {
    look_within(&project.root, folder, host.spec().instructions.in_project)
}

/// Whether the host loads a file of this name, from the project's root, if it is there.
pub fn would_load(host: Host, name: &Path) -> bool {
    host.spec().instructions.in_project.iter().any(|load| match load {
        Load::File(own) => name == Path::new(own),
        Load::FirstOf(names) => names.iter().any(|own| name == Path::new(own)),
        Load::Rules(folder) => name.starts_with(folder),
    })
}

/// As [`look`], less the links that lead out of `fence`.
fn look_within(fence: &Path, folder: &Path, loads: &[Load]) -> Vec<PathBuf> {
    look(folder, loads).into_iter().filter(|path| files::inside(fence, path).is_some()).collect()
}

fn look(folder: &Path, loads: &[Load]) -> Vec<PathBuf> {
    let existing = |name: &&str| Some(folder.join(name)).filter(|path| path.is_file());
    let is_markdown = |path: &PathBuf| path.extension().is_some_and(|end| end == "md" || end == "mdc");
    let loaded = |load: &Load| match load {
        Load::File(name) => Vec::from_iter(existing(name)),
        Load::FirstOf(names) => Vec::from_iter(names.iter().find_map(existing)),
        Load::Rules(name) => files::walk(&folder.join(name), 3).into_iter().filter(is_markdown).collect(),
    };
    loads.iter().flat_map(loaded).collect()
}
