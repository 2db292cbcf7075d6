//! `cg statusline`.

use super::*;

#[test]
fn the_log_says_that_a_review_is_under_way() {
    let world = attended();
    let terminal = Terminal::with_guess(&world);
    assert!(world.cg(&["log"]).ok().out.starts_with("A review is still under way"));
    terminal.conclude(1, PASS);
    assert!(!world.cg(&["log"]).ok().out.contains("under way"));
}

#[test]
fn it_says_how_the_review_stands() {
    for (verdict, expected) in [
        (PASS.to_owned(), "✓ reviewed by command · "),
        (block(), "✗ found a fault: Look the rate up."),
        (finding("nudge", MEND, GUESS, None), "worth a look: Look the rate up."),
        ("exit 1".to_owned(), "not reviewed"),
    ] {
        let world = attended();
        let terminal = Terminal::with_guess(&world);
        assert!(terminal.status().starts_with("reviewing ("));
        terminal.conclude(1, &verdict);
        assert!(terminal.status().starts_with(expected), "{}", terminal.status());
    }
}

#[test]
fn a_check_that_gave_no_result_is_named() {
    let mut world = attended();
    world.set("CORRECTIONGUY_CHECKS", "pytest").config("max_blocks = 0");
    let terminal = Terminal::open(&world, "one");
    terminal.agent.write("cart.py", GUESS);
    terminal.agent.shell("pytest", FAILING);
    terminal.stop("One test still fails.");
    terminal.conclude(1, PASS);
    assert!(terminal.status().starts_with("not checked: `pytest`"), "{}", terminal.status());
}

#[test]
fn a_tick_stands_only_for_the_work_as_the_agent_has_left_it() {
    let later_work: [fn(&Terminal); 3] = [
        |terminal| drop(terminal.prompt("And the tax?")),
        |terminal| drop(terminal.prompt("<task-notification>The build has ended.</task-notification>")),
        |terminal| drop(terminal.agent.write("tax.py", "tax = 1\n")),
    ];
    for (goes_on, is_before_verdict) in later_work.into_iter().flat_map(|work| [(work, true), (work, false)]) {
        let world = attended();
        let terminal = Terminal::with_guess(&world);
        if is_before_verdict {
            goes_on(&terminal);
        }
        terminal.conclude(1, PASS);
        if !is_before_verdict {
            goes_on(&terminal);
        }
        assert!(!terminal.status().contains('✓'), "{}", terminal.status());
    }
}

#[test]
fn a_held_stop_shows_as_under_way_and_after_esc_as_not_reviewed() {
    let world = attended();
    let terminal = Terminal::open(&world, "one");
    terminal.agent.write("cart.py", GUESS);
    let mut hook = terminal.start_hook(&["Stop"], json!({"last_assistant_message": "Done."}));
    terminal.await_review(1);
    assert_eq!(terminal.status(), "reviewing");
    let has_taken_time = |path: std::path::PathBuf| {
        let entry: Value = serde_json::from_slice(&std::fs::read(path).ok()?).ok()?;
        (entry["Review"]["millis"].as_u64()? >= 300).then_some(())
    };
    eventually("its time is noted", || {
        support::files(&world.data().join("spool")).into_iter().find_map(has_taken_time)
    });
    hook.kill().unwrap();
    hook.wait().unwrap();
    assert_eq!(terminal.status(), "not reviewed: it was cut short");
    let entry = &log(&world)[0];
    assert!(entry["reviewer"] == "command" && entry["millis"].as_u64().unwrap() >= 300, "{entry}");
}

#[test]
fn a_payload_that_it_cannot_use_is_named() {
    let world = World::new();
    for (payload, cause) in [("", "not a JSON object"), ("{\"session_id\":", "cut short"), ("{}", "no `session_id`")] {
        let ran = world.cg_in(&world.project, &["statusline"], payload.as_bytes());
        assert!(ran.code == 2 && ran.out.is_empty() && ran.err.contains(cause), "{}", ran.err);
    }
    let unknown = world.cg_in(&world.project, &["statusline"], "\u{feff}{\"session_id\":\"../x\"}\r\n".as_bytes()).ok();
    assert_eq!(unknown.out, "Correction Guy: no hook has run in this session\n");
    assert!(!world.data().exists());
}

#[test]
fn the_manuals_settings_work_and_keep_the_users_own_line() {
    let world = attended();
    Agent::dated(&world, "one");
    world.program("cg", &format!("exec '{CG}' \"$@\""));
    world.program("YOURS", "printf 'mine %s' \"$(grep -c session_id)\"");
    let help = world.cg(&["statusline", "--help"]).ok().out;
    let manual = std::fs::read_to_string(support::repository().join("docs/waiting.md")).unwrap();
    let settings = help.lines().map(str::trim).filter(|line| line.starts_with("\"statusLine\""));
    let shown = |setting: &str| {
        assert!(manual.contains(setting), "{setting}");
        let setting: Value = serde_json::from_str(&format!("{{{setting}}}")).unwrap();
        let mut command = world.command("sh");
        command.args(["-c", setting["statusLine"]["command"].as_str().unwrap()]);
        support::run(command, br#"{"session_id":"one"}"#).ok().out
    };
    assert_eq!(
        Vec::from_iter(settings.map(shown)),
        ["Correction Guy: watching\n", "mine 1\nCorrection Guy: watching\n"]
    );
}
