//! OpenCode loads each module in its folder of plugins, so none of the user's settings has to be edited.

use super::{Source, Step, read_json};
use crate::host::{self, Host, table::PLUGIN};
use crate::{json, process};
use anyhow::{Result, anyhow, bail};
use serde_json::Value;
use std::path::PathBuf;
use std::time::Duration;

const LIMIT: Duration = Duration::from_secs(20);

fn loader() -> PathBuf {
    host::home(Host::OpenCode).join("plugins").join(PLUGIN).with_extension("js")
}

/// What `opencode plugin add` has listed of ours.
fn packages() -> Vec<String> {
    let files = ["opencode.json", "opencode.jsonc"].map(|name| read_json(&host::home(Host::OpenCode).join(name)));
    let listed = files.iter().flat_map(|file| ["plugins", "plugin"].map(|key| json::items(&file[key]))).flatten();
    let is_ours = |package: &&str| package.contains(':') && package.split(['/', '.', '#']).any(|part| part == PLUGIN);
    listed.filter_map(Value::as_str).filter(is_ours).map(str::to_owned).collect()
}

pub fn installed() -> bool {
    loader().exists() || !packages().is_empty()
}

/// Version 1 has the same name, and no hook for a stop.
pub fn obstacle() -> Option<String> {
    let said = process::run_tree(process::command("opencode").ok()?.arg("--version"), b"", LIMIT).ok()?.text();
    let version = said.trim().trim_start_matches(|c: char| !c.is_ascii_digit());
    version
        .starts_with("1.")
        .then(|| format!("this is version {version}, and Correction Guy needs 2 (npm: @opencode/cli)"))
}

pub fn install(source: &Source) -> Result<Vec<Step>> {
    if let Some(obstacle) = obstacle() {
        bail!(obstacle);
    }
    let module = source.exported("adapters/opencode/index.js");
    let address = reqwest::Url::from_file_path(&module).map_err(|()| anyhow!("{} has no URL", module.display()))?;
    let text = format!("// Written by `cg install`.\nexport {{ default }} from {};\n", Value::from(address.as_str()));
    // A second copy would fire every hook twice.
    Ok(remove_packages().chain(Step::write(loader(), text)).collect())
}

pub fn uninstall() -> Vec<Step> {
    remove_packages().chain(loader().exists().then(|| Step::Remove(loader()))).collect()
}

fn remove_packages() -> impl Iterator<Item = Step> {
    packages().into_iter().map(|package| Step::run(Host::OpenCode, &["plugin", "remove", &package]))
}
