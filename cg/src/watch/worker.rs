//! All that the agent must not wait for happens here, in a detached process.

use super::{
    Watch, answer, breaker, capture, commands, diagnosis, handover, health, monitor, overrule, recall, snapshots,
};
use crate::host::Event;
use crate::lock_timeout::{self, Waiter};
use crate::memory::capture::Turn;
use crate::redact::Stores;
use crate::session::{self, Session};
use crate::store::Store;
use crate::{clock, files, logging, model, paths::Home, process};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::process::ExitCode;

pub const ROLE: &str = "__worker";

/// How far a transcript may lag behind a hook.
const TRANSCRIPT_LAG: std::time::Duration = std::time::Duration::from_millis(400);

#[derive(Serialize, Deserialize)]
pub(super) enum Task {
    Start,
    /// A prompt has come. With it, if a person typed it and it is to be read.
    Prompt(Option<capture::Said>),
    /// The agent is about to work, for a command of ours or a late block.
    Snapshot,
    /// What the user has typed inside a tool's result.
    Answers,
    /// With the prompt for which a correction was held back as already shown.
    Rewind(String),
    Monitor {
        prompts: u64,
    },
    Retry,
    /// The final message has come after its stop.
    LateAnswer,
    Stop(Box<handover::Handed>),
    Diagnosis(Box<diagnosis::Order>),
    /// Rules are to be proposed for the correction of this number.
    Rules(i64),
    /// One that could not be saved at once, and the findings that it answers.
    Override(Turn, Vec<crate::finding::Finding>),
}

#[derive(Serialize, Deserialize)]
struct Job {
    task: Task,
    event: Event,
    session: String,
    began: Began,
}

/// Where the session stood when the hook ran.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Began {
    millis: i64,
    prompts: u64,
}

pub(super) fn start(watch: &Watch, task: Task) -> Result<()> {
    if matches!(task, Task::Prompt(_) | Task::Snapshot) {
        snapshots::expect(watch).unwrap_or_else(|error| tracing::warn!("{error:#}"));
    }
    let detach =
        if matches!(task, Task::Stop(_) | Task::Diagnosis(_)) { process::detach_until_ready } else { process::detach };
    let job = Job {
        task,
        event: watch.event.clone(),
        session: watch.session.name(),
        began: Began { millis: clock::now_in_millis(), prompts: watch.state.turn.prompts },
    };
    detach(ROLE, &serde_json::to_vec(&job)?)
}

pub fn main() -> ExitCode {
    let job = serde_json::from_reader::<_, Job>(std::io::stdin().lock());
    let (Ok(home), Ok(job)) = (Home::find(), job) else { return ExitCode::FAILURE };
    logging::start(&home);
    process::shutdown::listen(&home);
    lock_timeout::set(Waiter::Worker);
    std::panic::set_hook(Box::new(|panic| tracing::error!("a worker {panic}")));
    let session = Session::in_folder(&home, &job.session);
    let mut watch = Watch::open(home, job.event, session);
    let (lost, outcome) = match job.task {
        Task::Start => ("The session's starting point was not recorded", begin(&mut watch, job.began)),
        Task::Prompt(said) => ("Your message was not checked for a correction", on_prompt(&mut watch, said, job.began)),
        Task::Snapshot => ("The project's files were not recorded", survey(&mut watch, job.began)),
        Task::Answers => {
            ("Your answer was not checked for a correction", once_written(|| capture::of_answers(&mut watch, 0)))
        }
        Task::Rewind(prompt) => {
            ("A correction was not shown again", once_written(|| recall::after_late_rewind(&mut watch, &prompt)))
        }
        Task::Monitor { prompts } => ("The running session was not reviewed", monitor::look(&mut watch, prompts)),
        Task::Stop(handed) => (health::STOP_NOT_REVIEWED, handover::in_worker(&mut watch, &handed)),
        Task::Diagnosis(order) => (diagnosis::NO_OPINION, diagnosis::in_worker(&mut watch, &order)),
        Task::Override(turn, answered) => ("Your override was not saved", overrule::save(&mut watch, &turn, &answered)),
        Task::Rules(id) => ("No rule was proposed", commands::propose_rules(&mut watch, id)),
        Task::LateAnswer => (health::STOP_NOT_REVIEWED, answer::judge_late(&mut watch)),
        Task::Retry => ("The reviewer was not tried again", breaker::retry(&mut watch)),
    };
    if let Err(error) = outcome {
        tracing::error!("{lost}: {error:#}");
        watch.tell_once(lost, health::fault_notice(lost, &format!("{error:#}")));
    }
    if !watch.untold.is_empty() {
        let _ = watch.update(|_| ());
    }
    ExitCode::SUCCESS
}

fn begin(watch: &mut Watch, began: Began) -> Result<()> {
    let surveyed = survey(watch, began);
    if let Err(error) = tidy_store(watch) {
        tracing::warn!("{error:#}");
    }
    watch.rulebook().prepare().unwrap_or_else(|error| tracing::warn!("{error:#}"));
    crate::install::origin::follow(&watch.home).unwrap_or_else(|error| tracing::warn!("{error:#}"));
    surveyed?;

    session::prune(&watch.home);
    let mut in_use = model::chain(watch.settings(), Some(watch.event.host), model::Purpose::Stop);
    in_use.extend(watch.event.host.spec().own_reviewer.filter(|_| watch.settings().routing));
    if in_use.into_iter().any(model::Reviewer::has_catalogue) {
        model::tiers::refresh(&watch.home);
    }
    Ok(())
}

fn tidy_store(watch: &Watch) -> Result<()> {
    let Some(store) = Store::read_history(&watch.home)? else { return Ok(()) };
    store.note_identities(&watch.state.project)?;
    store.prune_history()
}

/// There may have been no store yet at the session's start.
fn note_project_once(watch: &Watch) -> Result<()> {
    match Store::read(&watch.home)? {
        Some(store) if !store.has_portrait(&watch.state.project)? => store.note_identities(&watch.state.project),
        _ => Ok(()),
    }
}

fn survey(watch: &mut Watch, began: Began) -> Result<()> {
    snapshots::at_prompt(watch, began.millis, began.prompts)?;
    files::save(&watch.session.secret_files(), &Stores::All(watch.state.project.clone()).files())
}

fn on_prompt(watch: &mut Watch, said: Option<capture::Said>, began: Began) -> Result<()> {
    let ledger = said.as_ref().and_then(|_| watch.ledger().ok());
    if let Err(error) = survey(watch, began) {
        tracing::warn!("no snapshot: {error:#}");
    }
    if let Err(error) = Store::empty_spool(&watch.home).and_then(|()| note_project_once(watch)) {
        tracing::warn!("{error:#}");
    }
    if began.prompts > 1 && watch.settings().capture {
        capture::of_answers(watch, 1)?;
    }
    said.map_or(Ok(()), |said| capture::of_prompt(watch, said, ledger, began.prompts))
}

fn once_written(work: impl FnOnce() -> Result<()>) -> Result<()> {
    std::thread::sleep(TRANSCRIPT_LAG);
    work()
}
