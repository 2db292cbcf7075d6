//! What each host reads to list and install the plugin.

use super::Sources;
use crate::hosts::PLUGIN;
use serde_json::{Value, json};

const TITLE: &str = "Correction Guy";
const AUTHOR: &str = "The Correction Guy contributors";

pub fn all(sources: &Sources) -> Vec<(&'static str, Value)> {
    let workspace = &sources.workspace;
    // Hosts update when this rises, and by then the binary must be there to download.
    let version = sources.pins.version.as_ref().unwrap_or(&workspace.version);
    let plugin = |own: Value| {
        let mut manifest = json!({
            "name": PLUGIN,
            "version": version,
            "description": workspace.description,
            "author": {"name": AUTHOR},
            "homepage": workspace.repository,
            "repository": workspace.repository,
            "license": workspace.license,
            "keywords": ["review", "verification", "corrections", "hooks"],
        });
        for (key, value) in own.as_object().into_iter().flatten() {
            manifest[key] = value.clone();
        }
        manifest
    };
    let marketplace = json!({
        "name": PLUGIN,
        "owner": {"name": AUTHOR},
        "metadata": {"description": workspace.description},
        "plugins": [{"name": PLUGIN, "source": "./", "description": workspace.description}],
    });
    // A folder of its own, because Codex withdraws its trust in hooks when any file of the plugin changes.
    let codex_marketplace = json!({
        "name": PLUGIN,
        "interface": {"displayName": TITLE},
        "plugins": [{"name": PLUGIN, "source": {"source": "local", "path": "./adapters/codex"}}],
    });
    let codex = json!({"skills": "./skills", "hooks": "./hooks.json", "interface": {"displayName": TITLE}});
    let cursor = json!({"displayName": TITLE, "skills": "./skills", "hooks": "./adapters/cursor/hooks.json"});
    let modules = json!({
        "private": true,
        "type": "module",
        "pi": {"extensions": ["./adapters/pi/index.js"], "skills": ["./adapters/pi/skills"]},
        "exports": {"./server": "./adapters/opencode/index.js", "./tui": "./adapters/opencode/tui.js"},
    });
    let gemini = json!({"name": PLUGIN, "version": version, "description": workspace.description});
    vec![
        ("plugin.json", plugin(json!({"$schema": "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"}))),
        (".claude-plugin/plugin.json", plugin(json!({"hooks": "./adapters/claude/hooks.json"}))),
        (".claude-plugin/marketplace.json", marketplace.clone()),
        (".cursor-plugin/plugin.json", plugin(cursor)),
        (".cursor-plugin/marketplace.json", marketplace),
        (".agents/plugins/marketplace.json", codex_marketplace),
        ("adapters/codex/.codex-plugin/plugin.json", plugin(codex)),
        ("package.json", plugin(modules)),
        ("adapters/gemini/gemini-extension.json", gemini),
    ]
}
