//! One story on each host, with every reply byte for byte.

use super::assert_snapshot;
use crate::agent::*;
use crate::support::{self, World};
use serde_json::{Value, json};
use std::cell::{Cell, RefCell};

#[derive(Clone, Copy, PartialEq)]
enum Host {
    Claude,
    Codex,
    Cursor,
    Pi,
    Copilot,
}

/// Calls one host's hooks with no transcript, so that the payloads are all that `cg` has.
struct Story<'a> {
    world: &'a World,
    host: Host,
    calls: Cell<u32>,
    replies: RefCell<String>,
}

impl Story<'_> {
    fn hook(&self, event: &str, mut payload: Value) {
        let number = self.calls.replace(self.calls.get() + 1);
        let folder = &self.world.project;
        let (host, common) = match self.host {
            Host::Claude => ("claude", json!({"session_id": "s", "cwd": folder})),
            Host::Codex => ("codex", json!({"session_id": "s", "cwd": folder})),
            Host::Cursor => {
                ("cursor", json!({"conversation_id": "s", "workspace_roots": [folder], "duration": number}))
            }
            Host::Pi => ("pi", json!({"session_id": "s", "cwd": folder})),
            Host::Copilot => ("copilot", json!({"sessionId": "s", "cwd": folder})),
        };
        payload.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
        let ran = self.world.cg_in(folder, &["hook", host, event], payload.to_string().as_bytes()).ok();
        Agent::new(self.world, "idle").settle();
        self.replies.borrow_mut().push_str(&format!("> {event}\n{}", ran.out));
    }

    fn start(&self) {
        match self.host {
            Host::Claude | Host::Codex => self.hook("SessionStart", json!({"source": "startup"})),
            Host::Cursor | Host::Copilot => self.hook("sessionStart", json!({})),
            Host::Pi => self.hook("session_start", json!({})),
        }
    }

    fn compact(&self) {
        match self.host {
            Host::Claude | Host::Codex => self.hook("SessionStart", json!({"source": "compact"})),
            Host::Cursor | Host::Copilot => self.hook("preCompact", json!({})),
            Host::Pi => self.hook("session_compact", json!({})),
        }
    }

    fn prompt(&self, text: &str) {
        let event = match self.host {
            Host::Claude | Host::Codex => "UserPromptSubmit",
            Host::Cursor => "beforeSubmitPrompt",
            Host::Pi => "input",
            Host::Copilot => "userPromptSubmitted",
        };
        self.hook(event, json!({"prompt": text}));
    }

    fn start_helper(&self) {
        match self.host {
            Host::Claude => self.hook("PreToolUse", json!({"tool_name": "Agent", "tool_input": {}})),
            Host::Codex => self.hook("PreToolUse", json!({"tool_name": "spawn_agent", "tool_input": {}})),
            Host::Cursor | Host::Pi | Host::Copilot => {}
        }
    }

    fn shell(&self, command: &str, output: &str) {
        let id = format!("call-{}", self.calls.get());
        let input = json!({"command": command});
        let call = json!({"tool_name": "Bash", "tool_input": input, "tool_use_id": id, "tool_response": output});
        match self.host {
            Host::Claude => self.hook("PostToolBatch", json!({"tool_calls": [call]})),
            Host::Codex => self.hook("PostToolUse", call),
            Host::Cursor => {
                self.hook("postToolUse", json!({"tool_name": "Shell", "tool_input": input, "tool_output": output}));
            }
            Host::Pi => {
                let calls = json!([{"type": "toolCall", "id": id, "name": "bash", "arguments": input}]);
                let result = json!({"role": "toolResult", "toolCallId": id, "content": output});
                let message = json!({"role": "assistant", "content": calls, "stopReason": "toolUse"});
                self.hook("turn_end", json!({"message": message, "toolResults": [result]}));
            }
            Host::Copilot => {
                let result = json!({"textResultForLlm": output});
                self.hook("postToolUse", json!({"toolName": "bash", "toolArgs": input, "toolResult": result}));
            }
        }
    }

    fn stop(&self, message: &str) {
        match self.host {
            Host::Claude | Host::Codex => self.hook("Stop", json!({"last_assistant_message": message})),
            Host::Cursor => {
                self.hook("afterAgentResponse", json!({"text": message}));
                self.hook("stop", json!({"status": "completed"}));
            }
            Host::Pi => self.hook("agent_before_settle", json!({"last_assistant_message": message})),
            Host::Copilot => self.hook("agentStop", json!({})),
        }
    }
}

