//! A session's steps, and the folder in which its hooks keep their state.

mod follow;
mod state;

pub use follow::{CLOSE_READING, Follower};
pub use state::{Due, Letter, Outage, Overruled, State, keep_last};

use crate::facts::Ledger;
use crate::host::{Event, Host, Reader};
use crate::step::Step;
use crate::workspace::start::Start;
use crate::{clock, files, paths::Home, project::Project, text};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};

const KEEP_DAYS: i64 = 14;
const MAX_TOTAL_BYTES: u64 = 200 * 1024 * 1024;
const MAX_JOURNAL_BYTES: u64 = 32 * 1024 * 1024;

pub struct Session {
    folder: PathBuf,
}

impl Session {
    pub fn named(home: &Home, host: Host, id: &str) -> Session {
        Session { folder: home.data("sessions").join(format!("{}-{}", host.name(), text::key(id))) }
    }

    pub fn of(home: &Home, event: &Event) -> Session {
        match (event.session.as_str(), &event.transcript) {
            ("", Some(transcript)) => Session::named(home, event.host, &transcript.to_string_lossy()),
            ("", None) => {
                // Only the host's process is left to tell two sessions in one folder apart.
                #[cfg(unix)]
                let host_process = std::os::unix::process::parent_id();
                #[cfg(not(unix))]
                let host_process = 0;
                Session::named(home, event.host, &format!("{:?} {host_process}", event.folder))
            }
            (id, _) => Session::named(home, event.host, id),
        }
    }

    /// For a worker, whose parent is not the host.
    pub fn in_folder(home: &Home, name: &str) -> Session {
        Session { folder: home.data("sessions").join(name) }
    }

