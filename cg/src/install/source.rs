//! Where the plugin comes from. Hosts copy a folder whole, `target/` included, so they never get a checkout itself.

use super::{LIMIT, read_json, remove};
use crate::{decode, files, host::table::PLUGIN, paths::Home, process, text};
use anyhow::{Context, Result, bail, ensure};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Each file of the plugin by its name. `cargo xtask gen` writes it inside the crate, so that every build has it.
const BUILT_IN: &str = include_str!("../../plugin-files.json");
/// All that a host reads.
const PARTS: &[&str] = &[
    "adapters", "skills", "plugin.json", "package.json", ".claude-plugin", ".cursor-plugin", ".agents",
    "com.github.copilot", "LICENSE", "README.md",
];

pub struct Source {
    /// As the user would name it.
    pub name: String,
    files: BTreeMap<PathBuf, Vec<u8>>,
    export: PathBuf,
    kind: Kind,
}

#[derive(PartialEq)]
enum Kind {
    BuiltIn,
    Folder,
    Clone,
}

pub fn built_in_digest() -> String {
    text::key(BUILT_IN)
}

fn export_folder(home: &Home) -> PathBuf {
    files::real(home.root()).join("plugin").join(PLUGIN)
}

pub fn is_plugin(folder: &Path) -> bool {
    read_json(&folder.join("plugin.json"))["name"] == PLUGIN && folder.join("adapters/launcher.sh").is_file()
}

impl Source {
    /// `from`, or else the files that this program carries.
    pub fn find(home: &Home, from: Option<&str>) -> Result<Source> {
        let export = export_folder(home);
        let Some(name) = from.map(str::to_owned) else {
            let texts: BTreeMap<PathBuf, String> = serde_json::from_str(BUILT_IN)?;
            let files = texts.into_iter().map(|(name, text)| (name, text.into())).collect();
            return Ok(Source { name: "built in".into(), files, export, kind: Kind::BuiltIn });
        };
        let (checkout, clone) = if Path::new(&name).is_dir() {
            (files::real(Path::new(&name)), None)
        } else if name.contains("://") || name.starts_with("git@") {
            // A wrong address then fails here, before a working install is taken out.
            let clone = tempfile::tempdir()?;
            git(clone.path(), &["clone", "--quiet", "--depth=1", "--", &name, "."])
                .with_context(|| format!("cannot clone {name}"))?;
            (clone.path().to_owned(), Some(clone))
        } else {
            bail!("{name} is neither a folder nor a git URL");
        };
        ensure!(is_plugin(&checkout), "{name} does not hold the Correction Guy plugin; name the top of a checkout");
        let kind = if clone.is_some() { Kind::Clone } else { Kind::Folder };
        Ok(Source { name, files: files_of(&checkout)?, export, kind })
    }

    pub(super) fn is_built_in(&self) -> bool {
        self.kind == Kind::BuiltIn
    }

    /// The address, if hosts can fetch it for themselves and so keep it up to date.
    pub fn url(&self) -> Option<&str> {
        let is_remote = text::starts_with_any(&self.name, &["https://", "http://", "ssh://", "git@"]);
        (self.kind == Kind::Clone && is_remote).then_some(&self.name)
    }

    /// What a host is told to install.
    pub fn location(&self) -> String {
        self.url().map_or_else(|| self.export.to_string_lossy().into_owned(), str::to_owned)
    }

    /// One of the plugin's files or folders, once they are exported.
    pub fn exported(&self, name: &str) -> PathBuf {
        self.export.join(name)
    }

    /// Copies the plugin's files into our own folder. Some hosts run them from there, so it is swapped in whole.
    pub fn export(&self) -> Result<()> {
        let staged = self.export.with_extension("new");
        let old = self.export.with_extension("old");
        remove(&staged).and_then(|()| remove(&old))?;
        for (name, bytes) in &self.files {
            files::replace(&staged.join(name), bytes)?;
        }
        ensure!(is_plugin(&staged), "git does not track the plugin's files in {}; add them", self.name);
        let _ = std::fs::rename(&self.export, &old);
        std::fs::rename(&staged, &self.export).with_context(|| format!("cannot write {}", self.export.display()))?;
        remove(&old)
    }

    /// Each file under `skills/`, with its text.
    pub fn skills(&self) -> Vec<(PathBuf, String)> {
        let skills = self.files.iter().filter(|(name, _)| name.starts_with("skills"));
        skills.map(|(name, bytes)| (name.clone(), decode::lines(bytes))).collect()
    }
}

/// The plugin's files as they stand; in a git checkout, only the tracked ones.
fn files_of(checkout: &Path) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
    let mut names: Vec<PathBuf> = if checkout.join(".git").exists() {
        let args = [&["ls-files", "-z", "--"], PARTS].concat();
        git(checkout, &args)?.split('\0').map(PathBuf::from).collect()
    } else {
        let parts = PARTS.iter().map(|part| checkout.join(part));
        let paths = parts.flat_map(|part| if part.is_dir() { files::walk(&part, 8) } else { vec![part] });
        paths.filter_map(|path| Some(path.strip_prefix(checkout).ok()?.to_owned())).collect()
    };
    names.retain(|name| checkout.join(name).is_file());
    let read = |path: PathBuf| std::fs::read(&path).with_context(|| format!("cannot read {}", path.display()));
    names.into_iter().map(|name| Ok((name.clone(), read(checkout.join(name))?))).collect()
}

fn git(folder: &Path, args: &[&str]) -> Result<String> {
    let mut command = process::command("git")?;
    command.args(args).current_dir(folder).env("GIT_TERMINAL_PROMPT", "0");
    let output = process::run_tree(&command, b"", LIMIT)?;
    ensure!(output.success, "{}", text::one_line(&output.stderr));
    Ok(output.text())
}
