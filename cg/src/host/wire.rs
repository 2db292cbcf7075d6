//! Shapes that several hosts share. Reading is loose.

use super::event::{Audience, Event, Kind, ToolCall, TurnEnd};
use super::table::{Moment, SENDER, Waking};
use super::{Host, speaker};
use crate::json::{self, loose};
use crate::step::{Action, IMAGE_ONLY, Status, Step};
use crate::text;
use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::{Deserializer, SeqAccess, Visitor};
use serde_json::Value;

/// The payload of Claude Code, Codex and Gemini CLI, and of our own modules.
#[serde_with::apply(_ => #[serde(deserialize_with = "loose")])]
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Common {
    pub session_id: String,
    pub cwd: String,
    pub transcript_path: String,
    pub agent_id: Option<String>,
    pub source: String,
    #[serde(alias = "text")]
    pub prompt: Option<String>,
    pub last_assistant_message: Option<String>,
    pub background_tasks: Vec<Value>,
    pub session_crons: Vec<Value>,
    pub agent_type: Option<String>,
    pub agent_transcript_path: String,
    pub permission_mode: String,
    pub stop_hook_active: Option<bool>,
    /// Our own modules say whether a person is there.
    pub attended: Option<bool>,
    pub prompt_id: Option<String>,
    pub turn_id: Option<String>,
    pub tool_name: String,
    pub tool_use_id: String,
    #[serde_with(skip_apply)]
    pub tool_input: Value,
}

impl Common {
    /// `None` for an event that asks nothing of us.
    pub fn event(self, host: Host, moment: Moment, steps: Vec<Step>) -> Result<Option<Event>> {
        let identity = self.identity(moment);
        let kind = match moment {
            Moment::Start => Kind::Start { after_compaction: self.source == "compact" },
            Moment::Compaction => Kind::Compaction,
            // A subagent's task is its parent's words, not the user's.
            Moment::Prompt if self.agent_id.is_some() => return Ok(None),
            Moment::Prompt => prompt(self.prompt)?,
            Moment::Call => Kind::Call(ToolCall { tool: self.tool_name, input: self.tool_input, id: self.tool_use_id }),
            Moment::SubagentStart => Kind::SubagentStart,
            Moment::Record => return Ok(None),
            Moment::Tools => Kind::Tools,
            Moment::Stop => {
                Kind::Stop(TurnEnd { has_wake_hook: host.spec().waking == Waking::ByModule, ..self.turn_end() })
            }
            Moment::Wake => Kind::Wake(self.turn_end()),
            Moment::End => Kind::End,
            // A compaction ends like a subagent, but has no type.
            Moment::SubagentStop if self.agent_id.is_none() || self.agent_type.as_deref() == Some("") => {
                return Ok(None);
            }
            Moment::SubagentStop => Kind::SubagentStop(self.turn_end()),
        };
        Ok(Some(Event {
            host,
            session: self.session_id,
            folder: path(self.cwd),
            partial_transcript: None,
            transcript: path(self.agent_transcript_path).or(path(self.transcript_path)),
            subagent: self.agent_id,
            steps,
            identity,
            may_be_garbled: false,
            audience: match self.attended {
                Some(true) => Audience::Person,
                Some(false) => Audience::Nobody,
                None => Audience::Unknown,
            },
            kind,
        }))
    }

    /// A hook that is registered twice gets the same prompt twice, under one id.
    fn identity(&self, moment: Moment) -> Option<u64> {
        let id = self.prompt_id.as_ref().or(self.turn_id.as_ref()).filter(|_| moment == Moment::Prompt)?;
        Some(text::fingerprint(&format!("{id} {}", self.prompt.as_ref()?)))
    }

    fn turn_end(&self) -> TurnEnd {
        let scheduled = self.session_crons.iter().filter_map(|job| job["prompt"].as_str());
        TurnEnd {
            message: self.last_assistant_message.clone(),
            awaits_subagent: self
                .background_tasks
                .iter()
                .any(|task| task["status"] == "running" && task["type"] == "subagent"),
            is_planning: self.permission_mode == "plan",
            prompt_id: self.prompt_id.clone(),
            follows_block: self.stop_hook_active,
            scheduled: scheduled.map(|prompt| text::fingerprint(prompt.trim())).collect(),
            ..TurnEnd::default()
        }
    }
}

/// No host sends a prompt with nothing in it, so one with no words has an image.
pub fn prompt(text: Option<String>) -> Result<Kind> {
    let text = text.context("it has no prompt")?;
    Ok(Kind::Prompt(if text.trim().is_empty() { IMAGE_ONLY.to_owned() } else { text }))
}

