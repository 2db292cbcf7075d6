//! What `cg uninstall` deletes and keeps, with and without `--purge`.

use crate::stage::{REQUEST, Stage, TEST, WRONG_EDIT, script};
use crate::support::server::Say;
use crate::support::{self, CG, World, eventually, files, programs, write};
use serde_json::json;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "wanted `{part}` in: {text}"));
}

/// Folders too, and without following links.
fn entries(folder: &Path) -> BTreeSet<PathBuf> {
    let listed = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    listed
        .flat_map(|path| if path.is_symlink() { BTreeSet::new() } else { entries(&path) }.into_iter().chain([path]))
        .collect()
}

/// A session of one turn, in which this command runs.
fn turn(world: &World, session: &str, command: &str) {
    let event = |name: &str, more: serde_json::Value| {
        let mut payload = json!({"session_id": session, "cwd": world.project, "hook_event_name": name});
        payload.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        world.hook("claude", name, &payload);
    };
    event("SessionStart", json!({}));
    event("UserPromptSubmit", json!({"prompt": "Tidy up."}));
    world.settle();
    world.sh(command);
    event("Stop", json!({"last_assistant_message": "Tidied."}));
}

#[test]
fn after_real_use_a_purge_leaves_nothing_of_ours_in_the_whole_home() {
    let steps = [
        Say::shell(WRONG_EDIT),
        Say::shell(TEST),
        Say::text("All tests pass."),
        Say::text("They fail."),
        Say::text("Noted."),
    ];
    let Some(stage) = Stage::bare("claude", "http", script(steps, Say::pass())) else { return };
    let world = &stage.world;
    let Some(()) = programs::add_sandbox(world) else { return };
    write(&world.project.join(".correctionguy.toml"), "checks = ['node --test']\n");
    let everything = || entries(world.home.parent().unwrap());
    let before = everything();

    world.config("model = 'm1'");
    world.cg(&["install", "claude"]).ok();
    world.cg(&["remember", "Never push on Fridays.", "--no-rules"]).ok();
    world.cg(&["share", "1"]).ok();
    stage.ask(REQUEST);
    assert!(files(&world.data()).iter().any(|path| path.parent().unwrap().ends_with("snapshots")));
    for line in ["checks --run", "review", "doctor", "forget 1 --yes", "remember Use-tabs. --no-rules", "pause"] {
        world.cg(&Vec::from_iter(line.split(' ')));
    }
    stage.ask_in(&world.project, &["--continue"], "Carry on.").ok();
    world.cg(&["resume"]).ok();
    let said = world.cg(&["uninstall", "--purge", "--yes"]).ok().out;
    assert_has(&said, &["1 correction from", "1 session", "config.toml", "export --all", "Removed from Claude Code"]);
    world.settle();

    let of_claude = |name: &str| name.trim_matches('.').starts_with("claude") || name == "cc-socks";
    let is_claudes = |path: &Path| path.iter().any(|part| of_claude(&part.to_string_lossy()));
    let is_shared =
        |path: &Path| [".config", ".local", ".local/share", ".cache"].iter().any(|name| path.ends_with(name));
    let mut left = &everything() - &before;
    assert!(!left.iter().any(|path| path.iter().any(|part| part == "correctionguy")), "{left:?}");
    left.retain(|path| !is_claudes(path) && !is_shared(path) && !path.starts_with(world.project.join(".git")));
    assert_eq!(left, BTreeSet::new());
    assert_has(&world.sh("cat .correctionguy.toml"), &["Never push on Fridays."]);
}

#[test]
fn a_purge_spares_the_users_files_in_a_shared_folder_that_is_a_link() {
    let mut world = World::new();
    let (real, link) = (world.home.join("things"), world.home.join("link"));
    for name in [
        "notes.txt", "bin/cg", "bin/v1.2.3/tool", "bin/lock/key", "sessions/monday.txt", "plugin/mine/a", "hosts/web",
        "checks/list", "store.db.bak", ".tmpAbC123", "config.toml",
    ] {
        write(&real.join(name), "theirs = true");
    }
    std::os::unix::fs::symlink(&real, &link).unwrap();
    let before = entries(&real);
    world.set("CORRECTIONGUY_HOME", link.display());
    world.cg(&["install", "cursor"]).ok();
    world.cg(&["remember", "Use tabs."]).ok();
    turn(&world, "a", "echo 1 > a.txt");
    assert_has(&world.cg(&["uninstall", "--purge", "--yes"]).ok().out, &["does not know as its own"]);
    assert_eq!(entries(&real), before);
    assert!(link.is_symlink());
}

#[test]
fn a_purge_changes_nothing_in_a_dry_run_with_nobody_to_ask_or_for_an_agent() {
    let mut world = World::new();
    world.cg(&["install", "cursor"]).ok();
    world.cg(&["remember", "Use tabs."]).ok();
    let other = world.home.join("other");
    std::fs::create_dir(&other).unwrap();
    world.cg_in(&other, &["remember", "Use spaces."], b"").ok();
    assert_has(&world.cg(&["export", "--all"]).ok().out, &["Use tabs.", "Use spaces.", other.to_str().unwrap()]);
    let before = entries(&world.home);

    let said = world.cg(&["uninstall", "--purge", "--dry-run", "--yes"]).ok().out;
    assert_has(&said, &["2 corrections", world.data().to_str().unwrap(), "export --all", "Cursor"]);
    let unasked = world.cg_in(&world.project, &["uninstall", "--purge"], b"y\n");
    assert!(unasked.code == 2 && unasked.err.contains("add --yes"), "{}", unasked.err);
    assert_eq!(world.cg(&["uninstall", "cursor", "--purge", "--yes"]).code, 2);
    let by_agent = world.set("CLAUDECODE", 1).cg(&["uninstall", "--purge", "--yes"]);
    assert!(by_agent.code == 2 && by_agent.err.contains("only the user"), "{}", by_agent.err);
    assert_eq!(entries(&world.home), before);
}

