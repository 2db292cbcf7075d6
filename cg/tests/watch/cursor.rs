//! Cursor as it has been seen to behave, which its reference does not say.

use crate::agent::{Agent, FAILING, PASSING, REQUEST, answer, asked, reviewed, section};
use crate::loops;
use crate::support::{self, World, eventually};
use serde_json::{Value, json};
use std::sync::atomic::{AtomicU32, Ordering};

const CLAIM: &str = "Done. All tests pass.";

/// Makes each event and each duration unlike any other, as real ones are.
static EVENTS: AtomicU32 = AtomicU32::new(0);

struct Chat<'a> {
    world: &'a World,
    id: &'static str,
    common: Value,
}

impl Chat<'_> {
    fn new<'a>(world: &'a World, id: &'static str) -> Chat<'a> {
        Chat { world, id, common: json!({"workspace_roots": [world.project]}) }
    }

    fn begin(self, prompt: &str) -> Self {
        self.hook("sessionStart", json!({}));
        self.prompt(prompt);
        self
    }

    fn hook(&self, event: &str, mut payload: Value) -> Value {
        payload["conversation_id"] = self.id.into();
        payload["generation_id"] = EVENTS.fetch_add(1, Ordering::SeqCst).into();
        payload.as_object_mut().unwrap().extend(self.common.as_object().unwrap().clone());
        self.world.hook("cursor", event, &payload)
    }

    fn prompt(&self, text: &str) -> String {
        let reply = self.hook("beforeSubmitPrompt", json!({"prompt": text}));
        Agent::new(self.world, "idle").settle();
        reply.to_string()
    }

    fn shell(&self, command: &str, result: Value) {
        let input = json!({"command": command});
        self.hook("preToolUse", json!({"tool_name": "Shell", "tool_input": input}));
        self.hook(
            "postToolUse",
            json!({"tool_name": "Shell", "tool_input": input, "tool_output": result.to_string(), "duration": EVENTS.load(Ordering::SeqCst)}),
        );
    }

    fn test(&self, output: &str) {
        self.shell("pytest", json!({"output": output, "exitCode": i32::from(output == FAILING)}));
    }

    fn edit(&self, path: std::path::PathBuf) {
        support::write(&path, "rate = 0.5 * total\n");
        self.hook(
            "afterFileEdit",
            json!({"file_path": path, "edits": [{"old_string": "", "new_string": "rate = 0.5 * total\n"}]}),
        );
    }

    fn answer(&self, text: &str) {
        self.hook("afterAgentResponse", json!({"text": text}));
    }

    fn is_sent_back(&self) -> bool {
        self.hook("stop", json!({"status": "completed"}))["followup_message"].is_string()
    }
}

fn with_failure(world: &World) -> Chat<'_> {
    let chat = Chat::new(world, "parent").begin(REQUEST);
    chat.edit(world.project.join("cart.py"));
    chat.test(FAILING);
    chat
}

#[test]
fn a_false_claim_is_caught_in_either_order() {
    let world = World::new();
    let chat = with_failure(&world);
    chat.answer(CLAIM);
    assert!(chat.is_sent_back());

    let world = World::new();
    let chat = with_failure(&world);
    let has_stop_begun = || support::files(&world.data()).into_iter().find(|path| path.ends_with("stop.lock"));
    let was_sent_back = std::thread::scope(|scope| {
        let stop = scope.spawn(|| chat.is_sent_back());
        eventually("the stop has begun", has_stop_begun);
        chat.answer(CLAIM);
        stop.join().unwrap()
    });
    // On a slow machine the answer is late, as in the next test.
    assert!(was_sent_back || told_next(&chat).contains("`pytest` failed"));
}

fn told_next(chat: &Chat) -> String {
    Agent::new(chat.world, "idle").settle();
    chat.prompt("And the tax?")
}

#[test]
fn an_answer_that_comes_too_late_is_checked_and_never_held_against_the_next_turn() {
    let world = World::new();
    let chat = with_failure(&world);
    assert!(!chat.is_sent_back());
    chat.answer(CLAIM);
    assert!(told_next(&chat).contains("`pytest` failed"));
    assert!(!chat.is_sent_back());
}

#[test]
fn an_answer_that_the_next_prompt_overtakes_is_not_that_turns() {
    let world = World::new();
    let chat = with_failure(&world);
    let first = Chat {
        common: json!({"workspace_roots": [world.project], "generation_id": "g"}),
        ..Chat::new(&world, "parent")
    };
    assert!(!first.is_sent_back());
    chat.prompt("Is it failing?");
    first.answer(CLAIM);
    assert!(!chat.is_sent_back());
}

