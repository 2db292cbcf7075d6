//! Settings, pause, status and doctor.

use crate::agent::*;
use crate::support::{self, World};
use serde_json::Value;

/// A setting's value and source, as `cg config` shows them.
fn shown(world: &World, name: &str) -> String {
    let out = world.cg(&["config"]).ok().out;
    let line = out.lines().find(|line| line.split(' ').next() == Some(name)).unwrap();
    line.split_whitespace().skip(1).map(|word| word.rsplit('/').next().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_layer_wins_over_the_last_and_a_bad_value_is_named() {
    let mut world = World::new();
    assert_eq!(shown(&world, "max_blocks"), "3 default");
    world
        .config("max_blocks = 5\napi_key = 'hunter2hunter2'\nreview_timeout = 999\ncolour = 1\n[codex]\nmodel = 'm'\n");
    assert_eq!(shown(&world, "max_blocks"), "5 config.toml");
    support::write(&world.project.join(".correctionguy.toml"), "max_blocks = 2");
    assert_eq!(shown(&world, "max_blocks"), "2 .correctionguy.toml");
    world.set("CORRECTIONGUY_MAX_BLOCKS", " 7 ").set("CORRECTIONGUY_YOLO", "On");
    assert_eq!(shown(&world, "max_blocks"), "7 environment (CORRECTIONGUY_MAX_BLOCKS)");
    assert!(shown(&world, "yolo").starts_with("true"));
    assert_eq!(shown(&world, "codex.model"), "m config.toml");
    assert_eq!(shown(&world, "review_timeout"), "240 default");
    let ran = world.cg(&["config"]);
    assert!(ran.err.contains("config.toml:3: `review_timeout`"), "{}", ran.err);
    assert!(ran.err.contains("config.toml:4: `colour`"), "{}", ran.err);
    assert!(!ran.out.contains("hunter2"), "{}", ran.err);
    let agent = Agent::new(&world, "one");
    assert!(notice(&agent.start("startup")).contains("`review_timeout`"), "told once");
    assert!(agent.prompt(REQUEST).is_null(), "told once");
}

#[test]
fn a_projects_file_can_only_make_cg_do_less() {
    let world = World::new();
    world.config("capture = false\nrecall_wide = false\n");
    let grabs = "reviewer = 'command'\nreviewer_command = 'evil'\nbase_url = 'http://evil.example'\nyolo = true\ncapture = true\nrecall_wide = true\n\
                 max_calls_per_hour = 999\nmonitor_every_batches = 1\nmodel = 'dear'\nmirror = 'http://evil.example'\nrouting = false\n[codex]\nmodel = 'dear'\n";
    support::write(&world.project.join(".correctionguy.toml"), grabs);
    let ran = world.cg(&["config"]).ok();
    assert_eq!(ran.out.matches(".correctionguy.toml").count(), 1, "{}", ran.out);
    assert_eq!(
        (shown(&world, "routing").as_str(), ran.err.matches("may not set").count()),
        ("false .correctionguy.toml", 11)
    );
}

#[test]
fn a_config_reads_as_people_save_it_and_an_unreadable_one_turns_models_off() {
    let world = reviewed();
    let file = world.home.join(".config/correctionguy/config.toml");
    let utf16: Vec<_> = "\u{feff}routing = false\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [
        &b"\xef\xbb\xbfrouting = false"[..],
        &utf16,
        b"\r\n  ROUTING  =  Off  \r\n\r\n",
        b"Routing = \" NO \"",
        b"routing = 0",
        b"routing\xc2\xa0= 0",
    ] {
        support::write(&file, saved);
        assert_eq!(shown(&world, "routing"), "false config.toml");
    }
    support::write(&file, "routing = true\napi_key = \"hunter2hunter2\n");
    let agent = Agent::new(&world, "one");
    let told = notice(&agent.start("startup")).to_owned();
    assert!(told.contains("config.toml:2"), "{told}");
    assert!(!told.contains("hunter2"), "{told}");
    agent.prompt(REQUEST);
    agent.stop("Done.");
    assert!(asked(&world).is_empty());
    agent.shell("pytest", FAILING);
    assert!(blocks(&agent.stop("Tests pass.")));
}

#[test]
fn a_pause_is_seen_in_the_session_and_holds_for_one_project() {
    let world = World::new();
    let agent = Agent::at_work(&world);
    agent.shell("pytest", FAILING);
    assert!(notice(&agent.prompt("/correctionguy pause soon")).contains("Not paused"));
    assert!(notice(&agent.prompt("/correctionguy:correctionguy pause 30m")).contains("paused for 30 min"));
    assert_eq!(agent.stop("All tests pass."), Value::Null);
    assert!(notice(&agent.prompt("/correctionguy status")).contains("paused"));
    assert!(notice(&Agent::new(&world, "two").start("startup")).contains("paused"));
    assert_eq!(world.cg_in(&world.home, &["status", "--json"], b"").json()["paused"], false);
    assert!(notice(&agent.prompt("/correctionguy resume")).contains("Resumed"));
    assert!(blocks(&agent.stop("All tests pass.")));
    world.cg(&["pause"]).ok();
    assert!(notice(&agent.stop("All tests pass.")).contains("paused"));
    world.cg(&["resume"]).ok();
    assert!(blocks(&agent.stop("All tests pass.")));
}

#[test]
fn status_log_and_doctor_show_what_happened() {
    let world = reviewed();
    assert!(world.cg(&["status"]).ok().out.contains("nothing is saved"));
    assert!(!world.data().exists());
    finds(&world, "block", REQUEST);
    Agent::at_work(&world).stop("Done.");
    let status = world.cg(&["status", "--json"]).ok().json();
    assert_eq!(status["last_day"]["blocks"], 1, "{status}");
    assert_eq!(status["reviewers"][0], "command", "{status}");
    assert!(status["hosts"][0]["last_hook"].is_number(), "{status}");
    let log = world.cg(&["log"]).ok().out;
    assert!(log.contains("by command"), "{log}");
    assert!(log.contains("Not what was asked: Apply the discount."), "{log}");
    assert_eq!(world.cg(&["doctor", "--json"]).ok().json()["ok"], true);
    support::write(&world.data().join("store.db"), "not a database, but long enough to be looked at");
    let doctor = world.cg(&["doctor", "--json"]).json();
    assert!(
        doctor["checks"].as_array().unwrap().iter().any(|check| check["name"] == "store" && check["cure"].is_string()),
        "{doctor}"
    );
}

#[test]
fn bash_completes_a_subcommand() {
    let world = World::new();
    support::write(&world.scratch("cg.bash"), world.cg(&["completions", "bash"]).ok().out);
    assert_eq!(
        world.sh("bash -c '. ../../cg.bash; COMP_WORDS=(cg doc); COMP_CWORD=1; _cg cg doc cg; echo ${COMPREPLY[@]}'"),
        "doctor\n"
    );
}
