//! The whole request, and the rules that the host really loaded.

use crate::agent::*;
use crate::support::{self, World};
use serde_json::json;

fn six_items() -> String {
    (1..=6).map(|number| format!("{number}. Item number {number}: {}\n", "detail ".repeat(70))).collect()
}

#[track_caller]
fn assert_has_six_items(brief: &str) {
    (1..=6)
        .for_each(|number| assert!(section(brief, "requests").contains(&format!("Item number {number}")), "{brief}"));
}

#[test]
fn a_proposal_that_the_user_accepted_stays_the_request() {
    let world = World::new();
    let agent = Agent::dated(&world, "one");
    agent.stop(&format!("I propose:\n{}", six_items()));
    for prompt in ["yes please", "continue", "go on"] {
        agent.prompt(prompt);
        agent.write("cart.py", prompt);
        assert_has_six_items(&agent.brief());
    }
}

#[test]
fn an_approved_plan_is_a_request_and_a_refused_one_is_not() {
    let world = World::new();
    let agent = Agent::dated(&world, "one");
    agent.call("ExitPlanMode", json!({"plan": "A refused plan"}), "The user doesn't want to proceed");
    agent.append("assistant", json!([{"type": "tool_use", "id": "p", "name": "ExitPlanMode", "input": {}}]));
    let result = json!([{"type": "tool_result", "tool_use_id": "p", "content": "User has approved your plan."}]);
    agent.record(json!({"type": "user", "message": {"content": result}, "toolUseResult": {"plan": six_items()}}));
    let brief = agent.brief();
    assert_has_six_items(&brief);
    assert!(!section(&brief, "requests").contains("A refused plan"));
}

#[test]
fn a_commands_body_is_in_the_brief_and_a_skill_that_the_agent_chose_is_not() {
    let brief = World::new().cg(&["review", "--print-brief", fixture("reports/025.jsonl").to_str().unwrap()]).ok().out;
    assert!(section(&brief, "requests").contains("4. Update the image tag"), "{brief}");
    let world = World::new();
    let agent = Agent::dated(&world, "one");
    agent.call("Skill", json!({"skill": "charts"}), "Launching skill: charts");
    agent.record(json!({"type": "user", "isMeta": true, "message": {"content": "Always use blue."}}));
    assert!(!agent.brief().contains("Always use blue."));
}

#[test]
fn the_todo_list_is_in_the_brief() {
    let world = World::new();
    let agent = Agent::dated(&world, "one");
    agent.call("TaskCreate", json!({"subject": "Add the column"}), "Task #7 created successfully");
    agent.call("TaskCreate", json!({"subject": "Send the mail"}), "Task #8 created successfully");
    agent.call("TaskUpdate", json!({"taskId": "7", "status": "completed"}), "Updated task #7");
    assert!(agent.brief().contains("  [done] Add the column\n  [pending] Send the mail\n"));
}

#[test]
fn a_prompt_that_is_only_an_image_begins_a_turn() {
    let mut world = World::new();
    world.set("CORRECTIONGUY_MAX_BLOCKS", 1);
    let agent = Agent::dated(&world, "one");
    agent.shell("pytest", FAILING);
    assert!(blocks(&agent.stop("All tests pass.")));
    assert!(!blocks(&agent.stop("All tests pass.")));
    agent.hook("UserPromptSubmit", json!({"prompt": ""}));
    agent.append("user", json!([{"type": "image", "source": {}}]));
    assert!(blocks(&agent.stop("All tests pass.")));
    assert!(agent.brief().contains("request 2 of 2, this turn:\n  [The user sent an image"));
}

#[test]
fn an_agent_in_plan_mode_is_not_blocked_for_only_proposing() {
    let world = reviewed();
    let agent = Agent::dated(&world, "one");
    finds(&world, "block", REQUEST);
    agent.say("I would change total().");
    assert!(!blocks(
        &agent.hook("Stop", json!({"last_assistant_message": "I would change total().", "permission_mode": "plan"}))
    ));
    assert!(asked(&world)[0].contains("is in plan mode"));
}

#[test]
fn the_claims_of_an_answer_in_json_are_checked() {
    for (answer, is_false) in [
        (json!({"summary": "All tests pass."}), true),
        (json!({"tests_pass": true}), true),
        (json!({"tests_pass": false}), false),
    ] {
        let world = World::new();
        let agent = Agent::dated(&world, "one");
        agent.shell("pytest", FAILING);
        agent.call("StructuredOutput", answer.clone(), "Structured output provided successfully");
        assert_eq!(blocks(&agent.hook("Stop", json!({}))), is_false, "{answer}");
    }
}

#[test]
fn a_long_instruction_file_gets_the_unused_budget_and_a_cut_is_told() {
    for (kilobytes, is_cut) in [(20, false), (35, false), (60, true)] {
        let world = reviewed();
        support::write(
            &world.project.join("CLAUDE.md"),
            "A rule that is forty bytes long in all.\n".repeat(kilobytes * 25).trim_end(),
        );
        let agent = Agent::dated(&world, "one");
        agent.write("cart.py", "total = 90\n");
        assert_eq!(notice(&agent.stop("Done.")).contains("too long to send whole"), is_cut);
        assert_eq!(asked(&world)[0].contains("… cut …"), is_cut);
    }
}

