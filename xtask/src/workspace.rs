//! The checkout and what its `Cargo.toml` says about the product.

use anyhow::{Context, Result};
use semver::Version;
use serde::Deserialize;
use std::path::{Path, PathBuf};

#[derive(Deserialize)]
pub struct Metadata {
    pub version: Version,
    pub description: String,
    pub license: String,
    pub repository: String,
}

/// Cargo names the folder at run time too, which stays right when checkouts share a `target`.
pub fn root() -> PathBuf {
    let xtask = crate::env::variable("CARGO_MANIFEST_DIR").unwrap_or_else(|| env!("CARGO_MANIFEST_DIR").into());
    Path::new(&xtask).parent().expect("xtask is inside the workspace").to_owned()
}

pub fn metadata(root: &Path) -> Result<Metadata> {
    let manifest: toml::Table = read(&root.join("Cargo.toml"))?.parse().context("Cargo.toml")?;
    let package = manifest.get("workspace").and_then(|workspace| workspace.get("package"));
    package.context("Cargo.toml has no [workspace.package]")?.clone().try_into().context("Cargo.toml")
}

/// The text with Unix line endings, whatever git made of them.
pub fn read(path: &Path) -> Result<String> {
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(text.replace("\r\n", "\n"))
}

pub fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)
        .and_then(|()| std::fs::write(path, content))
        .with_context(|| format!("cannot write {}", path.display()))
}

/// The files below `folder`, named from `root` with forward slashes.
pub fn files_below(root: &Path, folder: &str) -> Vec<String> {
    let entries = std::fs::read_dir(root.join(folder)).into_iter().flatten().flatten();
    let names = entries.map(|entry| format!("{folder}/{}", entry.file_name().to_string_lossy()));
    let mut files: Vec<_> =
        names.flat_map(|name| if root.join(&name).is_dir() { files_below(root, &name) } else { vec![name] }).collect();
    files.sort();
    files
}

pub fn shell(folder: &Path) -> Result<xshell::Shell> {
    let sh = xshell::Shell::new()?;
    sh.change_dir(folder);
    Ok(sh)
}

/// A small unreleased workspace at 0.1.0 with this checkout's plugin, for tests to change.
#[cfg(test)]
pub fn sample() -> tempfile::TempDir {
    let root = root();
    let copy = tempfile::tempdir().unwrap();
    let sources = ["adapters", "cg/prompts"].into_iter().flat_map(|folder| files_below(&root, folder));
    for name in sources.chain(["dist-workspace.toml", "LICENSE"].map(str::to_owned)) {
        write(&copy.path().join(&name), read(&root.join(&name)).unwrap()).unwrap();
    }
    let manifest = "[workspace]\nmembers = [\"cg\"]\n\n[workspace.package]\nversion = \"0.1.0\"\nlicense = \"MIT\"\n\
                    description = \"A sample.\"\nrepository = \"https://example.com/sample\"\n";
    let member = "[package]\nname = \"cg\"\nversion.workspace = true\n";
    for (name, text) in
        [("Cargo.toml", manifest), ("cg/Cargo.toml", member), ("cg/src/lib.rs", ""), (crate::pins::FILE, "")]
    {
        write(&copy.path().join(name), text).unwrap();
    }
    crate::generate::write(copy.path()).unwrap();
    copy
}
