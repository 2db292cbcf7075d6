//! The hooks after the `cg` that installed them has been upgraded, moved or removed.

use crate::plugin::assert_has;
use crate::support::{self, CG, World};
use serde_json::{Value, json};
use std::path::PathBuf;

/// Its own PATH is a desktop's, with no `cg` on it.
struct Machine(World);

impl Machine {
    fn new() -> Machine {
        let mut world = World::new();
        world.set("CORRECTIONGUY_REVIEWER", "none").set("BUILT", CG);
        std::os::unix::fs::symlink(which::which("ln").unwrap(), world.scratch("bin/ln")).unwrap();
        Machine(world)
    }

    /// Puts the real `cg` at this path in the home, with a label at its end.
    fn put(&self, path: &str, label: &str) {
        self.0.sh(&format!(r#"f=~/{path}; mkdir -p "${{f%/*}}" && cp "$BUILT" "$f" && printf {label} >> "$f""#));
    }

    /// As Homebrew does: a read-only file in a folder for its version, and relative links to it.
    fn pour(&self, version: &str) {
        let keg = format!("Cellar/correctionguy/{version}");
        self.put(&format!("brew/{keg}/bin/cg"), version);
        self.0.sh(&format!(
            "cd ~/brew && mkdir -p bin opt && chmod 555 {keg}/bin/cg && ln -sfn ../{keg}/bin/cg bin/cg && \
             ln -sfn ../{keg} opt/correctionguy"
        ));
    }

    /// A script that starts the native program, and counts its calls. It gives the version as `version`.
    fn wrap(&self, prefix: &str, version: &str) {
        let native = format!("{prefix}/lib/node_modules/correctionguy/{version}/cg");
        self.put(&native, version);
        let rename = format!(r#"s/"version":"[^"]*"/"version":"{version}"/"#);
        let filter = if version == env!("CARGO_PKG_VERSION") { "cat".into() } else { format!("sed '{rename}'") };
        let script = self.0.program("wrapper", &format!(r#"echo "$1" >> ~/wrapped; ~/{native} "$@" | {filter}"#));
        self.0.sh(&format!("mkdir -p ~/{prefix}/bin && mv '{}' ~/{prefix}/bin/cg", script.display()));
    }

    #[track_caller]
    fn in_terminal(&self, folder: &str, line: &str) -> String {
        self.0.sh(&format!(r#"PATH="$HOME/{folder}:$PATH"; {line}"#))
    }

    /// Runs a hook through the launcher, and waits for its worker.
    fn hook(&self, folder: &str, event: &str, session: &str) -> String {
        let launcher = support::repository().join("adapters/launcher.sh");
        let payload = json!({"session_id": session, "cwd": self.0.project, "hook_event_name": event, "prompt": "Go."});
        let reply = self.in_terminal(folder, &format!("echo '{payload}' | sh '{}' claude {event}", launcher.display()));
        self.0.settle();
        reply
    }

    /// What the user and the agent are told at the start and the first prompt of a session that is watched.
    #[track_caller]
    fn session(&self, name: &str) -> String {
        let said = self.hook("desktop", "SessionStart", name) + &self.hook("desktop", "UserPromptSubmit", name);
        assert!(said.contains("Built on a guess") && !said.contains("not reviewing"), "{said}");
        said
    }

    fn copy(&self) -> PathBuf {
        std::fs::read_to_string(self.0.data().join("bin/installed")).unwrap().trim_end().into()
    }

    #[track_caller]
    fn assert_runs(&self, label: &str) {
        assert!(std::fs::read(self.copy()).unwrap().ends_with(label.as_bytes()), "the hooks do not run {label}");
    }
}

#[test]
fn the_hooks_follow_homebrew_whether_it_keeps_the_old_version_or_not() {
    let machine = Machine::new();
    machine.pour("1.0.0");
    assert_has(&machine.in_terminal("brew/bin", "cg install cursor"), "`cg doctor`");
    machine.pour("1.1.0");
    machine.session("a");
    machine.assert_runs("1.1.0");

    machine.pour("1.2.0");
    machine.0.sh("rm -rf ~/brew/Cellar/correctionguy/1.[01].0");
    // Cursor's hooks name the program themselves.
    let hooks: Value = serde_json::from_str(&machine.0.sh("cat ~/.cursor/hooks.json")).unwrap();
    let start =
        json!({"conversation_id": "b", "hook_event_name": "sessionStart", "workspace_roots": [machine.0.project]});
    let command = hooks["hooks"]["sessionStart"][0]["command"].as_str().unwrap();
    assert_has(&machine.0.sh(&format!("echo '{start}' | {command}")), "Built on a guess");
    machine.0.settle();
    machine.assert_runs("1.2.0");
}

#[test]
fn a_link_that_is_not_on_the_path_is_followed_too_and_a_command_does_not_wait_for_a_session() {
    let machine = Machine::new();
    machine.pour("1.0.0");
    machine.0.sh("~/brew/opt/correctionguy/bin/cg install cursor");
    machine.pour("1.1.0");
    machine.0.sh("~/brew/bin/cg list");
    machine.assert_runs("1.1.0");
}

#[test]
fn a_moved_program_is_told_once_and_found_again_on_the_path() {
    let machine = Machine::new();
    machine.put(".cargo/bin/cg", "moved");
    machine.in_terminal(".cargo/bin", "cg install cursor && mkdir ~/tools && mv ~/.cargo/bin/cg ~/tools");
    let said = machine.session("a");
    assert_has(&said, ".cargo/bin/cg has been moved, removed or replaced");
    assert_has(&said, &format!("{} uninstall", machine.copy().display()));
    assert!(!machine.session("b").contains("has been moved"));
    assert_has(&machine.0.cg(&["doctor"]).out, ".cargo/bin/cg is gone");

    machine.0.sh("printf again >> ~/tools/cg");
    machine.hook("tools", "SessionStart", "c");
    machine.assert_runs("again");
    assert_has(&machine.in_terminal("tools", "cg doctor"), "follows upgrades of");
}

#[test]
fn no_hook_waits_for_a_wrapper_and_a_newer_package_on_the_path_takes_over() {
    let machine = Machine::new();
    machine.wrap("node-22", env!("CARGO_PKG_VERSION"));
    assert_has(&machine.in_terminal("node-22/bin", "cg log"), "`cg doctor`");
    machine.in_terminal("node-22/bin", "cg install cursor");
    machine.hook("node-22/bin", "SessionStart", "a");
    assert!(!machine.0.sh("cat ~/wrapped").contains("hook"));

    machine.wrap("node-20", "0.0.1");
    machine.hook("node-20/bin", "SessionStart", "b");
    machine.assert_runs(env!("CARGO_PKG_VERSION"));
    machine.wrap("node-24", "99.0.0");
    machine.hook("node-24/bin", "SessionStart", "c");
    machine.assert_runs("99.0.0");
}

#[test]
fn a_plugin_that_finds_only_a_wrapper_goes_through_it_once() {
    let machine = Machine::new();
    machine.wrap("node", env!("CARGO_PKG_VERSION"));
    let is_watched = || machine.hook("node/bin", "SessionStart", "a").contains("Built on a guess").then_some(());
    support::eventually("the launcher heard its version", is_watched);
    machine.hook("node/bin", "UserPromptSubmit", "a");
    assert_eq!(machine.0.sh("grep -c hook ~/wrapped").trim(), "1");
}

#[test]
fn a_plugin_from_an_earlier_version_is_told_until_it_is_installed_again() {
    let machine = Machine::new();
    machine.pour("1.0.0");
    machine.in_terminal("brew/bin", "cg install cursor");
    let record = machine.0.data().join("bin/cg-origin.json");
    let mut origin: Value = serde_json::from_slice(&std::fs::read(&record).unwrap()).unwrap();
    origin["build"]["plugin"] = "earlier".into();
    support::write(&record, origin.to_string());
    machine.0.sh(&format!(
        "for record in '{}'/hosts/cursor-*.plugin; do printf earlier > \"$record\"; done",
        machine.0.data().display()
    ));

    machine.pour("1.1.0");
    let said = machine.session("a");
    assert_has(&said, "the plugin in Cursor is still that of the earlier one");
    assert_has(&said, "/brew/bin/cg install`");
    assert!(!machine.session("b").contains("the earlier one"));
    assert_has(&machine.0.cg(&["doctor"]).out, "came with another version");
    machine.in_terminal("brew/bin", "cg install");
    assert!(!machine.0.cg(&["doctor"]).out.contains("came with another version"));
}
