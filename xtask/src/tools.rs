//! The outside programs that checks and tests run, pinned, and linked into one `bin` folder.

use crate::workspace;
use anyhow::{Context, Result, ensure};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use xshell::{Shell, cmd};

const CONDA: [&str; 3] = ["nodejs=24.16.0", "shellcheck=0.11.0", "actionlint=1.7.12"];
const POWERSHELL: &str = "powershell=7.6.6";
const GO: &str = "go-nocgo=1.26.3";
const TMUX: &str = "tmux=3.5a";
const RUBY: &str = "ruby=3.4";
const PNPM: &str = "pnpm@12.31.0";
const BUBBLEWRAP: &str = "bubblewrap=0.11.1";
/// What the table in `cg/src/shell/programs` is held to. They stay out of `bin`, where they would hide the machine's own.
const TABLE_CONDA: [&str; 8] = [
    "git=2.56.0", "gh=2.102.0", "pip=26.2.1", "uv=0.12.21", "docker-cli=29.5.2", "docker-compose=5.5.1",
    "kubernetes-client=1.34.3", "direnv=2.37.1",
];
const TABLE_NPM: [&str; 2] = ["yarn@1.22.22", "bun@1.5.0"];
const NPM: [&str; 10] = [
    "@anthropic-ai/claude-code@2.1.358", "@openai/codex@0.177.3", "@earendil-works/pi-coding-agent@1.10.0",
    "@github/copilot@1.0.102", "@opencode/cli@2.2.5", "@opencode/plugin@2.3.0", "@google/gemini-cli@0.72.0",
    "typescript@7.1.2", "@types/node@22.20.8", "oxlint@1.99.0",
];
const PYTHON: [&str; 4] = ["skills-ref==0.1.1", "check-jsonschema==0.40.0", "ruff==0.17.8", "mypy==2.5.0"];
/// Pi's floor.
const OLDEST_NODE: semver::Version = semver::Version::new(22, 19, 0);

pub struct Tools {
    pub folder: PathBuf,
}

impl Tools {
    pub fn at(root: &Path) -> Tools {
        let named = crate::env::variable("CG_TOOLS");
        Tools { folder: root.join(named.unwrap_or_else(|| ".tools".into())) }
    }

    /// Installs what is missing. What cannot be had is skipped loudly, and fails under `CI=true`.
    pub fn install(&self) -> Result<()> {
        let sh = Shell::new()?;
        sh.create_dir(self.folder.join("bin"))?;
        sh.set_var("PATH", self.path());
        let groups = [
            ("Node, shellcheck and actionlint", self.native(&sh)),
            ("bubblewrap", self.sandbox(&sh)),
            ("PowerShell", self.program(&sh, "pwsh", "powershell", POWERSHELL)),
            ("Go", self.program(&sh, "go", "go", GO)),
            ("tmux", self.program(&sh, "tmux", "tmux", TMUX)),
            ("pnpm", self.pnpm(&sh)),
            ("the programs that rules name", self.table(&sh)),
            ("the hosts, tsc and oxlint", self.npm(&sh)),
            ("agentskills, check-jsonschema, ruff and mypy", self.python(&sh)),
        ];
        groups.into_iter().try_for_each(|(what, result)| result.or_else(|error| skip(&format!("{what}: {error:#}"))))
    }

    /// The program, or `None` after a loud skip.
    pub fn find(&self, name: &str) -> Result<Option<PathBuf>> {
        let program = self.folder.join("bin").join(name);
        if program.exists() {
            return Ok(Some(program));
        }
        skip(&format!("{name} is not in {}. Run `cargo xtask tools`.", self.folder.display())).map(|()| None)
    }

    /// The PATH with our `bin` first, so that npm's programs find our Node.
    pub fn path(&self) -> OsString {
        let rest = crate::env::variable("PATH").unwrap_or_default();
        let folders = [self.folder.join("bin")].into_iter().chain(std::env::split_paths(&rest));
        std::env::join_paths(folders).unwrap_or(rest.clone())
    }

    /// An environment made from conda-forge's packages.
    pub fn conda(&self, sh: &Shell, name: &str, packages: &[&str]) -> Result<PathBuf> {
        let micromamba = on_path("micromamba").context("micromamba is not installed")?;
        self.once(name, packages, |folder| {
            Ok(cmd!(sh, "{micromamba} create -q -y -p {folder} --override-channels -c conda-forge {packages...}")
                .run()?)
        })
    }

    /// Only the formula's check needs it, so it is not among those that are always installed.
    pub fn ruby(&self, sh: &Shell) -> Result<PathBuf> {
        Ok(self.conda(sh, "ruby", &[RUBY]).context("the formula's check needs ruby")?.join("bin/ruby"))
    }

    pub fn venv(&self, sh: &Shell, name: &str, packages: &[&str]) -> Result<PathBuf> {
        self.once(name, packages, |folder| {
            cmd!(sh, "python3 -m venv {folder}").run()?;
            Ok(cmd!(sh, "{folder}/bin/pip install --quiet {packages...}").run()?)
        })
    }

    /// Fills a folder unless it already holds these pins. The record is written last, so a cut install starts over.
    pub fn once(&self, name: &str, pins: &[&str], fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        let folder = self.folder.join("packages").join(name);
        let record = folder.join("pins.txt");
        let wanted = format!("{}\n{}\n", folder.display(), pins.join("\n"));
        if workspace::read(&record).ok().as_ref() != Some(&wanted) {
            if folder.exists() {
                std::fs::remove_dir_all(&folder)?;
            }
            std::fs::create_dir_all(self.folder.join("packages"))?;
            fill(&folder)?;
            workspace::write(&record, wanted)?;
        }
        Ok(folder)
    }

