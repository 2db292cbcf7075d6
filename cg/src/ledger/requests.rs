//! What the agent was asked for: the user's words, and what those words take in.

use super::record::Ledger;
use crate::host::skill::OwnCommand;
use crate::redact::Excerpt;
use crate::step::LONGEST_PROMPT;
use crate::text;
use serde::{Deserialize, Serialize};

const MAX_REQUESTS: usize = 40;
const MAX_PROPOSALS: usize = 5;
/// So much is kept of a skill's text, and of an old request once the newer ones are as long as the longest prompt.
const REQUEST_BYTES: usize = 16_000;
const PROPOSAL_BYTES: usize = 8000;
/// A longer prompt says for itself what is wanted.
const SHORT_REPLY: usize = 500;

#[derive(Clone, Serialize, Deserialize)]
pub struct Request {
    /// That of the prompt which it is, or follows.
    pub number: u64,
    pub turn: u32,
    pub text: Excerpt,
    pub kind: RequestKind,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum RequestKind {
    /// With the agent's message that it replies to, while that may matter.
    Prompt(Option<Proposal>),
    Answer {
        question: Excerpt,
        is_typed: bool,
    },
    /// The agent's plan, which the user approved.
    Plan,
    /// The body of a command or a skill that the user invoked.
    Expansion {
        name: Excerpt,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Proposal {
    pub text: Excerpt,
    /// It offered work and did none, so it is kept after the turn that replies to it.
    lasts: bool,
}

impl Request {
    pub fn is_prompt(&self) -> bool {
        matches!(self.kind, RequestKind::Prompt(_))
    }

    pub fn is_users_words(&self) -> bool {
        matches!(self.kind, RequestKind::Prompt(_) | RequestKind::Answer { .. })
    }
}

impl Ledger {
    pub fn asked_this_turn(&self) -> String {
        let of_turn = self.requests.iter().filter(|request| request.turn == self.turn);
        of_turn.map(|request| request.text.as_str()).collect::<Vec<_>>().join("\n")
    }

    /// Whether the agent is at work on this very prompt, so that it is on record.
    pub fn is_answering(&self, prompt: &str) -> bool {
        let gist = |text: &str| match OwnCommand::parse(text) {
            Some(command) => format!("{command:?}"),
            None => text::one_line(text::head(text.trim(), 200)),
        };
        let last = self
            .requests
            .iter()
            .rfind(|request| request.is_prompt())
            .filter(|_| self.working && self.closing.is_none());
        last.is_some_and(|last| gist(last.text.as_str()) == gist(Excerpt::new(prompt, LONGEST_PROMPT).as_str()))
    }

    /// What the user asked in the last turn before this prompt, apart from our own commands.
    pub fn asked_before(&self, prompt: &str) -> String {
        let tasks = self
            .requests
            .iter()
            .filter(|request| request.is_prompt() && OwnCommand::parse(request.text.as_str()).is_none());
        let tasks = Vec::from_iter(tasks.rev().skip(usize::from(self.is_answering(prompt))));
        let of_turn = tasks.iter().rev().filter(|request| request.turn == tasks[0].turn);
        Vec::from_iter(of_turn.map(|request| request.text.as_str())).join("\n")
    }

    /// The agent's final message, for the prompt that now follows it. Only a model can tell what a reply accepts.
    pub(super) fn proposal_before(&self, reply: &str) -> Option<Proposal> {
        let text = self.closing.as_ref()?;
        let only_talked = !self.has_edited_code_this_turn();
        let lasts = reply.len() <= SHORT_REPLY && (only_talked || text.asks_at_end());
        Some(Proposal { text: text.within(PROPOSAL_BYTES), lasts })
    }

    /// A skill that the agent chose by itself is no request.
    pub(super) fn expand(&mut self, name: &str, body: &str) {
        let bare = name.rsplit(':').next().unwrap_or(name);
        let prompt =
            self.requests.iter().rfind(|request| request.is_prompt()).map_or("", |prompt| prompt.text.as_str());
        let is_invoked = ['/', '$', ':'].iter().any(|mark| prompt.contains(&format!("{mark}{bare}")));
        let is_ours = crate::host::skill::is_ours(name);
        if is_invoked && !bare.is_empty() && !is_ours {
            // One copy serves a command that is used again and again.
            self.requests
                .retain(|old| !matches!(&old.kind, RequestKind::Expansion { name: old } if old.as_str() == name));
            self.add_request(body, RequestKind::Expansion { name: Excerpt::new(text::head(name, 100), 100) });
        }
    }

    pub(super) fn add_request(&mut self, text: &str, kind: RequestKind) {
        let limit = if matches!(kind, RequestKind::Expansion { .. }) { REQUEST_BYTES } else { LONGEST_PROMPT };
        self.requests.push(Request { number: self.prompts, turn: self.turn, text: Excerpt::new(text, limit), kind });
        self.shorten_old_requests();
        self.drop_old_proposals();
        if self.requests.len() > MAX_REQUESTS {
            // "continue" and "ok" go before a request that says something.
            let says_little = |request: &Request| {
                request.text.is_shorter_than(40) && matches!(request.kind, RequestKind::Prompt(None))
            };
            let short = self.requests[1..MAX_REQUESTS / 2].iter().position(says_little);
            self.requests.remove(1 + short.unwrap_or(0));
        }
    }

    /// The first request and the newest keep their length.
    fn shorten_old_requests(&mut self) {
        let mut total = 0;
        for request in self.requests.iter_mut().skip(1).rev() {
            if total > 0 && total + request.text.size() > LONGEST_PROMPT && request.text.size() > REQUEST_BYTES {
                request.text = request.text.within(REQUEST_BYTES);
            }
            total += request.text.size();
        }
    }

    fn drop_old_proposals(&mut self) {
        let earlier = self.requests.iter_mut().rev().filter(|request| request.turn < self.turn);
        let mut kept = 0;
        for request in earlier {
            let RequestKind::Prompt(proposal) = &mut request.kind else { continue };
            proposal.take_if(|proposal| !proposal.lasts || kept == MAX_PROPOSALS);
            kept += usize::from(proposal.is_some());
        }
    }
}
