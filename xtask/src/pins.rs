//! The release that the plugin downloads: its version and the SHA-256 of each archive.

use crate::workspace;
use anyhow::{Context, Result, ensure};
use semver::Version;
use serde::{Deserialize, Serialize};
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
}
