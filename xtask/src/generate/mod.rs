//! Every generated file, from the workspace's metadata, the pins, cg's two tables and `cg/prompts/`.

mod hooks;
mod launcher;
mod manifests;
mod reference;
mod skills;

use crate::pins::Pins;
use crate::workspace::{self, Metadata};
use anyhow::{Result, ensure};
use std::collections::BTreeMap;
use std::path::Path;

pub use skills::SKILLS;

/// Folders that hold generated files only.
const OWNED: [&str; 9] = [
    ".agents/plugins", ".claude-plugin", ".cursor-plugin", "adapters/agent-plugins", "adapters/codex",
    "adapters/gemini", "adapters/pi/skills", "com.github.copilot", "skills",
];
/// Folders that a host copies alone, without links, so that each needs a launcher of its own.
const SELF_CONTAINED: [&str; 2] = ["adapters/codex", "adapters/gemini"];
const LAUNCHERS: [&str; 2] = ["launcher.sh", "launcher.ps1"];
pub const MODULES: [&str; 5] = [
    "adapters/launch.js", "adapters/pi/index.js", "adapters/opencode/index.js", "adapters/opencode/channel.js",
    "adapters/opencode/tui.js",
];

type Files = BTreeMap<String, String>;

struct Sources {
    workspace: Metadata,
    pins: Pins,
    prelude: String,
}

pub fn write(root: &Path) -> Result<()> {
    let files = render(root)?;
    for (name, content) in stale(root, &files) {
        workspace::write(&root.join(name), content)?;
        println!("wrote {name}");
    }
    for name in strays(root, &files) {
        std::fs::remove_file(root.join(&name))?;
        println!("removed {name}");
    }
    Ok(())
}

pub fn check(root: &Path) -> Result<()> {
    let files = render(root)?;
    let differences = stale(root, &files).map(|(name, wanted)| difference(root, name, wanted));
    let strays =
        strays(root, &files).into_iter().map(|name| format!("{name} is in a generated folder and has no source"));
    let problems: Vec<_> = differences.chain(strays).collect();
    ensure!(problems.is_empty(), "{}\nGenerated files are stale. Run `cargo xtask gen`.", problems.join("\n"));
    Ok(())
}

fn render(root: &Path) -> Result<Files> {
    let read = |name: &str| workspace::read(&root.join(name));
    let sources = Sources {
        workspace: workspace::metadata(root)?,
        pins: Pins::read(root)?,
        prelude: read("cg/prompts/prelude.md")?.trim().to_owned(),
    };
    let mut files = Files::new();
    for (name, value) in manifests::all(&sources).into_iter().chain(hooks::all()) {
        files.insert(name.to_owned(), format!("{value:#}\n"));
    }
    files.insert("docs/settings.md".into(), reference::render());
    for folder in SELF_CONTAINED.into_iter().chain(["adapters"]) {
        files.insert(format!("{folder}/launcher-data.sh"), launcher::data(&sources));
        files.insert(format!("{folder}/launcher-data.json"), launcher::json(&sources));
    }
    for name in LAUNCHERS {
        let text = read(&format!("adapters/{name}"))?;
        files.extend(SELF_CONTAINED.map(|folder| (format!("{folder}/{name}"), text.clone())));
    }
    for skill in SKILLS {
        files.extend(skills::copies(skill, &read(&format!("cg/prompts/skill-{skill}.md"))?, &sources)?);
    }
    files.insert("cg/plugin-files.json".into(), bundle(root, &files)?);
    Ok(files)
}

/// The whole plugin, for `cg install` to carry.
fn bundle(root: &Path, generated: &Files) -> Result<String> {
    let mut plugin = generated.clone();
    plugin.retain(|name, _| !name.starts_with("docs/"));
    let launchers = LAUNCHERS.map(|name| format!("adapters/{name}"));
    for name in launchers.iter().map(String::as_str).chain(MODULES).chain(["LICENSE"]) {
        plugin.insert(name.into(), workspace::read(&root.join(name))?);
    }
    Ok(serde_json::to_string_pretty(&plugin)? + "\n")
}

fn stale<'a>(root: &Path, files: &'a Files) -> impl Iterator<Item = (&'a String, &'a String)> {
    files.iter().filter(|(name, wanted)| workspace::read(&root.join(name)).ok().as_ref() != Some(wanted))
}

fn strays(root: &Path, files: &Files) -> Vec<String> {
    let present = OWNED.iter().flat_map(|folder| workspace::files_below(root, folder));
    present.filter(|name| !files.contains_key(name) && !name.ends_with(".DS_Store")).collect()
}

/// The first line that differs.
fn difference(root: &Path, name: &str, wanted: &str) -> String {
    let Ok(found) = workspace::read(&root.join(name)) else { return format!("{name} is missing") };
    let same = found.lines().zip(wanted.lines()).take_while(|(old, new)| old == new).count();
    let line = |text: &str| text.lines().nth(same).unwrap_or_default().to_owned();
    format!("{name}:{}\n  - {}\n  + {}", same + 1, line(&found), line(wanted))
}

#[cfg(test)]
mod tests {
    #[test]
    fn generated_files_are_fresh() {
        if let Err(error) = super::check(&crate::workspace::root()) {
            panic!("{error:#}");
        }
    }
}
