//! What a stage leaves out. A script could print a secret in any encoding, so secrets are not there at all.

use super::objects;
use super::surroundings::{is_build_folder, is_dependency_folder};
use crate::config::{PROJECT_FILE, PrivateFolders};
use crate::files;
use crate::git::Git;
use crate::project::{self, Project};
use crate::redact::secret_files::{is_code, is_public, is_secret_file};
use crate::sandbox::{self, Body, Entry, Layout, View};
use crate::tree::{Met, Walk};
use crate::workspace::name::Name;
use crate::workspace::snapshot::{Checkout, State};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

/// Whom a stage is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    Checks,
    /// A reviewer's scripts.
    Probes,
}

/// The layout that keeps the secrets from an audience, but for those in `shown`.
pub fn from(audience: Audience, checkout: &Checkout, view: &View, shown: &[PathBuf], own_folder: &Path) -> Layout {
    let mut entered = view.borrowed.clone();
    let mut suspects: Vec<_> = checkout.secret_files().filter(|name| !is_public(&checkout.path(name))).collect();
    let mut absent = Vec::new();
    for name in checkout.ignored() {
        let path = checkout.path(name);
        let Ok(data) = path.symlink_metadata() else { continue };
        match (data.is_dir(), audience) {
            (true, Audience::Probes) if !is_dependency_folder(&path) && !is_build_folder(&path) => absent.push(path),
            (true, _) => entered.push(path),
            // A link shows only what is in sight anyway.
            _ if data.is_symlink() => {}
            _ if is_secret_file(&name.to_string()) || !is_code(&path) => suspects.push(name),
            _ => {}
        }
    }
    let committed = if audience == Audience::Checks { committed(checkout, &suspects) } else { Vec::new() };
    absent.extend(suspects.iter().filter(|name| !committed.contains(name)).map(|name| checkout.path(name)));
    absent.extend(own_folder.starts_with(&checkout.root).then(|| own_folder.to_owned()));
    let (secrets, repositories) = search(&entered);
    // A repository may track files in a folder that it ignores.
    let is_tracked = |path: &PathBuf| committed.iter().any(|name| checkout.path(name) == *path);
    absent.extend(secrets.into_iter().filter(|path| !is_tracked(path)));
    let repositories = Vec::from_iter(repositories.into_iter().chain(checkout.repositories()));
    if audience == Audience::Probes {
        absent.extend(also_from_models(checkout, &repositories));
    }
    let settings = repositories.iter().flat_map(|root| git_settings(root));
    let settings = Vec::from_iter(settings.filter(|(path, _)| !absent.iter().any(|gone| path.starts_with(gone))));
    let mut layout: Layout = absent.into_iter().map(|path| (path, Entry::Absent)).chain(settings).collect();
    layout.retain(|path, _| !shown.iter().any(|shown| path.starts_with(shown)));
    layout
}

/// The folders that no model may see, and what git's objects hold of those and of secrets.
fn also_from_models(checkout: &Checkout, repositories: &[PathBuf]) -> Vec<PathBuf> {
    let private = PrivateFolders::around(&Project::of(&checkout.root));
    let is_settings = |name: &Name| name.ends_with(PROJECT_FILE.as_bytes());
    let settings = checkout.files_if(is_settings).chain(checkout.ignored().filter(|name| is_settings(name)));
    let folders: Vec<_> =
        settings.filter_map(|name| Some(private.holding_file(&checkout.path(name))?.to_owned())).collect();
    let of_repository = |root: &PathBuf| {
        let is_private = |name: &str| folders.iter().any(|folder| root.join(name).starts_with(folder));
        objects::to_hide(root, |name| is_secret_file(name) || is_private(name))
    };
    [Vec::from_iter(repositories.iter().flat_map(of_repository)), folders].concat()
}

/// Takes out what an earlier snapshot would put back.
pub fn hide_secret_names(layout: &mut Layout, root: &Path) {
    let is_secret = |path: &Path| is_secret_file(&path.strip_prefix(root).unwrap_or(path).to_string_lossy());
    let secrets = layout.iter_mut().filter(|(path, entry)| matches!(entry, Entry::File(..)) && is_secret(path));
    secrets.for_each(|(_, entry)| *entry = Entry::Absent);
}

/// Those that the last commit has, under this name or, if they were moved, under their last.
fn committed<'a>(checkout: &Checkout, names: &[&'a Name]) -> Vec<&'a Name> {
    let all = &checkout.snapshots;
    let watched: Vec<_> = names.iter().filter(|name| matches!(checkout.state(name), State::File(_))).collect();
    let mut found = Vec::new();
    for root in checkout.repositories() {
        let is_its = |name: &Name| all.repository_of(name).is_some_and(|own| checkout.path(&own.folder) == root);
        let mut asked = Vec::new();
        for name in watched.iter().filter(|name| is_its(name)) {
            let earlier =
                all.events.iter().filter(|event| event.name == ***name).filter_map(|event| event.moved_from.as_ref());
            asked.extend(
                earlier.map(|(from, _)| from).chain([**name]).map(|known_as| (**name, checkout.path(known_as))),
            );
        }
        let Some(git) = (!asked.is_empty()).then(|| Git::open(&root)).flatten() else { continue };
        let paths: Vec<_> = asked.iter().map(|(_, path)| path.strip_prefix(&root).unwrap_or(path)).collect();
        found.extend(asked.iter().zip(git.are_committed(&paths)).filter(|(_, is)| *is).map(|((name, _), _)| *name));
    }
    found
}

/// The files that are named like secrets at any depth of these folders, and the repositories there.
fn search(folders: &[PathBuf]) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let ((secret, secrets), (repository, repositories)) = (mpsc::channel(), mpsc::channel());
    for folder in folders {
        // A branch may have any name.
        if project::is_git_folder(folder) {
            continue;
        }
        let above = folder.parent().map_or(0, |above| above.as_os_str().len());
        let visit = |path: &Path, met: Met| {
            let is_secret = || is_secret_file(path.to_string_lossy().get(above..).unwrap_or_default());
            match met {
                Met::File(_) if is_secret() && !is_public(path) => drop(secret.send(path.to_owned())),
                Met::Repository => drop(repository.send(path.to_owned())),
                _ => {}
            }
            ControlFlow::Continue(())
        };
        let _ = Walk { visit: &visit, takes_all: true, is_large: true, avoids: Path::new("") }.run(folder);
    }
    (secrets.try_iter().collect(), repositories.try_iter().collect())
}

/// A repository's files of settings that have a login, each without it.
fn git_settings(root: &Path) -> Vec<(PathBuf, Entry)> {
    let (mut folders, mut cleaned) = (vec![project::common_folder(root)], Vec::new());
    while let Some(folder) = folders.pop() {
        let is_git_folder = folder.join("HEAD").is_file();
        let inner =
            if is_git_folder { vec![folder.join("worktrees"), folder.join("modules")] } else { files::list(&folder) };
        folders.extend(inner.into_iter().filter(|path| path.symlink_metadata().is_ok_and(|data| data.is_dir())));
        for path in ["config", "config.worktree", "credentials"].map(|name| folder.join(name)) {
            let Ok(text) = files::read_text(&path, 1 << 20) else { continue };
            let clean = sandbox::without_logins(&text);
            cleaned.extend(
                (clean.trim() != text.trim()).then(|| (path, Entry::File(0o644, Body::Bytes(clean.as_bytes().into())))),
            );
        }
    }
    cleaned
}
