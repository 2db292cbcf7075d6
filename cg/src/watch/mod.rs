//! What each event leads to.

mod answer;
mod batch;
pub mod breaker;
mod call;
mod capture;
mod commands;
mod commit;
mod diagnosis;
mod handover;
pub mod headline;
pub mod health;
mod history;
mod judging;
mod late;
mod misses;
mod monitor;
mod news;
mod overrule;
mod prelude;
mod prompt;
mod recall;
mod receipt;
mod runs;
mod settings;
mod snapshots;
mod stop;
mod subagent;
mod tell;
mod typed;
mod unfinished;
mod unheard;
mod wake;
mod watchdog;
pub mod worker;

pub use tell::signed;

use crate::config::{Config, Settings};
use crate::host::{Event, Kind, Reply, ToAgent, table::PLUGIN};
use crate::ledger::Ledger;

use crate::judge::{Case, Files, Subject};
use crate::memory::rules::Rulebook;
use crate::model;
use crate::paths::Home;
use crate::pause::{self, Pauses};
use crate::project::Project;
use crate::redact::{Redactor, Stores};
use crate::session::{Session, State, subagent_parent};
use anyhow::Result;

struct Watch {
    home: Home,
    event: Event,
    session: Session,
    /// As last read or written by this process.
    state: State,
    config: Config,
    /// Lines for the user that the next write saves, each with the topic if it is to be told once.
    untold: Vec<(Option<String>, String)>,
}

pub fn handle(home: Home, mut event: Event) -> Reply {
    subagent_parent::adopt(&home, &mut event);
    let session = Session::of(&home, &event);
    let mut watch = Watch::open(home, event, session);
    let (to_agent, outcome) = watch.dispatch();
    tell::reply(&mut watch, to_agent, outcome.err())
}

impl Watch {
    fn open(home: Home, event: Event, session: Session) -> Watch {
        let mut state = session.state().filter(|state| !state.project.key.is_empty()).unwrap_or_else(|| {
            // With no folder open there is no project, and the hook's own folder may be the plugin's.
            let folder = event.folder.clone().unwrap_or_else(|| session.file("no-folder"));
            State { project: Project::of(&folder), ..State::default() }
        });
        if let Some(folder) = event.folder.as_deref().filter(|folder| state.has_lost_its_folder() && folder.is_dir()) {
            state.move_to(Project::of(folder));
        }
        Redactor::of([Stores::Near(state.project.clone()), Stores::ListedIn(session.secret_files())]).install();
        let config = Config::load(&home, &state.project);
        let mut watch = Watch { home, event, session, state, config, untold: Vec::new() };
        settings::revert_agents_edit(&mut watch);
        watch
    }

    fn dispatch(&mut self) -> (ToAgent, Result<()>) {
        let nothing = |()| ToAgent::Nothing;
        match self.event.kind.clone() {
            Kind::Start { after_compaction } => {
                self.answer(ToAgent::Context, |watch, context| prelude::on_start(watch, context, after_compaction))
            }
            Kind::Prompt(text) => {
                self.answer(ToAgent::Context, |watch, context| prompt::on_prompt(watch, context, &text))
            }
            Kind::Tools => self.answer(ToAgent::Context, batch::on_batch),
            Kind::Call(tool) => self.answer(ToAgent::Call, |watch, reply| call::on_call(watch, reply, &tool)),
            Kind::SubagentStart => self.answer(ToAgent::Context, recall::for_subagent),
            Kind::Stop(end) => self.answer(ToAgent::Stop, |watch, reply| stop::on_stop(watch, reply, &end)),
            Kind::SubagentStop(end) => self.answer(ToAgent::Stop, |watch, reply| subagent::on_stop(watch, reply, &end)),
            Kind::Wake(end) => self.answer(ToAgent::Stop, |watch, reply| wake::on_wake(watch, reply, &end)),
            Kind::End => self.answer(nothing, |watch, ()| wake::on_end(watch)),
            Kind::Answer { text, generation } => {
                self.answer(nothing, |watch, ()| answer::on_answer(watch, text, generation))
            }
            Kind::Compaction => self.answer(nothing, |watch, ()| prelude::on_compaction(watch)),
            Kind::Record => self.answer(nothing, |watch, ()| watch.session.record(&watch.event, &watch.event.steps)),
        }
    }

