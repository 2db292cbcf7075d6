//! Each host's hook file, from the table of hosts and events.

use crate::hosts::{Hook, Host, Moment};
use serde_json::{Map, Value, json};

pub fn all() -> Vec<(&'static str, Value)> {
    let copilot = json!({"version": 1, "hooks": events(Host::Copilot)});
    vec![
        ("adapters/claude/hooks.json", json!({"hooks": events(Host::Claude)})),
        ("adapters/codex/hooks.json", json!({"hooks": events(Host::Codex)})),
        ("adapters/cursor/hooks.json", json!({"version": 1, "hooks": events(Host::Cursor)})),
        ("adapters/pi/hooks.json", events(Host::Pi).into()),
        ("adapters/agent-plugins/hooks.json", copilot.clone()),
        // The one place where Copilot looks. A link would not survive a checkout on Windows.
        ("com.github.copilot/hooks/hooks.json", copilot),
    ]
}

fn events(host: Host) -> Map<String, Value> {
    host.spec().hooks.iter().map(|hook| (hook.event.to_owned(), entry(host, hook))).collect()
}

fn entry(host: Host, hook: &Hook) -> Value {
    let timeout = hook.moment.timeout();
    // `sh` exits 2 for a missing file, which hosts take for a block. They only report a 1.
    let run = |folder: &str| format!("sh \"{folder}/launcher.sh\" {} {} || exit 1", host.name(), hook.event);
    let mut entry = match host {
        Host::Pi => return json!({"timeout": timeout}),
        Host::Claude => {
            json!({"hooks": [{"type": "command", "command": run("${CLAUDE_PLUGIN_ROOT}/adapters"), "timeout": timeout}]})
        }
        Host::Codex => json!({"hooks": [{"type": "command", "command": run("${PLUGIN_ROOT}"), "timeout": timeout}]}),
        Host::Cursor => json!({"command": run("${CURSOR_PLUGIN_ROOT}/adapters"), "timeout": timeout}),
        Host::Copilot => json!({"type": "command", "bash": run("${PLUGIN_ROOT}/adapters"), "timeoutSec": timeout}),
    };
    if let Some(matcher) = hook.matcher {
        entry["matcher"] = matcher.into();
    }
    // Cursor's own limit may count over a whole conversation. cg has one for each turn.
    if (host, hook.moment) == (Host::Cursor, Moment::Stop) {
        entry["loop_limit"] = Value::Null;
    }
    json!([entry])
}