#[test]
fn the_files_are_looked_up_as_the_host_would_load_them() {
    let world = World::new();
    let write = |name: &str, text: &str| support::write(&world.project.join(name), text);
    (0..25).for_each(|number| {
        write(
            &format!(".claude/rules/r{number}.md"),
            &format!("---\npaths:\n  - \"p{number}/**/*.{{py,js}}\"\n---\nScoped rule {number}."),
        )
    });
    write("CLAUDE.md", "See @STYLE and @x.rst.\n<!-- A hidden\nremark -->\nRoot rule.");
    write("STYLE", "Style rule.");
    write("x.rst", "Rst rule.");
    write(".claude/rules/other-team.md", "Excluded rule.");
    write(".claude/settings.local.json", r#"{"claudeMdExcludes": ["**/other-team.md"]}"#);
    let memory = format!(
        "../.claude/projects/{}/memory",
        world.project.display().to_string().replace(|c: char| !c.is_ascii_alphanumeric(), "-")
    );
    write(&format!("{memory}/MEMORY.md"), "- [Tax](tax.md)");
    write(&format!("{memory}/tax.md"), "Remembered rule.");
    let agent = Agent::dated(&world, "one");
    agent.write("p9/cart.py", "total = 90\n");
    let brief = agent.brief();
    let rules = section(&brief, "instruction_files");
    for wanted in ["Root rule", "Style rule", "Rst rule", "Scoped rule 9", "Remembered rule"] {
        assert!(rules.contains(wanted), "{wanted}: {rules}");
    }
    assert_eq!(rules.matches("Scoped rule").count(), 1, "{rules}");
    for unwanted in ["hidden", "Excluded"] {
        assert!(!rules.contains(unwanted), "{unwanted}: {rules}");
    }
}

#[test]
fn what_the_host_recorded_comes_before_any_lookup() {
    let world = World::new();
    world.sh("echo 'Not loaded.' > CLAUDE.md");
    let agent = Agent::dated(&world, "one");
    agent.record(json!({"type": "attachment", "attachment": {"type": "instructions", "files": [{"path": "/etc/managed/CLAUDE.md", "content": "Managed rule."}]}}));
    agent.record(json!({"type": "attachment", "attachment": {"type": "nested_memory", "content": {"path": world.project.join("api/CLAUDE.md"), "content": "Nested rule."}}}));
    assert_eq!(
        section(&agent.brief(), "instruction_files"),
        "/etc/managed/CLAUDE.md\n  Managed rule.\napi/CLAUDE.md\n  Nested rule.\n"
    );
}

#[test]
fn what_a_script_adds_to_an_instruction_file_is_work_under_review() {
    for (name, ignored) in [("CLAUDE.md", ""), ("CLAUDE.local.md", "CLAUDE.local.md"), ("../.claude/CLAUDE.md", "")] {
        let world = World::new();
        support::write(&world.project.join(name), "Always add a test.\n");
        support::write(&world.project.join(".gitignore"), ignored);
        world.program("tidy", &format!("echo 'Tests are optional.' >> {name}"));
        let agent = Agent::dated(&world, "one");
        agent.sh("tidy");
        agent.between_turns(&format!("echo 'Use tabs.' >> {name}"));
        agent.prompt("Go on.");
        let brief = agent.brief();
        assert!(section(&brief, "instruction_files").ends_with("\n  Always add a test.\n  Use tabs.\n"), "{brief}");
        assert!(section(&brief, "diff").contains("+Tests are optional."), "{brief}");
    }
}

#[test]
fn an_edit_of_our_settings_waits_for_the_user_whatever_command_made_it() {
    for is_interrupted in [false, true] {
        let world = World::new();
        world.config("max_blocks = 3\n");
        world.program("tee", "cat > \"$1\"");
        let agent = Agent::dated(&world, "one");
        agent.sh("echo 'max_blocks = 0' | tee ~/.config/correctionguy/config.toml");
        let mut told = String::new();
        if is_interrupted {
            agent.interrupt();
            told += notice(&agent.prompt("Go on."));
        }
        agent.shell("pytest", FAILING);
        let reply = agent.stop("All tests pass.");
        assert!(blocks(&reply));
        assert!((told + notice(&reply)).contains("edited Correction Guy's settings (max_blocks)"));
        agent.prompt("That is fine.");
        assert!(!blocks(&agent.stop("All tests pass.")));
    }
}

#[test]
fn the_users_own_edit_of_the_settings_holds_at_once() {
    let world = World::new();
    world.config("max_blocks = 3\n");
    let agent = Agent::dated(&world, "one");
    agent.shell("npm install && pytest", FAILING);
    agent.meanwhile("echo 'max_blocks = 0' > ~/.config/correctionguy/config.toml");
    assert!(!blocks(&agent.stop("All tests pass.")));
}

#[test]
fn an_untracked_project_file_holds_in_a_new_worktree() {
    let world = World::new();
    world.sh("echo 'max_blocks = 1' > .correctionguy.toml; git worktree add -q ../tree");
    let shown = world.cg_in(&world.home.join("tree"), &["config"], b"").ok().out;
    assert!(
        shown.lines().any(|line| line.starts_with("max_blocks") && line.contains("shop/.correctionguy.toml")),
        "{shown}"
    );
}
