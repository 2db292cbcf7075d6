//! `cg install` and `cg uninstall`.

use crate::stage::{URL, publish};
use crate::support::programs::{add_sandbox, world_with};
use crate::support::server::{Say, Server};
use crate::support::{CG, World, files, write};
use serde_json::{Value, json};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap()
}

#[test]
fn every_host_installs_again_changes_source_and_uninstalls() {
    let server = Server::saying([Say::pass()]);
    let Some(mut world) = world_with(&["claude", "codex", "pi", "npm", "copilot", "opencode", "gemini"], &server)
    else {
        return;
    };
    let data = world.home.join("my data é");
    world.set("CORRECTIONGUY_HOME", data.display());
    let checkout = publish(&world);
    write(&checkout.join("target/debug/big"), "build output");
    write(&checkout.join("adapters/untracked.env"), "private");
    let listed = || {
        let lists = [
            "claude plugin list", "codex plugin list --json", "pi list", "copilot plugin list",
            "ls ~/.config/opencode/*", "gemini extensions list 2>&1",
        ];
        lists.map(|list| world.sh(list).contains("correctionguy"))
    };
    world.cg(&["remember", "Use tabs in Makefiles."]).ok();

    for from in [checkout.to_str().unwrap(), checkout.to_str().unwrap(), URL, URL] {
        let out = world.cg(&["install", "--from", from]).ok().out;
        assert_eq!(out.matches("Installed in").count(), 6, "{out}");
        let pi: Value = serde_json::from_str(&read(&world.home.join(".pi/agent/settings.json"))).unwrap();
        assert_eq!(pi["packages"].as_array().unwrap().len(), 1, "{pi}");
    }
    assert_eq!(listed(), [true; 6]);
    assert_eq!(Path::new(read(&data.join("bin/installed")).trim_end()), data.join("bin/cg-current/cg"));
    assert!(!files(&world.home).iter().any(|path| path.ends_with("big") || path.ends_with("untracked.env")));

    assert_eq!(world.cg(&["uninstall"]).ok().out.matches("Removed from").count(), 6);
    assert_eq!(listed(), [false; 6]);
    assert!(world.cg(&["doctor"]).out.contains("Claude Code is here, but the plugin is not installed"));
    assert!(!data.join("bin/installed").exists());
    assert!(world.cg(&["list"]).ok().out.contains("Use tabs in Makefiles."));
    assert!(!world.cg(&["uninstall"]).ok().out.contains("Removed"));
}

#[test]
fn the_binary_alone_installs_all_that_a_checkout_would() {
    let world = World::new();
    let checkout = publish(&world);
    let exported = |args: &[&str]| {
        world.cg(args).ok();
        let mut names = files(&world.data().join("plugin"));
        names.retain(|path| !path.ends_with("README.md") && !path.ends_with("pins.toml"));
        names.into_iter().map(|path| (read(&path), path)).collect::<std::collections::BTreeSet<_>>()
    };
    let carried = exported(&["install", "cursor"]);
    assert!(carried.len() > 30);
    assert!(carried == exported(&["install", "cursor", "--from", checkout.to_str().unwrap()]));
}

#[test]
fn cursors_hooks_are_merged_into_a_linked_file_and_taken_out_again() {
    let world = World::new();
    let theirs =
        json!({"version": 1, "note": "mine", "hooks": {"stop": [{"command": "lint hook cursor stop"}], "other": []}});
    let real = world.home.join("dotfiles/hooks.json");
    let link = world.home.join(".cursor/hooks.json");
    write(&real, theirs.to_string());
    std::fs::set_permissions(&real, PermissionsExt::from_mode(0o664)).unwrap();
    std::fs::create_dir(link.parent().unwrap()).unwrap();
    std::os::unix::fs::symlink(&real, &link).unwrap();

    world.cg(&["install"]).ok();
    let once = read(&real);
    world.cg(&["install"]).ok();

    assert_eq!(read(&real), once);
    assert!(link.is_symlink());
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o664);
    assert!(world.home.join(".cursor/plugins/local/correctionguy/skills/actually/SKILL.md").exists());
    let hooks = serde_json::from_str::<Value>(&once).unwrap()["hooks"].take();
    assert_eq!((&hooks["stop"][0], &hooks["stop"][1]["timeout"]), (&theirs["hooks"]["stop"][0], &json!(300)));
    let start = json!({"conversation_id": "c1", "hook_event_name": "sessionStart", "workspace_roots": [world.project]});
    let reply = world.sh(&format!("echo '{start}' | {}", hooks["sessionStart"][0]["command"].as_str().unwrap()));
    assert!(reply.contains("Built on a guess"), "{reply}");

    world.cg(&["uninstall", "cursor"]).ok();
    assert_eq!(serde_json::from_str::<Value>(&read(&link)).unwrap(), theirs);
    assert!(!world.home.join(".cursor/plugins/local/correctionguy").exists());
}

#[test]
fn the_users_own_copy_of_the_plugin_in_cursor_is_left_alone() {
    let world = World::new();
    let own = world.home.join(".cursor/plugins/local/correctionguy");
    ["adapters/launcher.sh", "skills/actually/SKILL.md"].iter().for_each(|name| write(&own.join(name), "mine"));
    world.cg(&["install", "cursor"]).ok();
    world.cg(&["uninstall", "cursor"]).ok();
    assert_eq!(files(&own).iter().map(|path| read(path)).collect::<Vec<_>>(), ["mine", "mine"]);
}

