//! Questions for the small model, singly and in batches.

use crate::model::{self, Ask, Kind, Prompt, Purpose, ReviewerError, Room};
use crate::{config::Settings, host::Host, paths::Home};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

pub const BATCH: usize = 20;
const AT_ONCE: usize = 4;

pub struct Question<'a> {
    pub home: &'a Home,
    pub settings: &'a Settings,
    pub instructions: &'static str,
}

/// Why no model answered.
#[derive(Clone)]
pub struct Unanswered {
    /// With its cure.
    pub cause: String,
    /// Asking again soon would fail the same way.
    hopeless: bool,
}

impl Question<'_> {
    /// Asks, and returns the answer with its tokens. `data` gets the bytes that are left, and must redact.
    pub fn ask_counting<T: DeserializeOwned + JsonSchema>(
        &self,
        host: Option<Host>,
        data: impl Fn(usize) -> String,
    ) -> Result<(T, u64), Unanswered> {
        // Half the room is kept back for JSON's keys and escapes.
        let prompt = |room: Room| {
            let data = data(room.bytes.saturating_sub(self.instructions.len()) / 2);
            Prompt { case: format!("{}\n{data}\n", self.instructions), ..Prompt::default() }
        };
        let schema = model::schema::of::<T>(&[]);
        let ask = Ask::plain(host, &schema, self.settings.max_brief_bytes, &prompt);
        let outcome = model::ask(self.home, self.settings, &model::chain(self.settings, host, Purpose::Capture), &ask);
        let lasts =
            |failure: &ReviewerError| matches!(failure.kind, Kind::NotSetUp | Kind::LoggedOut | Kind::UsageLimit);
        outcome.answer.map(|answer| (answer.value, answer.tokens)).ok_or_else(|| Unanswered {
            cause: outcome.failures.iter().map(ReviewerError::to_string).collect::<Vec<_>>().join(" "),
            hopeless: outcome.failures.iter().all(lasts),
        })
    }

    /// Asks about `items` in batches, several at once. `line` writes one item, given its place in its batch (from
    /// 1) and its share of the room. `progress` hears the size of each batch as it ends, and `done` its answer.
    pub fn ask_in_batches<'i, I: Sync, T: DeserializeOwned + JsonSchema>(
        &self,
        host: Option<Host>,
        items: &'i [I],
        line: impl Fn(usize, &I, usize) -> Value + Sync,
        progress: &(impl Fn(usize) + Sync),
        missed: &mut Missed,
        done: impl FnMut(&'i [I], T) + Send,
    ) {
        let waiting = Mutex::new(items.chunks(BATCH));
        let done = Mutex::new((done, missed));
        let given_up = AtomicBool::new(false);
        let work = || {
            while let Some(batch) = waiting.lock().ok().and_then(|mut waiting| waiting.next()) {
                let lines = |room: usize| {
                    let lines = (1..).zip(batch).map(|(id, item)| line(id, item, room / batch.len()).to_string());
                    lines.collect::<Vec<_>>().join("\n")
                };
                let answer = match given_up.load(Ordering::Relaxed) {
                    true => Err(Unanswered { cause: String::new(), hopeless: true }),
                    false => self.ask_counting(host, lines).map(|(answer, _)| answer),
                };
                given_up.fetch_or(answer.as_ref().is_err_and(|why| why.hopeless), Ordering::Relaxed);
                if let Ok((done, missed)) = done.lock().as_deref_mut() {
                    match answer {
                        Ok(answer) => done(batch, answer),
                        Err(why) => missed.note(batch.len(), why),
                    }
                    progress(batch.len());
                }
            }
        };
        std::thread::scope(|scope| (0..AT_ONCE).for_each(|_| drop(scope.spawn(work))));
    }
}

/// The items that no model judged, and each different cause.
#[derive(Default)]
pub struct Missed {
    pub items: usize,
    pub causes: Vec<String>,
}

impl Missed {
    fn note(&mut self, items: usize, why: Unanswered) {
        self.items += items;
        if !why.cause.is_empty() && !self.causes.contains(&why.cause) {
            self.causes.push(why.cause);
        }
    }
}

/// Who would be asked, for the user to read before anything is sent.
pub fn recipients(home: &Home, settings: &Settings, host: Option<Host>) -> anyhow::Result<String> {
    let chain = model::chain(settings, host, Purpose::Capture);
    anyhow::ensure!(
        !chain.is_empty(),
        "this needs a model, and none is available: install codex, claude or pi, or set `reviewer` in {}",
        home.config_file().display()
    );
    let names: Vec<_> = chain.iter().map(|reviewer| reviewer.recipient(settings)).collect();
    Ok(names.join(", or failing that "))
}
