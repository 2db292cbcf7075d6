//! Where `cg` keeps things. `adapters/launcher.sh` works out the same two folders.

mod program;
pub mod stored;

pub use program::{command_on_path, is_of_package, program};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;
use std::path::PathBuf;

use crate::env;

#[derive(Clone)]
pub struct Home {
    config: PathBuf,
    data: PathBuf,
}

impl Home {
    pub fn find() -> Result<Home> {
        if let Some(folder) = env::variable("CORRECTIONGUY_HOME") {
            let folder = std::path::absolute(folder)?;
            return Ok(Home { config: folder.clone(), data: folder });
        }
        let base = etcetera::choose_base_strategy().context("no home folder; set CORRECTIONGUY_HOME")?;
        Ok(Home { config: base.config_dir().join("correctionguy"), data: base.data_dir().join("correctionguy") })
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    pub fn data(&self, name: &str) -> PathBuf {
        debug_assert!(stored::is_listed(name), "add {name} to paths/stored.rs, or a purge will leave it behind");
        self.data.join(name)
    }

    /// It says which command of the user's the hooks' copy of `cg` came from.
    pub fn origin_file(&self) -> PathBuf {
        self.data("bin/cg-origin.json")
    }

    /// For a program that must see no project. It is always the same, since Gemini CLI keeps a record of each.
    pub fn empty_folder(&self) -> std::io::Result<PathBuf> {
        let folder = self.data("empty");
        crate::files::create_dir(&folder).map(|()| folder)
    }

    pub fn root(&self) -> &std::path::Path {
        &self.data
    }
}

pub fn user_home() -> PathBuf {
    etcetera::home_dir().unwrap_or_default()
}

/// The path with a leading `~/` spelled out.
pub fn expand(path: &str) -> PathBuf {
    path.strip_prefix("~/").map_or_else(|| path.into(), |rest| user_home().join(rest))
}

/// A path as one shell word.
pub fn quoted(path: &std::path::Path) -> String {
    let text = path.to_string_lossy();
    let text = if cfg!(windows) { text.replace('\\', "/").into() } else { text };
    shlex::try_quote(&text).map_or_else(|_| text.to_string(), String::from)
}

/// The path with each `.` and `..` resolved, by its text alone.
pub fn without_dots(path: &std::path::Path) -> PathBuf {
    use std::path::Component;
    path.components().fold(PathBuf::new(), |mut plain, part| {
        match (part, plain.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(plain.pop()),
            _ => plain.push(part),
        }
        plain
    })
}
