//! The two skills, in each form that a host loads.

use super::{Files, Sources};
use crate::hosts::{PLUGIN, SENDER};
use anyhow::{Context, Result};

/// Only the user may invoke it.
const USERS_SKILL: &str = "actually";
pub const SKILLS: [&str; 2] = [PLUGIN, USERS_SKILL];

pub fn copies(skill: &str, template: &str, sources: &Sources) -> Result<Files> {
    let text = template
        .replace("{license}", &sources.workspace.license)
        .replace("{sender}", SENDER)
        .replace("{prelude}", &sources.prelude);
    let mut files = Files::new();
    for folder in ["skills", "adapters/codex/skills", "adapters/gemini/skills", "adapters/pi/skills"] {
        files.insert(format!("{folder}/{skill}/SKILL.md"), text.clone());
    }
    for folder in ["adapters/gemini/commands".to_owned(), format!("adapters/gemini/commands/{PLUGIN}")] {
        files.insert(format!("{folder}/{skill}.toml"), command(skill, &text)?);
    }
    // The specification has no way to hide a skill from the model. Where a host has none either, a hook refuses it.
    if skill == USERS_SKILL {
        let hidden = text.replacen("\n---\n", "\ndisable-model-invocation: true\n---\n", 1);
        files.insert(format!("adapters/pi/skills/{skill}/SKILL.md"), hidden);
        let policy = "policy:\n  allow_implicit_invocation: false\n";
        files.insert(format!("adapters/codex/skills/{skill}/agents/openai.yaml"), policy.into());
    }
    Ok(files)
}

/// Gemini CLI drops a skill's name from the prompt that a hook sees. A command of that name keeps it.
fn command(skill: &str, text: &str) -> Result<String> {
    let (head, body) = text.split_once("\n---\n").context("a skill has no front matter")?;
    let description =
        head.lines().find_map(|line| line.strip_prefix("description: ")).context("a skill has no description")?;
    let prompt = format!("/{skill} {{{{args}}}}\n\n<skill_text>\n{}\n</skill_text>", body.trim());
    Ok(toml::toml! { description = description prompt = prompt }.to_string())
}
