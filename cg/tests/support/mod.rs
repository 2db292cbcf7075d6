//! A scratch home and project in which tests run the real binary with an empty environment.
#![allow(dead_code, reason = "each test program uses its own part of this")]

#[cfg(unix)]
pub mod mirror;
#[cfg(unix)]
pub mod programs;
pub mod secrets;
pub mod server;

use serde_json::Value;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

pub const CG: &str = env!("CARGO_BIN_EXE_cg");

/// A variable of the test run's own environment, which no program under test inherits.
#[expect(clippy::disallowed_methods, reason = "this is the wrapper")]
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

pub struct World {
    pub dir: tempfile::TempDir,
    /// The user's home folder.
    pub home: PathBuf,
    /// A git repository with one empty commit.
    pub project: PathBuf,
    pub env: Vec<(String, String)>,
}

pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Ran {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap_or_else(|_| panic!("not JSON: {}\n{}", self.out, self.err))
    }

    #[track_caller]
    pub fn ok(self) -> Ran {
        assert_eq!(self.code, 0, "{}\n{}", self.out, self.err);
        self
    }
}

impl World {
    pub fn new() -> World {
        let dir = tempfile::tempdir().unwrap();
        let root = dir.path().canonicalize().unwrap();
        let home = root.join("home");
        let project = root.join("home/shop");
        let mut world = World { dir, home, project, env: Vec::new() };
        for folder in [&world.project, &root.join("tmp"), &root.join("bin")] {
            std::fs::create_dir_all(folder).unwrap();
        }
        // Only these are on the PATH, so no reviewer or `cg` of the developer's can be reached.
        #[cfg(unix)]
        for tool in &[
            "sh", "bash", "env", "git", "cat", "sleep", "mkdir", "mv", "rm", "cp", "ls", "sed", "grep", "head", "tail",
            "tr", "wc", "touch", "chmod", "uname", "ps",
        ] {
            std::os::unix::fs::symlink(which::which(tool).unwrap(), root.join("bin").join(tool)).unwrap();
        }
        let home = world.home.clone();
        world.set("HOME", home.display()).set("TMPDIR", root.join("tmp").display()).set("TZ", "UTC0");
        world.set("PATH", root.join("bin").display()).set("GIT_CONFIG_NOSYSTEM", 1);
        write(
            &home.join(".gitconfig"),
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n",
        );
        world.sh("git init -q && git commit -q --allow-empty -m start");
        world
    }

    pub fn set(&mut self, name: &str, value: impl ToString) -> &mut World {
        self.env.retain(|(old, _)| old != name);
        self.env.push((name.to_owned(), value.to_string()));
        self
    }

    /// A path outside the home and the project.
    pub fn scratch(&self, name: &str) -> PathBuf {
        self.home.with_file_name(name)
    }

    pub fn data(&self) -> PathBuf {
        self.home.join(".local/share/correctionguy")
    }

    pub fn config(&self, toml: &str) {
        write(&self.home.join(".config/correctionguy/config.toml"), toml);
    }

    /// Puts a shell script on the PATH.
    pub fn program(&self, name: &str, body: &str) -> PathBuf {
        let path = self.scratch("bin").join(name);
        // Written by a child: a file that one of our threads has open for writing cannot be run.
        let mut writer = self.command("sh");
        writer.args(["-c", "cat > \"$0\" && chmod +x \"$0\""]).arg(&path);
        run(writer, format!("#!/bin/sh\n{body}\n").as_bytes()).ok();
        path
    }

    #[expect(clippy::disallowed_methods, reason = "this is the wrapper")]
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(self.env.iter().cloned()).current_dir(&self.project);
        command
    }

    #[track_caller]
    pub fn sh(&self, line: &str) -> String {
        let mut command = self.command("sh");
        command.args(["-c", line]);
        run(command, b"").ok().out
    }

    pub fn cg(&self, args: &[&str]) -> Ran {
        self.cg_in(&self.project, args, b"")
    }

    pub fn cg_in(&self, folder: &Path, args: &[&str], input: &[u8]) -> Ran {
        let mut command = self.command(CG);
        command.args(args).current_dir(folder);
        run(command, input)
    }

    /// The hook's reply, or null for none. Every hook must exit 0.
    #[track_caller]
    pub fn hook(&self, host: &str, event: &str, payload: &Value) -> Value {
        let ran = self.cg_in(&self.project, &["hook", host, event], payload.to_string().as_bytes()).ok();
        // Copilot CLI gets a notice as a line of its own, which is given here as `progress`.
        let mut reply = Value::Null;
        for line in ran.out.lines() {
            match serde_json::from_str::<Value>(line).unwrap_or_else(|_| panic!("not JSON: {line}")) {
                line if line["type"] == "progress" => reply["progress"] = line["message"].clone(),
                line => line.as_object().unwrap().iter().for_each(|(key, value)| reply[key] = value.clone()),
            }
        }
        reply
    }

    /// Waits until this world's workers have ended. They are known by the folder that they run in.
    pub fn settle(&self) {
        let busy = || {
            let processes = std::fs::read_dir("/proc").into_iter().flatten().flatten();
            processes.into_iter().any(|process| {
                std::fs::read_link(process.path().join("cwd")).is_ok_and(|cwd| cwd.starts_with(&self.home))
            })
        };
        if !cfg!(target_os = "linux") {
            std::thread::sleep(std::time::Duration::from_secs(1));
        }
        eventually("the workers end", || (!busy()).then_some(()));
    }

    /// All that `cg` has stored, as one lossy text.
    pub fn stored(&self) -> String {
        self.stored_in(|_| true)
    }

    /// The snapshots are the one place that keeps files as they are.
    pub fn stored_beside_snapshots(&self) -> String {
        self.stored_in(|path| !path.parent().unwrap().ends_with("snapshots"))
    }

    pub fn stored_in(&self, is_wanted: fn(&Path) -> bool) -> String {
        let paths = files(&self.data()).into_iter().filter(|path| is_wanted(path));
        paths.map(|path| String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned()).collect()
    }
}

pub fn run(mut command: Command, input: &[u8]) -> Ran {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    Ran { code: output.status.code().unwrap_or(-1), out: text(&output.stdout), err: text(&output.stderr) }
}

pub fn write(path: &Path, content: impl AsRef<[u8]>) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, content).unwrap();
}

pub fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Waits for a worker's result. The limit only keeps a broken test from hanging.
#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(started.elapsed() < Duration::from_secs(60), "never happened: {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}

/// For a property test. `PROPTEST_CASES` asks for more cases.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let cases = variable("PROPTEST_CASES").and_then(|cases| cases.parse().ok()).unwrap_or(cases);
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        max_shrink_iters: 20,
        failure_persistence: None,
        ..Default::default()
    }
}
