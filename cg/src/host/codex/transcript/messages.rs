//! What the user, the agent and the hooks say. A message may be written twice in a row.

use crate::host::wire::{self, Content};
use crate::json::loose;
use crate::step::{IMAGE_ONLY, Loading, Step};
use crate::text;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

/// How Codex's own text starts, which it sends in the user's role.
const HOSTS_OWN: &[&str] = &["<", "# AGENTS.md"];

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Messages {
    /// Whether this file names the user's words in events, which are free of the host's own text.
    has_prompt_events: bool,
    /// The newest message's fingerprint, to know its second copy.
    last: u64,
}

#[serde_with::apply(Vec => #[serde(deserialize_with = "loose")])]
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Message {
    role: Option<String>,
    phase: Option<String>,
    #[serde(alias = "fragments", deserialize_with = "loose")]
    content: Content,
    #[serde(alias = "text", deserialize_with = "loose")]
    message: String,
    images: Vec<IgnoredAny>,
    local_images: Vec<IgnoredAny>,
    /// Set on a message between agents.
    author: Option<IgnoredAny>,
}

impl Messages {
    pub fn of_user(&mut self, message: Message, timestamp: Option<&str>) -> Option<Step> {
        let text = message.text();
        // Only the first prompt has also been taken from its `response_item`.
        let was_taken = self.note(&text) && !self.has_prompt_events;
        self.has_prompt_events = true;
        if was_taken { None } else { wire::user_step(text, timestamp) }
    }

    pub fn of_agent(&mut self, message: Message) -> Option<Step> {
        if message.author.is_some() {
            return None;
        }
        let closing = message.phase.as_deref() != Some("commentary");
        let text = message.text();
        (!self.note(&text)).then_some(Step::Say { text, closing })
    }

    /// A message as the model gets it.
    pub fn by_role(&mut self, message: Message, timestamp: Option<&str>) -> Option<Step> {
        match message.role.as_deref()? {
            "assistant" => self.of_agent(message),
            "user" if let Some(step) = from_host(&message.content.text()) => Some(step),
            "user" if !self.has_prompt_events => {
                let text = Some(message.text()).filter(|text| !text::starts_with_any(text.trim_start(), HOSTS_OWN))?;
                self.note(&text);
                wire::user_step(text, timestamp)
            }
            _ => None,
        }
    }

    pub fn of_hook(&mut self, message: Message) -> Step {
        let text = message.text();
        self.note(&text);
        Step::Feedback(text)
    }

    /// The same words in the next turn are a new message.
    pub fn end_turn(&mut self) {
        self.last = 0;
    }

    /// Notes a message, and returns whether it is the last one again.
    fn note(&mut self, text: &str) -> bool {
        let print = text::fingerprint(text.trim());
        std::mem::replace(&mut self.last, print) == print
    }
}

impl Message {
    fn text(self) -> String {
        let has_images = !self.images.is_empty() || !self.local_images.is_empty();
        match self.message.is_empty() {
            true if has_images => IMAGE_ONLY.to_owned(),
            true => self.content.prompt(),
            false => self.message,
        }
    }
}

/// A skill's body, or the instruction files, which Codex joins into one text.
fn from_host(text: &str) -> Option<Step> {
    if let Some(skill) = text.strip_prefix("<skill>") {
        let body = skill.split_once("</path>")?.1.trim_end().trim_end_matches("</skill>");
        return Some(Step::Expansion {
            name: text::between(skill, "<name>", "</name>")?.to_owned(),
            text: body.to_owned(),
        });
    }
    let (folder, rest) = text.strip_prefix("# AGENTS.md instructions for ")?.split_once('\n')?;
    let text = text::between(rest, "<INSTRUCTIONS>", "</INSTRUCTIONS>")?.to_owned();
    Some(Step::Loaded { path: format!("{folder}/AGENTS.md"), text, when: Loading::AtStart })
}
