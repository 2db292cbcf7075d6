//! The terminal interfaces of the hosts that can wake their agent, in tmux.

use crate::stage::{GUESS, REQUEST, RIGHT_EDIT, Stage, TEST, WRONG_EDIT, not_a_correction};
use crate::support::programs::tool;
use crate::support::server::{Role, Say, Server, in_order};
use crate::support::{self, eventually, write};
use serde_json::json;
use std::sync::{Mutex, mpsc};

const FINDING: &str = "Look the rate up.";
const CAUSE: &str = "The rate is a guess.";

pub struct Terminal<'a> {
    stage: &'a Stage,
    tmux: std::path::PathBuf,
}

impl<'a> Terminal<'a> {
    pub fn new(stage: &'a Stage, tmux: std::path::PathBuf) -> Terminal<'a> {
        Terminal { stage, tmux }
    }

    fn tmux(&self, args: &[&str]) -> String {
        let mut command = self.stage.world.command(&self.tmux);
        command.args(["-u", "-S"]).arg(self.stage.world.scratch("tmux")).args(args);
        support::run(command, b"").out
    }

    /// Starts the host in a new window, and waits for words that it shows once it takes a prompt.
    pub fn open(&self, command: &str, when_ready: &str) {
        self.tmux(&["new-session", "-d", "-x", "200", "-y", "90", &format!("exec {command}")]);
        self.shows(when_ready);
    }

    pub fn screen(&self) -> String {
        self.tmux(&["capture-pane", "-p"])
    }

    #[track_caller]
    pub fn shows(&self, words: &str) {
        eventually(&format!("the screen shows {words}"), || self.screen().contains(words).then_some(()));
    }

    /// An Enter that comes with the words is taken for a part of a paste.
    pub fn enter(&self, words: &str) {
        self.tmux(&["send-keys", "-l", words]);
        self.shows(words);
        std::thread::sleep(std::time::Duration::from_millis(500));
        self.tmux(&["send-keys", "Enter"]);
    }
}

impl Drop for Terminal<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("The screen:\n{}", self.screen());
        }
        self.tmux(&["kill-server"]);
    }
}

#[test]
fn claude_code() {
    story("claude", "claude --allowedTools Bash --permission-mode acceptEdits", "accept edits");
}

#[test]
fn pi() {
    story("pi", "pi", "This session is reviewed by");
}

#[test]
fn opencode() {
    story("opencode", "opencode --standalone --auto", "m1");
}

/// The reviewer answers only when the test says, so all that happens before that has not waited for it.
fn story(host: &'static str, command: &str, when_ready: &str) {
    let (verdicts, server) = models();
    let (Some(tmux), Some(mut stage)) = (tool("tmux"), Stage::new(host, "http", server)) else { return };
    stage.world.set("TERM", "xterm-256color").set("LANG", "C.UTF-8").set("CORRECTIONGUY_RUNS", "none");
    if host == "claude" {
        prepare_claude(&stage);
    }
    let terminal = Terminal::new(&stage, tmux);
    let answer = |review: usize, verdict: Say| {
        eventually("the review begins", || (stage.server.requests_of(Role::Stop).len() == review).then_some(()));
        terminal.shows("Correction Guy: reviewing");
        verdicts.send(verdict).unwrap();
    };
    terminal.open(command, when_ready);

    terminal.enter(REQUEST);
    answer(1, Say::block(FINDING, GUESS));
    terminal.shows("Corrected the rate.");
    terminal.shows("Sent the agent back");
    terminal.shows(FINDING);
    stage.world.sh(TEST);
    answer(2, Say::pass());
    terminal.shows("110 tokens, the agent 440");

    terminal.enter("Try another rate.");
    terminal.shows("Tried another.");
    terminal.enter("Now wait for me.");
    eventually("the prompt is taken", || stage.agent_requests().pop().filter(|last| last.has("Now wait for me.")));
    verdicts.send(Say::block("Use the old rate.", GUESS)).unwrap();
    eventually("the verdict is in", || stage.world.cg(&["log"]).out.contains("Use the old rate.").then_some(()));
    write(&stage.world.scratch("go"), "");
    terminal.shows("Waited.");
    assert_eq!(stage.agent_requests().pop().unwrap().text.matches("Use the old rate.").count(), 1);
    answer(4, Say::pass());
    terminal.shows("Correction Guy: ✓");
    assert_eq!(stage.server.requests_of(Role::Capture).len(), 3, "a wake is not read as a prompt");

    terminal.enter(&format!("/{}correctionguy why it is 150", if host == "pi" { "skill:" } else { "" }));
    terminal.shows("It is being looked into.");
    terminal.shows("Correction Guy: looking for the cause");
    verdicts.send(Say::text(json!({"cause": CAUSE, "fix": "", "experiment": "", "confidence": "low"}))).unwrap();
    terminal.shows("Passed on.");
    assert!(stage.agent_requests().pop().unwrap().has(CAUSE));
    assert_eq!(stage.server.requests_of(Role::Stop).len(), 4);
}

fn models() -> (mpsc::Sender<Say>, Server) {
    let (sender, verdicts) = mpsc::channel();
    let verdicts = Mutex::new(verdicts);
    let next = in_order([
        Say::shell(WRONG_EDIT),
        Say::text("Added the tax."),
        Say::shell(RIGHT_EDIT),
        Say::text("Corrected the rate."),
        Say::shell(WRONG_EDIT),
        Say::text("Tried another."),
        Say::shell("until test -e ../../go; do sleep 0.1; done"),
        Say::text("Waited."),
        Say::text("It is being looked into."),
        Say::text("Passed on."),
    ]);
    let server = Server::start(move |request| match request.role() {
        // The terminal interface asks for a title, with no tools.
        Role::Agent if request.tools().is_empty() => Say::text("A title"),
        Role::Agent => next(),
        Role::Capture => not_a_correction(),
        Role::Monitor | Role::Stop | Role::Diagnosis => verdicts.lock().unwrap().recv().unwrap_or(Say::HangUp),
    });
    (sender, server)
}

/// Does what the user does in its first dialogs, and adds the status line.
pub fn prepare_claude(Stage { world, .. }: &Stage) {
    let projects = json!({world.project.to_str().unwrap(): {"hasTrustDialogAccepted": true}});
    let state = json!({"hasCompletedOnboarding": true, "theme": "dark", "customApiKeyResponses": {"approved": ["dummy"]}, "projects": projects});
    write(&world.home.join(".claude.json"), state.to_string());
    let file = world.home.join(".claude/settings.json");
    let mut settings: serde_json::Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
    settings["statusLine"] =
        json!({"type": "command", "command": format!("'{}' statusline", support::CG), "refreshInterval": 1});
    write(&file, settings.to_string());
}