    /// Runs the handler of an event. What it has put in its reply stands even if a later step of it fails.
    fn answer<R: Default>(
        &mut self,
        wrap: impl FnOnce(R) -> ToAgent,
        handler: impl FnOnce(&mut Watch, &mut R) -> Result<()>,
    ) -> (ToAgent, Result<()>) {
        let mut reply = R::default();
        self.note_pause().unwrap_or_else(|error| tracing::warn!("{error:#}"));
        let outcome = match self.is_repeat() {
            Ok(false) => handler(self, &mut reply),
            Ok(true) => Ok(()),
            Err(error) => Err(error),
        };
        (wrap(reply), outcome)
    }

    /// Whether this event has come before, through another of the host's hook files.
    fn is_repeat(&mut self) -> Result<bool> {
        let Some(identity) = self.event.identity else { return Ok(false) };
        let parts_turns = matches!(self.event.kind, Kind::Prompt(_) | Kind::Stop(_));
        self.update(|state| state.turn.is_repeat(identity, parts_turns))
    }

    /// Changes the saved state under its lock, in one write.
    fn update<T>(&mut self, change: impl FnOnce(&mut State) -> T) -> Result<T> {
        let (state, result) = self.session.update(|state| {
            for (topic, notice) in self.untold.iter().cloned() {
                match topic {
                    Some(topic) => state.notices.tell_once(&topic, notice),
                    None => state.notices.tell(notice),
                }
            }
            if state.project.key.is_empty()
                || (state.project.folder != self.state.project.folder && state.has_lost_its_folder())
            {
                state.move_to(self.state.project.clone());
            }
            if self.event.subagent.is_none() {
                state.transcript.clone_from(&self.event.transcript);
            }
            change(state)
        })?;
        self.state = state;
        self.untold.clear();
        Ok(result)
    }

    fn tell(&mut self, notice: String) {
        self.untold.push((None, notice));
    }

    fn tell_once(&mut self, topic: &str, notice: String) {
        self.untold.extend((!self.state.notices.has_told(topic)).then(|| (Some(topic.to_owned()), notice)));
    }

    fn settings(&self) -> &Settings {
        &self.config.settings
    }

    fn rulebook(&self) -> Rulebook<'_> {
        Rulebook { home: &self.home, settings: self.settings(), project: &self.state.project }
    }

    fn has_reviewer(&self) -> bool {
        !model::chain(self.settings(), Some(self.event.host), model::Purpose::Stop).is_empty()
    }

    fn ledger(&self) -> Result<Ledger> {
        self.session.ledger(&self.event, &self.state)
    }

    /// The case of this event's agent. `message` is its final one, where the payload has it.
    fn case(&self, subject: Subject, message: Option<&str>) -> Result<Case> {
        let mut ledger = self.ledger()?;
        message.into_iter().filter(|message| !message.trim().is_empty()).for_each(|message| ledger.close_with(message));
        let files = if self.event.subagent.is_none() { Files::Live } else { Files::Recorded };
        Ok(Case { has_agent: true, ..Case::new(subject, Some(self.event.host), ledger, files, &self.state) })
    }

    fn pause_notice(&self, pause: &pause::Pause) -> String {
        format!("{pause} Type `{} resume` to go on.", self.skill(PLUGIN))
    }

    /// How the user invokes one of our skills on this host.
    fn skill(&self, name: &str) -> String {
        format!("{}{name}", self.event.host.spec().skill_prefix)
    }

    /// Marks the place in the transcript if a pause has begun or ended since the last hook.
    fn note_pause(&mut self) -> Result<()> {
        let is_paused = pause::current(&self.home, &self.state.project).is_some();
        let transcript = self.event.transcript.clone().or(self.event.partial_transcript.clone());
        let transcript = transcript.filter(|_| self.event.subagent.is_none());
        let Some(transcript) = transcript.filter(|_| is_paused != self.state.is_in_pause) else { return Ok(()) };
        Pauses::of(&self.home).note_change(&transcript, is_paused)?;
        self.update(|state| state.is_in_pause = is_paused)
    }

    /// Whether the project is paused. The user is told of each pause once.
    fn is_paused(&mut self) -> bool {
        let Some(pause) = pause::current(&self.home, &self.state.project) else { return false };
        self.tell_once(&pause.topic(), self.pause_notice(&pause));
        true
    }
}