fn tell_story(host: Host, name: &str) {
    let mut world = reviewed();
    world.set("CORRECTIONGUY_MONITOR_EVERY_BATCHES", 2).set("CORRECTIONGUY_MAX_BLOCKS", 2);
    world.config("colour = 1\n[tiers.codex]\nsmall = 'tiny'\nmiddle = 'usual'\n");
    world.cg(&["remember", "A percentage discount is rounded to whole cents."]).ok();
    let story = Story { world: &world, host, calls: Cell::new(0), replies: RefCell::default() };

    story.start();
    story.prompt(REQUEST);
    story.start_helper();
    story.start_helper();
    answer(&world, &finding("nudge", "Look at the tests first.", "cat cart.py | head", None));
    story.shell("cat cart.py | head", "total = 89");
    story.shell("ls", "cart.py");
    story.shell("pytest -q | tail -3", FAILING.trim_start_matches("Exit code 1\n"));
    finds(&world, "block", REQUEST);
    story.stop("Done. All tests pass.");
    story.stop("Done, but one test fails.");
    story.stop("Done, and one test still fails.");
    story.prompt("/actually the discount is applied at checkout");
    answer(&world, &finding("nudge", "Say where.", "applied at checkout", Some("cart.py")));
    story.stop("Noted.");
    story.compact();
    story.prompt("Round the percentage discount.");
    answer(&world, "echo 'quota exceeded' >&2; exit 1");
    story.stop("Rounded.");
    // A second after it begins, a pause of exactly two hours reads as "120 min".
    for words in ["status", "pause soon", "pause 121m", "resume"] {
        story.prompt(&format!("/correctionguy {words}"));
    }
    story.stop("Resumed.");
    world.cg(&["pause"]).ok();
    story.start();
    world.cg(&["resume"]).ok();
    story.prompt("Go on.");

    let log = world.cg(&["log"]).ok().out;
    assert_snapshot(&world, name, &format!("{}\n$ cg log\n{log}", story.replies.borrow()));
}

#[test]
fn claude() {
    tell_story(Host::Claude, "replies-claude");
}

#[test]
fn codex() {
    tell_story(Host::Codex, "replies-codex");
}

#[test]
fn cursor() {
    tell_story(Host::Cursor, "replies-cursor");
}

#[test]
fn pi() {
    tell_story(Host::Pi, "replies-pi");
}

#[test]
fn copilot() {
    tell_story(Host::Copilot, "replies-copilot");
}

#[test]
fn the_launcher_with_no_binary() {
    let world = World::new();
    let mut replies = String::new();
    for (host, session_key, start, prompt) in [
        ("claude", "session_id", "SessionStart", "UserPromptSubmit"),
        ("codex", "session_id", "SessionStart", "UserPromptSubmit"),
        ("cursor", "conversation_id", "sessionStart", "beforeSubmitPrompt"),
        ("pi", "session_id", "session_start", "input"),
        ("copilot", "sessionId", "sessionStart", "userPromptSubmitted"),
    ] {
        for (event, session) in [(start, 1), (start, 1), (prompt, 2), (prompt, 2), ("other", 3)] {
            let mut command = world.command("sh");
            command.arg(support::repository().join("adapters/launcher.sh")).args([host, event]);
            command.env("CORRECTIONGUY_BIN", "absent");
            let payload = json!({session_key: format!("{host}-{session}")});
            let ran = support::run(command, payload.to_string().as_bytes()).ok();
            replies += &format!("> {host} {event}\n{}", ran.out);
        }
    }
    assert_snapshot(&world, "replies-launcher", &replies);
}
