//! The real programs, put on a scratch PATH and pointed at a scripted model.

use super::server::Server;
use super::{World, repository, variable, write};
use serde_json::json;
use std::io::Write;
use std::path::PathBuf;

/// A world with these programs, or `None` after saying which one is missing.
pub fn world_with(names: &[&str], server: &Server) -> Option<World> {
    let mut world = World::new();
    for name in ["node"].iter().chain(names) {
        let program = tool(name)?;
        std::os::unix::fs::symlink(program, world.scratch("bin").join(name)).unwrap();
        point(&mut world, name, &server.url);
    }
    // Whatever else a program tries to fetch ends at our server too.
    for name in ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"] {
        world.set(name, &server.url);
    }
    world.set("NO_PROXY", "127.0.0.1").set("no_proxy", "127.0.0.1");
    let shell = world.scratch("bin/bash");
    world.set("SHELL", shell.display());
    Some(world)
}

pub fn tool(name: &str) -> Option<PathBuf> {
    tool_in("bin", name)
}

pub fn tool_in(folder: &str, name: &str) -> Option<PathBuf> {
    let tools = variable("CG_TOOLS").map_or_else(|| repository().join(".tools"), PathBuf::from).join(folder);
    tools
        .join(name)
        .canonicalize()
        .ok()
        .or_else(|| skip(&format!("{name} is not in {}; run `cargo xtask tools`", tools.display())))
}

fn skip<T>(cause: &str) -> Option<T> {
    assert!(variable("CI").as_deref() != Some("true"), "{cause}");
    // Not `eprintln!`, which the harness hides for a test that passes.
    let _ = writeln!(std::io::stderr(), "SKIPPED {}: {cause}", std::thread::current().name().unwrap_or("a test"));
    None
}

/// Puts bubblewrap on the PATH, or says why no sandbox can be had here. macOS has its own.
pub fn add_sandbox(world: &World) -> Option<()> {
    if !cfg!(target_os = "linux") {
        return Some(());
    }
    std::os::unix::fs::symlink(tool("bwrap")?, world.scratch("bin/bwrap")).unwrap();
    let mut trial = world.command("bwrap");
    trial.args("--unshare-all --ro-bind / / --proc /proc /bin/true".split(' '));
    let ran = super::run(trial, b"");
    if ran.code == 0 { Some(()) } else { skip(&format!("no namespace can be had: {}", ran.err.trim())) }
}

fn point(world: &mut World, name: &str, url: &str) {
    match name {
        "claude" => {
            world.set("ANTHROPIC_BASE_URL", url).set("ANTHROPIC_API_KEY", "dummy");
            world.set("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", 1).set("DISABLE_AUTOUPDATER", 1);
        }
        "codex" => {
            let retries = "request_max_retries = 0, stream_max_retries = 0";
            let provider = format!("{{ name = 'mock', base_url = '{url}/v1', wire_api = 'responses', {retries} }}");
            let settings =
                format!("model_provider = 'mock'\nmodel_providers.mock = {provider}\nanalytics.enabled = false\n");
            write(&world.home.join(".codex/config.toml"), settings);
        }
        "pi" => {
            let provider = json!({"baseUrl": format!("{url}/v1"), "api": "openai-completions", "apiKey": "dummy", "models": [{"id": "m1"}]});
            let settings = json!({"defaultProvider": "mock", "defaultModel": "m1", "retry": {"enabled": false}});
            write(&world.home.join(".pi/agent/models.json"), json!({"providers": {"mock": provider}}).to_string());
            write(&world.home.join(".pi/agent/settings.json"), settings.to_string());
            world.set("PI_OFFLINE", 1);
        }
        "copilot" => {
            world.set("COPILOT_OFFLINE", true).set("COPILOT_AUTO_UPDATE", false).set("COPILOT_MODEL", "m1");
            world.set("COPILOT_PROVIDER_BASE_URL", format!("{url}/v1")).set("COPILOT_PROVIDER_API_KEY", "dummy");
        }
        "opencode" => {
            let options = json!({"baseURL": format!("{url}/v1"), "apiKey": "dummy"});
            let provider = json!({"npm": "@ai-sdk/openai-compatible", "models": {"m1": {}}, "options": options});
            let settings =
                json!({"model": "mock/m1", "agent": {"title": {"disable": true}}, "provider": {"mock": provider}});
            write(&world.home.join(".config/opencode/opencode.json"), settings.to_string());
            world.set("OPENCODE_DISABLE_MODELS_FETCH", 1).set("OPENCODE_DISABLE_AUTOUPDATE", 1);
        }
        "gemini" => {
            let settings = json!({
                "security": {"auth": {"selectedType": "gemini-api-key"}}, "model": {"name": "gemini-2.5-pro"},
                "privacy": {"usageStatisticsEnabled": false},
            });
            let trusted = json!({world.project.to_str().unwrap(): "TRUST_FOLDER"});
            write(&world.home.join(".gemini/settings.json"), settings.to_string());
            write(&world.home.join(".gemini/trustedFolders.json"), trusted.to_string());
            world.set("GEMINI_API_KEY", "dummy").set("GOOGLE_GEMINI_BASE_URL", url);
        }
        "npm" => {
            world.set("npm_config_offline", true).set("npm_config_update_notifier", false);
        }
        _ => {}
    }
}