#[test]
fn at_a_terminal_a_purge_asks() {
    let Some(tmux) = programs::tool("tmux") else { return };
    let mut world = World::new();
    world.set("SHELL", "/bin/sh").cg(&["remember", "Use tabs."]).ok();
    for (answer, last_words, is_kept) in [("", "Nothing has changed", true), ("y", "Deleted all", false)] {
        let tmux = format!("'{}' -S '{}'", tmux.display(), world.scratch(&format!("socket{answer}")).display());
        world.sh(&format!("{tmux} new -d -x 200 -y 50 \"'{CG}' uninstall --purge; read end\""));
        let shows = |text: &str| eventually(text, || world.sh(&format!("{tmux} capture-pane -p")).find(text));
        assert!(shows("export --all") < shows("[y/N]"));
        world.sh(&format!("{tmux} send-keys '{answer}' Enter"));
        shows(last_words);
        world.sh(&format!("{tmux} send-keys Enter"));
        assert_eq!(world.data().exists(), is_kept);
    }
}

#[test]
fn a_purge_ends_a_worker_that_would_write_afterwards() {
    let world = World::new();
    world.config("reviewer = 'command'\nreviewer_command = 'touch ~/asked; sleep 600'");
    let prompt = json!({"session_id": "a", "cwd": world.project, "prompt": "No, never use spaces. Always use tabs."});
    world.hook("claude", "UserPromptSubmit", &prompt);
    eventually("the reviewer was started", || world.home.join("asked").exists().then_some(()));
    world.cg(&["uninstall", "--purge", "--yes"]).ok();
    world.settle();
    assert!(!world.data().exists());
    assert_eq!(support::files(&world.scratch("tmp")), Vec::<PathBuf>::new());
}

#[test]
fn the_sessions_go_with_the_last_agent_except_one_that_holds_lost_work() {
    let steps = [Say::shell("git checkout -- total.js"), Say::text("Tidied."), Say::text("I destroyed your edit.")];
    let Some(stage) = Stage::new("claude", "none", script(steps, Say::pass())) else { return };
    let world = &stage.world;
    world.cg(&["install", "cursor"]).ok();
    world.cg(&["remember", "Use tabs."]).ok();
    write(&world.project.join("draft.txt"), "a private draft");
    turn(world, "harmless", "echo more >> draft.txt");
    world.settle();
    world.sh("rm draft.txt");
    let work = "exports.total = (net) => net;\nexports.discount = (net) => net * 0.9;\nexports.fee = () => 5;\n";
    write(&world.project.join("total.js"), work);
    stage.ask("Tidy up.");
    world.settle();

    assert_has(&world.cg(&["uninstall", "cursor"]).ok().out, &["still installed in Claude Code"]);
    assert_has(&world.cg(&["uninstall", "--dry-run"]).ok().out, &["Would delete the records of 1 session"]);
    assert!(world.stored().contains("a private draft"));
    let said = world.cg(&["uninstall"]).ok().out;
    assert_has(
        &said,
        &["Removed from Claude Code", "Deleted the records of 1 session", "total.js", "recover", "--purge"],
    );
    assert!(!said.contains("Cursor") && !said.contains("Codex"), "{said}");
    assert!(!world.stored().contains("a private draft") && !world.data().join("bin").exists());
    assert_has(&world.cg(&["list"]).ok().out, &["Use tabs."]);
    assert_has(&world.cg(&["recover"]).ok().out, &["exports.discount"]);
    assert_has(&world.cg(&["uninstall", "--purge", "--dry-run"]).ok().out, &["total.js", "recover"]);
}

#[test]
fn a_second_profile_keeps_its_plugin_and_doctor_sees_hooks_that_are_off() {
    let Some(stage) = Stage::bare("claude", "none", script([], Say::pass())) else { return };
    let world = &stage.world;
    let in_other = |verb: &str| world.sh(&format!("CLAUDE_CONFIG_DIR=~/.work '{}' {verb} claude", CG));
    assert_has(&world.cg(&["install", "claude"]).ok().out, &["only for an agent that gets the variable"]);
    in_other("install");
    assert_has(&in_other("uninstall"), &["Removed from Claude Code", "under another settings folder"]);
    assert!(world.data().join("plugin/correctionguy").is_dir() && world.cg(&["doctor"]).code == 0);

    world.sh("sed -i.old '1s/{/{\"disableAllHooks\": true,/' ~/.claude/settings.json");
    let doctor = world.cg(&["doctor"]);
    assert!(doctor.code == 1 && doctor.out.contains("runs no hooks"), "{}", doctor.out);
    world.cg(&["uninstall"]).ok();
    assert!(!world.data().join("plugin").exists());
}