/// Dates the steps of one record. `Opened` stays first, since a reader may stop there.
pub fn date(steps: &mut Vec<Step>, timestamp: Option<&str>) {
    if let Some(place) = steps.iter().position(|step| !matches!(step, Step::Opened { .. }))
        && let Some(time) = timestamp.and_then(crate::clock::parse_millis)
    {
        steps.insert(place, Step::Time(time));
    }
}

/// It is added after [`date`], since a count of tokens says nothing of when the agent acted.
pub fn tokens(count: u64) -> Option<Step> {
    (count > 0).then_some(Step::Tokens(count))
}

pub fn path(text: String) -> Option<std::path::PathBuf> {
    (!text.is_empty()).then(|| text.into())
}

pub fn call_and_result(id: String, action: Action, output: String, status: Status) -> [Step; 2] {
    [Step::Call { id: id.clone(), action }, Step::Result { id, output, status }]
}

/// A command that the user ran between two turns.
pub fn users_command(id: String, action: Action, output: String, status: Status) -> [Step; 5] {
    let [call, result] = call_and_result(id, action, output, status);
    [Step::Stop, Step::UsersCommand, call, result, Step::Abort]
}

/// What the user said to each of a call's `questions`, in their order.
pub fn answers<'a>(input: &Value, given: impl Iterator<Item = Vec<&'a str>>) -> Vec<Step> {
    let asked = json::items(&input["questions"]).iter().zip(given);
    let answer = |question: &Value, text: &str| Step::Answer {
        question: super::tools::field(question, &["question"]),
        text: text.to_owned(),
        is_typed: !json::items(&question["options"]).iter().any(|option| option["label"] == text),
    };
    asked.flat_map(|(question, given)| given.into_iter().map(move |text| answer(question, text))).collect()
}

/// A message's content: a string, or a list of blocks.
#[derive(Default)]
pub struct Content(pub Vec<Block>);

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Block {
    #[serde(rename = "type")]
    pub kind: String,
    pub text: Option<String>,
    #[serde(alias = "tool_use_id")]
    pub id: Option<String>,
    pub name: Option<String>,
    #[serde(alias = "arguments")]
    pub input: Value,
    pub content: Content,
    pub is_error: Option<bool>,
}

impl Content {
    pub fn text(&self) -> String {
        self.0.iter().filter_map(|block| block.text.as_deref()).collect::<Vec<_>>().join("\n")
    }

    /// What a person sent.
    pub fn prompt(&self) -> String {
        let text = self.text();
        if text.trim().is_empty() && self.has_image() { IMAGE_ONLY.to_owned() } else { text }
    }

    pub fn has_image(&self) -> bool {
        self.0.iter().any(|block| block.kind.to_lowercase().ends_with("image"))
    }

    /// The steps of an agent's message.
    pub fn agent_steps(self, closing: bool, steps: &mut Vec<Step>) {
        for block in self.0 {
            match (block.text, block.name) {
                (_, Some(name)) if matches!(block.kind.as_str(), "tool_use" | "toolCall") => {
                    steps.push(Step::Call {
                        id: block.id.unwrap_or_default(),
                        action: super::tools::action(&name, &block.input),
                    });
                }
                (Some(text), _) if !text.trim().is_empty() => steps.push(Step::Say { text, closing }),
                _ => {}
            }
        }
    }
}

// By hand, because an untagged enum would copy every tool result before looking at it.
impl<'de> Deserialize<'de> for Content {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Content, D::Error> {
        struct Either;
        impl<'de> Visitor<'de> for Either {
            type Value = Content;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("text or a list of blocks")
            }

            fn visit_str<E>(self, text: &str) -> Result<Content, E> {
                Ok(Content(vec![Block { kind: "text".into(), text: Some(text.into()), ..Block::default() }]))
            }

            fn visit_unit<E>(self) -> Result<Content, E> {
                Ok(Content::default())
            }

            fn visit_seq<A: SeqAccess<'de>>(self, blocks: A) -> Result<Content, A::Error> {
                Vec::deserialize(serde::de::value::SeqAccessDeserializer::new(blocks)).map(Content)
            }

            fn visit_map<A: serde::de::MapAccess<'de>>(self, block: A) -> Result<Content, A::Error> {
                Block::deserialize(serde::de::value::MapAccessDeserializer::new(block))
                    .map(|block| Content(vec![block]))
            }
        }
        deserializer.deserialize_any(Either)
    }
}

/// A user-role message: a person's words, a hook's feedback, or host text that is neither.
pub fn user_step(text: String, timestamp: Option<&str>) -> Option<Step> {
    const FEEDBACK_OPENINGS: &[&str] = &["Stop hook feedback", "<hook_prompt", SENDER];
    if text::starts_with_any(text.trim_start(), FEEDBACK_OPENINGS) {
        return Some(Step::Feedback(text));
    }
    speaker::is_person(&text).then(|| Step::Prompt { text, at: timestamp.and_then(crate::clock::parse) })
}
