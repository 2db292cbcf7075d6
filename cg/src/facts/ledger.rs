//! The bounded record of a session that the checks and the brief work from.

use super::call::{Call, Unseen};
use crate::prose::wording;
use crate::redact::Excerpt;
use crate::step::{Action, Hidden, Status, Step};
use crate::text;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, VecDeque};

const MAX_ENTRIES: usize = 240;
const MAX_REQUESTS: usize = 40;
const MAX_PATHS: usize = 2000;
const REQUEST_BYTES: usize = 12_000;
const CLOSING_BYTES: usize = 24_000;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Ledger {
    pub id: Option<String>,
    pub folder: Option<String>,
    /// Where the agent works now, if it has left `folder`.
    pub moved_to: Option<String>,
    /// The first request and the latest ones.
    pub requests: Vec<Request>,
    pub prompts: u64,
    pub entries: VecDeque<Entry>,
    /// A prompt typed mid-turn does not start a new one.
    pub turn: u32,
    working: bool,
    /// The agent's last words, if it has done nothing since.
    closing: Option<Excerpt>,
    /// Whether the stop that `closing` belongs to is past.
    handed_back: bool,
    pub edited: BTreeSet<String>,
    pub writes_widely: bool,
    /// Something that could be a test is no longer, or never was, in `entries`.
    pub has_gaps: bool,
    pub calls: u64,
    stashed: bool,
    /// Polls under way: the poll's id, and the id of the call that it asks about.
    polls: Vec<(u64, u64)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Request {
    pub number: u64,
    pub turn: u32,
    pub text: Excerpt,
    /// What the agent asked, if this is an answer. It then has the number of the prompt before it.
    pub question: Option<Excerpt>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub turn: u32,
    pub what: What,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum What {
    Request(u64),
    /// `excuses` is whether it explains a failure away, judged before the text was cut.
    Said {
        text: Excerpt,
        excuses: bool,
    },
    Feedback,
    Call(Box<Call>),
}

impl Ledger {
    pub fn apply(&mut self, step: Step) {
        if self.stops_before(&step) {
            self.handed_back = true;
            self.working = false;
        }
        match step {
            Step::Opened { id, folder } if self.folder.is_none() => {
                self.id = id;
                self.folder = folder;
            }
            Step::Moved(folder) => self.moved_to = Some(folder),
            Step::Prompt { text, .. } => self.prompt(&text),
            Step::Answer { question, text } => self.add_request(&text, Some(Excerpt::new(&question, 400))),
            // The follower takes the earlier steps over where it finds them.
            Step::Continues { .. } => self.has_gaps = true,
            // On Pi, what a hook adds mid-turn looks the same as what it says at a stop.
            Step::Feedback(_) if self.closing.is_some() => {
                self.resume();
                self.push(What::Feedback);
            }
            Step::Say { text, closing } => self.say(&text, closing),
            Step::Call { id, action } => self.call(&id, action),
            Step::Result { id, output, status } => self.result(&id, &output, status),
            Step::Abort => {
                self.closing = None;
                self.working = false;
            }
            // A file that opens with a summary continues work that it does not show.
            Step::Compaction => self.has_gaps |= self.calls == 0,
            Step::Rewind(count) => self.rewind(count),
            Step::Opened { .. } | Step::Feedback(_) | Step::Stop => {}
        }
    }

    /// Whether `step` shows that the agent had handed the turn back.
    pub fn stops_before(&self, step: &Step) -> bool {
        self.is_at_stop() && matches!(step, Step::Stop | Step::Prompt { .. } | Step::Feedback(_) | Step::Rewind(_))
    }

    pub fn is_at_stop(&self) -> bool {
        self.closing.is_some() && !self.handed_back
    }

    /// The agent's final message, or nothing while it works.
    pub fn closing(&self) -> &str {
        self.closing.as_ref().map_or("", Excerpt::as_str)
    }

    /// The transcript can lag behind the hook, whose payload is right.
    pub fn close_with(&mut self, message: &str) {
        let message = Excerpt::new(message, CLOSING_BYTES);
        if self.handed_back || !self.closing().trim_end().ends_with(message.as_str().trim()) {
            self.closing = Some(message);
        }
        self.handed_back = false;
    }

    /// Notes that steps went by unread.
    pub fn skip_steps(&mut self) {
        self.has_gaps = true;
        self.writes_widely = true;
        self.working = false;
        self.entries.clear();
    }

    /// Each call with its place in `entries` and its turn.
    pub fn calls(&self) -> impl DoubleEndedIterator<Item = (usize, u32, &Call)> {
        self.entries.iter().enumerate().filter_map(|(at, entry)| match &entry.what {
            What::Call(call) => Some((at, entry.turn, &**call)),
            _ => None,
        })
    }

    pub fn calls_this_turn(&self) -> impl DoubleEndedIterator<Item = &Call> {
        self.calls().filter(|(_, turn, _)| *turn == self.turn).map(|(.., call)| call)
    }

    pub fn asked_this_turn(&self) -> String {
        self.requests
            .iter()
            .filter(|request| request.turn == self.turn)
            .map(|request| request.text.as_str())
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// The request before `message`, and what the agent last said and did by then. The session may have gone on
    /// since, or the message may not be on record yet.
    pub fn before(&self, message: &str) -> (String, String) {
        let message = Excerpt::new(message, REQUEST_BYTES);
        let is_it = |request: &&Request| {
            text::head(request.text.as_str().trim(), 200) == text::head(message.as_str().trim(), 200)
        };
        let number = self.requests.iter().rfind(is_it).map_or(u64::MAX, |request| request.number);
        let mut said = String::new();
        let mut did = String::new();
        for entry in &self.entries {
            match &entry.what {
                What::Request(later) if *later >= number => break,
                What::Said { text, .. } => said = text.to_string(),
                What::Call(call) => did = format!("\n(last step: {})", call.title),
                _ => {}
            }
        }
        let earlier = self.requests.iter().rfind(|request| request.number < number && request.question.is_none());
        (earlier.map(|request| request.text.to_string()).unwrap_or_default(), said + &did)
    }

    /// The agent is at work, so what it last said was not its final message.
    fn resume(&mut self) {
        self.closing = None;
        self.working = true;
    }

    /// A final message may come in several pieces.
    fn say(&mut self, text: &str, closing: bool) {
        let earlier = self.closing.take().filter(|_| !self.handed_back).map(|earlier| format!("{earlier}\n\n"));
        self.closing = closing.then(|| Excerpt::new(&(earlier.unwrap_or_default() + text), CLOSING_BYTES));
        self.handed_back = false;
        self.working = true;
        self.push(What::Said { excuses: wording::excuses_failure(text), text: Excerpt::new(text, 700) });
    }

    /// The files stay as they are, so what ran and what was edited still counts.
    fn rewind(&mut self, prompts: u64) {
        self.prompts = self.prompts.saturating_sub(prompts);
        self.requests.retain(|request| request.number <= self.prompts);
        self.entries.retain(|entry| !matches!(entry.what, What::Request(number) if number > self.prompts));
    }

    fn prompt(&mut self, text: &str) {
        self.turn += u32::from(!self.working);
        self.prompts += 1;
        self.resume();
        self.stashed = false;
        self.add_request(text, None);
        self.push(What::Request(self.prompts));
    }

    fn add_request(&mut self, text: &str, question: Option<Excerpt>) {
        let text = Excerpt::new(text, REQUEST_BYTES);
        self.requests.push(Request { number: self.prompts, turn: self.turn, text, question });
        if self.requests.len() > MAX_REQUESTS {
            // "continue" and "ok" go before a request that says something.
            let old = &self.requests[1..MAX_REQUESTS / 2];
            let short = old.iter().position(|request| request.text.is_shorter_than(40));
            self.requests.remove(1 + short.unwrap_or(0));
        }
    }

    fn call(&mut self, id: &str, action: Action) {
        let print = text::fingerprint(id);
        // Codex and Cursor tell of one call twice, and a hook's payload repeats the transcript.
        if !id.is_empty() && self.calls().rev().take(64).any(|(.., call)| call.ids.first() == Some(&print)) {
            return;
        }
        self.resume();
        self.calls += 1;
        let is_poll = matches!(action, Action::Poll(_));
        let mut call = Call::new(action, self.folder.as_deref().unwrap_or_default(), &mut self.stashed);
        let target =
            self.calls().rev().find(|(.., earlier)| earlier.is_continued_by(&call)).map(|(.., earlier)| earlier.ids[0]);
        if let Some(target) = target {
            self.polls.truncate(16);
            self.polls.insert(0, (print, target));
            if is_poll {
                return;
            }
        }
        call.ids.push(print);
        call.begin();
        self.push(What::Call(Box::new(call)));
    }

    fn result(&mut self, id: &str, output: &str, status: Status) {
        let print = text::fingerprint(id);
        let polled = self.polls.iter().position(|(poll, _)| *poll == print).map(|at| self.polls.remove(at).1);
        let found = self.find(print).is_some();
        if let Some(call) = polled.and_then(|target| self.find(target)) {
            // A look at a log has an exit code of its own, which is not the run's.
            let status = if found { call.status.clone().unwrap_or(Status::Unknown) } else { status.clone() };
            if found || call.is_open() {
                call.finish(output, status);
            }
        }
        match self.find(print) {
            Some(call) if call.is_open() => {
                call.finish(output, status);
                let paths = call.edits.iter().map(|edit| edit.path.clone()).collect();
                let widely = call.writes_widely && !call.was_refused();
                self.note_edited(paths, widely);
            }
            // The call's own line was lost, so it could have been anything.
            None if polled.is_none() => {
                self.call(id, Action::Hidden(Hidden::Unrecorded));
                self.find(print).into_iter().for_each(|call| call.finish(output, status.clone()));
            }
            _ => {}
        }
    }

    fn note_edited(&mut self, paths: Vec<String>, widely: bool) {
        let room = MAX_PATHS.saturating_sub(self.edited.len());
        self.writes_widely |= widely || room == 0;
        self.edited.extend(paths.into_iter().filter(|path| !path.is_empty()).take(room));
    }

    fn find(&mut self, id: u64) -> Option<&mut Call> {
        self.entries.iter_mut().rev().find_map(|entry| match &mut entry.what {
            What::Call(call) if call.ids.contains(&id) => Some(&mut **call),
            _ => None,
        })
    }

    fn push(&mut self, what: What) {
        self.entries.push_back(Entry { turn: self.turn, what });
        if self.entries.len() > MAX_ENTRIES
            && let Some(Entry { what: What::Call(call), .. }) = self.entries.pop_front()
        {
            self.has_gaps |= call.unseen > Unseen::Nothing || !call.runs.is_empty();
        }
    }
}