#[test]
fn a_downloaded_binary_does_not_hold_the_launcher_to_its_version() {
    let world = World::new();
    let downloaded = world.data().join("bin/v0.1.0/cg");
    std::fs::create_dir_all(downloaded.parent().unwrap()).unwrap();
    world.sh(&format!("cp '{}' '{1}' && '{1}' install cursor", CG, downloaded.display()));
    assert!(world.home.join(".cursor/hooks.json").exists());
    assert!(!world.data().join("bin/installed").exists());
}

#[test]
fn a_cursor_file_that_is_not_understood_is_left_untouched() {
    let world = World::new();
    let path = world.home.join(".cursor/hooks.json");
    for text in ["{ // mine\n}", "[]", r#"{"hooks": []}"#, r#"{"hooks": {"stop": {}}}"#] {
        write(&path, text);
        let ran = world.cg(&["install", "cursor"]);
        assert_eq!(ran.code, 2, "{}", ran.err);
        assert!(ran.err.contains("hooks.json untouched"), "{}", ran.err);
        assert_eq!(read(&path), text);
    }
}

#[test]
fn a_dry_run_shows_the_change_and_makes_none() {
    let world = World::new();
    world.program("claude", "touch \"$HOME/ran\"");
    let before = files(&world.home);
    let out = world.cg(&["install", "claude", "cursor", "--dry-run"]).ok().out;
    assert!(out.contains("claude plugin install correctionguy@correctionguy"), "{out}");
    assert!(out.contains("hook cursor stop"), "{out}");
    assert_eq!(files(&world.home), before);
}

#[test]
fn a_failure_names_its_cause_and_spares_the_other_hosts() {
    let world = World::new();
    let fails = |args: &[&str], cause: &str| {
        let ran = world.cg(args);
        assert_eq!(ran.code, 2, "{}", ran.err);
        assert!(ran.err.contains(cause), "{}", ran.err);
    };
    fails(&["install"], "found no coding agent");
    fails(&["install", "pi"], "`pi` is not on the PATH");
    fails(&["install", "cursor", "--from", "nowhere"], "neither a folder nor a git URL");
    fails(&["install", "cursor", "--from", "."], "does not hold the Correction Guy plugin");
    fails(&["install", "cursor", "--from", &format!("file://{}", world.scratch("gone").display())], "cannot clone");
    world.program("claude", "echo 'marketplaces are blocked by policy' >&2; exit 1");
    fails(&["install", "claude", "cursor"], "blocked by policy");
    assert!(world.home.join(".cursor/hooks.json").exists());
}

#[test]
fn an_install_ends_by_saying_who_will_review() {
    let world = World::new();
    let says = |settings: &str, wanted: &[&str], unwanted: &str| {
        world.config(settings);
        let out = world.cg(&["install", "cursor"]).ok().out;
        assert!(wanted.iter().all(|part| out.contains(part)) && !out.contains(unwanted), "{out}");
    };
    says("", &["No model will review Cursor", "install codex, claude or pi"], "is sent parts");
    world.program("codex", "[ \"$1\" != login ] && echo codex-cli 1.0.0");
    world.program("claude", "echo 2.0.0");
    let both =
        ["Cursor is reviewed by codex (OpenAI)", "If that fails: claude (Anthropic", "is sent parts", "Not ready"];
    says("", &both, "No model");
    says("reviewer = 'claude'\ncapture = false", &["reviewed by claude (Anthropic"], "Each prompt");
    says("reviewer = 'none'", &["since `reviewer` is `none`", "config.toml"], "OpenAI");
    says("max_calls_per_hour = 0", &["since `max_calls_per_hour` is 0"], "OpenAI");

    write(&world.project.join(".correctionguy.toml"), "reviewer = 'none'");
    says("", &["reviewed by codex (OpenAI)", "In this project alone no model"], "sent to nobody");
    let out = world.cg(&["install", "claude", "codex"]).ok().out;
    assert!(out.contains("Claude Code is reviewed by codex") && out.contains("Codex is reviewed by claude"), "{out}");
}

#[test]
fn an_install_ends_by_saying_whether_the_checks_can_run_and_which_there_are() {
    let world = World::new();
    let said = |folder: &Path| world.cg_in(folder, &["install", "cursor"], b"").ok().out;
    assert!(said(&world.project).contains("None was found"));
    write(&world.project.join("Makefile"), "test:\n\ttrue\n");
    world.program("make", "");
    assert!(said(&world.project).contains("make test") && !said(&world.home).contains("make test"));
    if cfg!(target_os = "linux") {
        let out = said(&world.project);
        assert!(out.contains("cg cannot run them here") && out.contains("bubblewrap"), "{out}");
    }
    let Some(()) = add_sandbox(&world) else { return };
    assert!(said(&world.project).contains("cg can run them here"));
    world.config("runs = 'none'");
    assert!(said(&world.project).contains("Nobody runs them"));
}

#[test]
fn the_doctor_names_a_settings_file_as_read_only_if_there_is_one() {
    let world = World::new();
    assert!(world.cg(&["doctor"]).out.contains("you have no settings file"));
    world.config("reviewer = 'none'");
    assert!(world.cg(&["doctor"]).out.contains("read from"));
}
