//! The bounded record of a session that the checks and the brief work from.

use super::activity::{Activity, Clock};
use super::call::{Call, Runner, Unseen};
use super::loaded::Loaded;
use super::requests::{Request, RequestKind};
use super::rounds::Round;
use super::todos::Todos;
use crate::redact::Excerpt;
use crate::step::{LONGEST_PROMPT, Step};
use crate::text;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeSet, VecDeque};

const MAX_ENTRIES: usize = 240;

const CLOSING_BYTES: usize = 64_000;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Ledger {
    pub id: Option<String>,
    pub folder: Option<String>,
    /// Where the agent works now, if it has left `folder`.
    pub moved_to: Option<String>,
    /// The workspace's other folders.
    pub roots: Vec<String>,
    /// The first request and the latest ones.
    pub requests: Vec<Request>,
    pub prompts: u64,
    /// The middle of a long transcript was left unread, so `prompts` is too low.
    pub has_uncounted_prompts: bool,
    pub entries: VecDeque<Entry>,
    /// A prompt typed mid-turn does not start a new one.
    pub turn: u32,
    pub(super) past_rounds: VecDeque<Round>,
    pub(super) calls_before_round: u64,
    pub(super) working: bool,
    /// The agent's last words, if it has done nothing since.
    pub(super) closing: Option<Excerpt>,
    /// Whether the stop that `closing` belongs to is past.
    handed_back: bool,
    pub edited: BTreeSet<String>,
    /// Folders outside `folder` in which a command may have written.
    pub wrote_in: BTreeSet<String>,
    pub activity: Activity,
    pub todos: Todos,
    pub loaded: Loaded,
    /// The host lets the agent plan only.
    pub is_planning: bool,
    /// The last turn in which something could not be read.
    pub unread_in: Option<u32>,
    /// How many messages and feedbacks there have been, which tells one stop from the next.
    pub messages: u64,
    pub(super) clock: Clock,
    next_call_is_users: bool,
    /// Fingerprints of the subagents whose steps are on record.
    pub(super) followed: Vec<u64>,
    /// Fingerprints of recent calls that were not worth an entry.
    pub(super) unkept: Vec<u64>,
    /// Something that could be a test is no longer, or never was, in `entries`.
    pub has_gaps: bool,
    /// The last turn after whose start a part of the session is left out, since the project was paused.
    pub paused_in: Option<u32>,
    pub calls: u64,
    /// The tokens of the agent and its subagents, and how many of them came before this turn.
    pub tokens: u64,
    pub tokens_before_turn: u64,
    /// How often the user has gone back.
    pub rewinds: u64,
    /// The count of calls at this turn's last stop, if a background task has woken the agent since.
    pub woken_after: Option<u64>,
    calls_at_stop: u64,
    pub(super) stashed: bool,
    /// Polls under way: the poll's id, and the id of the call that it asks about.
    pub(super) polls: Vec<(u64, u64)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub turn: u32,
    pub what: What,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum What {
    Request(u64),
    Said(Excerpt),
    Feedback,
    Call(Box<Call>),
}

impl Entry {
    /// What the agent said, if that is what the entry is.
    pub fn words(&self) -> Option<&str> {
        if let What::Said(text) = &self.what { Some(text.as_str()) } else { None }
    }
}

impl Ledger {
    pub fn apply(&mut self, step: Step) {
        if self.stops_before(&step) {
            self.handed_back = true;
            self.working = false;
            self.calls_at_stop = self.calls;
        }
        match step {
            Step::Result { .. } if self.handed_back => self.woken_after = Some(self.calls_at_stop),
            Step::Prompt { .. } | Step::Feedback(_) => self.woken_after = None,
            _ => {}
        }
        match step {
            Step::Opened { id, folder } if self.folder.is_none() => {
                self.id = id;
                self.folder = folder;
            }
            Step::Moved(folder) => self.moved_to = Some(folder),
            Step::Roots(roots) => self.roots = roots,
            Step::Time(time) => self.clock.set(time),
            Step::Prompt { text, .. } => self.prompt(&text),
            Step::Expansion { name, text } => self.expand(&name, &text),
            Step::Plan(text) => self.add_request(&text, RequestKind::Plan),
            Step::Planning(is_planning) => self.is_planning = is_planning,
            Step::Loaded { path, text, when } => self.loaded.add(path, &text, when),
            Step::Spawned { call, subagent } => self.spawned(&call, &subagent),
            Step::Delegated { subagent, steps } => self.delegated(&subagent, steps),
            Step::UsersCommand => self.next_call_is_users = true,
            Step::Gap => {
                self.has_gaps = true;
                self.unread_in = Some(self.turn);
            }
            Step::Paused { hides_work } => self.pause(hides_work),
            Step::Answer { question, text, is_typed } => {
                self.add_request(&text, RequestKind::Answer { question: Excerpt::new(&question, 400), is_typed })
            }
            // The follower takes the earlier steps over where it finds them.
            Step::Continues { .. } => self.has_gaps = true,
            // On Pi, what a hook adds mid-turn looks the same as what it says at a stop.
            Step::Feedback(_) if self.closing.is_some() => {
                self.resume();
                self.messages += 1;
                self.push(What::Feedback);
            }
            Step::Say { text, closing } => self.say(&text, closing),
            Step::Call { id, action } => {
                let runner = if std::mem::take(&mut self.next_call_is_users) { Runner::User } else { Runner::Agent };
                self.call(&id, action, runner);
            }
            Step::Result { id, output, status } => self.result(&id, &output, status, Runner::Agent),
            Step::Abort => {
                self.closing = None;
                self.working = false;
            }
            // A file that opens with a summary continues work that it does not show.
            Step::Compaction => self.has_gaps |= self.calls == 0,
            Step::Rewind(count) => self.rewind(count),
            Step::Tokens(more) => self.tokens = self.tokens.saturating_add(more),
            Step::Opened { .. } | Step::Feedback(_) | Step::Stop => {}
        }
    }

    /// Whether `step` shows that the agent had handed the turn back.
    pub fn stops_before(&self, step: &Step) -> bool {
        self.is_at_stop()
            && matches!(
                step,
                Step::Stop | Step::Prompt { .. } | Step::Feedback(_) | Step::Rewind(_) | Step::Paused { .. }
            )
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

    pub fn last_time(&self) -> Option<i64> {
        self.clock.now
    }

    /// Dates the steps that a hook adds, if the transcript dates its own.
    pub fn note_time(&mut self, now: i64) {
        if self.clock.now.is_some() {
            self.clock.set(now);
        }
    }

    /// The next prompt begins a new turn, and replies to nothing that is on record.
    fn pause(&mut self, hides_work: bool) {
        (self.paused_in, self.working, self.closing) = (Some(self.turn), false, None);
        if hides_work {
            self.has_gaps = true;
            self.entries.clear();
        }
    }

    /// Notes that steps went by unread.
    pub fn skip_steps(&mut self) {
        self.has_gaps = true;
        self.activity.known_since = self.clock.now.unwrap_or(0);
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

    pub fn calls_before_turn(&self) -> u64 {
        self.calls_this_turn().next().map_or(self.calls, |first| first.when.serial.saturating_sub(1))
    }

    pub fn calls_this_turn(&self) -> impl DoubleEndedIterator<Item = &Call> {
        self.calls().filter(|(_, turn, _)| *turn == self.turn).map(|(.., call)| call)
    }

    /// The request before `message`, and what the agent last said and did by then. The session may have gone on
    /// since, or the message may not be on record yet.
    pub fn before(&self, message: &str) -> (String, String) {
        let message = Excerpt::new(message, LONGEST_PROMPT);
        let is_it = |request: &&Request| {
            text::head(request.text.as_str().trim(), 200) == text::head(message.as_str().trim(), 200)
        };
        let number = self.requests.iter().rfind(is_it).map_or(u64::MAX, |request| request.number);
        let mut said = String::new();
        let mut did = String::new();
        for entry in &self.entries {
            match &entry.what {
                What::Request(later) if *later >= number => break,
                What::Said(text) => said = text.to_string(),
                What::Call(call) => did = format!("\n(last step: {})", call.title),
                _ => {}
            }
        }
        let earlier = self.requests.iter().rfind(|request| request.number < number && request.is_prompt());
        (earlier.map(|request| request.text.to_string()).unwrap_or_default(), said + &did)
    }

    /// The agent is at work, so what it last said was not its final message.
    pub(super) fn resume(&mut self) {
        self.closing = None;
        self.working = true;
    }

    /// A final message may come in several pieces.
    pub(super) fn say(&mut self, text: &str, closing: bool) {
        let earlier = self.closing.take().filter(|_| !self.handed_back).map(|earlier| format!("{earlier}\n\n"));
        self.closing = closing.then(|| Excerpt::new(&(earlier.unwrap_or_default() + text), CLOSING_BYTES));
        self.handed_back = false;
        self.working = true;
        self.messages += 1;
        self.push(What::Said(Excerpt::new(text, 700)));
    }

    /// The files may have been put back too, so the runs of those turns no longer say how things stand.
    fn rewind(&mut self, prompts: u64) {
        self.rewinds += 1;
        self.prompts = self.prompts.saturating_sub(prompts);
        self.requests.retain(|request| request.number <= self.prompts);
        self.past_rounds.retain(|round| round.request <= self.prompts);
        let is_dropped = |entry: &Entry| matches!(entry.what, What::Request(number) if number > self.prompts);
        for entry in self.entries.iter_mut().skip_while(|entry| !is_dropped(entry)) {
            if let What::Call(call) = &mut entry.what {
                self.has_gaps |= !std::mem::take(&mut call.runs).is_empty();
            }
        }
        self.entries.retain(|entry| !is_dropped(entry));
    }

    fn prompt(&mut self, text: &str) {
        let proposal = self.proposal_before(text);
        self.end_round();
        if !self.working {
            self.turn += 1;
            self.tokens_before_turn = self.tokens;
            self.activity.begin_turn(self.turn, self.clock);
        }
        self.prompts += 1;
        self.resume();
        self.stashed = false;
        self.add_request(text, RequestKind::Prompt(proposal));
        self.push(What::Request(self.prompts));
    }

    pub(super) fn push(&mut self, what: What) {
        self.entries.push_back(Entry { turn: self.turn, what });
        if self.entries.len() > MAX_ENTRIES
            && let Some(Entry { what: What::Call(call), .. }) = self.entries.pop_front()
        {
            self.has_gaps |= call.unseen > Unseen::Nothing || !call.runs.is_empty() || !call.git_actions.is_empty();
        }
    }
}
