//! The PowerShell launcher and the hook entries that start it, under real PowerShell.

use crate::plugin::{Plugin, assert_has, served_by, source, stand_in};
use crate::support::mirror::Answer;
use crate::support::{self, Ran, eventually};
use serde_json::Value;

/// Prints what Windows PowerShell 5.1 could not parse in its input.
const NEWER_SYNTAX: &str = "
    $tokens = $null; $errors = $null
    $null = [Management.Automation.Language.Parser]::ParseInput([Console]::In.ReadToEnd(), [ref] $tokens, [ref] $errors)
    $newer = 'AndAnd', 'OrOr', 'QuestionMark', 'QuestionQuestion', 'QuestionQuestionEquals', 'QuestionDot', 'QuestionLBracket', 'Clean'
    $errors.Message; ($tokens | Where-Object { $newer -contains $_.Kind }).Text";

fn in_powershell(plugin: &Plugin, command: &str, input: &str) -> Ran {
    let mut shell = plugin.world.command(plugin.powershell.as_ref().unwrap());
    shell.args(["-NoProfile", "-Command", command]);
    support::run(shell, input.as_bytes())
}

/// Each event with its command for PowerShell.
type Commands = Vec<(String, String)>;

/// By host, with the variable for its plugin's folder.
fn entries() -> Vec<(&'static str, &'static str, Commands)> {
    let of_file = |(host, variable, file, place): (_, _, &str, &str)| {
        let hooks: Value = serde_json::from_str(&source(file)).unwrap();
        let command = |(event, entries): (&String, &Value)| {
            (event.clone(), entries.pointer(place).unwrap().as_str().unwrap().into())
        };
        (host, variable, hooks["hooks"].as_object().unwrap().iter().map(command).collect())
    };
    Vec::from(
        [
            ("claude", "CLAUDE_PLUGIN_ROOT", "adapters/claude/hooks.json", "/0/hooks/0/command"),
            ("codex", "PLUGIN_ROOT", "adapters/codex/hooks.json", "/0/hooks/0/commandWindows"),
            ("cursor", "CURSOR_PLUGIN_ROOT", "adapters/cursor/hooks.json", "/0/command"),
            ("copilot", "PLUGIN_ROOT", "com.github.copilot/hooks/hooks.json", "/0/powershell"),
            ("gemini", "UNUSED", "adapters/gemini/hooks/hooks.json", "/0/hooks/0/command"),
        ]
        .map(of_file),
    )
}

#[test]
fn the_launcher_and_every_entry_keep_to_what_version_5_parses() {
    let Some(plugin) = Plugin::in_powershell() else { return };
    let commands = entries().into_iter().flat_map(|(.., commands)| commands).map(|(_, command)| command);
    let scripts = [source("adapters/launcher.ps1"), Vec::from_iter(commands).join("\n")];
    for script in scripts {
        assert!(script.is_ascii());
        assert_eq!(in_powershell(&plugin, NEWER_SYNTAX, &script).ok().out.trim(), "");
    }
    assert_eq!(in_powershell(&plugin, NEWER_SYNTAX, "a || b").out.trim(), "||");
}

#[test]
fn in_either_shell_only_a_wake_hooks_own_status_wakes_the_agent() {
    let Some(mut plugin) = Plugin::in_powershell() else { return };
    let hooks: Value = serde_json::from_str(&source("adapters/claude/hooks.json")).unwrap();
    let [stop, wake] = [0, 1].map(|at| hooks["hooks"]["Stop"][at]["hooks"][0]["command"].as_str().unwrap());
    let (root, reason) = (plugin.root.clone(), "é".repeat(4000));
    for (folder, status, expected) in [(&root, 75, 2), (&root, 0, 0), (&root, 2, 0), (&root.join("removed"), 75, 0)] {
        let ours = plugin.world.program("ours", &format!("{}; echo {reason} >&2; exit {status}", stand_in("cg")));
        plugin.world.set("CORRECTIONGUY_BIN", ours.display()).set("CLAUDE_PLUGIN_ROOT", folder.display());
        let mut sh = plugin.world.command("sh");
        sh.args(["-c", wake]);
        for ran in [support::run(sh, b"a"), in_powershell(&plugin, wake, "a")] {
            assert_eq!(ran.code, expected, "{status}: {}", ran.err);
            assert!(expected == 0 || ran.err.trim() == reason);
        }
    }
    plugin.world.set("CLAUDE_PLUGIN_ROOT", root.display());
    assert_eq!(in_powershell(&plugin, stop, "a").ok().out, "cg hook claude Stop --wakes a\n");
}

