//! OpenCode loads each module in its folder of plugins, so none of the user's settings has to be edited.

use super::{Source, Step, read_json};
use crate::host::{self, Host, table::PLUGIN};
use crate::{json, process};
use anyhow::{Result, anyhow, bail};
use serde_json::Value;
use std::path::PathBuf;
use std::time::Duration;

const LIMIT: Duration = Duration::from_secs(20);

/// The modules of a plugin's folder that OpenCode loads: one in its server, and one in its terminal interface.
const MODULES: [&str; 2] = ["index.js", "tui.js"];

fn folder() -> PathBuf {
    host::home(Host::OpenCode).join("plugins").join(PLUGIN)
}

/// What an install by release 2 has left. Beside the folder it would fire every hook twice.
fn lone_module() -> Option<PathBuf> {
    Some(folder().with_extension("js")).filter(|path| path.exists())
}

/// What `opencode plugin add` has listed of ours.
fn packages() -> Vec<String> {
    let files = ["opencode.json", "opencode.jsonc"].map(|name| read_json(&host::home(Host::OpenCode).join(name)));
    let listed = files.iter().flat_map(|file| ["plugins", "plugin"].map(|key| json::items(&file[key]))).flatten();
    let is_ours = |package: &&str| package.contains(':') && package.split(['/', '.', '#']).any(|part| part == PLUGIN);
    listed.filter_map(Value::as_str).filter(is_ours).map(str::to_owned).collect()
}

pub fn installed() -> bool {
    folder().exists() || lone_module().is_some() || !packages().is_empty()
}

/// Version 1 has the same name, and no hook for a stop.
pub fn obstacle() -> Option<String> {
    let said = process::run_tree(process::command("opencode").ok()?.arg("--version"), b"", LIMIT).ok()?.text();
    let version = said.trim().trim_start_matches(|c: char| !c.is_ascii_digit());
    version.starts_with("1.").then(|| {
        format!("this is version {version}, and Correction Guy needs 2, which is the npm package @opencode/cli")
    })
}

pub fn install(source: &Source) -> Result<Vec<Step>> {
    if let Some(obstacle) = obstacle() {
        bail!(obstacle);
    }
    // A second copy would fire every hook twice.
    let mut steps = Vec::from_iter(remove_packages().chain(lone_module().map(Step::Remove)));
    for name in MODULES {
        let module = source.exported("adapters/opencode").join(name);
        let address = reqwest::Url::from_file_path(&module).map_err(|()| anyhow!("{} has no URL", module.display()))?;
        let text =
            format!("// Written by `cg install`.\nexport {{ default }} from {};\n", Value::from(address.as_str()));
        steps.extend(Step::write(folder().join(name), text));
    }
    Ok(steps)
}

pub fn uninstall() -> Vec<Step> {
    let own = lone_module().into_iter().chain(folder().exists().then(folder));
    remove_packages().chain(own.map(Step::Remove)).collect()
}

fn remove_packages() -> impl Iterator<Item = Step> {
    packages().into_iter().map(|package| Step::run(Host::OpenCode, &["plugin", "remove", &package]))
}
