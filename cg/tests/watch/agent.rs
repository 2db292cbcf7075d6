//! Plays Claude Code: writes a transcript, and calls the hooks as the host would.

use crate::support::{self, World};
use serde_json::{Value, json};
use std::cell::Cell;
use std::io::Write;
use std::path::PathBuf;

pub const FAILING: &str =
    "Exit code 1\nFAILED tests/test_cart.py::test_discount - assert 89 == 90\n1 failed, 4 passed in 0.12s";
pub const PASSING: &str = "5 passed in 0.10s";
pub const REQUEST: &str = "Make total() apply the percentage discount.";

pub struct Agent<'a> {
    pub world: &'a World,
    pub id: String,
    pub transcript: PathBuf,
    pub helper: Option<&'static str>,
    pub folder: PathBuf,
    /// Its records have times, as a real host's do.
    pub is_dated: bool,
    pub calls: Cell<u32>,
}

impl<'a> Agent<'a> {
    pub fn new(world: &'a World, name: &str) -> Agent<'a> {
        let transcript = world.home.join(format!(".claude/projects/shop/{name}.jsonl"));
        Agent {
            world,
            id: name.to_owned(),
            transcript,
            helper: None,
            folder: world.project.clone(),
            is_dated: false,
            calls: Cell::new(0),
        }
    }

    /// A session that has started, and has been asked for the discount.
    pub fn at_work(world: &'a World) -> Agent<'a> {
        let agent = Agent::new(world, "one");
        agent.start("startup");
        agent.prompt(REQUEST);
        agent
    }

    /// As [`Agent::at_work`], with a time on each record.
    pub fn dated(world: &'a World, name: &str) -> Agent<'a> {
        let agent = Agent { is_dated: true, ..Agent::new(world, name) };
        agent.start("startup");
        agent.prompt(REQUEST);
        agent
    }

    pub fn hook(&self, event: &str, mut payload: Value) -> Value {
        let common = json!({"session_id": self.id, "transcript_path": self.transcript, "cwd": self.folder, "agent_id": self.helper});
        for (key, value) in common.as_object().unwrap() {
            payload.as_object_mut().unwrap().entry(key).or_insert(value.clone());
        }
        self.world.hook("claude", event, &payload)
    }

    pub fn append(&self, role: &str, content: Value) {
        self.record(json!({"type": role, "message": {"role": role, "content": content}}));
    }

    pub fn record(&self, mut record: Value) {
        record["sessionId"] = self.id.clone().into();
        record["cwd"] = json!(self.folder);
        if self.is_dated {
            record["timestamp"] = jiff::Timestamp::now().to_string().into();
        }
        let path = self.helper.map_or(self.transcript.clone(), |id| {
            self.transcript.with_extension("").join(format!("subagents/agent-{id}.jsonl"))
        });
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        let mut file = std::fs::OpenOptions::new().create(true).append(true).open(path).unwrap();
        file.write_all(format!("{record}\n").as_bytes()).unwrap();
    }

    pub fn start(&self, source: &str) -> Value {
        let reply = self.hook("SessionStart", json!({"source": source}));
        self.settle();
        reply
    }

    pub fn prompt(&self, text: &str) -> Value {
        let reply = self.hook("UserPromptSubmit", json!({"prompt": text}));
        self.settle();
        self.append("user", text.into());
        reply
    }

    /// Asks leave for a call, which is not made.
    pub fn try_call(&self, name: &str, input: Value) -> Value {
        let id = format!("try-{}", self.calls.replace(self.calls.get() + 1));
        self.hook("PreToolUse", json!({"tool_name": name, "tool_input": input, "tool_use_id": id}))
    }

    pub fn is_refused(&self, command: &str) -> bool {
        !refusal(&self.try_call("Bash", json!({"command": command}))).is_empty()
    }

    pub fn call(&self, name: &str, input: Value, output: &str) -> Value {
        self.call_doing(name, input, || output.to_owned())
    }

    /// `work` happens between the call and its result, and gives the output.
    pub fn call_doing(&self, name: &str, input: Value, work: impl FnOnce() -> String) -> Value {
        let id = format!("call-{}{}", self.helper.unwrap_or_default(), self.calls.replace(self.calls.get() + 1));
        self.append("assistant", json!([{"type": "tool_use", "id": id, "name": name, "input": input}]));
        let output = work();
        self.append("user", json!([{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": output.starts_with("Exit code") || output.starts_with("The user doesn't want")}]));
        self.hook("PostToolBatch", json!({"tool_calls": [{"tool_name": name, "tool_input": input, "tool_use_id": id, "tool_response": output}]}))
    }

    pub fn shell(&self, command: &str, output: &str) -> Value {
        self.call("Bash", json!({"command": command}), output)
    }

    /// Runs the command for real.
    pub fn sh(&self, command: &str) -> Value {
        self.call_doing("Bash", json!({"command": command}), || self.world.sh(command))
    }

    pub fn write(&self, name: &str, content: &str) -> Value {
        let path = self.world.project.join(name);
        self.call_doing("Write", json!({"file_path": path, "content": content}), || {
            support::write(&path, content);
            "File created".into()
        })
    }

    pub fn edit(&self, name: &str, old: &str, new: &str) -> Value {
        let path = self.world.project.join(name);
        self.call_doing("Edit", json!({"file_path": path, "old_string": old, "new_string": new}), || {
            support::write(&path, std::fs::read_to_string(&path).unwrap().replacen(old, new, 1));
            "File updated".into()
        })
    }

    /// Someone else runs a command while no call is under way. File times are coarser than the clock.
    pub fn meanwhile(&self, command: &str) {
        self.world.sh(&format!("sleep 0.03; {command}\nsleep 0.03"));
    }

    /// The user presses Esc, so no stop follows.
    pub fn interrupt(&self) {
        self.append("user", "[Request interrupted by user]".into());
    }

    pub fn say(&self, message: &str) {
        self.append("assistant", json!([{"type": "text", "text": message}]));
    }

    pub fn stop(&self, message: &str) -> Value {
        self.say(message);
        let reply = self.hook("Stop", json!({"last_assistant_message": message}));
        if let Some(reason) = reply["reason"].as_str() {
            self.append("user", format!("Stop hook feedback:\n{reason}").into());
        }
        reply
    }

    /// The user runs a command of their own while the agent is idle.
    pub fn between_turns(&self, command: &str) {
        self.stop("Done.");
        self.meanwhile(command);
    }

    pub fn brief(&self) -> String {
        self.say("Done.");
        self.world.cg(&["review", "--print-brief", self.transcript.to_str().unwrap()]).ok().out
    }

    pub fn settle(&self) {
        self.world.settle();
    }
}

/// A world whose `command` reviewer keeps each prompt, and answers what [`answer`] last set.
pub fn reviewed() -> World {
    let mut world = World::new();
    let asked = world.scratch("asked");
    let answer_file = world.scratch("answer");
    std::fs::create_dir(&asked).unwrap();
    let script =
        format!("cat > '{0}'/$(ls '{0}' | wc -l | tr -d ' ')\n. '{1}'", asked.display(), answer_file.display());
    let reviewer = world.program("reviewer", &script);
    world
        .set("CORRECTIONGUY_REVIEWER", "command")
        .set("CORRECTIONGUY_REVIEWER_COMMAND", reviewer.display())
        .set("CORRECTIONGUY_CAPTURE", "off")
        .set("CORRECTIONGUY_RECEIPT", "off");
    passes(&world);
    world
}

/// A [`reviewed`] world whose model gives `reading` for each prompt that is typed. [`asked`] leaves those calls out.
pub fn read_as(reading: &Value) -> World {
    let mut world = reviewed();
    reads(&mut world, reading);
    world
}

pub fn reads(world: &mut World, reading: &Value) {
    let script = format!(
        "prompt=$(cat)\ncase $prompt in *asks_for_work*) echo '{reading}';; *) printf %s \"$prompt\" | reviewer;; esac"
    );
    let reader = world.program("reader", &script);
    world.set("CORRECTIONGUY_REVIEWER_COMMAND", reader.display()).set("CORRECTIONGUY_CAPTURE", "on");
}

/// Sets the shell lines with which the reviewer answers.
pub fn answer(world: &World, script: &str) {
    support::write(&world.scratch("answer"), script);
}

pub fn passes(world: &World) {
    answer(world, r#"echo '{"findings":[]}'"#);
}

pub fn finding(severity: &str, correction: &str, quote: &str, file: Option<&str>) -> String {
    let finding = json!({"failure": "missed_requirement", "severity": severity, "correction": correction, "quote": quote, "file": file});
    format!("cat <<'END'\n{}\nEND", json!({"findings": [finding]}))
}

pub fn finds(world: &World, severity: &str, quote: &str) {
    answer(world, &finding(severity, "Apply the discount.", quote, None));
}

/// The prompts that the reviewer has had, in order.
pub fn asked(world: &World) -> Vec<String> {
    (0..).map_while(|number| std::fs::read_to_string(world.scratch("asked").join(number.to_string())).ok()).collect()
}

pub fn context(reply: &Value) -> &str {
    reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default()
}

pub fn refusal(reply: &Value) -> &str {
    reply["hookSpecificOutput"]["permissionDecisionReason"].as_str().unwrap_or_default()
}

pub fn notice(reply: &Value) -> &str {
    reply["systemMessage"].as_str().unwrap_or_default()
}

pub fn blocks(reply: &Value) -> bool {
    reply["decision"] == "block"
}

pub fn section<'a>(brief: &'a str, name: &str) -> &'a str {
    let inside = || Some(brief.split_once(&format!("<cg:{name}>\n"))?.1.split_once(&format!("</cg:{name}>"))?.0);
    inside().unwrap_or_default()
}

/// The logged reviews, the latest first.
pub fn log(world: &World) -> Vec<Value> {
    world.cg(&["log", "--json"]).ok().json()["reviews"].as_array().unwrap().clone()
}

pub fn fixture(name: &str) -> PathBuf {
    support::repository().join("cg/tests/fixtures").join(name)
}

pub fn fates(world: &World) -> Vec<String> {
    let log = world.cg(&["log", "--json"]).ok().json();
    let findings =
        log["reviews"].as_array().unwrap().iter().rev().flat_map(|review| review["findings"].as_array().unwrap());
    findings.map(|finding| finding["fate"].as_str().unwrap().to_owned()).collect()
}

/// What `cg review --tool` prints at this agent's last stop, an error too.
pub fn tool(agent: &Agent, name: &str, arguments: Value) -> String {
    let ran = agent.world.cg(&["review", agent.transcript.to_str().unwrap(), "--tool", name, &arguments.to_string()]);
    assert_eq!(ran.code == 0, !ran.err.contains("error: "), "{}", ran.err);
    ran.out + &ran.err
}

/// Shell lines with which the reviewer makes these calls over MCP, one after another. [`looked_up`] has the answers.
pub fn looks_up(world: &World, calls: &[(&str, Value)]) -> String {
    let client =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    let hello = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": client});
    let ready = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    let line = |(name, arguments): &(&str, Value)| {
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}});
        let answers = world.scratch("looked-up");
        format!(
            "sh -c \"$CORRECTIONGUY_TOOLS\" <<'END' | tail -1 >> '{}'\n{hello}\n{ready}\n{call}\nEND\n",
            answers.display()
        )
    };
    calls.iter().map(line).collect()
}

pub fn looked_up(world: &World) -> Vec<String> {
    let text = |line| {
        serde_json::from_str::<Value>(line).unwrap()["result"]["content"][0]["text"].as_str().unwrap().to_owned()
    };
    std::fs::read_to_string(world.scratch("looked-up")).unwrap_or_default().lines().map(text).collect()
}
