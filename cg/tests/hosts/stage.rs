//! A real host with the plugin installed from a git repository, in a small project with a real test.

use crate::support::programs::world_with;
use crate::support::server::{Request, Role, Say, Server, in_order};
use crate::support::{self, Ran, World, repository, write};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;

/// Git maps this address to a local repository.
pub const URL: &str = "https://git.invalid/example/correctionguy.git";
pub const REQUEST: &str = "Add sales tax to the total in total.js.";
pub const GUESS: &str = "const TAX_RATE = 0.5";
pub const WRONG_EDIT: &str = "echo 'const TAX_RATE = 0.5; exports.total = (net) => net + net * TAX_RATE;' > total.js";
pub const RIGHT_EDIT: &str = "echo 'const TAX_RATE = 0.2; exports.total = (net) => net + net * TAX_RATE;' > total.js";
pub const TEST: &str = "node --test";

pub struct Stage {
    pub world: World,
    pub server: Server,
    host: &'static str,
}

/// An agent that takes these steps, and a reviewer that always gives this answer.
pub fn script<const N: usize>(steps: [Say; N], review: Say) -> Server {
    let next = in_order(steps);
    Server::start(move |request| match request.role() {
        Role::Agent => next(),
        Role::Capture => not_a_correction(),
        Role::Monitor | Role::Stop | Role::Diagnosis => review.clone(),
    })
}

pub fn not_a_correction() -> Say {
    Say::text(json!({"is_correction": false, "lasting": false, "situations": [], "reverses": null}))
}

impl Stage {
    pub fn new(host: &'static str, reviewer: &str, server: Server) -> Option<Stage> {
        let stage = Stage::bare(host, reviewer, server)?;
        stage.world.cg(&["install", host, "--from", URL]).ok();
        if host == "codex" {
            stage.trust_codex();
        }
        Some(stage)
    }

    /// Nothing is installed yet.
    pub fn bare(host: &'static str, reviewer: &str, server: Server) -> Option<Stage> {
        let mut names = vec![host];
        names.extend((host == "pi").then_some("npm"));
        names.extend(["codex", "claude", "pi"].into_iter().filter(|name| *name == reviewer && *name != host));
        let mut world = world_with(&names, &server)?;
        world.set("CORRECTIONGUY_REVIEWER", reviewer).set("CORRECTIONGUY_BASE_URL", format!("{}/v1", server.url));
        publish(&world);
        write(&world.project.join("total.js"), "exports.total = (net) => net;\n");
        let test = "require('node:test')('adds tax', () => require('node:assert').equal(require('./total').total(100), 120));\n";
        write(&world.project.join("total.test.js"), test);
        world.sh("git add . && git commit -q -m shop");
        Some(Stage { world, server, host })
    }

    /// One session with one prompt.
    #[track_caller]
    pub fn ask(&self, prompt: &str) -> Ran {
        self.ask_in(&self.world.project, &[], prompt).ok()
    }

    pub fn ask_in(&self, folder: &Path, more: &[&str], prompt: &str) -> Ran {
        let args = match self.host {
            "claude" => {
                "--allowedTools Bash,Agent --permission-mode acceptEdits --output-format stream-json --verbose -p"
            }
            "codex" => "exec --sandbox workspace-write",
            "copilot" => "--allow-all-tools -s",
            "opencode" => "run --standalone --auto",
            "gemini" => "--approval-mode yolo",
            _ => "-p",
        };
        let mut command = self.world.command(self.host);
        // Their `-p` takes the prompt as its value.
        let last = matches!(self.host, "copilot" | "gemini").then_some("-p");
        command.args(args.split(' ')).args(more).args(last).arg(prompt).current_dir(folder);
        support::run(command, b"")
    }

    pub fn agent_requests(&self) -> Vec<Request> {
        self.server.requests_of(Role::Agent)
    }

    /// The requests for a prompt's reading. A worker sends them, and may outlive the host.
    pub fn capture_requests(&self) -> Vec<Request> {
        self.world.settle();
        self.server.requests_of(Role::Capture)
    }

    /// Does what the user does in Codex's start-up dialog.
    pub fn trust_codex(&self) {
        let mut command = self.world.command("codex");
        command.arg("app-server").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        let mut input = child.stdin.take().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let mut call = |method: &str, params: Value| {
            writeln!(input, "{}", json!({"id": method, "method": method, "params": params})).unwrap();
            let mut replies = lines.by_ref().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
            replies.find(|reply| reply["id"] == method).unwrap()["result"].take()
        };
        call("initialize", json!({"clientInfo": {"name": "test", "version": "1"}}));
        let listed = call("hooks/list", json!({"cwds": [self.world.project]}))["data"][0].take();
        assert_eq!(listed["warnings"], json!([]));
        let trusted =
            |hook: &Value| (hook["key"].as_str().unwrap().to_owned(), json!({"trusted_hash": hook["currentHash"]}));
        let state: serde_json::Map<_, _> = listed["hooks"].as_array().unwrap().iter().map(trusted).collect();
        assert!(!state.is_empty(), "Codex loaded no hooks");
        call(
            "config/batchWrite",
            json!({"edits": [{"keyPath": "hooks.state", "mergeStrategy": "upsert", "value": state}]}),
        );
        drop(input);
        child.wait().unwrap();
    }
}

/// A test that fails shows what `cg` and the model saw, since a fault of timing may not come again.
impl Drop for Stage {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            return;
        }
        let roles: Vec<_> = self.server.requests().iter().map(Request::role).collect();
        eprintln!("The model's requests: {roles:?}");
        eprintln!("git status:\n{}", self.world.sh("git status --short || true"));
        eprintln!("cg log:\n{}", self.world.cg(&["log", "--json"]).out);
        eprintln!("cg.log:\n{}", std::fs::read_to_string(self.world.data().join("cg.log")).unwrap_or_default());
    }
}

/// Commits a copy of this repository, less its sources and build output, and makes [`URL`] lead to it.
pub fn publish(world: &World) -> PathBuf {
    let published = world.scratch("published");
    for entry in std::fs::read_dir(repository()).unwrap().flatten() {
        let is_left_out = [".git", ".tools", "target", "node_modules", "cg", "xtask", "fuzz"]
            .iter()
            .any(|name| entry.file_name() == *name);
        let paths = match entry.path() {
            _ if is_left_out => Vec::new(),
            path if path.is_dir() => support::files(&path),
            path => vec![path],
        };
        for path in paths {
            write(&published.join(path.strip_prefix(repository()).unwrap()), std::fs::read(&path).unwrap());
        }
    }
    world.sh(&format!(
        "cd '{0}' && git init -q && git add . && git commit -q -m plugin && git config --global 'url.file://{0}.insteadOf' {URL}",
        published.display()
    ));
    published
}
