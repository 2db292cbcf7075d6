//! Picking the user's corrections out of the chats that the hosts keep.

pub mod html;

use super::ask::{Missed, Question};
use super::capture::may_be_correction;
use super::{Saved, forget};
use crate::config::PrivateFolders;
use crate::correction::{Correction, Origin};
use crate::host::{Host, chats, chats::Exchange, speaker};
use crate::pause::Pauses;
use crate::{
    config::Settings, correction, json::loose, paths::Home, project::Project, redact::excerpt, store::Store, text,
};
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::collections::HashSet;
use std::path::PathBuf;

/// The bytes of a message, and of the reply before it, that a model sees.
const MESSAGE_SENT: usize = 800;
const REPLY_SENT: usize = 400;

/// Each kind's name and what it says of the agent. The last takes whatever fits no other.
pub const KINDS: [(&str, &str); 8] = [
    ("stopped", "Stopped early"),
    ("scope", "Did more than asked"),
    ("unverified", "Did not check"),
    ("misunderstood", "Misread the request"),
    ("slow", "Wasted time or words"),
    ("wrong", "Got it wrong"),
    ("ignored", "Ignored an instruction"),
    ("other", "Other"),
];

/// The messages that could be corrections, by host and then oldest first.
#[derive(Default)]
pub struct Gathered {
    pub messages: Vec<(Host, Exchange)>,
    pub chats: usize,
    /// Messages beyond the limit, which are the oldest.
    pub left_out: usize,
    pub unreadable: Vec<String>,
}

#[derive(Default, Serialize)]
pub struct Report {
    pub chats: usize,
    /// Messages that a model judged.
    pub judged: usize,
    pub not_judged: usize,
    pub left_out: usize,
    pub failures: Vec<String>,
    /// The most frequent first.
    pub kinds: Vec<Group>,
}

#[derive(Serialize)]
pub struct Group {
    pub kind: &'static str,
    pub title: &'static str,
    pub count: usize,
    /// Newest first.
    pub corrections: Vec<Found>,
}

