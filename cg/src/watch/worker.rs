//! All that the agent must not wait for happens here, in a detached process.

use super::{Watch, breaker, health, monitor};
use crate::host::Event;
use crate::memory::capture;
use crate::session::{self, Session};
use crate::workspace::start::Start;
use crate::{files, logging, model, paths::Home, process};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::process::ExitCode;
use std::time::SystemTime;

pub const ROLE: &str = "__worker";

#[derive(Serialize, Deserialize)]
pub(super) enum Task {
    Start,
    /// With the prompt to judge, if it may be a correction.
    Prompt(Option<capture::Turn>),
    Monitor {
        prompts: u64,
    },
    Retry,
}

#[derive(Serialize, Deserialize)]
struct Job {
    task: Task,
    event: Event,
    session: String,
    began: SystemTime,
}

pub(super) fn start(watch: &Watch, task: Task) -> Result<()> {
    let job = Job { task, event: watch.event.clone(), session: watch.session.name(), began: SystemTime::now() };
    process::detach(ROLE, &serde_json::to_vec(&job)?)
}

pub fn main() -> ExitCode {
    let job = serde_json::from_reader::<_, Job>(std::io::stdin().lock());
    let (Ok(home), Ok(job)) = (Home::find(), job) else { return ExitCode::FAILURE };
    logging::start(&home);
    std::panic::set_hook(Box::new(|panic| tracing::error!("a worker {panic}")));
    let session = Session::in_folder(&home, &job.session);
    let mut watch = Watch::open(home, job.event, session);
    let (lost, outcome) = match job.task {
        Task::Start => ("The session's starting point was not recorded", begin(&mut watch, job.began)),
        Task::Prompt(turn) => ("Your message was not checked for a correction", on_prompt(&mut watch, turn, job.began)),
        Task::Monitor { prompts } => ("The running session was not reviewed", monitor::look(&mut watch, prompts)),
        Task::Retry => ("The reviewer was not tried again", breaker::retry(&mut watch)),
    };
    if let Err(error) = outcome {
        tracing::error!("{lost}: {error:#}");
        let _ = watch.tell_once(lost, health::fault_notice(lost, &format!("{error:#}")));
    }
    ExitCode::SUCCESS
}

fn begin(watch: &mut Watch, began: SystemTime) -> Result<()> {
    keep_start(watch, began)?;
    session::prune(&watch.home);
    let mut in_use = model::chain(watch.settings(), Some(watch.event.host), model::Purpose::Stop);
    in_use.extend(watch.event.host.spec().own_reviewer.filter(|_| watch.settings().routing));
    if in_use.into_iter().any(model::Reviewer::has_catalogue) {
        model::tiers::refresh(&watch.home);
    }
    Ok(())
}

fn keep_start(watch: &mut Watch, began: SystemTime) -> Result<()> {
    let _lock = files::lock(&watch.session.file("start.lock"))?;
    let host = watch.event.host;
    let project = watch.state.project.clone();
    let start = match watch.session.start() {
        Some(start) => start.renewed(host, &project, began, &watch.ledger()?),
        // Hooks that join a session late would take the agent's work so far for the user's.
        None if watch.ledger().is_ok_and(|ledger| ledger.turn > 1 && !ledger.edited.is_empty()) => return Ok(()),
        None => Start::take(host, &project, began),
    };
    files::save(&watch.session.start_file(), &start)
}

fn on_prompt(watch: &mut Watch, turn: Option<capture::Turn>, began: SystemTime) -> Result<()> {
    if let Err(error) = keep_start(watch, began) {
        tracing::warn!("no starting point: {error:#}");
    }
    let Some(mut turn) = turn else { return Ok(()) };
    // Mid-turn, after an interruption or after a resume, only the transcript knows what came before.
    if let Ok(ledger) = watch.ledger() {
        let (request, reply) = ledger.before(&turn.message);
        // The request is stored, and after a forget the transcript may hold the very words that were removed.
        if turn.request.is_empty() && turn.generation.is_empty() {
            turn.request = request;
        }
        if turn.reply.is_empty() {
            turn.reply = reply;
        }
    }
    // A first prompt has nothing to correct.
    if turn.request.is_empty() && turn.reply.is_empty() {
        return Ok(());
    }
    match capture::run(&watch.home, watch.settings(), &watch.state.project, &turn)? {
        Some(saved) => watch.tell(saved),
        None => Ok(()),
    }
}