    pub fn name(&self) -> String {
        self.folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// This project's sessions, the most recently active first.
    pub fn all_of(home: &Home, project: &Project) -> Vec<(Session, State)> {
        let states = all(home).into_iter().filter_map(|session| Some((session.state()?, session)));
        states.filter(|(state, _)| state.project.key == project.key).map(|(state, session)| (session, state)).collect()
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub fn state(&self) -> Option<State> {
        files::load(&self.file("state.json"))
    }

    /// Changes the state under a lock. `fallback` stands in if none is saved.
    pub fn update<T>(&self, fallback: &State, change: impl FnOnce(&mut State) -> T) -> Result<(State, T)> {
        let _lock = files::lock(&self.file("state.lock"))?;
        let mut state = self.state().unwrap_or_else(|| fallback.clone());
        let result = change(&mut state);
        files::save(&self.file("state.json"), &state)?;
        Ok((state, result))
    }

    pub fn start(&self) -> Option<Start> {
        Some(files::load::<Start>(&self.start_file())?.with_idle(self.state().unwrap_or_default().idle))
    }

    pub fn start_file(&self) -> PathBuf {
        self.file("start.json")
    }

    /// Counts one tool event of an agent, and returns its number.
    pub fn count(&self, helper: Option<&str>) -> Result<u64> {
        files::append(&self.file(&of_agent("count", helper)), b".")
    }

    /// Writes steps down, where the host keeps no transcript that has them.
    pub fn record(&self, event: &Event, steps: &[Step]) -> Result<()> {
        if steps.is_empty() || event.transcript.as_deref().is_some_and(Path::exists) {
            return Ok(());
        }
        // The leading newline parts these lines from one that a kill left unfinished.
        let mut lines = String::from("\n");
        for step in steps {
            lines += &(serde_json::to_string(&step.clone().redacted())? + "\n");
        }
        let journal = self.file(&of_agent("journal", event.helper.as_deref()));
        if files::append(&journal, lines.as_bytes())? > MAX_JOURNAL_BYTES {
            // The saved ledger keeps what counts, and goes on from the start of a new journal.
            let mut follower = self.follow(event, Path::new(""))?;
            follower.offset = 0;
            files::save(&self.file(&of_agent("ledger", event.helper.as_deref())), &follower)?;
            std::fs::remove_file(&journal)?;
        }
        Ok(())
    }

    /// The ledger as of this event. What the payload tells is added, since the transcript may lag.
    pub fn ledger(&self, event: &Event, state: &State) -> Result<Ledger> {
        let follower = self.follow(event, &state.project.folder)?;
        let from_journal = follower.reader.host().is_none();
        let mut ledger = follower.ledger;
        if from_journal {
            // Hooks that began in mid-session, or that a host does not send for every call, leave steps unrecorded.
            ledger.has_gaps |= !event.host.spec().hooks_see_every_call || !state.started;
        } else {
            event
                .steps
                .iter()
                .filter(|step| matches!(step, Step::Call { id, .. } | Step::Result { id, .. } if !id.is_empty()))
                .for_each(|step| ledger.apply(step.clone()));
        }
        Ok(ledger)
    }

    fn follow(&self, event: &Event, folder: &Path) -> Result<Follower> {
        let journal = self.file(&of_agent("journal", event.helper.as_deref()));
        let transcript = event.transcript.as_ref().filter(|path| path.metadata().is_ok_and(|data| data.len() > 0));
        let (path, saved) = (transcript.unwrap_or(&journal), self.file(&of_agent("ledger", event.helper.as_deref())));
        let mut follower = files::load::<Follower>(&saved).filter(|saved| saved.follows(path)).unwrap_or_else(|| {
            let mut new = Follower::new(path, if transcript.is_some() { Reader::default() } else { Reader::journal() });
            if transcript.is_none() {
                new.ledger.apply(Step::Opened {
                    id: None,
                    folder: Some(event.folder.as_deref().unwrap_or(folder).to_string_lossy().into_owned()),
                });
            }
            new
        });
        let before = follower.offset;
        if path.exists() {
            follower.read(CLOSE_READING, |_| {})?;
        }
        anyhow::ensure!(
            transcript.is_none() || follower.reader.host().is_some(),
            "no line of {} is in a transcript format that cg knows",
            path.display()
        );
        if follower.offset != before
            && let Err(error) = files::save(&saved, &follower)
        {
            tracing::warn!("{error:#}");
        }
        Ok(follower)
    }

    fn last_active(&self) -> i64 {
        files::list(&self.folder).iter().filter_map(|path| files::modified(path)).max().unwrap_or(0)
    }
}

fn of_agent(name: &str, helper: Option<&str>) -> String {
    helper.map_or_else(|| name.to_owned(), |helper| format!("{name}-{}", text::key(helper)))
}

fn all(home: &Home) -> Vec<Session> {
    let mut sessions: Vec<_> = files::list(&home.data("sessions"))
        .into_iter()
        .filter(|folder| folder.is_dir())
        .map(|folder| Session { folder })
        .collect();
    sessions.sort_by_cached_key(|session| -session.last_active());
    sessions
}

/// The folders of one project's sessions, or of all. One whose project is unknown may be any project's.
pub fn folders(home: &Home, project: Option<&Project>) -> Vec<PathBuf> {
    let is_elsewhere = |session: &Session| {
        let key = session.state().unwrap_or_default().project.key;
        project.is_some_and(|project| !key.is_empty() && key != project.key)
    };
    all(home).into_iter().filter(|session| !is_elsewhere(session)).map(|session| session.folder).collect()
}

/// Removes the sessions that are old, and then the least recent while all are too large.
pub fn prune(home: &Home) {
    let mut total = 0;
    for (place, session) in all(home).iter().enumerate() {
        total += files::list(&session.folder).iter().filter_map(|path| Some(path.metadata().ok()?.len())).sum::<u64>();
        if place > 0 && (total > MAX_TOTAL_BYTES || clock::now() - session.last_active() > KEEP_DAYS * clock::DAY) {
            let _ = std::fs::remove_dir_all(&session.folder);
        }
    }
}

/// Removes forgotten words from the sessions of one project, or of all. All that holds a person's words goes,
/// since a cut or a quote may hold only a part of `texts`.
pub fn scrub(home: &Home, project: Option<&Project>, texts: &[String]) -> Result<()> {
    for folder in folders(home, project) {
        let session = Session { folder };
        session.update(&State::default(), |state| {
            (state.last_request, state.last_reply) = Default::default();
            (state.open, state.raised, state.mail, state.notices) = Default::default();
            // What the user has overruled must not block again for the sake of other words.
            state.overruled.evidence.retain(|evidence| !texts.iter().any(|text| overlap(evidence, text)));
        })?;
        for path in files::list(&session.folder) {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            if name.starts_with("journal") {
                files::replace(&path, without(&files::read_text(&path, 2 * MAX_JOURNAL_BYTES)?, texts).as_bytes())?;
            } else if text::opens_with(&name, "ledger|.tmp") {
                std::fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
            }
        }
    }
    Ok(())
}

/// Whether a finding's evidence, which has no white space, shares a run of ten characters with `text`.
fn overlap(evidence: &str, text: &str) -> bool {
    let text: Vec<_> = text.chars().filter(|c| !c.is_whitespace()).collect();
    text.windows(text.len().clamp(1, 10)).any(|run| evidence.contains(&String::from_iter(run)))
}

/// A journal less the lines that hold one of `texts`.
fn without(journal: &str, texts: &[String]) -> String {
    let starts: Vec<_> =
        texts.iter().map(|text| serde_json::Value::from(text::head(text.trim(), 60)).to_string()).collect();
    journal
        .lines()
        .filter(|line| !starts.iter().any(|start| line.contains(&start[1..start.len() - 1])))
        .map(|line| format!("{line}\n"))
        .collect()
}