    fn native(&self, sh: &Shell) -> Result<()> {
        if on_path("micromamba").is_some() {
            return self
                .link(&self.conda(sh, "native", &CONDA)?.join("bin"), &["node", "npm", "shellcheck", "actionlint"]);
        }
        let mut missing = Vec::new();
        for name in ["node", "npm", "shellcheck", "actionlint"] {
            match on_path(name).filter(|program| !program.starts_with(&self.folder)) {
                Some(program) => self.link(program.parent().context("a program has a folder")?, &[name])?,
                None => missing.push(name),
            }
        }
        ensure!(missing.is_empty(), "install micromamba, or else {}", missing.join(", "));
        Ok(())
    }

    fn sandbox(&self, sh: &Shell) -> Result<()> {
        if !cfg!(target_os = "linux") {
            return Ok(());
        }
        self.program(sh, "bwrap", "sandbox", BUBBLEWRAP)
    }

    /// From conda-forge, or with no micromamba from the PATH.
    fn program(&self, sh: &Shell, name: &str, folder: &str, package: &str) -> Result<()> {
        match on_path(name).filter(|_| on_path("micromamba").is_none()) {
            Some(program) if program.starts_with(&self.folder) => Ok(()),
            Some(program) => self.link(program.parent().context("a program has a folder")?, &[name]),
            None => self.link(&self.conda(sh, folder, &[package])?.join("bin"), &[name]),
        }
    }

    fn npm(&self, sh: &Shell) -> Result<()> {
        let node: semver::Version = cmd!(sh, "node -p process.versions.node").read()?.parse()?;
        ensure!(node >= OLDEST_NODE, "Node is {node}; install micromamba, or else Node {OLDEST_NODE} or later");
        let folder = self.once("npm", &NPM, |folder| {
            let packages = NPM;
            sh.write_file(folder.join("package.json"), r#"{"private":true}"#)?;
            let _inside = sh.push_dir(folder);
            cmd!(sh, "npm install --ignore-scripts --no-audit --no-fund --save-exact {packages...}").run()?;
            // The only install scripts that are needed. Each puts a native program in place.
            cmd!(sh, "node node_modules/@anthropic-ai/claude-code/install.cjs").run()?;
            Ok(cmd!(sh, "node node_modules/@opencode/cli/postinstall.mjs").run()?)
        })?;
        self.link(
            &folder.join("node_modules/.bin"),
            &["claude", "codex", "pi", "copilot", "opencode", "gemini", "tsc", "oxlint"],
        )
    }

    fn pnpm(&self, sh: &Shell) -> Result<()> {
        let folder = self.once("pnpm", &[PNPM], |folder| {
            Ok(cmd!(sh, "npm install --no-audit --no-fund --prefix {folder} {PNPM}").run()?)
        })?;
        self.link(&folder.join("node_modules/.bin"), &["pnpm"])
    }

    fn table(&self, sh: &Shell) -> Result<()> {
        let to = self.folder.join("programs");
        sh.create_dir(&to)?;
        let names = ["git", "gh", "pip", "uv", "docker", "docker-compose", "kubectl", "direnv"];
        link(&self.conda(sh, "table", &TABLE_CONDA)?.join("bin"), &to, &names)?;
        let folder = self.once("table-npm", &TABLE_NPM, |folder| {
            let packages = TABLE_NPM;
            cmd!(sh, "npm install --ignore-scripts --no-audit --no-fund --prefix {folder} {packages...}").run()?;
            // It puts the native program in place.
            let _inside = sh.push_dir(folder.join("node_modules/bun"));
            Ok(cmd!(sh, "node install.js").run()?)
        })?;
        link(&folder.join("node_modules/.bin"), &to, &["yarn", "bun"])
    }

    fn python(&self, sh: &Shell) -> Result<()> {
        self.link(&self.venv(sh, "python", &PYTHON)?.join("bin"), &["agentskills", "check-jsonschema", "ruff", "mypy"])
    }

    fn link(&self, from: &Path, names: &[&str]) -> Result<()> {
        link(from, &self.folder.join("bin"), names)
    }
}

fn link(from: &Path, to: &Path, names: &[&str]) -> Result<()> {
    for name in names {
        let (program, link) = (from.join(name), to.join(name));
        ensure!(program.exists(), "{} was not installed", program.display());
        if std::fs::read_link(&link).is_ok_and(|target| target == program) {
            continue;
        }
        if link.symlink_metadata().is_ok() {
            std::fs::remove_file(&link)?;
        }
        #[cfg(unix)]
        std::os::unix::fs::symlink(program, link)?;
        #[cfg(windows)]
        std::os::windows::fs::symlink_file(program, link)?;
    }
    Ok(())
}

pub fn on_path(name: &str) -> Option<PathBuf> {
    let path = crate::env::variable("PATH")?;
    std::env::split_paths(&path).map(|folder| folder.join(name)).find(|program| program.is_file())
}

fn skip(what: &str) -> Result<()> {
    ensure!(
        crate::env::variable("CI").is_none_or(|value| value != "true"),
        "nothing may be skipped under CI=true: {what}"
    );
    eprintln!("*** SKIPPED *** {what}");
    Ok(())
}
