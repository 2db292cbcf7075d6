//! Every generated file, from the workspace's metadata, the pins, cg's two tables and `cg/prompts/`.

mod hooks;
mod launcher;
mod manifests;
mod reference;

use crate::hosts::SENDER;
use crate::pins::Pins;
use crate::workspace::{self, Metadata};
use anyhow::{Result, ensure};
use std::collections::BTreeMap;
use std::path::Path;

/// Only the user may invoke it.
const USERS_SKILL: &str = "actually";
pub const SKILLS: [&str; 2] = ["correctionguy", USERS_SKILL];
/// Folders that hold generated files only.
const OWNED: [&str; 8] = [
    ".agents/plugins", ".claude-plugin", ".cursor-plugin", "adapters/agent-plugins", "adapters/codex",
    "adapters/pi/skills", "com.github.copilot", "skills",
];

/// The plugin's files that are not generated.
const WRITTEN: [&str; 4] = ["LICENSE", "adapters/launcher.sh", "adapters/launcher.ps1", "adapters/pi/index.js"];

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
    for name in ["launcher.sh", "launcher.ps1"] {
        files.insert(format!("adapters/codex/{name}"), read(&format!("adapters/{name}"))?);
    }
    // Codex copies its own folder only and drops links.
    for folder in ["adapters", "adapters/codex"] {
        files.insert(format!("{folder}/launcher-data.sh"), launcher::data(&sources));
        files.insert(format!("{folder}/launcher-data.json"), launcher::json(&sources));
    }
    for skill in SKILLS {
        let text = read(&format!("cg/prompts/skill-{skill}.md"))?
            .replace("{license}", &sources.workspace.license)
            .replace("{sender}", SENDER)
            .replace("{prelude}", &sources.prelude);
        for folder in ["skills", "adapters/codex/skills"] {
            files.insert(format!("{folder}/{skill}/SKILL.md"), text.clone());
        }
        // The specification has no such key, so only the copy for Pi gets it. Elsewhere a hook refuses the skill.
        let hidden = if skill == USERS_SKILL { "\ndisable-model-invocation: true\n---\n" } else { "\n---\n" };
        files.insert(format!("adapters/pi/skills/{skill}/SKILL.md"), text.replacen("\n---\n", hidden, 1));
    }
    let policy = "policy:\n  allow_implicit_invocation: false\n";
    files.insert(format!("adapters/codex/skills/{USERS_SKILL}/agents/openai.yaml"), policy.into());
    files.insert("cg/plugin-files.json".into(), bundle(root, &files)?);
    Ok(files)
}

/// The whole plugin, for `cg install` to carry.
fn bundle(root: &Path, generated: &Files) -> Result<String> {
    let mut plugin = generated.clone();
    plugin.retain(|name, _| !name.starts_with("docs/"));
    for name in WRITTEN {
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
