//! Puts the plugin into each host and takes it out again, through the host's own commands where it has them.

pub mod build;
pub mod copy;
mod cursor;
mod gemini;
mod marketplace;
mod opencode;
pub mod origin;
mod pi;
mod source;
mod trust;

pub use source::{Source, built_in_digest};
pub use trust::{Trust, trust};

use crate::host::table::{Install, PLUGIN};
use crate::{files, host, host::Host, json, paths, paths::Home, process, redact, text};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Room for a host to clone the repository.
const LIMIT: Duration = Duration::from_secs(180);
const MAX_SETTINGS: u64 = 16 << 20;

/// One change to a host. A plan is a list of them, so a dry run shows exactly what a real one does.
#[derive(derive_more::Display)]
pub enum Step {
    /// `flag` is a variable that is set to `true` for it.
    #[display("run `{program} {}`", Vec::from_iter(args.iter().map(|arg| paths::quoted(Path::new(arg)))).join(" "))]
    Run { program: &'static str, args: Vec<String>, flag: Option<&'static str> },
    #[display("write {}", path.display())]
    Write { path: PathBuf, old: String, new: String },
    #[display("remove {}", _0.display())]
    Remove(PathBuf),
}

/// Whether the host is on this machine.
pub fn present(host: Host) -> bool {
    if matches!(host.spec().install, Install::CursorHooks) {
        cursor::present()
    } else {
        which::which(host.name()).is_ok()
    }
}

/// Whether the plugin is installed and enabled, going by the host's settings. Starts no process.
pub fn installed(host: Host) -> bool {
    match &host.spec().install {
        Install::CursorHooks => cursor::installed(),
        Install::PiPackage => !pi::packages().is_empty(),
        Install::OpenCodeModule => opencode::installed(),
        Install::GeminiExtension => gemini::installed(),
        Install::Marketplace(market) => marketplace::entry(host, market).enabled == Some(true),
    }
}

/// `program` is the `cg` for a host whose hooks name it by its path.
pub fn plan_install(host: Host, source: &Source, program: &Path) -> Result<Vec<Step>> {
    let install = &host.spec().install;
    // Cursor's files can be written before it is there to read them.
    ensure!(
        matches!(install, Install::CursorHooks) || present(host),
        "`{}` is not on the PATH. Install it, and run this again",
        host.name()
    );
    match install {
        Install::CursorHooks => cursor::install(source, program),
        Install::PiPackage => Ok(pi::install(source)),
        Install::OpenCodeModule => opencode::install(source),
        Install::GeminiExtension => Ok(gemini::install(source)),
        Install::Marketplace(market) => Ok(marketplace::install(host, market, source)),
    }
}

/// Why the host on this machine cannot run the plugin, if it cannot.
pub fn obstacle(host: Host) -> Option<String> {
    matches!(host.spec().install, Install::OpenCodeModule).then(opencode::obstacle).flatten()
}

/// The settings file of a host that has the plugin, if it tells that host to run no hooks.
pub fn hooks_switched_off_in(host: Host) -> Option<PathBuf> {
    let file = host::home(host).join("settings.json");
    (read_json(&file)["disableAllHooks"] == true && installed(host)).then_some(file)
}

pub fn plan_uninstall(host: Host) -> Result<Vec<Step>> {
    match &host.spec().install {
        Install::CursorHooks => cursor::uninstall(),
        Install::PiPackage => Ok(pi::uninstall()),
        Install::OpenCodeModule => Ok(opencode::uninstall()),
        Install::GeminiExtension => Ok(gemini::uninstall()),
        Install::Marketplace(market) => Ok(marketplace::uninstall(host, market)),
    }
}

/// The hosts that have any part of the plugin, or whose settings cannot be read to tell.
pub fn in_use() -> Vec<Host> {
    Host::all().filter(|host| !plan_uninstall(*host).is_ok_and(|steps| steps.is_empty())).collect()
}

