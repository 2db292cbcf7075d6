//! What a chat server's response says: an answer, or which fault.

use super::window;
use crate::model::call::Reply;
use crate::model::{Fault, Kind, error};
use crate::{clock, json, text};
use serde_json::Value;
use std::time::Duration;

/// An error that names one of these is about an option of the request, which can be left out.
const OPTIONS: &[&str] = &["response_format", "schema", "grammar", "reasoning_effort", "service_tier"];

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

    pub fn read(&self) -> Result<Reply, Fault> {
        if !(200..300).contains(&self.status) || self.error().is_some() {
            return Err(self.fault());
        }
        let body = self.json();
        let Some(choice) = body.pointer("/choices/0") else {
            return Err(Fault::other("the reply is no chat completion"));
        };

        let text = answer(&choice["message"]);
        // The prompt and the answer share the window, so a shorter prompt leaves room to finish.
        if choice["finish_reason"] == "length" && serde_json::from_str::<Value>(&text).is_err() {
            return Err(Fault::new(Kind::Oversize, "the answer was cut off"));
        }
        let tokens =
            self.count("total_tokens").max(self.count("prompt_tokens").saturating_add(self.count("completion_tokens")));
        Ok(Reply { text, tokens })
    }

    pub fn fault(&self) -> Fault {
        let status = self.true_status();
        let whole = crate::decode::text(&self.body);
        let (body, error) = (self.json(), self.error().unwrap_or_default());
        let places = [&error["message"], &error, &body["message"], &body["detail"]];
        let message = places.into_iter().find_map(Value::as_str).unwrap_or(&whole);
        // The rest may hold a part of the answer, or the words that were flagged.
        let about = if error.is_object() {
            format!("{} {} {message}", error["code"], error["type"])
        } else {
            whole.to_string()
        };
        let about = format!("{about} {} {}", error["param"], error["metadata"]["raw"]).to_lowercase();
        let kind = match (status, error::classify(&about)) {
            (300..400, _) => return Fault::other(format!("HTTP {status}: redirects are not followed")),
            (401, _) => Kind::LoggedOut,
            (403, _)
                if text::contains_any(&about, &["moderation", "flagged"])
                    || error["metadata"]["reasons"].is_array() =>
            {
                Kind::Moderated
            }
            (500, _) if about.contains("memory") => Kind::UnknownModel,
            (_, kind @ (Kind::Oversize | Kind::UsageLimit)) => kind,
            _ if text::contains_any(&about, OPTIONS) => Kind::UnknownFlag,
            (400 | 422, Kind::Other) => Kind::UnknownFlag,
            (_, kind) => error::of_status(status).unwrap_or(kind),
        };
        let mut fault = Fault::new(kind, format!("HTTP {status}: {message}"));
        fault.retry_at = self.retry_after.map(|wait| clock::now() + wait.as_secs().cast_signed()).or(fault.retry_at);
        fault.percent_that_fits = window::percent_that_fits(&whole);
        fault
    }
}

/// Under a schema, LM Studio and vLLM can put a reasoning model's answer where its thoughts belong. Thoughts that
/// only hold some JSON are no answer.
fn answer(message: &Value) -> String {
    let content: String = match &message["content"] {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        content => content.as_str().unwrap_or_default().to_owned(),
    };
    let mut thoughts = ["reasoning_content", "reasoning"].into_iter().filter_map(|key| message[key].as_str());
    let misplaced = thoughts.find(|text| serde_json::from_str::<Value>(text).is_ok());
    misplaced.filter(|_| content.trim().is_empty()).map_or(content, str::to_owned)
}
