//! The checks that a project's own files declare, which need no setting and no earlier run.

mod node;
mod python;
mod tasks;

use super::check::{Check, Origin};
use crate::files;
use crate::shell::Kind;
use crate::workspace::snapshot::Checkout;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

const MANIFESTS: &[&str] = &["package.json", "Cargo.toml", "go.mod", "pyproject.toml"];
/// How many folders down a project inside the project is looked for.
const DEEPEST: usize = 3;
const SAMPLE_FOLDERS: &[&str] = &["testdata", "fixtures", "vendor", "third_party"];
const LARGEST_MANIFEST: u64 = 1 << 20;

/// A check that was found.
pub struct Found {
    pub check: Check,
    pub kind: Kind,
    /// What its script runs, which the agent may have called itself.
    pub body: Option<String>,
}

/// Files to take as they once were, each with its text if it was there.
pub type Earlier = BTreeMap<PathBuf, Option<String>>;

/// A folder that may hold a project.
struct Place<'a> {
    root: &'a Path,
    /// From the root.
    folder: &'a Path,
    /// All the folders with a manifest, from the root.
    projects: &'a BTreeSet<PathBuf>,
    checkout: Option<&'a Checkout>,
    earlier: &'a Earlier,
}

/// Without `checkout`, which lists the files, only the root is looked at.
pub fn checks(root: &Path, checkout: Option<&Checkout>) -> Vec<Found> {
    checks_with(root, checkout, &Earlier::new())
}

pub fn checks_with(root: &Path, checkout: Option<&Checkout>, earlier: &Earlier) -> Vec<Found> {
    let is_manifest = |name: &&bstr::BString| MANIFESTS.iter().any(|manifest| name.ends_with(manifest.as_bytes()));
    let manifests =
        checkout.into_iter().flat_map(|all| all.files_if(|name| is_manifest(&name)).map(|name| all.path(name)));
    let folders = manifests
        .chain(earlier.keys().cloned())
        .filter_map(|path| Some(path.parent()?.strip_prefix(root).ok()?.to_owned()));
    let projects: BTreeSet<_> = folders
        .filter(|folder| folder.iter().count() <= DEEPEST && !is_sample(folder))
        .chain([PathBuf::new()])
        .collect();
    let mut all: Vec<Found> = Vec::new();
    for folder in &projects {
        let place = Place { root, folder, projects: &projects, checkout, earlier };
        let mut own: Vec<_> = [cargo, go, node::checks, python::checks].iter().flat_map(|find| find(&place)).collect();
        let is_inner = all.iter().any(|outer| folder.starts_with(&outer.check.folder));
        own.iter_mut().for_each(|found| found.check.is_inner = is_inner);
        all.extend(own);
    }
    // A task is the project's own word for a check, but may do much else, such as to install or to start containers.
    let of_tasks = tasks::checks(&Place { root, folder: Path::new(""), projects: &projects, checkout, earlier });
    let outer: Vec<_> = all.iter().filter(|found| !found.check.is_inner).map(|found| found.kind).collect();
    let is_missing = |task: &Found| !outer.contains(&task.kind) && (task.kind != Kind::Build || outer.is_empty());
    all.extend(of_tasks.into_iter().filter(is_missing));
    all
}

/// Whether a folder holds what the tests work on, or is one that the tools themselves pass over.
fn is_sample(folder: &Path) -> bool {
    let mut names = folder.iter().map(|name| name.to_string_lossy());
    names.any(|name| name.starts_with(['_', '.']) || SAMPLE_FOLDERS.contains(&&*name))
}

/// Whether a file may declare checks.
pub fn is_manifest(path: &Path) -> bool {
    MANIFESTS.iter().chain(tasks::FILES).any(|name| path.ends_with(name))
}

impl Place<'_> {
    fn path(&self, name: &str) -> PathBuf {
        self.root.join(self.folder).join(name)
    }

    fn read(&self, name: &str) -> Option<String> {
        let path = self.path(name);
        self.earlier.get(&path).cloned().unwrap_or_else(|| files::read_text(&path, LARGEST_MANIFEST).ok())
    }

    /// The projects that hold this one, the innermost first.
    fn outer(&self) -> impl Iterator<Item = Place<'_>> {
        self.folder.ancestors().skip(1).map(|folder| Place { folder, ..*self })
    }

    /// Whether any file below it has such a name. With no list of the files, it may.
    fn may_have(&self, is_it: impl Fn(&str) -> bool) -> bool {
        let folder = self.path("");
        self.checkout.is_none_or(|all| {
            let mut named =
                all.files_if(|name| is_it(crate::text::file_name(&bstr::ByteSlice::to_str_lossy(&name[..]))));
            named.any(|name| all.path(name).starts_with(&folder))
        })
    }

    fn found(&self, kind: Kind, command: impl Into<String>) -> Found {
        let check = Check {
            command: command.into(),
            folder: self.folder.to_owned(),
            origin: Origin::Found,
            ..Check::default()
        };
        Found { check, kind, body: None }
    }
}

/// A manifest that cannot be parsed gets its check too, which then says what is wrong with it.
fn cargo(place: &Place) -> Vec<Found> {
    let is_workspace = |manifest: &str| manifest.lines().any(|line| line.trim_start().starts_with("[workspace"));
    let Some(manifest) = place.read("Cargo.toml") else { return Vec::new() };
    if !is_workspace(&manifest)
        && place.outer().any(|outer| outer.read("Cargo.toml").is_some_and(|text| is_workspace(&text)))
    {
        return Vec::new();
    }
    let all = if is_workspace(&manifest) { " --workspace" } else { "" };
    let uses_clippy = manifest.contains("lints.clippy]")
        || ["clippy.toml", ".clippy.toml"].iter().any(|name| place.path(name).exists());
    let lint = uses_clippy.then(|| place.found(Kind::Lint, format!("cargo clippy{all} --all-targets")));
    [place.found(Kind::Test, format!("cargo test{all}"))].into_iter().chain(lint).collect()
}

fn go(place: &Place) -> Vec<Found> {
    if place.read("go.mod").is_none() {
        return Vec::new();
    }
    let tests = place.may_have(|name| name.ends_with("_test.go")).then(|| place.found(Kind::Test, "go test ./..."));
    [place.found(Kind::Lint, "go vet ./...")].into_iter().chain(tests).collect()
}