#[test]
fn each_hosts_entry_reaches_cg_with_its_payload_and_exits_0_whatever_is_missing() {
    let Some(mut plugin) = Plugin::in_powershell() else { return };
    let ours = plugin.world.program("ours", &format!("{}; exit 2", stand_in("cg")));
    plugin.world.set("CORRECTIONGUY_BIN", ours.display());
    for (host, variable, commands) in entries() {
        let (event, command) = &commands[0];
        let root = if matches!(host, "codex" | "gemini") { plugin.root.join("adapters") } else { plugin.root.clone() };
        for (folder, out) in
            [(root.clone(), format!("cg hook {host} {event} café 家\n")), (root.join("removed"), String::new())]
        {
            plugin.world.set(variable, folder.display());
            let command = command.replace("${extensionPath}", folder.to_str().unwrap());
            let command = if host == "cursor" { format!("'café 家' | & {{ {command}\n}}") } else { command };
            assert_eq!(in_powershell(&plugin, &command, "café 家").ok().out, out, "{host}");
        }
    }
}

#[test]
fn the_first_run_answers_before_the_one_download_does() {
    let Some(plugin) = Plugin::in_powershell() else { return };
    let archive = plugin.release("1.0.0");
    let reply = plugin.start("a");
    assert_has(reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap(), "Built on a guess");
    assert_has(reply["systemMessage"].as_str().unwrap(), "Downloading cg 1.0.0");
    eventually("the download began", || plugin.server.requests().pop());
    assert_eq!((plugin.notice(), plugin.tools()), Default::default());

    plugin.server.answer(Answer::Whole(archive));
    eventually("the download ended", || ["v1.0.0/cg", "failed"].into_iter().find(|name| plugin.bin(name).exists()));
    assert_eq!(plugin.tools(), served_by("1.0.0"), "{}", plugin.notice());
    assert_eq!(plugin.server.requests().len(), 1);

    plugin.server.answer(Answer::Held);
    plugin.release("1.1.0");
    assert_eq!(plugin.tools(), served_by("1.0.0"), "the previous version serves during an upgrade");
    plugin.server.answer(Answer::NotFound);
    eventually("the download ended", || plugin.bin("failed").exists().then_some(()));
}

#[test]
fn a_wrong_hash_or_a_missing_archive_is_told_and_not_tried_again_at_once() {
    for cause in ["does not have the expected SHA-256", "404"] {
        let Some(mut plugin) = Plugin::in_powershell() else { return };
        plugin.world.set("CORRECTIONGUY_MIRROR", plugin.server.url.replace("://", "://me:opensesame@"));
        plugin.server.answer(if cause == "404" { Answer::NotFound } else { Answer::Whole(plugin.release("6.6.6")) });
        plugin.release("1.0.0");
        assert_eq!(plugin.tools(), "");
        eventually("the download ended", || plugin.bin("failed").exists().then_some(()));
        assert_has(&plugin.notice(), cause);
        assert_eq!((plugin.tools(), plugin.server.requests().len()), (String::new(), 1));
        assert!(!plugin.bin("v1.0.0").exists() && !plugin.world.stored().contains("opensesame"));
    }
}

#[test]
fn it_takes_our_cg_from_the_path_but_no_other_and_none_of_the_projects() {
    let Some(mut plugin) = Plugin::in_powershell() else { return };
    std::fs::rename(plugin.world.program("cg", &stand_in("project")), plugin.world.project.join("cg")).unwrap();
    plugin.world.program("cg", "echo 'cg 2.0 (a code generator)'");
    let path = format!(".::{}", plugin.world.scratch("bin").display());
    assert_eq!(plugin.with("PATH", path).tools(), "");
    plugin.world.program("cg", &stand_in("path"));
    eventually("it serves", || (plugin.tools() == served_by("path")).then_some(()));
    support::write(&plugin.bin("installed"), plugin.bin("installed").to_str().unwrap());
    eventually("it passes over what cannot run", || (plugin.tools() == served_by("path")).then_some(()));
    let installed = plugin.world.program("built here", &stand_in("installed"));
    support::write(&plugin.bin("installed"), format!("{}\n", installed.display()));
    assert_eq!(plugin.tools(), served_by("installed"));
    assert_eq!(plugin.with("CORRECTIONGUY_NESTED", 1).tools(), "");
}