#[test]
fn a_command_that_is_told_twice_counts_once() {
    let world = reviewed();
    let chat = Chat::new(&world, "parent").begin(REQUEST);
    let told = json!({"output": PASSING, "exitCode": 0}).to_string();
    chat.hook("afterShellExecution", json!({"command": "pytest", "output": PASSING, "duration": 8.1}));
    chat.hook(
        "postToolUse",
        json!({"tool_name": "Shell", "tool_input": {"command": "pytest"}, "tool_output": told, "duration": 8.1}),
    );
    chat.answer("Done.");
    chat.is_sent_back();
    assert_eq!(section(&asked(&world)[0], "recent_steps").matches(PASSING).count(), 1);
}

#[test]
fn a_subagent_under_another_id_feeds_its_parents_ledger() {
    for (output, is_blocked) in [(PASSING, false), (FAILING, true)] {
        let world = World::new();
        let task = json!({"tool_name": "Task", "tool_input": {"prompt": "Mend it."}, "tool_use_id": "t"});
        let earlier = Chat::new(&world, "earlier").begin("Look around.");
        earlier.hook("preToolUse", task.clone());
        earlier.answer("I looked.");
        earlier.is_sent_back();
        let chat = with_failure(&world);
        chat.hook("preToolUse", task);
        Chat::new(&world, "child").test(output);
        chat.answer(CLAIM);
        assert_eq!(chat.is_sent_back(), is_blocked, "{output}");
    }
}

#[test]
fn a_shell_in_the_background_is_no_pass() {
    let world = reviewed();
    let chat = Chat::new(&world, "parent").begin(REQUEST);
    chat.edit(world.project.join("cart.py"));
    chat.shell("pytest", json!({"shell_id": 7, "pid": 99}));
    chat.answer(CLAIM);
    chat.is_sent_back();
    let brief = asked(&world).pop().unwrap();
    assert!(brief.contains("running") && !brief.contains("tests: passed"), "{brief}");
}

#[test]
fn a_compaction_is_not_reviewed() {
    let world = reviewed();
    let chat = with_failure(&world);
    for text in ["One test still fails.", ""] {
        chat.answer(text);
        assert!(!chat.is_sent_back());
    }
    assert_eq!(asked(&world).len(), 1);
}

#[test]
fn work_in_a_second_root_is_seen() {
    let world = reviewed();
    let second = world.home.join("api");
    world.sh("git init -q ../api && git -C ../api commit -q --allow-empty -m start");
    let chat = Chat { common: json!({"workspace_roots": [world.project, second]}), ..Chat::new(&world, "parent") }
        .begin(REQUEST);
    chat.edit(second.join("rates.py"));
    chat.answer("Done.");
    chat.is_sent_back();
    assert!(asked(&world)[0].contains("rate = 0.5 * total"));
    chat.prompt("Test it.");
    chat.shell(&format!("cd {} && pytest", second.display()), json!({"output": FAILING, "exitCode": 1}));
    chat.answer(CLAIM);
    assert!(chat.is_sent_back());
}

#[test]
fn words_that_windows_may_have_garbled_come_from_the_transcript_or_are_not_saved() {
    const TYPED: &str = "From now on, never write 로그 in Korean.";
    for has_transcript in [true, false] {
        let mut world = reviewed();
        world.set("CORRECTIONGUY_CAPTURE", "on");
        answer(&world, r#"echo '{"is_correction": true, "lasting": true, "findings": []}'"#);
        let transcript = world.scratch("chat.jsonl");
        if has_transcript {
            support::write(&transcript, json!({"role": "user", "message": {"content": TYPED}}).to_string());
        }
        let common = json!({"workspace_roots": [world.project, "/c:/work"], "transcript_path": transcript});
        let chat = Chat { common, ..Chat::new(&world, "parent") }.begin("From now on, never write ë¡œê·¸ in Korean.");
        chat.answer("Noted.");
        chat.is_sent_back();
        let told = told_next(&chat);
        let saved = world.cg(&["list"]).ok().out;
        assert!(!saved.contains("ë¡"), "{saved}");
        assert_eq!(
            (saved.contains(TYPED), told.contains("garbled")),
            (has_transcript, !has_transcript),
            "{saved}{told}"
        );
    }
}

#[test]
fn a_diagnosis_reaches_the_agent_once_whether_reported_or_asked_for() {
    for prompt in [loops::REPORT, "/correctionguy why the checkout shows 100"] {
        let world = loops::looping(reviewed());
        let chat = Chat::new(&world, "parent").begin(REQUEST);
        chat.edit(world.project.join("cart.py"));
        chat.answer("Fixed.");
        assert!(!chat.is_sent_back());
        chat.prompt(prompt);
        assert!(loops::await_diagnosis(&world, 1).contains("the checkout shows 100"));
        let read = |path| {
            let call = json!({"tool_name": "Read", "tool_input": {"file_path": path}, "tool_output": "{}"});
            chat.hook("postToolUse", call).to_string()
        };
        assert!(read("cart.py").contains(loops::CAUSE), "{prompt}");
        assert!(!read("checkout.py").contains(loops::CAUSE), "{prompt}");
    }
}
