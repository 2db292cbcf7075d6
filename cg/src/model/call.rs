//! One request to one reviewer, and what the reviewers that are programs share.

use super::tools::Lookups;
use super::{Ask, Fault, Kind, NESTED, Prompt, Reviewer, mcp, programs, tiers};
use crate::config::Settings;
use crate::config::table::{Key, Tier};
use crate::process::{self, Output};
use crate::{files, host::Host, paths::Home, text};
use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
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
    pub ask: &'a Ask<'a>,
    pub scratch: &'a Path,
    pub lookups: Option<Arc<Lookups>>,
    pub prompt: Prompt,
    /// The most bytes that the prompt was allowed.
    pub budget: usize,
    pub choice: Choice,
    /// The reviewer has refused an option, so it gets only those that keep it safe.
    pub plain: bool,
    /// The model could not use the tools, or has no room for them, so it may be a small one.
    pub is_weak: bool,
    pub deadline: Instant,
    /// The tokens of all requests so far, the failed ones too.
    pub tokens: Cell<u64>,
}

impl Call<'_> {
    pub fn left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    pub fn count(&self, tokens: impl IntoIterator<Item = u64>) {
        self.tokens.set(tokens.into_iter().fold(self.tokens.get(), u64::saturating_add));
    }

    /// The workspace, if the user lets a CLI work there with its own tools.
    pub fn yolo(&self) -> Option<&Path> {
        self.ask.workspace.filter(|_| self.settings.yolo)
    }

    /// Those of a CLI's own tools that it may use: all under `yolo`, and else none.
    pub fn own_tools<const N: usize>(&self, all: [&'static str; N]) -> impl Iterator<Item = &'static str> {
        all.into_iter().filter(|_| self.yolo().is_some())
    }

    /// Where a program starts: in `workspace`, or else in an empty folder.
    pub fn folder(&self, workspace: Option<&Path>) -> Result<PathBuf, Fault> {
        let empty = self.scratch.join("empty");
        workspace
            .map_or_else(|| files::create_dir(&empty).map(|()| empty).map_err(Fault::other), |root| Ok(root.into()))
    }

    pub fn may_search(&self) -> bool {
        self.ask.workspace.is_some() && self.settings.web_search
    }

    /// Starts the server of our tools, if there are any.
    pub fn serve(&self) -> Result<Option<mcp::Server>, Fault> {
        Ok(self.lookups.clone().map(|lookups| mcp::Server::start(lookups, self.scratch)).transpose()?)
    }

    /// The answer's schema. A weak model gets its bounds, without which it may never end a list.
    pub fn schema(&self) -> serde_json::Value {
        if self.is_weak { self.ask.schema.clone() } else { super::schema::unbounded(self.ask.schema) }
    }

    /// The system prompt, which holds the standing part of ours.
    pub fn system(&self) -> String {
        format!("{SYSTEM}\n\n{}", self.prompt.standing).trim_end().to_owned()
    }

    /// Writes a file for the program, outside the folder that it starts in.
    pub fn file(&self, name: &str, text: &str) -> Result<PathBuf, Fault> {
        let path = self.scratch.join(name);
        Ok(files::replace(&path, text.as_bytes()).map(|()| path)?)
    }

    /// Runs the reviewer with `input` on its stdin.
    pub fn run(&self, folder: &Path, mut command: Command, input: &str) -> Result<Output, Fault> {
        command.env(process::guard::LITTER, self.scratch);
        Ok(process::run_tree(command.current_dir(folder), input.as_bytes(), self.left())?)
    }

    /// Fails if a CLI that does not report on its servers has called its model without ours.
    pub fn ensure_reached(&self, server: Option<&mcp::Server>) -> Result<(), Fault> {
        let has_done_without = self.tokens.get() > 0 && server.is_some_and(|server| !server.was_reached());
        if has_done_without { Err(Fault::new(Kind::NoTools, "it did not start their MCP server")) } else { Ok(()) }
    }
}

#[derive(Clone, Default, PartialEq)]
pub struct Choice {
    pub model: Option<String>,
    pub effort: Option<String>,
    pub service_tier: Option<String>,
    pub fast: bool,
}

impl Choice {
    pub fn of(home: &Home, settings: &Settings, reviewer: Reviewer, tier: Tier, deadline: Instant) -> Choice {
        let chosen = settings.of_reviewer(reviewer);
        let by_tier = || {
            tiers::current(home, settings, reviewer, deadline.saturating_duration_since(Instant::now()) / 4).of(tier)
        };
        let usual_effort =
            || reviewer.always_takes_effort().then(|| Key::ModelReasoningEffort.row().default.to_owned());
        Choice {
            model: chosen.model.or_else(by_tier),
            effort: chosen.effort.or_else(usual_effort),
            service_tier: chosen.service_tier,
            fast: chosen.fast,
        }
    }
}

/// An installed program, with a reviewer's environment.
pub fn program(name: &str) -> Result<Command, Fault> {
    let found = programs::find(name).ok_or_else(|| programs::missing(name))?;
    let mut command = process::at(found);
    // One that npm has installed needs `node`, which may be off the PATH as well.
    command.envs(programs::path().map(|path| ("PATH", path)));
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
