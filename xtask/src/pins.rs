//! The release that the plugin downloads: its version and the SHA-256 of each archive.

use crate::workspace;
use anyhow::{Context, Result, ensure};
use semver::Version;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::path::Path;

pub const FILE: &str = "adapters/pins.toml";

#[derive(Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Pins {
    pub version: Option<Version>,
    /// By target.
    #[serde(default)]
    pub sha256: BTreeMap<String, String>,
}

impl Pins {
    pub fn read(root: &Path) -> Result<Pins> {
        let pins: Pins = toml::from_str(&workspace::read(&root.join(FILE))?).context(FILE)?;
        ensure!(pins.version.is_some() != pins.sha256.is_empty(), "{FILE} needs both a version and hashes, or neither");
        for (target, hash) in &pins.sha256 {
            let hexadecimal = hash.len() == 64 && hash.bytes().all(|c| matches!(c, b'0'..=b'9' | b'a'..=b'f'));
            ensure!(hexadecimal, "{FILE}: the value for {target} is not a SHA-256 in lower case");
        }
        Ok(pins)
    }

    /// Writes the pins and all that is generated from them.
    pub fn write(&self, root: &Path) -> Result<()> {
        let heading = "# The release that the launcher downloads. `cargo xtask pin` writes this file.";
        workspace::write(&root.join(FILE), format!("{heading}\n{}", toml::to_string(self)?))?;
        crate::generate::write(root)
    }
}

/// The targets that dist builds.
pub fn targets(root: &Path) -> Result<Vec<String>> {
    dist_setting(root, "targets")
}

pub fn dist_setting<T: DeserializeOwned>(root: &Path, name: &str) -> Result<T> {
    let config: toml::Table = workspace::read(&root.join("dist-workspace.toml"))?.parse()?;
    let value = config.get("dist").and_then(|dist| dist.get(name));
    Ok(value.with_context(|| format!("dist-workspace.toml has no `{name}`"))?.clone().try_into()?)
}

pub fn archive_name(target: &str) -> String {
    format!("cg-{target}.tar.gz")
}

/// The hash of a target's archive in `folder`, if dist's `sha256.sum` beside it agrees.
pub fn verified_hash(folder: &Path, target: &str) -> Result<String> {
    let name = archive_name(target);
    let archive =
        std::fs::read(folder.join(&name)).with_context(|| format!("cannot read {name} in {}", folder.display()))?;
    let hash = format!("{:x}", Sha256::digest(archive));
    let sums = workspace::read(&folder.join("sha256.sum"))?;
    let mut lines = sums.lines().filter_map(|line| line.split_once(' '));
    let listed = lines.find(|(_, file)| file.trim_start_matches([' ', '*']) == name);
    ensure!(
        listed.with_context(|| format!("sha256.sum does not list {name}"))?.0 == hash,
        "{name} does not match sha256.sum"
    );
    Ok(hash)
}
