//! Which `cg` runs, and what each host hears when there is none.

use crate::plugin::{Plugin, assert_has, served_by, source, stand_in};
use crate::support::{self, eventually};
use serde_json::{Value, json};

/// A slow machine may take more than one hook to hear a program's version.
#[track_caller]
fn assert_comes_to(plugin: &Plugin, label: &str) {
    eventually(label, || (plugin.tools() == served_by(label)).then_some(()));
}

#[test]
fn each_source_gives_way_to_the_one_before_it() {
    let mut plugin = Plugin::new();
    plugin.fetch("1.0.0");
    plugin.pin("", "");
    assert_eq!(plugin.tools(), served_by("1.0.0"));
    plugin.world.program("cg", &stand_in("path"));
    assert_comes_to(&plugin, "path");
    plugin.fetch("1.1.0");
    assert_eq!(plugin.tools(), served_by("1.1.0"));

    support::write(&plugin.bin("installed"), plugin.world.scratch("removed").to_str().unwrap());
    assert_eq!(plugin.tools(), served_by("1.1.0"));
    let installed = plugin.world.program("built here", &stand_in("installed"));
    support::write(&plugin.bin("installed"), installed.to_str().unwrap());
    assert_eq!(plugin.tools(), served_by("installed"));

    let named = plugin.world.program("named", &stand_in("named"));
    assert_eq!(plugin.with("CORRECTIONGUY_BIN", named.display()).tools(), served_by("named"));
    assert_eq!(plugin.with("CORRECTIONGUY_BIN", "named").tools(), served_by("named"));
    assert_has(
        &plugin.with("CORRECTIONGUY_BIN", "/no \"such\\file").notice(),
        "CORRECTIONGUY_BIN is /no \"such\\file,",
    );
}

#[test]
fn the_data_folder_follows_the_same_variables_as_cg() {
    for (variable, below) in [("XDG_DATA_HOME", "correctionguy/bin"), ("CORRECTIONGUY_HOME", "bin")] {
        let mut plugin = Plugin::new();
        let folder = plugin.world.scratch("data");
        let program = plugin.world.program("other", &stand_in("other"));
        support::write(&folder.join(below).join("installed"), format!("{}\n", program.display()));
        assert_eq!(plugin.with(variable, folder.display()).tools(), served_by("other"));
    }
}

#[test]
fn the_real_cg_is_recognised_in_cargos_folder() {
    let plugin = Plugin::new();
    let folder = plugin.world.home.join(".cargo/bin");
    std::fs::create_dir_all(&folder).unwrap();
    std::os::unix::fs::symlink(support::CG, folder.join("cg")).unwrap();
    eventually("the launcher stopped asking for a build", || {
        let mut command = plugin.world.command("sh");
        command.arg(plugin.root.join("adapters/launcher.sh")).args(["pi", "session_start"]);
        let _ = std::fs::remove_file(plugin.bin("told"));
        (!support::run(command, b"{}").out.contains("cargo install")).then_some(())
    });
}

#[test]
fn a_foreign_cg_is_asked_once_and_never_run_as_a_hook() {
    let plugin = Plugin::new();
    let foreign =
        plugin.world.program("cg", "echo \"$*\" >> \"$HOME/calls\"; echo 'cg 2.0 (a code generator)'; exit 2");
    assert_eq!(plugin.tools() + &plugin.tools(), "");
    assert_has(&plugin.notice(), "cargo install");
    let calls = || std::fs::read_to_string(plugin.world.home.join("calls")).ok().filter(|calls| !calls.is_empty());
    assert_eq!(eventually("it was asked", calls), "--version\n");

    for record in support::files(&plugin.bin("")) {
        std::fs::File::open(record).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    }
    std::fs::remove_file(foreign).unwrap();
    plugin.world.program("cg", &stand_in("ours now"));
    assert_comes_to(&plugin, "ours now");
}

#[test]
fn a_cg_that_is_slow_to_answer_holds_nobody_up() {
    let plugin = Plugin::new();
    plugin.world.program("cg", &format!("until [ -f \"$HOME/go\" ]; do sleep 0.1; done\n{}", stand_in("slow")));
    assert_eq!(plugin.tools(), "");
    support::write(&plugin.world.home.join("go"), "");
    assert_comes_to(&plugin, "slow");
}

#[test]
fn a_cg_in_the_project_is_not_run() {
    let mut plugin = Plugin::new();
    std::fs::rename(plugin.world.program("cg", &stand_in("project")), plugin.world.project.join("cg")).unwrap();
    let path = format!(".::{}", plugin.world.scratch("bin").display());
    assert_eq!(plugin.with("PATH", path).tools(), "");
}

#[test]
fn with_no_pin_nothing_is_fetched_and_each_session_hears_the_cure_once() {
    let plugin = Plugin::new();
    assert_has(&plugin.notice(), "is not installed. If you have cg, run `cg install`");
    assert_eq!(plugin.run(&["claude", "SessionStart"], "a").out, "");

    support::write(&plugin.root.join("cg/Cargo.toml"), "");
    let reply = plugin.start("b");
    let (_, cure) = reply["systemMessage"].as_str().unwrap().split_once("or build it with: ").unwrap();
    plugin.world.program("cargo", "echo \"$4\"");
    plugin.world.program("mktemp", "");
    assert_eq!(plugin.world.sh(cure).trim(), plugin.root.join("cg").to_str().unwrap());
    assert!(plugin.server.requests().is_empty());
}

