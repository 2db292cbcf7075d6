//! One request to one reviewer, and what the reviewers that are programs share.

use super::{Fault, Kind, NESTED, Purpose, Reviewer, tiers};
use crate::config::{Settings, table::Key};
use crate::process::{self, Output};
use crate::{host::Host, paths::Home, text};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

/// Stands in for a CLI's own long instructions, which are written for an agent that does the work.
pub const SYSTEM: &str = "You judge, you never change anything. Follow the prompt. Answer with the JSON it asks for.";
/// For a program that only reports on itself.
pub const QUICK: Duration = Duration::from_secs(15);

/// For the `http` reviewer alone.
const OUR_KEY: &str = "CORRECTIONGUY_API_KEY";

pub struct Call<'a> {
    pub home: &'a Home,
    pub settings: &'a Settings,
    pub host: Option<Host>,
    pub workspace: Option<&'a Path>,
    pub scratch: &'a Path,
    pub schema: &'a serde_json::Value,
    pub prompt: String,
    /// The most bytes that the prompt was allowed.
    pub budget: usize,
    pub choice: Choice,
    /// The reviewer has refused an option, so it gets only those that keep it safe.
    pub plain: bool,
    pub deadline: Instant,
}

pub struct Reply {
    pub text: String,
    pub tokens: u64,
}

impl Call<'_> {
    pub fn left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    pub fn folder(&self) -> &Path {
        self.workspace.unwrap_or(self.scratch)
    }

    pub fn yolo(&self) -> bool {
        self.workspace.is_some() && self.settings.yolo
    }

    /// Whether the reviewer may search the web. Capture has no tools at all.
    pub fn may_search(&self) -> bool {
        self.workspace.is_some() && self.settings.web_search
    }

    /// The tools that the reviewer may use, by its own names for those that read and for the one that runs commands.
    pub fn tools<'t>(&self, readers: &[&'t str], shell: &'t str) -> Vec<&'t str> {
        let readers = readers.iter().copied().filter(|_| self.workspace.is_some());
        readers.chain(self.yolo().then_some(shell)).collect()
    }

    /// Runs the reviewer with the prompt on its stdin.
    pub fn run(&self, command: Command) -> Result<Output, Fault> {
        self.run_in(self.folder(), command, &self.prompt)
    }

    pub fn run_in(&self, folder: &Path, mut command: Command, prompt: &str) -> Result<Output, Fault> {
        command.env(process::guard::LITTER, self.scratch);
        Ok(process::run_tree(command.current_dir(folder), prompt.as_bytes(), self.left())?)
    }
}

#[derive(Default, PartialEq)]
pub struct Choice {
    pub model: Option<String>,
    pub effort: Option<String>,
    pub service_tier: Option<String>,
    pub fast: bool,
    /// Whether any of it comes from the user's settings.
    pub is_users: bool,
}

impl Choice {
    pub fn of(home: &Home, settings: &Settings, reviewer: Reviewer, purpose: Purpose, deadline: Instant) -> Choice {
        let chosen = settings.of_reviewer(reviewer);
        let by_tier = || {
            let tiers =
                tiers::current(home, settings, reviewer, deadline.saturating_duration_since(Instant::now()) / 4);
            if purpose == Purpose::Stop { tiers.middle } else { tiers.small }
        };
        let usual_effort =
            || reviewer.always_takes_effort().then(|| Key::ModelReasoningEffort.row().default.to_owned());
        Choice {
            is_users: chosen.model.is_some() || chosen.effort.is_some() || chosen.service_tier.is_some(),
            model: chosen.model.or_else(by_tier),
            effort: chosen.effort.or_else(usual_effort),
            service_tier: chosen.service_tier,
            fast: chosen.fast,
        }
    }
}

/// A program on the PATH, with a reviewer's environment.
pub fn program(name: &str) -> Result<Command, Fault> {
    let command = process::command(name).map_err(|error| Fault::new(Kind::NotSetUp, error))?;
    Ok(nested(command, Host::named(name)))
}

/// Takes away the hosts' sessions and credentials, but for the login of the host whose own program this is.
/// Providers' keys and proxy settings stay, since a reviewer needs them.
pub fn nested(mut command: Command, program_of: Option<Host>) -> Command {
    let private = Host::all().flat_map(|host| host.spec().variables.private);
    let others = Host::all().filter(|host| Some(*host) != program_of);
    for name in private.chain(others.flat_map(|host| host.spec().variables.login)) {
        command.env_remove(name);
    }
    command.env_remove(OUR_KEY).env(NESTED, "1");
    command
}

/// Asks a program about itself, away from any project's settings.
pub fn query(name: &str, args: &[&str], limit: Duration) -> Result<Output, Fault> {
    let folder = tempfile::tempdir().map_err(Fault::other)?;
    Ok(process::run_tree(
        program(name)?.args(args).current_dir(&folder).env(process::guard::LITTER, folder.path()),
        b"",
        limit,
    )?)
}

/// Fails unless the program says, when asked with `args`, that it is logged in.
pub fn ensure_login(name: &str, args: &[&str]) -> Result<(), Fault> {
    if query(name, args, QUICK)?.success { Ok(()) } else { Err(Fault::new(Kind::LoggedOut, "")) }
}

pub fn version(name: &str) -> Result<String, Fault> {
    let output = query(name, &["--version"], QUICK)?;
    if output.success { Ok(text::label(&output.text(), 60)) } else { Err(Fault::exited(&output)) }
}