#[derive(Serialize)]
pub struct Found {
    pub correction: String,
    pub request: String,
    pub situations: Vec<String>,
    pub lasting: bool,
    pub at: Option<i64>,
    pub host: Host,
    pub folder: Option<PathBuf>,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Answer {
    corrections: Vec<Pick>,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Pick {
    id: usize,
    #[serde(default, deserialize_with = "loose")]
    #[schemars(extend("enum" = KINDS.map(|(kind, _)| kind)))]
    kind: String,
    #[serde(default, deserialize_with = "loose")]
    lasting: bool,
    #[serde(default, deserialize_with = "loose")]
    situations: Vec<String>,
}

/// Reads the chats below each root, and keeps the `most` newest messages from `since` on, but for those of pauses and
/// of private folders. Sends nothing.
pub fn gather(home: &Home, roots: &[(Host, PathBuf)], since: Option<i64>, most: usize) -> Gathered {
    let mut gathered = Gathered::default();
    let (mut seen, pauses) = (HashSet::new(), Pauses::of(home));
    let private = PrivateFolders::anywhere();
    let recent = |at: Option<i64>| at.zip(since).is_none_or(|(at, since)| at >= since);
    for (host, root) in roots {
        let kept = chats::all(*host, root).inspect_err(|error| gathered.unreadable.push(format!("{error:#}")));
        for chat in kept.unwrap_or_default().iter().filter(|chat| recent(Some(chat.changed / 1000))) {
            let read = chats::exchanges(&chat.path, &pauses)
                .inspect_err(|error| gathered.unreadable.push(format!("{error:#}")));
            let Ok(exchanges) = read else { continue };
            gathered.chats += 1;
            let is_public =
                |exchange: &Exchange| exchange.folder.as_ref().is_none_or(|folder| private.holding(folder).is_none());
            for exchange in exchanges.into_iter().filter(is_public) {
                // A resumed or forked chat repeats the messages of its parent.
                let identity = (exchange.at, text::fingerprint(&exchange.message));
                if recent(exchange.at) && may_be_correction(&exchange.message) && seen.insert(identity) {
                    gathered.messages.push((*host, exchange));
                }
            }
            gathered.messages.sort_by_key(|(_, exchange)| exchange.at);
            gathered.left_out += gathered.messages.drain(..gathered.messages.len().saturating_sub(most)).len();
        }
    }
    gathered.messages.sort_by_key(|(host, _)| *host);
    gathered
}

impl Gathered {
    /// Each host's messages go to that host's own model, unless the user has chosen a reviewer.
    pub fn by_host(&self) -> impl Iterator<Item = (Host, &[(Host, Exchange)])> {
        self.messages.chunk_by(|a, b| a.0 == b.0).map(|messages| (messages[0].0, messages))
    }
}

/// How much of these messages' chats is sent.
pub fn bytes_sent(messages: &[(Host, Exchange)]) -> usize {
    messages.iter().map(|(_, item)| item.message.len().min(MESSAGE_SENT) + item.reply.len().min(REPLY_SENT)).sum()
}

pub fn judge(home: &Home, settings: &Settings, gathered: &Gathered, progress: impl Fn(usize) + Send + Sync) -> Report {
    let question = Question { home, settings, instructions: include_str!("../../../prompts/report.md") };
    let line = |id, (_, item): &(Host, Exchange), room: usize| {
        let reply = excerpt(&item.reply, REPLY_SENT.min(room / 3));
        json!({"id": id, "reply": reply, "message": excerpt(&item.message, MESSAGE_SENT.min(room * 2 / 3))})
    };
    let mut kinds = Vec::from(KINDS.map(|(kind, title)| Group { kind, title, count: 0, corrections: Vec::new() }));
    let mut missed = Missed::default();
    for (host, messages) in gathered.by_host() {
        question.ask_in_batches(Some(host), messages, line, &progress, &mut missed, |batch, answer| {
            sort_into(&mut kinds, batch, &answer)
        });
    }
    kinds.retain(|group| group.count > 0);
    kinds.sort_by_key(|group| std::cmp::Reverse(group.count));
    kinds.iter_mut().for_each(|group| group.corrections.sort_by_key(|found| std::cmp::Reverse(found.at)));
    Report {
        chats: gathered.chats,
        judged: gathered.messages.len() - missed.items,
        not_judged: missed.items,
        left_out: gathered.left_out,
        failures: missed.causes,
        kinds,
    }
}

/// The model only points at messages. The words are always the user's own.
fn sort_into(kinds: &mut [Group], batch: &[(Host, Exchange)], answer: &Answer) {
    for (id, (host, exchange)) in (1..).zip(batch) {
        let Some(pick) = answer.corrections.iter().find(|pick| pick.id == id) else { continue };
        let kind = KINDS.iter().position(|(kind, _)| pick.kind.trim().eq_ignore_ascii_case(kind));
        let group = &mut kinds[kind.unwrap_or(KINDS.len() - 1)];
        group.count += 1;
        group.corrections.push(Found {
            correction: speaker::own_words(&exchange.message).to_owned(),
            request: excerpt(&exchange.request, correction::LONGEST_REQUEST),
            situations: pick.situations.iter().map(|situation| excerpt(situation, 300)).collect(),
            lasting: pick.lasting,
            at: exchange.at,
            host: *host,
            folder: exchange.folder.clone(),
        });
    }
}

impl Report {
    pub fn found(&self) -> usize {
        self.kinds.iter().map(|group| group.count).sum()
    }

    pub fn summary(&self) -> String {
        let found = text::count(self.found(), "correction");
        let judged = text::count(self.judged, "message");
        let mut summary = format!("{found} in {judged} from {}.", text::count(self.chats, "chat"));
        if self.not_judged > 0 {
            summary += &format!(" {} could not be read by the model.", text::count(self.not_judged, "more message"));
        }
        if self.left_out > 0 {
            summary += &format!(" {} left out; --max raises the limit.", text::count(self.left_out, "older message"));
        }
        summary
    }

    /// Saves each correction in the project of its chat's folder. Returns how many were new.
    pub fn seed(&self, home: &Home, store: &Store, origin: Origin, generation: &str) -> Result<usize> {
        let mut all: Vec<_> = self.kinds.iter().flat_map(|group| &group.corrections).collect();
        all.sort_by_key(|found| found.at);
        store.edit(|editor| {
            ensure!(forget::generation(home) == generation, "`forget` ran meanwhile, so nothing was saved");
            let mut added = 0;
            for found in all {
                let Some(folder) = found.folder.as_ref().filter(|folder| folder.is_absolute()) else { continue };
                let project = Project::of(folder);
                editor.enter(&project)?;
                let mut new = Correction::new(&project, &found.correction, &found.request, origin)?;
                new.at = found.at.unwrap_or(0);
                new.host = Some(found.host);
                new.lasting = found.lasting;
                new.add_situations(&found.situations);
                added += usize::from(matches!(super::save_record(editor, &new)?, Saved::New(_)));
            }
            Ok(added)
        })
    }
}
