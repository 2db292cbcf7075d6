//! Stops that hold nobody: a person at Claude Code, a reviewer that answers when the test says, and the wake hook.
#![cfg(target_os = "linux")]

mod briefs;
mod cost;
mod ended;
mod interleaved;
mod loops;
mod proofs;
mod status;
mod verdicts;

use crate::agent::*;
use crate::support::{self, CG, World, eventually};
use serde_json::{Value, json};
use std::cell::RefCell;
use std::io::Write;
use std::process::{Child, Stdio};

const GUESS: &str = "rate = 0.5 * total";
const MEND: &str = "Look the rate up.";
const PASS: &str = r#"echo '{"findings":[]}'"#;

/// A world with a person in it. Its reviewer waits for [`Terminal::give`].
fn attended() -> World {
    let mut world = reviewed();
    world.set("CLAUDE_CODE_SESSION_ATTENDED", 1).set("CORRECTIONGUY_RECEIPT", "");
    let (asked, verdict) = (world.scratch("asked"), world.scratch("verdict"));
    let own = format!("own='{}'-$(ls '{}' | wc -l | tr -d ' ')", verdict.display(), asked.display());
    answer(&world, &format!("{own}\nuntil [ -e \"$own\" ]; do sleep 0.02; done\n. \"$own\""));
    world
}

fn block() -> String {
    finding("block", MEND, GUESS, None)
}

/// Claude Code's terminal interface, as far as its hooks can tell.
struct Terminal<'a> {
    agent: Agent<'a>,
    wake_hooks: RefCell<Vec<Child>>,
}

impl<'a> Terminal<'a> {
    fn open(world: &'a World, name: &str) -> Terminal<'a> {
        Terminal { agent: Agent::dated(world, name), wake_hooks: RefCell::default() }
    }

    /// The agent has guessed a rate and stopped, and the reviewer is at work.
    fn with_guess(world: &'a World) -> Terminal<'a> {
        let terminal = Terminal::open(world, "one");
        terminal.agent.write("cart.py", &format!("{GUESS}\n"));
        assert!(!blocks(&terminal.stop("Done.")));
        terminal.await_review(1);
        terminal
    }

    fn start_hook(&self, words: &[&str], mut payload: Value) -> Child {
        let Agent { world, id, transcript, folder, .. } = &self.agent;
        let common = json!({"session_id": id, "transcript_path": transcript, "cwd": folder});
        payload.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
        let mut command = world.command(CG);
        command
            .args(["hook", "claude"])
            .args(words)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(payload.to_string().as_bytes()).unwrap();
        child
    }

    /// Starts both hooks of a stop, and returns the reply of the one that holds the agent.
    fn stop(&self, message: &str) -> Value {
        self.agent.say(message);
        let payload = json!({"last_assistant_message": message});
        self.wake_hooks.borrow_mut().push(self.start_hook(&["Wake"], payload.clone()));
        let output = self.start_hook(&["Stop", "--wakes"], payload).wait_with_output().unwrap();
        let reply: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        if let Some(reason) = reply["reason"].as_str() {
            self.agent.append("user", format!("Stop hook feedback:\n{reason}").into());
        }
        reply
    }

    /// As [`Agent::prompt`], with no wait for a review to end.
    fn prompt(&self, text: &str) -> Value {
        let reply = self.agent.hook("UserPromptSubmit", json!({"prompt": text}));
        self.agent.append("user", text.into());
        // This hook waits for the prompt's snapshot.
        self.agent.try_call("Bash", json!({"command": "touch a"}));
        reply
    }

    /// For each wake hook that has ended with a block: what the agent was woken with, and the user was told.
    fn take_wakes(&self) -> Vec<(String, String)> {
        let ended =
            Vec::from_iter(self.wake_hooks.borrow_mut().extract_if(.., |hook| hook.try_wait().unwrap().is_some()));
        let outputs = ended.into_iter().map(|hook| hook.wait_with_output().unwrap());
        let wake = |output: std::process::Output| {
            let reason = String::from_utf8(output.stderr).unwrap();
            let around = "<task-notification>\n<summary>A fault</summary>\n</task-notification>\n<system-reminder>";
            let told = self.prompt(&format!("{around}\n{reason}\n</system-reminder>"));
            (reason, notice(&told).to_owned())
        };
        outputs.filter(|output| output.status.code() == Some(75)).map(wake).collect()
    }

    /// Waits for every worker and wake hook to end.
    fn settle(&self) -> Vec<(String, String)> {
        self.agent.settle();
        self.wake_hooks.borrow_mut().iter_mut().for_each(|hook| drop(hook.wait()));
        self.take_wakes()
    }

    /// The brief of the review with this number, once it has begun.
    fn await_review(&self, number: usize) -> String {
        let is_whole = |brief: &String| brief.contains("</cg:final_message>");
        eventually("the review begins", || asked(self.agent.world).into_iter().nth(number - 1).filter(is_whole))
    }

    /// Lets the review with this number answer.
    fn give(&self, number: usize, verdict: &str) {
        let draft = self.agent.world.scratch("draft");
        support::write(&draft, verdict);
        std::fs::rename(draft, self.agent.world.scratch(&format!("verdict-{number}"))).unwrap();
    }

    fn conclude(&self, number: usize, verdict: &str) -> Vec<(String, String)> {
        self.give(number, verdict);
        self.settle()
    }

    fn status(&self) -> String {
        let (world, payload) = (self.agent.world, json!({"session_id": self.agent.id}).to_string());
        let out = world.cg_in(&world.home, &["statusline"], payload.as_bytes()).ok().out;
        assert_eq!(out.lines().count(), 1, "{out}");
        out.trim().strip_prefix("Correction Guy: ").unwrap().to_owned()
    }

    fn close_wake_hooks(&self) {
        self.wake_hooks.borrow_mut().drain(..).for_each(|mut hook| drop((hook.kill(), hook.wait())));
    }
}

/// A test that fails must not leave a reviewer waiting.
impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        self.close_wake_hooks();
        if std::thread::panicking() {
            kill_workers(self.agent.world);
        }
    }
}

/// The ids of the processes in this world's home whose command line has this word.
fn processes(world: &World, word: &str) -> Vec<String> {
    let is_wanted = |process: &std::path::PathBuf| {
        let words = std::fs::read_to_string(process.join("cmdline")).unwrap_or_default();
        words.split('\0').nth(1) == Some(word)
            && process.join("cwd").read_link().is_ok_and(|cwd| cwd.starts_with(world.dir.path()))
    };
    let all = std::fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    all.filter(is_wanted).map(|process| process.file_name().unwrap().to_string_lossy().into_owned()).collect()
}

/// Each with its process group, since a sandbox that is just starting would be left waiting for ever.
fn kill_workers(world: &World) {
    processes(world, "__worker").iter().for_each(|id| drop(world.sh(&format!("kill -9 -{id} {id} || true"))));
}

fn notes(world: &World) -> Vec<String> {
    log(world).iter().rev().map(|review| review["note"].as_str().unwrap_or_default().to_owned()).collect()
}
