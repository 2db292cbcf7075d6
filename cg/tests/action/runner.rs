//! A stand-in for GitHub: a repository, its events, actions/checkout, and the runner of a composite action.

use crate::support::mirror::{self, Answer, Mirror};
use crate::support::server::Server;
use crate::support::{self, World, programs, write};
use crate::workflow_commands::{self, WorkflowCommand};
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::fs::read_to_string;
use std::path::PathBuf;

/// The project's one check. It passes while the rate is 20.
const CHECK: &str = "if grep -q 'rate = 20' cart.py; then echo '5 passed in 0.1s'; \
    else echo 'FAILED test_cart.py::test_rate'; echo '1 failed, 4 passed in 0.1s'; exit 1; fi";

#[derive(Deserialize)]
pub struct Action {
    pub inputs: BTreeMap<String, Input>,
    runs: Runs,
}

#[derive(Deserialize)]
pub struct Input {
    default: String,
}

#[derive(Deserialize)]
struct Runs {
    steps: Vec<Step>,
}

/// A field that is not known here would be ignored, and the test would no longer run what GitHub does.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Step {
    name: String,
    id: Option<String>,
    shell: String,
    run: String,
    #[serde(default)]
    env: BTreeMap<String, String>,
}

impl Action {
    pub fn read() -> Action {
        serde_norway::from_str(&read_to_string(support::repository().join("action.yml")).unwrap()).unwrap()
    }
}

/// The world's project is the repository on GitHub, and stands on the branch `work`.
pub struct Job {
    pub world: World,
    pub mirror: Mirror,
    pub inputs: BTreeMap<&'static str, String>,
    /// The `github` context.
    pub github: Value,
}

pub struct Ended {
    pub code: i32,
    pub log: String,
    pub commands: Vec<WorkflowCommand>,
    pub summary: String,
}

impl Job {
    /// `None` where there is no sandbox.
    pub fn new() -> Option<Job> {
        let job = Job::without_bubblewrap();
        programs::add_sandbox(&job.world).map(|()| job)
    }

    pub fn without_bubblewrap() -> Job {
        let (mut world, mirror) = (World::new(), Mirror::start());
        mirror::link_download_tools(&world);
        for tool in ["dirname", "mktemp", "id"] {
            std::os::unix::fs::symlink(which::which(tool).unwrap(), world.scratch("bin").join(tool)).unwrap();
        }
        let (temp, summary, event) = (world.scratch("tmp"), world.scratch("summary.md"), world.scratch("event.json"));
        let action = world.scratch("the action");
        world.set("CORRECTIONGUY_MIRROR", &mirror.url).set("GITHUB_SERVER_URL", "http://127.0.0.1:9");
        world.set("RUNNER_OS", "Linux").set("RUNNER_ENVIRONMENT", "github-hosted").set("RUNNER_TEMP", temp.display());
        world.set("GITHUB_STEP_SUMMARY", summary.display()).set("GITHUB_EVENT_PATH", event.display());
        world.set("GITHUB_ACTION_PATH", action.display());
        for file in ["action/steps.sh", "adapters/launcher.sh"] {
            write(&action.join(file), read_to_string(support::repository().join(file)).unwrap());
        }
        world.program("pytest", CHECK);
        write(&world.project.join("cart.py"), "name = 'cart'\n\n\n\nrate = 20\n");
        write(&world.project.join("test_cart.py"), "def test_rate(): pass\n");
        write(&world.project.join(".correctionguy.toml"), "checks = ['pytest']\n");
        world.sh(
            "git config uploadpack.allowAnySHA1InWant true && git add . && git commit -qm cart && git switch -qc work",
        );
        let job = Job { world, mirror, inputs: BTreeMap::new(), github: Value::Null };
        job.pin(Some(&job.release()));
        job
    }

    /// Serves an archive and returns its hash. Its `cg` starts the real one, which is too large to pack for each test.
    fn release(&self) -> String {
        let folder = self.world.scratch("release");
        write(
            &folder.join("cg-target/cg"),
            format!("#!/bin/sh\necho >> '{}'\nexec '{}' \"$@\"\n", self.runs().display(), support::CG),
        );
        self.world.sh(&format!("cd '{}' && tar -czf archive cg-target", folder.display()));
        let archive = std::fs::read(folder.join("archive")).unwrap();
        let hash = format!("{:x}", Sha256::digest(&archive));
        self.mirror.answer(Answer::Whole(archive));
        hash
    }

    /// A file that exists once the archive's `cg` has run.
    pub fn runs(&self) -> PathBuf {
        self.world.scratch("runs")
    }

    pub fn pin(&self, hash: Option<&str>) {
        let generated = read_to_string(support::repository().join("adapters/launcher-data.sh")).unwrap();
        let (version, hash) = hash.map_or(("", ""), |hash| ("9.9.9", hash));
        let data = format!("{generated}version='{version}'\npin_for() {{ sha256='{hash}'; }}\n");
        write(&self.world.scratch("the action/adapters/launcher-data.sh"), data);
    }

    /// Commits what a shell line changes, and returns the commit.
    pub fn commit(&self, line: &str) -> String {
        self.world.sh(&format!("{line} && git add -A && git commit -qm change"));
        self.id("HEAD")
    }

    pub fn id(&self, name: &str) -> String {
        self.world.sh(&format!("git rev-parse {name}")).trim().to_owned()
    }

