//! What a checkout needs besides its own files: its git folder, its dependencies and the programs on the PATH.

use super::withheld::Audience;
use crate::project::{self, Project};
use crate::redact::secret_files::{is_code, is_lockfile};
use crate::sandbox::{self, Toolchains, View};
use crate::tree::{Met, Walk};
use crate::workspace::name::Name;
use crate::workspace::snapshot::{Checkout, last_change};
use crate::{config::Settings, env, files, paths, text};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

/// Folders of installed packages. A virtualenv may have any name.
const DEPENDENCY_FOLDERS: &[&str] = &["node_modules", "vendor", ".yarn", "deps", "Pods", ".bundle"];
/// Folders that builds write to, where they do not mark them as caches.
const BUILD_FOLDERS: &[&str] = &["build", "dist", "out", "lib", "bin", "obj", "target", "_build", ".build", ".next"];
/// Tools write these among the dependencies whenever they run.
const RUN_CACHES: &[&str] = &["__pycache__", ".cache", ".vite", ".vite-temp", ".tmp"];

#[derive(Clone)]
pub struct Surroundings {
    checkout: Checkout,
    /// Inside the checkout or not, each by its real path.
    dependencies: Vec<PathBuf>,
    /// What the user's settings add.
    pub(super) exposed: Vec<PathBuf>,
}

impl Surroundings {
    pub fn of(checkout: &Checkout, settings: &Settings) -> Surroundings {
        let own = checkout.ignored().chain(checkout.links()).map(|name| checkout.path(name));
        // Node looks for packages in every folder above.
        let above = checkout.root.ancestors().skip(1).map(|folder| folder.join("node_modules"));
        let active = env::variable("VIRTUAL_ENV").map(PathBuf::from);
        let mut dependencies: Vec<_> =
            own.chain(above).chain(active).filter(|path| is_dependency_folder(path)).collect();
        dependencies =
            dependencies.iter().map(|path| files::real(path)).filter(|real| is_dependency_folder(real)).collect();
        dependencies.sort();
        dependencies.dedup();
        let exposed = settings.expose.iter().map(|path| paths::without_dots(&checkout.root.join(paths::expand(path))));
        Surroundings { checkout: checkout.clone(), dependencies, exposed: exposed.collect() }
    }

    pub(super) fn view(&self, audience: Audience, own_folder: &Path) -> View {
        let root = &self.checkout.root;
        let of_git = self
            .checkout
            .repositories()
            .map(|root| project::common_folder(&root))
            .filter(|folder| project::is_git_folder(folder));
        // A build folder that several checkouts share.
        let linked = self.checkout.ignored().chain(self.checkout.links()).map(|name| self.checkout.path(name));
        let linked = linked.filter(|path| path.is_symlink() && path.join("CACHEDIR.TAG").exists());
        let mut borrowed: Vec<_> =
            of_git.chain(self.dependencies.iter().cloned()).chain(linked.map(|link| files::real(&link))).collect();
        let exposed = match audience {
            Audience::Checks => &self.exposed[..],
            // They are searched for secrets, as all that is borrowed is.
            Audience::Probes => {
                borrowed.extend(self.exposed.iter().filter(|path| path.is_dir()).map(|path| files::real(path)));
                &[]
            }
        };
        let is_too_wide = |folder: &Path| {
            root.starts_with(folder) || own_folder.starts_with(folder) || Project::of(folder).holds_home()
        };
        borrowed.retain(|folder| !folder.starts_with(root) && !is_too_wide(folder));
        let interpreters: Vec<_> = self.dependencies.iter().map(|folder| folder.join("bin/python")).collect();
        View {
            workspace: root.clone(),
            borrowed,
            toolchains: Toolchains::find(root, &interpreters, exposed, own_folder),
        }
    }

    /// It differs if a folder of dependencies has come or gone, or a command would get other variables.
    pub fn fingerprint(&self) -> u64 {
        text::fingerprint(&format!("{:?} {:?}", self.dependencies, sandbox::variables(&self.checkout.root)))
    }

    /// Whether a lockfile or an installed package has changed since this time, in milliseconds.
    pub fn have_dependencies_changed_since(&self, time: i64) -> bool {
        let locks = |name: &Name| is_lockfile(&name.to_string());
        let names = self.checkout.files_if(locks).chain(self.checkout.ignored().filter(|name| locks(name)));
        let mut lockfiles = names.map(|name| self.checkout.path(name));
        lockfiles.any(|path| is_newer(&path, time)) || self.dependencies.iter().any(|folder| holds_newer(folder, time))
    }

    /// Whether anything has changed since then that a run sees and the snapshots do not: the dependencies, generated
    /// code, or a program.
    pub fn have_changed_since(&self, time: i64) -> bool {
        sandbox::programs().iter().any(|path| is_newer(path, time)) || self.have_ignored_files_changed_since(time)
    }

    pub(super) fn has_dependencies(&self) -> bool {
        !self.dependencies.is_empty()
    }

    pub(super) fn have_ignored_files_changed_since(&self, time: i64) -> bool {
        let mut ignored = self.checkout.ignored().map(|name| self.checkout.path(name));
        let is_cache = |path: &Path| is_run_cache(path) || path.join("CACHEDIR.TAG").exists();
        let has_changed = |path: PathBuf| match path.is_dir() {
            true => !is_cache(&path) && !self.dependencies.contains(&path) && holds_newer(&path, time),
            false => is_newer(&path, time) && is_code(&path),
        };
        ignored.any(has_changed) || self.dependencies.iter().chain(&self.exposed).any(|path| holds_newer(path, time))
    }
}

pub fn is_build_folder(path: &Path) -> bool {
    BUILD_FOLDERS.iter().any(|name| path.ends_with(name))
        || path.extension().is_some_and(|end| end == "egg-info")
        || path.join("CACHEDIR.TAG").exists()
}

pub fn is_dependency_folder(path: &Path) -> bool {
    (DEPENDENCY_FOLDERS.iter().any(|name| path.ends_with(name)) && path.is_dir()) || path.join("pyvenv.cfg").is_file()
}

fn is_run_cache(path: &Path) -> bool {
    path.iter().next_back().is_some_and(|name| RUN_CACHES.iter().any(|cache| name == *cache))
}

fn is_newer(path: &Path, time: i64) -> bool {
    last_change(path).is_some_and(|changed| *changed.end() >= time)
}

/// A folder's own time tells of what was removed from it, unless a cache in it may have set that.
fn holds_newer(folder: &Path, time: i64) -> bool {
    let visit = |path: &Path, _: Met| {
        let is_cached = path.ancestors().take_while(|above| *above != folder).any(is_run_cache);
        let has_new_cache =
            || RUN_CACHES.iter().any(|name| path.join(name).is_dir() && is_newer(&path.join(name), time));
        if !is_cached && is_newer(path, time) && !has_new_cache() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let walk = Walk { visit: &visit, takes_all: true, is_large: true, avoids: Path::new("") };
    visit(folder, Met::Folder).is_break() || walk.run(folder).is_break()
}
