//! Checks the plugin's files as they are on disk: by our own rules, then by the outside validators.

use crate::hosts::PLUGIN;
use crate::{generate::SKILLS, pins, pins::Pins, tools::Tools, workspace};
use anyhow::{Context, Result, bail, ensure};
use semver::Version;
use serde_json::Value;
use std::path::Path;
use xshell::cmd;

const CODEX: &str = "adapters/codex";
/// Each file, and the plugin folder that its paths start from.
const PLUGINS: [(&str, &str); 6] = [
    ("plugin.json", "."),
    ("package.json", "."),
    (".claude-plugin/plugin.json", "."),
    (".cursor-plugin/plugin.json", "."),
    ("adapters/codex/.codex-plugin/plugin.json", CODEX),
    ("adapters/gemini/gemini-extension.json", "adapters/gemini"),
];
const MARKETPLACES: [&str; 3] =
    [".claude-plugin/marketplace.json", ".cursor-plugin/marketplace.json", ".agents/plugins/marketplace.json"];
const HOOKS: [(&str, &str); 5] = [
    ("adapters/claude/hooks.json", "."),
    ("adapters/cursor/hooks.json", "."),
    ("adapters/agent-plugins/hooks.json", "."),
    ("com.github.copilot/hooks/hooks.json", "."),
    ("adapters/codex/hooks.json", CODEX),
];
const FORBIDDEN: [(&str, &str); 4] = [
    ("hooks/hooks.json", "several hosts load it as well as their own"),
    ("package-lock.json", "Claude Code would run npm to install the plugin"),
    ("bun.lock", "Claude Code would run a package manager to install the plugin"),
    ("bin", "claude.ai refuses a plugin that has one"),
];
const SCHEMAS: [(&str, &str); 3] = [
    ("agent-plugins-1.0.0.plugin.schema.json", "plugin.json"),
    ("cursor.plugin.schema.json", ".cursor-plugin/plugin.json"),
    ("cursor.marketplace.schema.json", ".cursor-plugin/marketplace.json"),
];

pub fn run(root: &Path) -> Result<()> {
    let problems = problems(root)?;
    ensure!(problems.is_empty(), "{}", problems.join("\n"));
    outside_validators(root)
}

fn problems(root: &Path) -> Result<Vec<String>> {
    let ours = workspace::metadata(root)?.version;
    let pins = Pins::read(root)?;
    let wanted = pins.version.as_ref().unwrap_or(&ours);
    let mut problems = Vec::new();
    let mut note = |name: &str, result: Result<()>| problems.extend(result.err().map(|e| format!("{name}: {e:#}")));
    note(pins::FILE, check_pins(root, &pins, &ours));
    for (name, base) in PLUGINS {
        note(name, load(root, name, base).and_then(|manifest| check_plugin(&manifest, wanted)));
    }
    for name in MARKETPLACES {
        note(
            name,
            load(root, name, ".").and_then(|listing| check_name(&listing).and(check_name(&listing["plugins"][0]))),
        );
    }
    for (name, base) in HOOKS {
        note(name, load(root, name, base).map(drop));
    }
    for (folder, skill) in
        ["skills", "adapters/codex/skills"].into_iter().flat_map(|at| SKILLS.map(|skill| (at, skill)))
    {
        let name = format!("{folder}/{skill}/SKILL.md");
        note(&name, workspace::read(&root.join(&name)).and_then(|text| check_skill(&text, skill)));
    }
    for (name, reason) in FORBIDDEN.into_iter().filter(|(name, _)| root.join(name).exists()) {
        problems.push(format!("{name}: must not be in the root, since {reason}"));
    }
    Ok(problems)
}

/// Reads a JSON file and checks every path in it.
fn load(root: &Path, name: &str, base: &str) -> Result<Value> {
    ensure!(!root.join(name).is_symlink(), "is a link, which Codex drops");
    let value: Value = serde_json::from_str(&workspace::read(&root.join(name))?)?;
    let base = root.join(base).canonicalize()?;
    for path in paths(&value) {
        let real = base.join(path).canonicalize().with_context(|| format!("names {path}, which does not exist"))?;
        ensure!(real.starts_with(&base), "names {path}, which is outside the plugin");
    }
    Ok(value)
}

/// Relative paths, and those that follow a plugin-root variable in a command.
fn paths(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) if text.starts_with("./") || text.starts_with("../") => vec![text],
        Value::String(text) => text.split("PLUGIN_ROOT}/").skip(1).filter_map(|rest| rest.split('"').next()).collect(),
        Value::Array(items) => items.iter().flat_map(paths).collect(),
        Value::Object(fields) => fields.values().flat_map(paths).collect(),
        _ => Vec::new(),
    }
}

