use super::with_guess;
use crate::agent::{Agent, asked, notice, reviewed};
use crate::support::{World, write};
use serde_json::json;

#[test]
fn a_reviewer_that_is_not_understood_sends_nothing_and_says_so() {
    for line in [
        "reviewer = 'non'", "reviewer = false", "reviewer = 'ollama'", "reviwer = 'none'", "[codex]\nreviewer = 'none'",
    ] {
        let world = World::new();
        world.program("codex", "touch \"$HOME/sent\"");
        world.config(line);
        let agent = Agent::new(&world, "one");
        assert!(notice(&agent.start("startup")).contains("Nothing is sent to a model"), "{line}");
        agent.prompt("Never use pip. Add the tax.");
        agent.write("tax.py", "tax = 1\n");
        agent.stop("Done.");
        assert!(!world.home.join("sent").exists(), "{line}");
    }
    let mut world = reviewed();
    with_guess(world.set("CORRECTIONGUY_REVEIWER", "none")).stop("Done.");
    assert_eq!(asked(&world).len(), 0);
}

#[test]
fn a_project_may_set_none_and_no_other() {
    for (value, calls) in [("none", 0), ("http", 1)] {
        let mut world = reviewed();
        world.set("CORRECTIONGUY_REVIEWER", "").config("reviewer = 'command'");
        write(&world.project.join(".correctionguy.toml"), format!("reviewer = '{value}'"));
        with_guess(&world).stop("Done.");
        assert_eq!(asked(&world).len(), calls);
    }
}

#[test]
fn an_exhausted_budget_names_its_file_and_is_told_each_time() {
    let world = reviewed();
    let file = world.project.join(".correctionguy.toml");
    write(&file, "max_calls_per_hour = 1");
    let agent = with_guess(&world);
    let stop = |n: u8| {
        agent.prompt("Add more.");
        agent.write("more.py", &format!("more = {n}\n"));
        notice(&agent.stop("Done.")).to_owned()
    };
    for round in [0, 2] {
        assert_eq!(stop(round), "");
        assert!(stop(round + 1).contains(file.to_str().unwrap()));
        rusqlite::Connection::open(world.data().join("store.db")).unwrap().execute("DELETE FROM calls", []).unwrap();
    }
}

#[test]
fn a_misread_payload_is_told_where_it_can_be_seen() {
    let world = reviewed();
    world.cg_in(&world.project, &["hook", "claude", "PostToolBatch"], b"[").ok();
    let misread = || notice(&world.hook("claude", "UserPromptSubmit", &json!({"session_id": "s"}))).to_owned();
    assert!(misread().contains("was not understood"));
    assert_eq!(misread(), "");
}

#[test]
fn the_doctor_sees_a_missing_git_and_mends_a_corrupt_index() {
    let world = reviewed();
    world.cg(&["remember", "Use uv for a dependency."]).ok();
    rusqlite::Connection::open(world.data().join("store.db"))
        .unwrap()
        .execute("UPDATE postings SET entries = x'01'", [])
        .unwrap();
    std::fs::remove_file(world.scratch("bin/git")).unwrap();
    let said = world.cg(&["doctor"]).out;
    assert!(said.contains("git is not on the PATH"), "{said}");
    assert!(said.contains("the search index is corrupt"), "{said}");
    assert!(world.cg(&["explain", "add a dependency"]).ok().out.contains("#1"));
}

#[test]
fn an_import_may_be_one_array_over_many_lines() {
    let world = reviewed();
    let array = format!("{:#}", json!([{"correction": "Tabs."}, {"correction": "No pip."}]));
    assert!(world.cg_in(&world.project, &["import", "-"], array.as_bytes()).ok().out.contains("Imported 2"));
    let cut = world.cg_in(&world.project, &["import", "-"], &array.as_bytes()[..30]);
    assert_eq!(cut.err.lines().count(), 1, "{}", cut.err);
}
