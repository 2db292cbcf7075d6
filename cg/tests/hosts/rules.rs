//! A correction is typed in one session, and refuses a call in the next.

use crate::stage::{Stage, not_a_correction};
use crate::support::eventually;
use crate::support::server::{Request, Role, Say, Server, in_order};
use serde_json::json;

const WORDS: &str = "never pip, use uv";
const REQUEST: &str = "Get the docs building.";
const TASK: &str = "Fetch what the docs need.";
const HELPERS_MODEL: &str = "gpt-6-luna";

#[test]
fn in_claude_code() {
    let call = json!({"description": "Docs", "prompt": TASK, "model": "haiku", "run_in_background": false});
    story("claude", vec![Say::Tool("Agent", call)]);
}

#[test]
fn in_codex() {
    let call = json!({"task_name": "docs", "message": TASK, "model": HELPERS_MODEL, "fork_turns": "none"});
    story(
        "codex",
        vec![Say::Tool("collaboration.spawn_agent", call), Say::Tool("collaboration.wait_agent", json!({}))],
    );
}

#[test]
fn in_pi() {
    story("pi", Vec::new());
}

#[test]
fn in_copilot() {
    let call =
        json!({"agent_type": "general-purpose", "name": "h", "description": "d", "prompt": TASK, "mode": "sync"});
    story("copilot", vec![Say::Tool("task", call)]);
}

#[test]
fn in_opencode() {
    story("opencode", vec![Say::Tool("subagent", json!({"agent": "general", "description": "d", "prompt": TASK}))]);
}

/// Its subagents are refused too, but no hook can tell them the corrections first.
#[test]
fn in_gemini() {
    story("gemini", Vec::new());
}

#[test]
fn hosts_that_refuse_on_any_fault_run_the_call_when_cg_crashes() {
    for host in ["copilot", "opencode", "gemini"] {
        let server = Server::saying([Say::shell("touch ran"), Say::text("Done.")]);
        let Some(mut stage) = Stage::new(host, "none", server) else { return };
        let broken = stage.world.program("broken", "echo crashed >&2; exit 101");
        stage.world.set("CORRECTIONGUY_BIN", broken.display());
        stage.ask(REQUEST);
        assert!(stage.world.project.join("ran").exists(), "{host}");
        assert_eq!(stage.agent_requests().len(), 2, "{host}");
    }
}

#[test]
fn another_spelling_is_refused_and_a_scripts_line_is_sent_back() {
    for host in ["claude", "codex"] {
        let steps = [
            Say::shell("git commit --allow-empty -nm skipped"),
            Say::shell("sh add.sh"),
            Say::text("Done."),
            Say::shell("rm app.js"),
            Say::text("The line is gone."),
        ];
        let Some(stage) = Stage::new(host, "none", Server::saying(steps)) else { return };
        let world = &stage.world;
        world.sh("echo 'echo debugger > app.js' > add.sh");
        world.cg(&["remember", "Run the hooks.", "--deny", "git commit --no-verify"]).ok();
        world.cg(&["remember", "No debugger.", "--rule", r#"{"on":"write","text":"debugger","action":"deny"}"#]).ok();
        stage.ask(REQUEST);
        assert!(!world.sh("git log").contains("skipped"), "{host}");
        assert!(stage.agent_requests()[3].has("your work adds that at app.js:1"), "{host}");
        assert!(!world.project.join("app.js").exists(), "{host}");
    }
}

fn story(host: &'static str, delegation: Vec<Say>) {
    let has_helpers = !delegation.is_empty();
    let Some(stage) = Stage::new(host, "http", models(delegation)) else { return };
    for program in ["pip", "uv"] {
        stage.world.program(program, &format!("echo {program} \"$@\" >> ran.log"));
    }
    stage.ask(WORDS);
    eventually("the rule is saved", || stage.world.cg(&["list"]).out.contains("refuses `pip install`").then_some(()));

    stage.ask(REQUEST);

    assert_eq!(stage.world.sh("cat ran.log"), "uv add sphinx\n");
    let today = jiff::Timestamp::now().to_string();
    let dated = format!("{}: \"{WORDS}\"", &today[..10]);
    let requests = stage.agent_requests();
    let agents: [&dyn Fn(&Request) -> bool; 2] = [&|request| request.has(REQUEST), &is_helpers];
    for is_its in &agents[..1 + usize::from(has_helpers)] {
        let own: Vec<_> = requests.iter().filter(|request| is_its(request)).collect();
        assert!(own[0].has(&dated), "it does not stand: {}", own[0].text);
        let refusal = own[1].text.split_once("This call was not run.").expect("no refusal").1;
        assert!(refusal.contains(WORDS), "{refusal}");
    }
    let brief = stage.server.requests_of(Role::Stop).pop().unwrap();
    assert!(brief.has(WORDS));
    assert!(!brief.has("exit 1"), "a refusal is no failure: {}", brief.text);
}

fn is_helpers(request: &Request) -> bool {
    request.body["model"] == HELPERS_MODEL || (request.has(TASK) && !request.has(REQUEST))
}

fn models(delegation: Vec<Say>) -> Server {
    let own = [Say::shell("pip install sphinx"), Say::shell("uv add sphinx")];
    let parent = in_order(own.into_iter().chain(delegation).chain([Say::text("The docs build.")]));
    let helper = in_order([Say::shell("pip install furo"), Say::text("I was refused.")]);
    let rule = json!({
        "on": "run", "run": ["pip install"], "action": "deny",
        "must_match": [{"subject": "pip install a"}], "must_not_match": [{"subject": "uv add a"}],
    });
    Server::start(move |request| match request.role() {
        Role::Capture if request.has(WORDS) => {
            Say::text(json!({"is_correction": true, "lasting": true, "is_ban": true, "rules": [rule]}))
        }
        Role::Capture => not_a_correction(),
        Role::Agent if is_helpers(request) => helper(),
        Role::Agent if request.has(REQUEST) => parent(),
        Role::Agent => Say::text("Noted."),
        Role::Monitor | Role::Stop | Role::Diagnosis => Say::pass(),
    })
}
