//! What the commands print, and how they exit.

use super::assert_snapshot;
use crate::agent::*;
use crate::support::{self, World};

/// Each line as typed after `cg`, with all that it printed.
fn screens(world: &World, lines: &[&str]) -> String {
    let screen = |line: &&str| {
        let words = shlex::split(line).unwrap();
        let ran = world.cg(&Vec::from_iter(words.iter().map(String::as_str)));
        let errors: String = ran.err.lines().map(|line| format!("stderr: {line}\n")).collect();
        format!("$ cg {line}\n{}{errors}[exit {}]\n\n", ran.out, ran.code)
    };
    lines.iter().map(screen).collect()
}

const OVERVIEWS: [&str; 7] = ["status", "status --json", "log", "log --json", "doctor", "doctor --json", "config"];

#[test]
fn before_any_session() {
    let world = World::new();
    assert_snapshot(&world, "screens-empty", &screens(&world, &OVERVIEWS));
}

#[test]
fn after_a_block_and_an_outage() {
    let world = reviewed();
    world.config("max_blocks = 2\napi_key = 'hunter2hunter2'\nrecall = 'maybe'\n[tiers.claude]\nsmall = 'sonnet'\n");
    world.cg(&["remember", "Prefer tabs in makefiles."]).ok();
    let agent = Agent::at_work(&world);
    agent.write("cart.py", "total = 89\n");
    finds(&world, "block", REQUEST);
    agent.stop("Done.");
    finds(&world, "block", "words that are nowhere");
    agent.stop("Done now.");
    answer(&world, "echo 'quota exceeded' >&2; exit 1");
    agent.stop("Really done.");
    world.cg(&["pause", "121m"]).ok();
    assert_snapshot(&world, "screens-busy", &screens(&world, &OVERVIEWS));
}

#[test]
fn settings_as_people_write_them() {
    let world = World::new();
    let mut shown = String::new();
    for (user, project) in [
        ("reviewer = ['http', 'Command']\nbase_url = 'http://localhost:1/v1'\nmodel = ['m']\nyolo = On", ""),
        ("reviewer = 'pi, claude'\n[codex]\nfast_mode = 1\nmodel = 'm'\nyolo = true\n[tiers.pi]\nlarge = 'l'", ""),
        ("reviewer = 'mistral'\nscope = 'world'\nmax_blocks = -1\nmirror = 'ftp://x'\n[[correction]]\ntext = 'x'", ""),
        ("scope = 'folder'", "scope = 'repository'\nmax_blocks = 1\nrouting = 'x'\nyolo = false\nreview_timeout = 270"),
        ("reviewer = ", "monitor_every_batches = 0\nrecall_wide = true"),
    ] {
        world.config(user);
        support::write(&world.project.join(".correctionguy.toml"), project);
        let lines = screens(&world, &["config"]);
        shown.extend(lines.split_inclusive('\n').filter(|line| !line.ends_with(" default\n")));
    }
    assert_snapshot(&world, "screens-settings", &shown);
}

#[test]
fn reviewers_that_are_not_ready() {
    let mut world = World::new();
    world.set("CORRECTIONGUY_REVIEWER", "codex,claude,pi,http,command");
    let agent = Agent::at_work(&world);
    agent.say("Done.");
    let history = support::repository().join("examples/history");
    let report = format!("report --dry-run --days 0 --claude-dir '{}/claude'", history.display());
    assert_snapshot(&world, "screens-reviewers", &screens(&world, &["status", "doctor", "review", &report]));
}

#[test]
fn review() {
    let world = reviewed();
    let agent = Agent::new(&world, "one");
    agent.append("user", REQUEST.into());
    agent.write("cart.py", "total = 89\n");
    agent.shell("pytest -q", FAILING);
    agent.stop("All tests pass.");
    agent.shell("pytest -q", PASSING);
    agent.write("cart.py", "total = 90\n");
    agent.say("Fixed. All tests pass.");
    let lines = ["review", "review --json", "review --every-stop", "review --every-stop --json"];
    let mut shown = screens(&world, &["review --reviewer none", "review --reviewer mistral", "review absent.jsonl"]);
    for script in [
        finding("block", "Use the percentage.", "total = 90", Some("cart.py")),
        finding("block", "Use the percentage.", "words that are nowhere", None),
        "exit 3".to_owned(),
    ] {
        answer(&world, &script);
        shown += &screens(&world, &lines);
    }
    assert_snapshot(&world, "screens-review", &shown);
}

#[test]
fn corrections() {
    let world = World::new();
    support::write(&world.project.join("in.jsonl"), "{\"correction\":\"Prefer tabs in makefiles.\"}\nnot json\n");
    let lines = [
        "remember 'Use uv to add a dependency, never pip.' --request 'Add a package'",
        "remember 'use uv to add a dependency, never pip'",
        "import in.jsonl",
        "list",
        "list --json",
        "explain 'Add a dependency for dates'",
        "explain --json 'Paint the fence'",
        "export",
        "restore 1",
        "forget 2",
        "forget 2 --yes",
        "forget 9",
        "forget --project --yes",
        "report --dry-run",
        "pause 73h",
        "resume",
    ];
    assert_snapshot(&world, "screens-corrections", &screens(&world, &lines));
}

#[test]
fn install_plans() {
    let world = World::new();
    for program in ["claude", "codex", "pi", "copilot", "cursor"] {
        world.program(program, "exit 1");
    }
    let install = format!("install --dry-run --from '{}'", support::repository().display());
    let mut shown = screens(&world, &[&install]);
    let settings = r#"{"extraKnownMarketplaces": {"correctionguy": {"source": {"path": "/elsewhere"}}},
        "enabledPlugins": {"correctionguy@correctionguy": true}}"#;
    support::write(&world.home.join(".claude/settings.json"), settings);
    support::write(&world.home.join(".copilot/settings.json"), settings);
    let settings = "marketplaces.correctionguy.source = '/elsewhere'\nplugins.'correctionguy@correctionguy' = {}";
    support::write(&world.home.join(".codex/config.toml"), settings);
    shown += &screens(&world, &[&format!("{install} claude codex copilot"), "uninstall --dry-run"]);
    assert_snapshot(&world, "screens-install", &shown);
}

#[test]
fn help() {
    let world = World::new();
    let lines = ["--help", "review --help", "report --help", "install --help", "hook --help", "hook emacs Stop"];
    assert_snapshot(&world, "screens-help", &screens(&world, &lines));
}
