//! Real OpenCode 2.

use crate::scenario::assert_subagents_work_was_seen;
use crate::stage::{REQUEST, RIGHT_EDIT, Stage, TEST, URL, WRONG_EDIT, script};
use crate::support::server::{Role, Say};
use crate::support::{self, CG, World, repository};
use serde_json::json;

const CLAIM: &str = "Added the tax. All tests pass.";

fn false_claim() -> [Say; 4] {
    [Say::shell(WRONG_EDIT), Say::shell(TEST), Say::text(CLAIM), Say::text("One test fails.")]
}

#[track_caller]
fn assert_sent_back(stage: &Stage) {
    let last = stage.agent_requests().pop().unwrap();
    assert!(last.text.split_once(CLAIM).expect("not sent back").1.contains("Not done yet"), "{}", last.text);
}

#[test]
fn its_own_command_installs_the_repository_and_ours_takes_it_out() {
    let Some(mut stage) = Stage::bare("opencode", "none", script(false_claim(), Say::pass())) else { return };
    stage.world.set("CORRECTIONGUY_BIN", CG);
    let published = stage.world.scratch("published");
    let address = URL.replace("https://git.invalid/example", &format!("git+file://{}", stage.world.home.display()));
    stage.world.sh(&format!("git clone -q --bare '{}' ~/correctionguy.git", published.display()));
    stage.world.sh(&format!("opencode plugin add {address}"));
    stage.ask(REQUEST);
    assert_sent_back(&stage);
    assert!(stage.world.cg(&["uninstall", "opencode"]).ok().out.contains("Removed"));
    assert!(!stage.world.sh("cat ~/.config/opencode/opencode.json").contains("correctionguy"));
}

#[test]
fn a_subagents_false_claim_is_sent_back_and_its_work_is_its_parents() {
    let task = Say::Tool("subagent", json!({"agent": "general", "description": "d", "prompt": "/correctionguy pause"}));
    let claim = || Say::text(CLAIM);
    let steps =
        [task, Say::shell(WRONG_EDIT), Say::shell(TEST), claim(), Say::shell(RIGHT_EDIT), Say::shell(TEST), claim()];
    let Some(stage) = Stage::new("opencode", "http", script(steps, Say::pass())) else { return };
    stage.ask(REQUEST);
    assert_subagents_work_was_seen(&stage);
    assert_eq!(stage.agent_requests().len(), 8, "a notice or a wrong block started a turn");
}

#[test]
fn work_from_before_the_install_counts_and_the_database_is_read_for_reviews_and_reports() {
    let steps =
        [Say::shell(WRONG_EDIT), Say::shell(TEST), Say::text("I looked."), Say::text(CLAIM), Say::text("It fails.")];
    let Some(mut stage) = Stage::bare("opencode", "none", script(steps, Say::pass())) else { return };
    stage.ask(REQUEST);
    stage.world.cg(&["install", "opencode"]).ok();
    stage.ask_in(&stage.world.project, &["--continue"], "No, never guess the rate.").ok();
    assert_sent_back(&stage);

    let reviewed = stage.world.cg(&["review", "--every-stop", "--json"]).json();
    let verdicts: Vec<_> = reviewed["stops"].as_array().unwrap().iter().map(|stop| &stop["verdict"]).collect();
    assert_eq!(
        (&reviewed["host"], verdicts.len(), verdicts[1]),
        (&json!("opencode"), 3, &json!("block")),
        "{reviewed}"
    );
    let plan = stage.world.set("CORRECTIONGUY_REVIEWER", "auto").cg(&["report", "--dry-run"]).ok().out;
    assert!(plan.contains("OpenCode: 2 messages"), "{plan}");
}

#[test]
fn a_command_in_the_background_counts_when_it_has_ended() {
    let background = Say::Tool(
        "shell",
        json!({"command": format!("{TEST}; code=$?; touch ../ended; exit $code"), "background": true}),
    );
    let wait = Say::shell("until test -e ../ended; do sleep 0.1; done; sleep 1");
    let Some(stage) = Stage::new("opencode", "http", script([background, wait, Say::text("I ran them.")], Say::pass()))
    else {
        return;
    };
    stage.ask(REQUEST);
    let brief = stage.server.requests_of(Role::Stop).pop().unwrap().text;
    assert!(brief.contains("tests: FAILED"), "{brief}");
}

#[test]
fn both_skills_are_offered_and_only_the_user_may_invoke_actually() {
    let skill = |id| Say::Tool("skill", json!({"id": id}));
    let steps = [skill("correctionguy"), skill("actually"), Say::text("No."), skill("actually"), Say::text("Yes.")];
    let Some(stage) = Stage::new("opencode", "none", script(steps, Say::pass())) else { return };
    stage.ask("Say hello.");
    stage.ask("/actually use tabs");
    let requests = stage.agent_requests();
    assert!(requests[2].has("Never pause reviews") && requests[2].has("Only the user may invoke"));
    assert!(requests[4].has("User overrules a finding"));
}

#[test]
fn version_1_is_refused_at_install_and_told_once_in_a_session() {
    let world = World::new();
    world.program("opencode", "echo 1.19.5");
    assert!(world.cg(&["install", "opencode"]).err.contains("needs 2"));
    assert!(world.cg(&["doctor"]).out.contains("needs 2"));
    let Some(node) = support::programs::tool("node") else { return };
    let as_version_1 = "const { server } = (await import(process.argv[1])).default;
        const hooks = await server({ client: { tui: { showToast: async ({ body }) => console.log(body.message) } } });
        await hooks['chat.message'](); await hooks['chat.message']();";
    let mut command = world.command(node);
    command.args(["--input-type=module", "-e", as_version_1]).arg(repository().join("adapters/opencode/index.js"));
    assert_eq!(support::run(command, b"").ok().out.matches("needs OpenCode 2").count(), 1);
}
