//! An installed copy of the launcher, in a home whose path has spaces, a quote and non-ASCII letters.

use crate::support::mirror::{Answer, Mirror, link_download_tools};
use crate::support::{self, Ran, World};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use std::path::PathBuf;

pub struct Plugin {
    pub world: World,
    pub server: Mirror,
    pub root: PathBuf,
    /// Runs the launcher in place of sh.
    pub powershell: Option<PathBuf>,
}

impl Plugin {
    /// With no release pinned.
    pub fn new() -> Plugin {
        let mut world = World::new();
        let server = Mirror::start();
        link_download_tools(&world);
        world.home = world.scratch("my home's café 家");
        let root = world.home.join("the plugin");
        let home = world.home.clone();
        world.set("HOME", home.display()).set("CORRECTIONGUY_MIRROR", &server.url);
        let plugin = Plugin { world, server, root, powershell: None };
        for name in ["adapters/launcher.sh", "adapters/launcher.ps1"] {
            support::write(&plugin.root.join(name), source(name));
        }
        plugin.pin("", "");
        plugin
    }

    /// `None` after saying that PowerShell is missing.
    pub fn in_powershell() -> Option<Plugin> {
        let mut plugin = Plugin { powershell: Some(support::programs::tool("pwsh")?), ..Plugin::new() };
        // conda-forge starts it through a script.
        std::os::unix::fs::symlink(which::which("dirname").unwrap(), plugin.world.scratch("bin/dirname")).unwrap();
        for name in ["POWERSHELL_TELEMETRY_OPTOUT", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT"] {
            plugin.world.set(name, 1);
        }
        plugin.world.set("POWERSHELL_UPDATECHECK", "Off");
        Some(plugin)
    }

    pub fn in_each_shell() -> impl Iterator<Item = Plugin> {
        [Some(Plugin::new()), Plugin::in_powershell()].into_iter().flatten()
    }

    pub fn with(&mut self, variable: &str, value: impl ToString) -> &Plugin {
        self.world.set(variable, value);
        self
    }

    pub fn pin(&self, version: &str, sha256: &str) {
        let data = source("adapters/launcher-data.sh");
        let pinned = format!("{data}version='{version}'\npin_for() {{ sha256='{sha256}'; }}\n");
        support::write(&self.root.join("adapters/launcher-data.sh"), pinned);

        let mut data: Value = serde_json::from_str(&source("adapters/launcher-data.json")).unwrap();
        let system = if cfg!(target_os = "macos") { "apple-darwin" } else { "unknown-linux-musl" };
        data["version"] = version.into();
        data["sha256"] = json!({format!("{}-{system}", std::env::consts::ARCH): sha256});
        support::write(&self.root.join("adapters/launcher-data.json"), data.to_string());
    }

    /// Builds and pins an archive whose `cg` names its version.
    pub fn release(&self, version: &str) -> Vec<u8> {
        let folder = self.world.scratch("build");
        support::write(&folder.join("cg-target/cg"), format!("#!/bin/sh\n{}\n", stand_in(version)));
        self.world.sh(&format!("cd '{}' && tar -czf archive cg-target", folder.display()));
        let archive = std::fs::read(folder.join("archive")).unwrap();
        self.pin(version, &format!("{:x}", Sha256::digest(&archive)));
        archive
    }

    /// Releases a version and lets a hook fetch it.
    pub fn fetch(&self, version: &str) {
        self.server.answer(Answer::Whole(self.release(version)));
        self.tools();
        self.settle();
    }

    pub fn bin(&self, name: &str) -> PathBuf {
        self.world.data().join("bin").join(name)
    }

    /// Waits for the download job to end.
    pub fn settle(&self) {
        support::eventually("the download ended", || (!self.bin("lock").exists()).then_some(()));
    }

    #[track_caller]
    pub fn run(&self, args: &[&str], session: &str) -> Ran {
        let mut command = self.world.command(self.powershell.clone().unwrap_or("sh".into()));
        match self.powershell {
            Some(_) => command.args(["-NoProfile", "-File"]).arg(self.root.join("adapters/launcher.ps1")),
            None => command.arg(self.root.join("adapters/launcher.sh")),
        };
        command.args(args);
        let ran = support::run(command, json!({"session_id": session}).to_string().as_bytes()).ok();
        assert_eq!(ran.err, "");
        ran
    }

    /// The output of a tool-batch hook.
    #[track_caller]
    pub fn tools(&self) -> String {
        self.run(&["claude", "PostToolBatch"], "a").out.trim().to_owned()
    }

    #[track_caller]
    pub fn start(&self, session: &str) -> Value {
        self.run(&["claude", "SessionStart"], session).json()
    }

    /// What the user is told at the next prompt.
    #[track_caller]
    pub fn notice(&self) -> String {
        let ran = self.run(&["claude", "UserPromptSubmit"], "a");
        if ran.out.is_empty() { String::new() } else { ran.json()["systemMessage"].as_str().unwrap().to_owned() }
    }
}

/// A script that passes for `cg`, and as a hook prints its label, arguments and input.
pub fn stand_in(label: &str) -> String {
    format!("if [ \"$1\" = --version ]; then echo 'cg 1.0.0 (Correction Guy)'; else echo \"{label} $* $(cat)\"; fi")
}

/// What [`Plugin::tools`] gives when that script ran.
pub fn served_by(label: &str) -> String {
    format!(r#"{label} hook claude PostToolBatch {{"session_id":"a"}}"#)
}

pub fn source(name: &str) -> String {
    std::fs::read_to_string(support::repository().join(name)).unwrap()
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "wanted `{part}` in: {text}");
}
