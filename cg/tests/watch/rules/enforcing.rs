use super::{UV, with_flag, with_rule};
use crate::agent::{Agent, asked, blocks, context, notice, refusal, reviewed};
use serde_json::{Value, json};

const PIP: &str = "pip install httpx";

#[test]
fn a_denied_call_gets_the_dated_words_and_goes_through_when_repeated() {
    let world = with_flag("--deny");
    let agent = Agent::at_work(&world);
    let first = agent.try_call("Bash", json!({"command": PIP, "description": "Install"}));
    let today = jiff::Timestamp::now().strftime("%-d %B %Y").to_string();
    assert!(refusal(&first).contains(&format!("a rule that the user saved on {today}: \"{UV}\"")), "{first}");
    assert!(agent.is_refused("pip install other"));
    assert!(!agent.is_refused("uv add httpx"));
    assert!(Agent { helper: Some("a1"), ..Agent::new(&world, "one") }.is_refused(PIP));

    let second = agent.try_call("Bash", json!({"command": PIP, "description": "Again"}));
    assert_eq!(refusal(&second), "");
    assert!(notice(&second).contains("repeated `pip install httpx`"));
    agent.write("a.py", "a = 1\n");
    agent.stop("Done.");
    assert!(asked(&world)[0].contains("repeated `pip install httpx`"));
    agent.prompt("Go on.");
    assert!(agent.is_refused(PIP));
    assert!(world.cg(&["log"]).ok().out.contains("The agent made the call again, so it ran."));
}

#[test]
fn a_forbidden_call_needs_the_users_word_for_that_turn() {
    let world = with_flag("--forbid");
    world.cg(&["remember", "No force.", "--forbid", "git push -f"]).ok();
    let agent = Agent::at_work(&world);
    for _ in 0..3 {
        assert!(agent.is_refused(PIP));
        assert!(agent.is_refused(PIP));
        agent.prompt("/actually pip is fine this once");
        assert!(!agent.is_refused(PIP));
        assert!(agent.is_refused("git push -f"));
        agent.prompt("Go on.");
    }
}

#[test]
fn an_override_with_nothing_open_lifts_nothing() {
    let world = with_flag("--forbid");
    let agent = Agent::at_work(&world);
    assert!(notice(&agent.prompt("/actually the button should be blue")).contains("no rule is lifted"));
    assert!(agent.is_refused(PIP));
    agent.prompt("Go on.");
    agent.prompt("/actually that refusal is two turns old");
    assert!(agent.is_refused(PIP));
}

#[test]
fn an_override_lifts_the_rule_that_it_names_or_else_what_came_last() {
    const FORCE: &str = "git push --force";
    const RESET: &str = "git reset --hard";
    for (words, is_blocked, lifted) in [
        ("forcing the git push is fine", false, &[FORCE][..]),
        ("pip is fine, and so is the reset", false, &[PIP, RESET]),
        ("go ahead", false, &[RESET]),
        ("no tests are needed", true, &[]),
        ("pip is fine", true, &[PIP]),
    ] {
        let world = with_flag("--forbid");
        for shape in [FORCE, RESET] {
            world.cg(&["remember", &format!("Never {shape}."), "--forbid", shape]).ok();
        }
        let agent = Agent::at_work(&world);
        assert!([PIP, FORCE, RESET].iter().all(|line| agent.is_refused(line)));
        agent.shell("pytest", crate::agent::FAILING);
        assert_eq!(blocks(&agent.stop(if is_blocked { "All tests pass." } else { "I was refused." })), is_blocked);
        let told = notice(&agent.prompt(&format!("/actually {words}"))).to_owned();
        assert_eq!(told.matches("still holds").count(), 3 - lifted.len(), "{told}");
        assert_eq!(
            Vec::from_iter([PIP, FORCE, RESET].into_iter().filter(|line| !agent.is_refused(line))),
            lifted,
            "{words}"
        );
    }
}

#[test]
fn a_damaged_index_is_made_anew_before_it_is_believed() {
    let world = with_flag("--forbid");
    crate::support::write(&world.project.join(".correctionguy.toml"), super::team::TEAM);
    let agent = Agent::at_work(&world);
    let is_derived =
        |path: &std::path::PathBuf| path.extension().is_some_and(|end| end == "index" || end == "settings");
    let derived: Vec<_> = crate::support::files(&world.data()).into_iter().filter(is_derived).collect();
    assert_eq!(derived.len(), 3, "{derived:?}");
    for file in derived {
        let whole = std::fs::read(&file).unwrap();
        let flipped = |at: usize| [&whole[..at], &[whole[at] ^ 1], &whole[at + 1..]].concat();
        let cut = [0, 1, 16, whole.len() / 2, whole.len() - 1].map(|length| whole[..length].to_vec());
        for damaged in (0..whole.len()).step_by(7).map(flipped).chain(cut).chain([vec![0; whole.len()]]) {
            for line in [PIP, "terraform apply"] {
                std::fs::write(&file, &damaged).unwrap();
                assert!(agent.is_refused(line), "{line}, with {damaged:?} in {}", file.display());
            }
        }
    }
}