/// The hosts' own copies of the plugin, which some leave behind when they uninstall it.
pub fn cached_plugins() -> Vec<PathBuf> {
    let hosts = Host::all().filter(|host| matches!(host.spec().install, Install::Marketplace(_)));
    hosts.map(|host| host::home(host).join("plugins/cache").join(PLUGIN)).filter(|folder| folder.is_dir()).collect()
}

/// Records which built-in plugin a host now has. Most hosts take a copy, which an upgrade of `cg` does not reach.
pub fn note_plugin(home: &Home, host: Host, source: Option<&Source>) -> Result<()> {
    match source.filter(|source| source.is_built_in()) {
        Some(_) => files::replace(&plugin_record(home, host), built_in_digest().as_bytes()),
        None => remove(&plugin_record(home, host)),
    }
}

/// The hosts that have the built-in plugin of another `cg` than the one with this digest.
pub fn with_other_plugin(home: &Home, digest: &str) -> Vec<Host> {
    let is_other = |host: &Host| files::read_text(&plugin_record(home, *host), 1024).is_ok_and(|had| had != digest);
    Host::all().filter(|host| is_other(host) && installed(*host)).collect()
}

/// Whether a host has got the plugin under another settings folder than it has now, as with `CLAUDE_CONFIG_DIR`.
pub fn is_in_other_profile(home: &Home) -> bool {
    let is_record = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "plugin");
    let is_of_this = |path: &PathBuf| Host::all().any(|host| plugin_record(home, host) == *path);
    files::list(&home.data("hosts")).iter().any(|path| is_record(path) && !is_of_this(path))
}

fn plugin_record(home: &Home, host: Host) -> PathBuf {
    let profile = text::key(&files::real_so_far(&host::home(host)).to_string_lossy());
    home.data("hosts").join(format!("{}-{profile}.plugin", host.name()))
}

impl Step {
    fn run(host: Host, args: &[&str]) -> Step {
        Step::Run { program: host.name(), args: args.iter().map(|arg| (*arg).to_owned()).collect(), flag: None }
    }

    /// `None` if the file has that text already.
    fn write(path: PathBuf, new: String) -> Option<Step> {
        let old = files::read_text(&path, MAX_SETTINGS).unwrap_or_default();
        (old != new).then_some(Step::Write { path, old, new })
    }

    pub fn apply(&self) -> Result<()> {
        match self {
            Step::Run { program, args, flag } => {
                // Away from any project, whose settings could redirect the install.
                let folder = Home::find()?.empty_folder()?;
                let mut command = process::command(program)?;
                command.args(args).envs(flag.map(|name| (name, "true"))).current_dir(&folder);
                let output = process::run_tree(&command, b"", LIMIT).with_context(|| self.to_string())?;
                let said = redact::excerpt(&format!("{} {}", output.text(), output.stderr), 600);
                ensure!(output.success, "could not {self}: {}", text::one_line(&said));
                Ok(())
            }
            Step::Write { path, new, .. } => {
                // Dotfiles are often links into a repository, which a rename onto the link would cut.
                let path = files::real(path);
                let permissions = path.metadata().map(|old| old.permissions());
                files::replace(&path, new.as_bytes())?;
                Ok(permissions.map_or(Ok(()), |old| std::fs::set_permissions(&path, old))?)
            }
            Step::Remove(path) => remove(path),
        }
    }
}

fn remove(path: &Path) -> Result<()> {
    let removed = match path.symlink_metadata() {
        Ok(found) if found.is_dir() => std::fs::remove_dir_all(path),
        Ok(_) => std::fs::remove_file(path),
        Err(_) => Ok(()),
    };
    removed.with_context(|| format!("cannot remove {}", path.display()))
}

/// A host's JSON file, or null. Some hosts head theirs with a comment.
fn read_json(path: &Path) -> Value {
    let text = files::read_text(path, MAX_SETTINGS).unwrap_or_default();
    let lines: Vec<_> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    json::parse(lines.join("\n").as_bytes()).unwrap_or_default()
}