fn check_name(value: &Value) -> Result<()> {
    ensure!(value["name"] == PLUGIN, "has the name {}, not {PLUGIN}", value["name"]);
    Ok(())
}

fn check_plugin(manifest: &Value, wanted: &Version) -> Result<()> {
    check_name(manifest)?;
    let version: Version = manifest["version"].as_str().context("has no version")?.parse().context("its version")?;
    ensure!(version == *wanted, "has version {version}, and every manifest must have {wanted}");
    Ok(())
}

fn check_pins(root: &Path, pins: &Pins, ours: &Version) -> Result<()> {
    let targets = pins::targets(root)?;
    let launcher = workspace::read(&root.join("adapters/launcher.sh"))?;
    if let Some(target) = targets.iter().find(|target| !launcher.contains(&format!("target={target} "))) {
        bail!("dist builds {target}, which the launcher does not know");
    }
    if let Some(pinned) = &pins.version {
        ensure!(pinned <= ours, "pins {pinned}, which is above the workspace's {ours}");
    }
    Ok(())
}

fn check_skill(text: &str, folder: &str) -> Result<()> {
    let front = text.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---\n")).context("has no frontmatter")?.0;
    let fields: Vec<_> =
        front.lines().filter(|line| !line.starts_with(' ')).filter_map(|line| line.split_once(':')).collect();
    let field = |name| fields.iter().find(|(key, _)| *key == name).map_or("", |(_, value)| value.trim());
    let known = ["name", "description", "license", "compatibility", "metadata", "allowed-tools"];
    if let Some((key, _)) = fields.iter().find(|(key, _)| !known.contains(key)) {
        bail!("`{key}` is not in the Agent Skills specification");
    }
    ensure!(field("name") == folder, "its name must be {folder}");
    ensure!(
        (1..=1024).contains(&field("description").chars().count()),
        "its description must have 1 to 1024 characters"
    );
    Ok(())
}

fn outside_validators(root: &Path) -> Result<()> {
    let sh = workspace::shell(root)?;
    let tools = Tools::at(root);
    let home = tempfile::tempdir()?;
    if let Some(claude) = tools.find("claude")? {
        let validate = cmd!(sh, "{claude} plugin validate --strict .").env_clear().env("PATH", tools.path());
        let offline = validate.env("HOME", home.path()).env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
        // On success it prints a page of advice for its catalogue.
        let output = offline.ignore_status().output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
        println!("claude plugin validate --strict: passed");
    }
    if let Some(agentskills) = tools.find("agentskills")? {
        SKILLS.iter().try_for_each(|skill| cmd!(sh, "{agentskills} validate skills/{skill}").run())?;
    }
    // The schemas belong to other projects, so they are not kept here.
    let schemas = root.join(crate::env::variable("CG_SCHEMAS").unwrap_or_else(|| "../shared/schemas".into()));
    if !schemas.is_dir() {
        eprintln!("*** SKIPPED *** the official schemas. Name their folder in CG_SCHEMAS.");
    } else if let Some(check) = tools.find("check-jsonschema")? {
        SCHEMAS
            .iter()
            .try_for_each(|(schema, file)| cmd!(sh, "{check} --schemafile {schemas}/{schema} {file}").run())?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_checkout_is_valid() {
        assert_eq!(problems(&workspace::root()).unwrap(), [""; 0]);
    }

    #[test]
    fn each_fault_is_named() {
        let too_new = format!("version = \"999.0.0\"\nsha256.t = \"{}\"", "0".repeat(64));
        let cases = [
            ("package.json", r#"{"name":"correctionguy","version":"0.0.1"}"#, "has version 0.0.1"),
            ("plugin.json", r#"{"name":"correctionguy","version":"one"}"#, "plugin.json: its version"),
            ("plugin.json", "{", "plugin.json: EOF"),
            (".claude-plugin/plugin.json", r#"{"hooks":"./gone.json"}"#, "names ./gone.json, which does not exist"),
            ("adapters/codex/hooks.json", r#"["sh \"${PLUGIN_ROOT}/../launcher.sh\""]"#, "outside the plugin"),
            ("skills/actually/SKILL.md", "---\nname: other\n---\n", "its name must be actually"),
            ("skills/actually/SKILL.md", "---\ndisable-model-invocation: true\n---\n", "not in the Agent Skills"),
            ("hooks/hooks.json", "{}", "must not be in the root"),
            (pins::FILE, &too_new, "above the workspace's"),
        ];
        for (name, content, wanted) in cases {
            let copy = workspace::sample();
            workspace::write(&copy.path().join(name), content).unwrap();
            let found = problems(copy.path()).unwrap().join("\n");
            assert!(found.contains(wanted), "{name}: wanted `{wanted}` in: {found}");
        }
    }
}
