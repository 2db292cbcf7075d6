//! A session's steps, and the folder in which its hooks keep their state.

mod follow;
mod lost;
mod past;
mod presence;
mod scrub;
mod snapshot_context;
mod state;
pub mod subagent_parent;
mod subagents;

pub use follow::{CLOSE_READING, Follower};
pub use lost::{Loss, losses_everywhere, with_losses};
pub use past::PastCall;
pub use presence::{Presence, Role};
pub use scrub::scrub;
pub use snapshot_context::SnapshotContext;
pub use state::{
    Activity, Answer, Aside, Breaker, Cancellation, Delivery, Due, Findings, Headline, Late, Listener, Opinion, Outage,
    Owed, Passed, Progress, Question, Raised, Reaction, Reading, Refusal, Rules, SentBack, Source, State, Status,
    Tracked, Unchecked, Underway,
};

use crate::host::{Event, Host, Reader, skill};
use crate::ledger::Ledger;
use crate::lock_timeout::{self, Contended};
use crate::pause::Pauses;
use crate::step::Step;
use crate::workspace::snapshot::{Mark, Occasion, Snapshots};
use crate::{clock, files, paths::Home, project::Project, text};
use anyhow::Result;
use std::fs::File;
use std::path::{Path, PathBuf};

/// The form of all the files in a session's folder, which ends the folder's name. Raise it with any change to their
/// types, or to what is drawn from a transcript. A session then begins anew, and its old folder is pruned.
const FORM: &str = "9";
const KEEP_DAYS: i64 = 14;
const MAX_TOTAL_BYTES: u64 = 1024 * 1024 * 1024;
/// A session that was active this recently may be in the middle of a turn, whatever its size.
const LIVE: i64 = 12 * clock::HOUR;
const MAX_JOURNAL_BYTES: u64 = 32 * 1024 * 1024;

const WORTH_SAVING: u64 = 512 * 1024;
const LONGEST_WAIT: std::time::Duration = std::time::Duration::from_secs(2);

static STATE: Contended = Contended::new();

pub struct Session {
    folder: PathBuf,
    pauses: Pauses,
}