#[test]
fn a_program_that_is_gone_is_named_and_the_agent_is_not_told_that_it_is_watched() {
    for plugin in Plugin::in_each_shell() {
        support::write(&plugin.bin("installed"), "/gone/cg\n");
        let reply = plugin.start("a");
        let notice = reply["systemMessage"].as_str().unwrap();
        assert_has(notice, "is no longer at /gone/cg. If you have cg, run `cg install`");
        assert!(!notice.contains("://"), "{notice}");
        assert_eq!(reply.get("hookSpecificOutput"), None);
        assert_eq!(
            outline(&plugin.run(&["cursor", "sessionStart"], "b").json()),
            json!({"additional_context": "notice"})
        );
    }
}

#[test]
fn during_the_first_download_each_host_gets_its_own_reply() {
    let nested = |event| json!({"hookEventName": event, "additionalContext": "prelude"});
    let cases = [
        ("claude", "SessionStart", json!({"hookSpecificOutput": nested("SessionStart"), "systemMessage": "notice"})),
        ("codex", "SessionStart", json!({"hookSpecificOutput": nested("SessionStart"), "systemMessage": "notice"})),
        ("codex", "UserPromptSubmit", json!({"systemMessage": "notice"})),
        ("cursor", "sessionStart", json!({"additional_context": "prelude notice"})),
        ("cursor", "beforeSubmitPrompt", json!({"continue": true, "additional_context": "notice"})),
        ("copilot", "sessionStart", json!({"additionalContext": "prelude notice"})),
        ("copilot", "userPromptSubmitted", json!({"additionalContext": "notice"})),
        ("pi", "session_start", json!({"context": "prelude", "notice": "notice"})),
        ("pi", "input", json!({"notice": "notice"})),
        ("opencode", "start", json!({"context": "prelude", "notice": "notice"})),
        ("gemini", "SessionStart", json!({"systemMessage": "notice"})),
    ];
    for plugin in Plugin::in_each_shell() {
        let archive = plugin.release("1.0.0");
        for (host, event, wanted) in &cases {
            assert_eq!(
                &outline(&plugin.run(&[host, event], &format!("{host}-{event}")).json()),
                wanted,
                "{host} {event}"
            );
        }
        plugin.server.answer(support::mirror::Answer::Whole(archive));
        eventually("the download ended", || plugin.bin("v1.0.0/cg").exists().then_some(()));
    }
}

/// The reply, with its long texts replaced by what they hold.
fn outline(value: &Value) -> Value {
    match value {
        Value::Object(fields) => fields.iter().map(|(key, value)| (key.clone(), outline(value))).collect(),
        Value::String(text) if text.contains(' ') => {
            let prelude = format!("[Correction Guy] {}", source("cg/prompts/prelude.md").trim());
            let parts =
                [text.starts_with(&prelude).then_some("prelude"), text.contains("not reviewing").then_some("notice")];
            parts.into_iter().flatten().collect::<Vec<_>>().join(" ").into()
        }
        other => other.clone(),
    }
}

#[test]
fn unknown_hosts_and_events_are_harmless() {
    let plugin = Plugin::new();
    for args in [&[][..], &["claude"], &["claude", "NewEvent"], &["other", "SessionStart"], &["", "\"", "more"]] {
        assert_eq!(plugin.run(args, "a").out, "");
    }
}

#[test]
fn it_stands_aside_inside_a_reviewer_and_when_cursor_runs_claudes_hooks() {
    let mut plugin = Plugin::new();
    plugin.fetch("1.0.0");
    assert_eq!(plugin.with("CURSOR_VERSION", "3.9").tools(), "");
    assert_has(&plugin.run(&["cursor", "stop"], "a").out, "hook cursor stop");
    assert_eq!(plugin.with("CLAUDECODE", 1).tools(), served_by("1.0.0"));
    assert_eq!(plugin.with("CORRECTIONGUY_NESTED", 1).tools(), "");
}

#[test]
fn every_generated_command_reaches_cg_and_none_can_exit_2() {
    let mut plugin = Plugin::new();
    let ours = plugin.world.program("ours", &stand_in("cg"));
    let broken = plugin.world.program("broken", "exit 2");
    let root = plugin.root.clone();
    for (host, file, variable, folder) in [
        ("claude", "adapters/claude/hooks.json", "CLAUDE_PLUGIN_ROOT", root.clone()),
        ("codex", "adapters/codex/hooks.json", "PLUGIN_ROOT", root.join("adapters")),
        ("cursor", "adapters/cursor/hooks.json", "CURSOR_PLUGIN_ROOT", root.clone()),
        ("copilot", "com.github.copilot/hooks/hooks.json", "PLUGIN_ROOT", root.clone()),
    ] {
        let hooks: Value = serde_json::from_str(&source(file)).unwrap();
        for (event, entries) in hooks["hooks"].as_object().unwrap() {
            let line =
                ["/0/hooks/0/command", "/0/command", "/0/bash"].iter().find_map(|at| entries.pointer(at)).unwrap();
            let mut run = |folder: &std::path::Path, binary: &std::path::Path| {
                plugin.world.set(variable, folder.display()).set("CORRECTIONGUY_BIN", binary.display());
                let mut command = plugin.world.command("sh");
                command.args(["-c", line.as_str().unwrap()]);
                support::run(command, b"input")
            };
            let flag = if (host, event.as_str()) == ("claude", "Stop") { " --wakes" } else { "" };
            assert_eq!(run(&folder, &ours).ok().out, format!("cg hook {host} {event}{flag} input\n"));
            // Before a call, some hosts refuse it on any code.
            let on_fault = i32::from(!event.eq_ignore_ascii_case("PreToolUse"));
            assert_eq!(run(&folder, &broken).code, on_fault);
            assert_eq!(run(&root.join("removed"), &ours).code, on_fault);
        }
    }
}