    /// Opens a pull request from `work`, and checks out its merge. The event has `main` as it was when `work` left it.
    pub fn pull_request(&mut self, title: &str, body: Option<&str>) -> &mut Job {
        let base = self.world.sh("git merge-base main work");
        self.world.sh("git switch -q --detach main && git merge -q --no-ff -m merge work");
        self.world.sh("git update-ref refs/pull/1/merge HEAD && git switch -q work");
        let pull =
            json!({"title": title, "body": body, "base": {"sha": base.trim()}, "head": {"sha": self.id("work")}});
        self.event("pull_request", "refs/pull/1/merge", json!({"pull_request": pull}))
    }

    /// Starts the job for an event, and checks out its ref.
    pub fn event(&mut self, name: &str, reference: &str, mut event: Value) -> &mut Job {
        event["repository"] = json!({"default_branch": "main"});
        write(&self.world.scratch("event.json"), event.to_string());
        self.world.set("GITHUB_EVENT_NAME", name).set("GITHUB_REF", reference);
        self.github = json!({"event": event, "token": "the-token"});
        self.check_out(reference, ".")
    }

    /// Fetches one commit with no history, as actions/checkout does by default.
    pub fn check_out(&mut self, reference: &str, path: &str) -> &mut Job {
        let (workspace, origin, id) = (self.workspace(), self.world.project.display(), self.id(reference));
        self.world.sh(&format!(
            "rm -rf '{0}' && mkdir -p '{0}/{path}' && cd '{0}/{path}' && git init -q && git remote add origin 'file://{origin}' && \
             git fetch -q --no-tags --depth=1 origin {id} && git checkout -q --detach {id}",
            workspace.display()
        ));
        self
    }

    pub fn workspace(&self) -> PathBuf {
        self.world.home.join("workspace")
    }

    pub fn with(&mut self, input: &'static str, value: &str) -> &mut Job {
        self.inputs.insert(input, value.to_owned());
        self
    }

    pub fn reviewed_by(&mut self, model: &Server) -> &mut Job {
        self.world.set("CORRECTIONGUY_BASE_URL", format!("{}/v1", model.url)).set("CORRECTIONGUY_MODEL", "m1");
        self.with("reviewer", "http")
    }

    /// Runs the steps until one fails.
    pub fn run(&self) -> Ended {
        let action = Action::read();
        let mut contexts = json!({"github": self.github});
        assert!(self.inputs.keys().all(|name| action.inputs.contains_key(*name)), "an unknown input");
        for (name, input) in &action.inputs {
            contexts["inputs"][name] = json!(self.inputs.get(name.as_str()).unwrap_or(&input.default));
        }
        write(&self.world.scratch("summary.md"), "");
        let (mut code, mut log) = (0, String::new());
        for step in &action.runs.steps {
            let ran = self.run_step(step, &mut contexts);
            // The runner may read the two streams in any order, so nothing guards what goes to stderr.
            assert!(workflow_commands::in_log(&ran.err).is_empty(), "{}", ran.err);
            log += &format!("{}\n{}{}", step.name, ran.out, ran.err);
            code = ran.code;
            if code != 0 {
                break;
            }
        }
        let summary = read_to_string(self.world.scratch("summary.md")).unwrap();
        Ended { code, commands: workflow_commands::in_log(&log), log, summary }
    }

    fn run_step(&self, step: &Step, contexts: &mut Value) -> support::Ran {
        assert_eq!(step.shell, "bash");
        assert!(!step.run.contains("${{"), "a value would be read as code: {}", step.run);
        let outputs = self.world.scratch("outputs");
        write(&outputs, "");
        let mut command = self.world.command("bash");
        command.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", &step.run]).current_dir(self.workspace());
        command.envs(step.env.iter().map(|(name, expression)| (name, value_of(expression, contexts))));
        command.env("GITHUB_OUTPUT", &outputs);
        let ran = support::run(command, b"");
        for (name, value) in read_to_string(outputs).unwrap().lines().filter_map(|line| line.split_once('=')) {
            contexts["steps"][step.id.as_ref().unwrap()]["outputs"][name] = json!(value);
        }
        ran
    }
}

/// The value of `${{ a.b.c }}`, which is empty if there is none.
fn value_of(expression: &str, contexts: &Value) -> String {
    let path = expression.strip_prefix("${{ ").and_then(|rest| rest.strip_suffix(" }}")).expect(expression);
    assert!(!path.contains(' '), "only a plain path is understood here: {expression}");
    path.split('.').fold(contexts, |value, key| &value[key]).as_str().unwrap_or_default().to_owned()
}

impl Ended {
    #[track_caller]
    pub fn passes(self) -> Ended {
        assert!(
            self.code == 0 && self.commands.is_empty() && self.summary.contains("✓ Passed"),
            "{}{}",
            self.log,
            self.summary
        );
        self
    }

    /// It has this status, and an error annotation. The summary has no tick, and has these words.
    #[track_caller]
    pub fn fails(self, code: i32, words: &str) -> Ended {
        let is_told = self.summary.contains(words) && self.summary.contains('✗') && !self.summary.contains('✓');
        assert!(
            self.code == code && is_told && self.levels().contains(&"error"),
            "{}\n{}{}",
            self.code,
            self.log,
            self.summary
        );
        self
    }

    pub fn levels(&self) -> Vec<&str> {
        self.commands.iter().map(|command| command.name.as_str()).collect()
    }

    /// The file and the line of the first annotation.
    pub fn place(&self) -> [Option<&str>; 2] {
        ["file", "line"].map(|name| self.commands[0].property(name))
    }
}