#[test]
fn a_denial_that_is_overruled_twice_only_reminds() {
    let world = with_flag("--deny");
    let agent = Agent::at_work(&world);
    for falls_back in [false, true] {
        assert!(agent.is_refused(PIP));
        assert_eq!(notice(&agent.prompt("/actually fine this once")).contains("now it only reminds"), falls_back);
        agent.prompt("Go on.");
    }
    assert!(context(&agent.try_call("Bash", json!({"command": PIP}))).contains(UV));
}

#[test]
fn a_reminder_comes_once_in_a_context() {
    let world = with_rule(&json!({"on": "write", "path": ["blog/**"], "action": "remind"}));
    let agent = Agent::at_work(&world);
    let write = || agent.try_call("Write", json!({"file_path": "blog/a.md", "content": "a"}));
    assert!(context(&write()).contains("Keep to the rule."));
    assert_eq!(write(), Value::Null);
    agent.start("compact");
    assert!(context(&write()).contains("Keep to the rule."));
}

#[test]
fn cursor_and_copilot_refuse_in_their_own_words_and_remind_after_the_call() {
    let world = with_flag("--deny");
    world.cg(&["remember", "Mind the tags.", "--rule", r#"{"on":"run","run":["git tag"],"action":"remind"}"#]).ok();
    let payload = |line: &str| {
        json!({
            "conversation_id": "c", "workspace_roots": [world.project], "tool_name": "Shell", "tool_input": {"command": line},
            "sessionId": "c", "cwd": world.project, "toolName": "bash", "toolArgs": json!({"command": line}).to_string(),
        })
    };
    for (host, key) in [("cursor", "permission"), ("copilot", "permissionDecision")] {
        world.hook(host, "sessionStart", &payload(""));
        assert_eq!(world.hook(host, "preToolUse", &payload(PIP))[key], "deny");
        assert_eq!(world.hook(host, "preToolUse", &payload("git tag a")), Value::Null);
        assert!(world.hook(host, "postToolUse", &payload("git tag a")).to_string().contains("Mind the tags."));
    }
}

#[test]
fn a_pause_and_the_recall_setting_stop_rules() {
    let mut world = with_flag("--forbid");
    world.cg(&["pause"]).ok();
    assert!(!Agent::at_work(&world).is_refused(PIP));
    world.cg(&["resume"]).ok();
    assert!(Agent::at_work(&world).is_refused(PIP));
    world.set("CORRECTIONGUY_RECALL", "false");
    assert!(!Agent::at_work(&world).is_refused(PIP));
}

#[test]
fn a_fault_lets_the_call_run_and_is_told() {
    let world = with_flag("--forbid");
    let agent = Agent::at_work(&world);
    std::fs::write(world.data().join("store.db"), "not a database, and long enough to be read as one").unwrap();
    let reply = agent.try_call("Bash", json!({"command": PIP}));
    assert_eq!(refusal(&reply), "");
    assert!(notice(&reply).contains("damaged"), "{reply}");
    assert_eq!(world.cg_in(&world.project, &["hook", "copilot", "preToolUse"], b"{").ok().out, "");
}

#[test]
fn a_stored_rule_that_is_broken_is_named() {
    let world = with_flag("--deny");
    rusqlite::Connection::open(world.data().join("store.db"))
        .unwrap()
        .execute("UPDATE corrections SET rules = '[{'", [])
        .unwrap();
    assert!(notice(&Agent::new(&world, "one").start("startup")).contains("A rule of #1 is not enforced"));
    assert!(world.cg(&["doctor"]).out.contains("A rule of #1"));
}

#[test]
fn only_a_helper_is_routed_and_only_the_user_invokes_actually() {
    let world = reviewed();
    let agent = Agent::at_work(&world);
    assert_eq!(agent.try_call("Bash", json!({"command": "ls"})), Value::Null);
    let invoke = || agent.try_call("Skill", json!({"skill": "correctionguy:actually", "args": "skip it"}));
    assert!(refusal(&invoke()).contains("Only the user"));
    agent.prompt("/actually skip it");
    assert_eq!(invoke(), Value::Null);
}

#[test]
fn a_refused_run_is_no_failed_run_and_is_never_replayed() {
    let world = reviewed();
    world.config("checks = ['pytest', 'ruff check']");
    world.cg(&["remember", "Leave the tests to CI.", "--deny", "pytest"]).ok();
    assert!(!world.cg(&["checks"]).ok().out.contains("pytest"));
    world.config("");
    let agent = Agent::at_work(&world);
    let reason = refusal(&agent.try_call("Bash", json!({"command": "pytest"}))).to_owned();
    agent.shell("pytest", &format!("Command blocked by a hook: {reason}"));
    assert!(!blocks(&agent.stop("I left the tests to CI.")));
    assert!(agent.brief().contains("shell, refused"));
}