impl Session {
    pub fn named(home: &Home, host: Host, id: &str) -> Session {
        Session::in_folder(home, &format!("{}-{}", host.name(), text::key(id)))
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

    /// The session with this [`name`](Session::name).
    pub fn in_folder(home: &Home, name: &str) -> Session {
        Session { folder: home.data("sessions").join(name).with_extension(FORM), pauses: Pauses::of(home) }
    }

    pub fn name(&self) -> String {
        self.folder.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    fn has_present_form(&self) -> bool {
        self.folder.extension().is_some_and(|form| form == FORM)
    }

    /// The snapshots that have been saved.
    pub fn snapshots(&self, project: &Project) -> Snapshots {
        Snapshots::open(&self.file("snapshots"), &project.root)
    }

    pub fn marks(&self) -> Vec<Mark> {
        Snapshots::marks_in(&self.file("snapshots"))
    }

    /// The number of the snapshot that the hooks took at the stop which this ledger has come to, if it is the last.
    pub fn snapshot_at_stop(&self, ledger: &Ledger) -> Option<usize> {
        let marks = self.marks();
        let last_stop = marks.iter().rposition(|mark| mark.occasion == Occasion::Stop);
        // A turn that only talks may have no snapshot at its stop, but has one at its prompt.
        let is_overtaken = |stop: usize| {
            marks.get(stop + 1).is_some_and(|next| ledger.last_time().is_none_or(|time| time > next.time))
        };
        last_stop.filter(|stop| marks[*stop].calls == ledger.calls && !is_overtaken(*stop))
    }

    /// That of the project's most recently active session.
    pub fn latest_state(home: &Home, project: &Project) -> State {
        let mut states = all(home).into_iter().filter_map(|session| session.state());
        states.find(|state| state.project.key == project.key).unwrap_or_default()
    }

    /// Whether a review is under way in any of the project's sessions.
    pub fn is_reviewing_in(home: &Home, project: &Project) -> bool {
        all(home).into_iter().any(|session| {
            let state = session.state().filter(|state| state.project.key == project.key);
            state.is_some_and(|state| match state.reviews.underway {
                Some(underway) => session.has_alive(Role::Worker(underway.ticket)),
                None => state.reviews.owed.is_some() && session.has_alive(Role::StopHook),
            })
        })
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub fn state(&self) -> Option<State> {
        files::load(&self.file("state.json")).filter(|_| self.has_present_form())
    }

    /// The state, for a process that gives up without one. Windows may write it in place, so a failure is tried again.
    pub fn state_patiently(&self) -> Option<State> {
        self.state().or_else(|| {
            let _lock = File::open(self.file("state.lock")).ok().filter(|lock| lock.lock_shared().is_ok())?;
            self.state()
        })
    }

    /// Changes the state under a lock. If none is saved, as after `cg forget`, it starts afresh.
    pub fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> Result<(State, T)> {
        // A change takes a millisecond, so a holder that keeps the lock is stuck. The file is replaced whole in any case.
        let _lock = match files::lock_within(&self.file("state.lock"), STATE.timeout().min(LONGEST_WAIT)) {
            Err(error) if error.is::<files::Busy>() => {
                STATE.give_up();
                None
            }
            lock => Some(lock?),
        };
        let mut state = self.state().unwrap_or_default();
        let result = change(&mut state);
        files::save(&self.file("state.json"), &state)?;
        Ok((state, result))
    }

    /// Counts one tool event of an agent, and returns its number.
    pub fn count(&self, subagent: Option<&str>) -> Result<u64> {
        files::append(&self.file(&of_agent("count", subagent)), b".")
    }

    pub fn progress(&self, state: &State) -> Progress {
        Progress { prompts: state.turn.prompts, batches: self.file("count").metadata().map_or(0, |data| data.len()) }
    }

    /// Whether the agent has stopped and done nothing since. After Esc it has not stopped.
    pub fn is_idle(&self, state: &State) -> bool {
        state.turn.activity == Activity::StoppedAt(self.progress(state))
    }

    /// When any agent of the session last ended a call, in milliseconds.
    pub fn last_tool_event(&self) -> Option<i64> {
        let counts = files::list(&self.folder)
            .into_iter()
            .filter(|path| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("count")));
        counts.filter_map(|path| Some(*crate::workspace::snapshot::last_change(&path)?.end())).max()
    }

    /// Where the workspace keeps its secrets, as the last worker found.
    pub fn secret_files(&self) -> PathBuf {
        self.file("secret-files.json")
    }

    /// Adds these to them.
    fn note_secret_files(&self, found: Vec<PathBuf>) {
        if !found.is_empty() {
            let known: Vec<PathBuf> = files::load(&self.secret_files()).unwrap_or_default();
            files::save_cache(
                &self.secret_files(),
                &std::collections::BTreeSet::from_iter(known.into_iter().chain(found)),
            );
        }
    }

    /// Writes steps down, where the host keeps no transcript that has them.
    pub fn record(&self, event: &Event, steps: &[Step]) -> Result<()> {
        if steps.is_empty() || event.transcript.as_deref().is_some_and(Path::exists) {
            return Ok(());
        }
        if let Some(subagent) = event.subagent.clone().filter(|_| event.host.spec().hooks_see_every_call) {
            let delegated = Step::Delegated { subagent, steps: steps.to_vec() };
            self.record(&Event { subagent: None, ..event.clone() }, &[delegated])?;
        }
        // The leading newline parts these lines from one that a kill left unfinished.
        let mut lines = String::from("\n");
        let now = (!matches!(steps[0], Step::Time(_))).then(|| Step::Time(clock::now_in_millis()));
        let mut sieve = self.pauses.sieve(None, Some(clock::now_in_millis()), skill::is_switch);
        sieve.enter(|| self.state().map(|state| state.project.folder).or(event.folder.clone()));
        for step in now.iter().chain(steps) {
            lines += &(serde_json::to_string(&sieve.pass(step.clone(), 0).redacted())? + "\n");
        }
        let journal = self.file(&of_agent("journal", event.subagent.as_deref()));
        if files::append(&journal, lines.as_bytes())? > MAX_JOURNAL_BYTES {
            // The saved ledger keeps what counts, and goes on from the start of a new journal.
            let mut follower = self.follow(event, Path::new(""))?;
            follower.offset = 0;
            follower.save(&self.file(&of_agent("ledger", event.subagent.as_deref())))?;
            std::fs::remove_file(&journal)?;
        }
        Ok(())
    }

    /// Writes down what happened before our hooks began. Where they have run before, that is on record.
    pub fn record_history(&self, event: &Event) -> Result<()> {
        let is_known = || ["journal", "ledger"].iter().any(|name| self.file(name).exists());
        if event.steps.is_empty() || is_known() { Ok(()) } else { self.record(event, &event.steps) }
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
            let has_id =
                |step: &&Step| matches!(step, Step::Call { id, .. } | Step::Result { id, .. } if !id.is_empty());
            if !event.steps.is_empty() {
                ledger.note_time(clock::now_in_millis());
            }
            for step in event.steps.iter().filter(has_id) {
                ledger.apply(step.clone());
            }
        }
        Ok(ledger)
    }

    /// Reads on, and saves how far it has come.
    fn follow(&self, event: &Event, folder: &Path) -> Result<Follower> {
        let follower = self.read_on(
            event.transcript.as_deref(),
            event.subagent.as_deref(),
            event.folder.as_deref().unwrap_or(folder),
        )?;
        // To read a little again costs a hook less than to save. The next prompt's worker saves it.
        let is_little =
            follower.loaded_at > 0 && follower.offset - follower.loaded_at < WORTH_SAVING && lock_timeout::is_hook();
        if follower.has_advanced && !is_little {
            let saved = follower.save(&self.file(&of_agent("ledger", event.subagent.as_deref())));
            saved.unwrap_or_else(|error| tracing::warn!("{error:#}"));
        }
        Ok(follower)
    }

    fn read_on(&self, transcript: Option<&Path>, subagent: Option<&str>, folder: &Path) -> Result<Follower> {
        let journal = self.file(&of_agent("journal", subagent));
        let transcript = transcript.filter(|path| path.metadata().is_ok_and(|data| data.len() > 0));
        let path = transcript.unwrap_or(&journal);
        let begin = || match transcript {
            Some(transcript) => Follower::new(transcript, Reader::default()),
            None => journal_follower(&journal, folder),
        };
        let saved = Follower::load(&self.file(&of_agent("ledger", subagent)));
        let mut follower = saved.filter(|saved| saved.follows(path)).unwrap_or_else(begin);
        (follower.loaded_at, follower.pauses) = (follower.offset, self.pauses.clone());
        if path.exists() {
            follower.read(CLOSE_READING, |_| {})?;
        }
        anyhow::ensure!(
            transcript.is_none() || follower.reader.host().is_some(),
            "no line of {} is in a transcript format that cg knows",
            path.display()
        );
        Ok(follower)
    }

    fn last_active(&self) -> i64 {
        files::walk(&self.folder, 0).iter().filter_map(|path| files::modified(path)).max().unwrap_or(0)
    }
}

/// A reader that knows the folder. A journal, unlike a transcript, does not name its folder.
fn journal_follower(journal: &Path, folder: &Path) -> Follower {
    let mut follower = Follower::new(journal, Reader::journal());
    follower.ledger.apply(Step::Opened { id: None, folder: Some(folder.to_string_lossy().into_owned()) });
    follower
}

fn of_agent(name: &str, subagent: Option<&str>) -> String {
    subagent.map_or_else(|| name.to_owned(), |subagent| format!("{name}-{}", text::key(subagent)))
}

fn all_unsorted(home: &Home) -> impl Iterator<Item = Session> {
    let folders = files::list(&home.data("sessions")).into_iter().filter(|folder| folder.is_dir());
    folders.map(|folder| Session { folder, pauses: Pauses::of(home) })
}

/// The most recently active first.
fn all(home: &Home) -> Vec<Session> {
    let mut sessions: Vec<_> = all_unsorted(home).collect();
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

/// Removes the sessions that are old, and then the least recent that are not live while all are too large.
pub fn prune(home: &Home) {
    let mut total = 0;
    for (place, session) in all(home).iter().enumerate() {
        total +=
            files::walk(&session.folder, 1).iter().filter_map(|path| Some(path.metadata().ok()?.len())).sum::<u64>();
        let is_latest = place == 0;
        let idle = clock::now() - session.last_active();
        if !is_latest && ((total > MAX_TOTAL_BYTES && idle > LIVE) || idle > KEEP_DAYS * clock::DAY) {
            let _ = std::fs::remove_dir_all(&session.folder);
        }
    }
}
