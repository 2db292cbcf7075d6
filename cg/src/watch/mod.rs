//! What each event leads to.

mod batch;
pub mod breaker;
pub mod health;
mod history;
mod monitor;
pub mod pause;
mod prelude;
mod prompt;
mod stop;
pub mod worker;

use crate::config::{Config, Settings};
use crate::facts::{Call, Ledger};
use crate::host::{
    Event, Kind, Reply, ToAgent,
    table::{PLUGIN, SENDER},
};
use crate::notices;
use crate::paths::Home;
use crate::project::Project;
use crate::review::Sources;
use crate::session::{self, Session, State};
use anyhow::Result;

struct Watch {
    home: Home,
    event: Event,
    session: Session,
    /// As last read or written by this process.
    state: State,
    config: Config,
    to_agent: Option<ToAgent>,
}

pub fn handle(home: Home, event: Event) -> Reply {
    let session = Session::of(&home, &event);
    let mut watch = Watch::open(home, event, session);
    let outcome = watch.dispatch();
    watch.reply(outcome)
}

impl Watch {
    fn open(home: Home, event: Event, session: Session) -> Watch {
        let state = session.state().filter(|state| !state.project.key.is_empty()).unwrap_or_else(|| {
            let mut state = State::default();
            // With no folder open there is no project, and the hook's own folder may be the plugin's.
            state.project = Project::of(&event.folder.clone().unwrap_or_else(|| session.file("no-folder")));
            state
        });
        let config = Config::load(&home, &state.project);
        Watch { home, event, session, state, config, to_agent: None }
    }

    fn dispatch(&mut self) -> Result<()> {
        if self.is_repeat()? {
            return Ok(());
        }
        match self.event.kind.clone() {
            Kind::Start { after_compaction } => prelude::on_start(self, after_compaction),
            Kind::Compaction => prelude::on_compaction(self),
            Kind::Prompt(text) => prompt::on_prompt(self, &text),
            Kind::HelperWithoutModel => prelude::on_helper(self),
            Kind::Tools => batch::on_batch(self),
            Kind::Record => self.session.record(&self.event, &self.event.steps),
            Kind::Stop(end) => stop::on_stop(self, &end),
        }
    }

    /// Whether this event has come before, through another of the host's hook files.
    fn is_repeat(&mut self) -> Result<bool> {
        let Some(identity) = self.event.identity else { return Ok(false) };
        let (prompt, stop) = (matches!(self.event.kind, Kind::Prompt(_)), matches!(self.event.kind, Kind::Stop(_)));
        self.update(|state| {
            let repeat = state.seen_events.contains(&identity);
            if !repeat {
                // The same words in a later turn are a new event.
                if prompt || stop {
                    state.seen_events.clear();
                }
                state.seen_events.push(identity);
                session::keep_last(&mut state.seen_events, 64);
            }
            repeat
        })
    }

    /// Adds what the user has yet to hear. A fault is told, and never becomes a block.
    fn reply(mut self, outcome: Result<()>) -> Reply {
        let turning_point = matches!(self.event.kind, Kind::Start { .. } | Kind::Prompt(_) | Kind::Stop(_));
        let user_channel = self.event.host.spec().has_user_channel();
        let can_tell =
            if user_channel { self.event.helper.is_none() } else { matches!(self.event.kind, Kind::Prompt(_)) };
        let fault = outcome.err().map(|error| {
            tracing::error!("{error:#}");
            let lost = if matches!(self.event.kind, Kind::Stop(_)) {
                "This stop was not reviewed"
            } else {
                "Something went wrong"
            };
            health::fault_notice(lost, &format!("{error:#}"))
        });
        let posted =
            if can_tell && turning_point { notices::take(&self.home, &self.state.project) } else { Vec::new() };
        let problems = if turning_point { self.config.problems.clone() } else { Vec::new() };
        let mut to_user = Vec::new();
        if fault.is_some() || !problems.is_empty() || (can_tell && !self.state.notices.is_empty()) {
            let taken = self.update(|state| {
                problems.iter().chain(&fault).for_each(|notice| state.tell_once(notice, || notice.clone()));
                if can_tell { std::mem::take(&mut state.notices) } else { Vec::new() }
            });
            // With nowhere to note that it was told, a fault is told at each turning point.
            to_user = taken.unwrap_or_else(|_| fault.into_iter().filter(|_| turning_point && can_tell).collect());
        }
        to_user.extend(posted);
        if !user_channel && !to_user.is_empty() {
            self.add_context(&format!(
                "Pass this on to the user in your next reply; it asks no work of you:\n{}",
                std::mem::take(&mut to_user).join("\n")
            ));
        }
        Reply {
            to_agent: self.to_agent,
            to_user: to_user.iter().map(|notice| format!("Correction Guy: {notice}")).collect(),
        }
    }

    fn update<T>(&mut self, change: impl FnOnce(&mut State) -> T) -> Result<T> {
        let (state, result) = self.session.update(&self.state, |state| {
            if state.project.key.is_empty() {
                state.project = self.state.project.clone();
            }
            change(state)
        })?;
        self.state = state;
        Ok(result)
    }

    fn add_context(&mut self, text: &str) {
        let earlier = match self.to_agent.take() {
            Some(ToAgent::Context(earlier)) => earlier + "\n\n",
            _ => format!("{SENDER} "),
        };
        // Past 10,000 characters, hosts put the text in a file that the agent may never open.
        self.to_agent = Some(ToAgent::Context(crate::text::ends(&(earlier + text), 9800).into_owned()));
    }

    fn settings(&self) -> &Settings {
        &self.config.settings
    }

    fn ledger(&self) -> Result<Ledger> {
        self.session.ledger(&self.event, &self.state)
    }

    /// An agent's edit of our settings is work under review, not a rule for it. It counts once the user, having
    /// been told of it, has spoken again.
    fn hold_settings(&mut self, ledger: &Ledger) -> Result<()> {
        let could_edit = |call: &Call| {
            call.writes_widely
                || (call.may_write() && call.title.as_str().contains(".toml"))
                || call.edits.iter().any(|edit| edit.path.ends_with(".toml"))
        };
        if self.state.settings.is_empty() || !ledger.calls_this_turn().any(could_edit) {
            return Ok(());
        }
        let names = self.config.hold(&self.state.settings).join(", ");
        if names.is_empty() {
            return Ok(());
        }
        let notice = format!(
            "It seems that the agent edited Correction Guy's settings ({names}). They apply from your next prompt, so check the edit."
        );
        self.update(|state| state.tell_once(&format!("settings {} {names}", state.prompts), || notice))
    }

    fn sources(&self) -> Sources<'_> {
        Sources {
            home: &self.home,
            settings: self.settings(),
            host: self.event.host,
            project: &self.state.project,
            session: Some(&self.session),
            files_are_current: self.event.helper.is_none(),
        }
    }

    fn pause_notice(&self, pause: &pause::Pause) -> String {
        format!("{pause} Type `{} resume` to go on.", self.skill(PLUGIN))
    }

    /// How the user invokes one of our skills on this host.
    fn skill(&self, name: &str) -> String {
        format!("{}{name}", self.event.host.spec().skill_prefix)
    }

    /// Tells the user of a pause, once for each.
    fn is_paused(&mut self) -> Result<bool> {
        let Some(pause) = pause::current(&self.home, &self.state.project) else { return Ok(false) };
        let notice = self.pause_notice(&pause);
        if !self.state.has_told(&pause.topic()) {
            self.update(|state| state.tell_once(&pause.topic(), || notice))?;
        }
        Ok(true)
    }
}
