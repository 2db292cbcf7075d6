//! What a chat server's response says: an answer, or which fault.

use super::window;
use crate::model::{Fault, Kind, error};
use crate::{clock, json, text};
use serde_json::Value;
use std::time::Duration;

/// An error that names one of these is about an option of the request, which can be left out.
const OPTIONS: &[&str] = &["response_format", "schema", "grammar", "reasoning_effort", "service_tier"];

/// An error that names one of these is about function calls.
const FUNCTION_CALLS: &[&str] = &["tool", "function"];
/// A stated wait up to this is that of a rate limit, whatever the message calls it.
const LONGEST_RATE_LIMIT: Duration = Duration::from_secs(300);

pub struct Response {
    pub status: u16,
    pub retry_after: Option<Duration>,
    pub body: Vec<u8>,
}

impl Response {
    /// Gemini wraps its errors in an array.
    fn json(&self) -> Value {
        match json::parse(&self.body).unwrap_or_default() {
            Value::Array(items) => items.into_iter().next().unwrap_or_default(),
            body => body,
        }
    }

    /// Gateways report an error with status 200, beside the choices or inside one.
    fn error(&self) -> Option<Value> {
        let body = self.json();
        let mut errors = ["/error", "/choices/0/error"].into_iter().filter_map(|place| body.pointer(place));
        errors.find(|error| !error.is_null()).cloned()
    }

    pub fn true_status(&self) -> u16 {
        let inner = || u16::try_from(self.error()?["code"].as_u64()?).ok().filter(|code| (400..600).contains(code));
        if self.status == 200 { inner().unwrap_or(200) } else { self.status }
    }

    pub fn count(&self, name: &str) -> u64 {
        self.json()["usage"][name].as_u64().unwrap_or(0)
    }

    pub fn tokens(&self) -> u64 {
        self.count("total_tokens").max(self.count("prompt_tokens").saturating_add(self.count("completion_tokens")))
    }

    pub fn is_error(&self) -> bool {
        !(200..300).contains(&self.status) || self.error().is_some()
    }

    /// Whether the same request may succeed in a moment.
    pub fn may_pass(&self) -> bool {
        matches!(self.true_status(), 408 | 409 | 429 | 500..) && self.fault().kind == Kind::Capacity
    }

    /// Whether the model was stopped before it had finished.
    pub fn is_cut_off(&self) -> bool {
        self.json().pointer("/choices/0/finish_reason").is_some_and(|reason| reason == "length")
    }

    /// The model's message, as the server wants it back in the next request.
    pub fn message(&self) -> Result<Value, Fault> {
        if self.is_error() {
            return Err(self.fault());
        }
        let mut body = self.json();
        let choice = body.pointer_mut("/choices/0").ok_or_else(|| Fault::other("the reply is no chat completion"))?;
        match choice["message"]["refusal"].as_str().filter(|refusal| !refusal.is_empty()) {
            Some(refusal) => Err(Fault::new(Kind::Moderated, format!("the model's refusal: {refusal}"))),
            None if choice["finish_reason"] == "content_filter" => {
                Err(Fault::new(Kind::Moderated, "it withheld the answer"))
            }
            None => Ok(choice.get_mut("message").map(Value::take).unwrap_or_default()),
        }
    }

    /// What an error says of its cause, in lower case. The rest may hold a part of the answer, or flagged words.
    pub fn about(&self) -> String {
        let error = self.error().unwrap_or_default();
        let about = match error.is_object() {
            true => format!("{} {} {}", error["code"], error["type"], self.complaint()),
            false => crate::decode::text(&self.body).into_owned(),
        };
        format!("{about} {} {}", error["param"], error["metadata"]["raw"]).to_lowercase()
    }

    fn complaint(&self) -> String {
        let (body, error) = (self.json(), self.error().unwrap_or_default());
        let places = [&error["message"], &error, &body["message"], &body["detail"]];
        places.into_iter().find_map(Value::as_str).map_or_else(|| crate::decode::text(&self.body).into(), str::to_owned)
    }

    pub fn fault(&self) -> Fault {
        let (status, about, error) = (self.true_status(), self.about(), self.error().unwrap_or_default());
        let is_flagged =
            text::contains_any(&about, &["moderation", "flagged"]) || error["metadata"]["reasons"].is_array();
        let kind = match (status, error::classify(&about)) {
            (300..400, _) => return Fault::other(format!("HTTP {status}: redirects are not followed")),
            (401, _) => Kind::LoggedOut,
            _ if (status == 403 && is_flagged) || error["code"] == "content_filter" => Kind::Moderated,
            (429, Kind::UsageLimit) if self.retry_after.is_some_and(|wait| wait <= LONGEST_RATE_LIMIT) => {
                Kind::Capacity
            }
            (500, _) if about.contains("memory") => Kind::UnknownModel,
            (_, kind @ (Kind::Oversize | Kind::UsageLimit)) => kind,
            _ if text::contains_any(&about, OPTIONS) => Kind::UnknownFlag,
            (400 | 404 | 422 | 500 | 501, _) if text::contains_any(&about, FUNCTION_CALLS) => Kind::NoTools,
            (400 | 422, Kind::Other) => Kind::UnknownFlag,
            (_, kind) => error::of_status(status).unwrap_or(kind),
        };
        let mut fault = Fault::new(kind, format!("HTTP {status}: {}", self.complaint()));
        fault.retry_at = self.retry_after.map(|wait| clock::now() + wait.as_secs().cast_signed()).or(fault.retry_at);
        fault.percent_that_fits = window::percent_that_fits(&crate::decode::text(&self.body));
        fault
    }
}

/// Under a schema, LM Studio and vLLM can put a reasoning model's answer where its thoughts belong. Thoughts that
/// only hold some JSON are no answer.
pub fn answer(message: &Value) -> String {
    let content: String = match &message["content"] {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        content => content.as_str().unwrap_or_default().to_owned(),
    };
    let mut thoughts = ["reasoning_content", "reasoning"].into_iter().filter_map(|key| message[key].as_str());
    let misplaced = thoughts.find(|text| serde_json::from_str::<Value>(text).is_ok());
    misplaced.filter(|_| content.trim().is_empty()).map_or(content, str::to_owned)
}
