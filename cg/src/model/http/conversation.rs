//! The requests of one review: the prompt, and then each round of function calls with its results.

use super::reply::{self, Response};
use super::window::Count;
use crate::model::call::Call;
use crate::model::tools::Lookups;
use crate::model::{Fault, Kind, answer, mcp, schema};
use crate::{json, text};
use serde_json::{Value, json};

/// The tokens that one reply may have. With no cap, OpenRouter asks for the credit that the longest would cost.
const CAP: u64 = 8000;
/// For a model that has thought for all of that.
const LARGER_CAP: u64 = 32_000;
const SMALLEST_CAP: u64 = 500;
const MAX_TOKENS: &str = "max_tokens";
/// OpenAI's reasoning models know the cap only by this name.
const MAX_COMPLETION_TOKENS: &str = "max_completion_tokens";

struct Conversation<'a> {
    call: &'a Call<'a>,
    messages: Vec<Value>,
    /// The name under which the cap is sent, and its size.
    cap: Option<(&'static str, u64)>,
    has_raised_cap: bool,
}

pub fn send(call: &Call) -> Result<String, Fault> {
    let messages = vec![json!({"role": "user", "content": call.prompt.to_string()})];
    let mut conversation = Conversation { call, messages, cap: Some((MAX_TOKENS, CAP)), has_raised_cap: false };
    let answer = conversation.go_on();
    // What has gone wrong only with the tools' results at hand may go right with them in a brief.
    answer.map_err(|fault| match fault.kind {
        Kind::Oversize | Kind::UnknownFlag | Kind::NoTools if conversation.messages.len() > 1 => {
            Fault::new(Kind::Unfinished, fault.detail)
        }
        Kind::NoTools if call.lookups.is_none() => Fault::worded(&fault.detail),
        _ => fault,
    })
}

impl Conversation<'_> {
    fn go_on(&mut self) -> Result<String, Fault> {
        let mut earlier = None;
        loop {
            let was_told_to_answer =
                self.messages.len() > 1 && self.call.lookups.as_ref().is_none_or(|all| all.are_over());
            let response = self.post()?;
            let count = Count { bytes: self.bytes(), tokens: response.count("prompt_tokens") };
            count.ensure_whole(|| self.count_longer())?;
            let message = response.message()?;
            if earlier.replace(count).is_some_and(|earlier| !count.takes_in(earlier)) {
                return Err(Fault::new(Kind::Oversize, "the server has dropped the start of the conversation"));
            }
            match self.call.lookups.as_deref().filter(|_| !json::items(&message["tool_calls"]).is_empty()) {
                Some(_) if was_told_to_answer => return Err(Fault::new(Kind::Unfinished, "it went on calling tools")),
                Some(lookups) => self.answer_calls(lookups, message),
                None => return self.conclude(&response, reply::answer(&message), count),
            }
        }
    }

    fn answer_calls(&mut self, lookups: &Lookups, mut message: Value) {
        let mut results = Vec::new();
        for (place, call) in message["tool_calls"].as_array_mut().into_iter().flatten().enumerate() {
            if call.is_object() && call["id"].as_str().is_none_or(str::is_empty) {
                call["id"] = format!("call_{}_{place}", self.messages.len()).into();
            }
            let arguments = match &call["function"]["arguments"] {
                Value::String(text) if text.trim().is_empty() => Value::Null,
                Value::String(text) => serde_json::from_str(text).unwrap_or_else(|_| text.as_str().into()),
                arguments => arguments.clone(),
            };
            let (Ok(text) | Err(text)) =
                lookups.call(call["function"]["name"].as_str().unwrap_or_default(), &arguments);
            results.push(json!({"role": "tool", "tool_call_id": call["id"], "content": text}));
        }
        message["role"] = "assistant".into();
        self.messages.extend(std::iter::once(message).chain(results));
    }

    fn conclude(&self, response: &Response, text: String, count: Count) -> Result<String, Fault> {
        let read = answer::read::<Value>(&text, self.call.ask.schema, "", self.call.ask.is_all_clear);
        match read {
            // No schema has held it to the form, as one will when there are no tools.
            Err(fault) if self.call.lookups.is_some() => Err(Fault::new(Kind::Unfinished, fault.detail)),
            // The prompt and the answer share the window, so a shorter prompt leaves room to finish.
            read if response.is_cut_off() && read.as_ref().map_or(true, self.call.ask.is_all_clear) => {
                Err(Fault::new(Kind::Oversize, "the answer was cut off"))
            }
            Ok(value) if count.tokens == 0 && (self.call.ask.is_all_clear)(&value) => {
                self.ensure_start_is_read().map(|()| text)
            }
            _ => Ok(text),
        }
    }

    /// A server that gives no count can show that it has cut nothing only by repeating a mark from the start.
    fn ensure_start_is_read(&self) -> Result<(), Fault> {
        let mark = format!("cg-{}", text::head(&mcp::random_word()?, 8));
        let question =
            "\n\nThat is all. Do not review it. Reply with only the mark that stands on the very first line.";
        let mut body = self.request(self.with_frame(&format!("Mark: {mark}\n\n"), question));
        body.as_object_mut().map(|fields| fields.remove("response_format"));
        let response = super::post(self.call, &body)?;
        if response.message()?.to_string().contains(&mark) {
            return Ok(());
        }
        let cause = "the server reports no count of tokens, and its model could not repeat the start of the prompt";
        Err(Fault::new(Kind::Oversize, cause))
    }

    /// A server that refuses this request is not one that cuts in silence.
    fn count_longer(&self) -> Result<u64, Fault> {
        let mut body = self.request(self.with_frame("", &"\n1 2 3".repeat(20)));
        body[self.cap.map_or(MAX_TOKENS, |(name, _)| name)] = 1.into();
        Ok(super::post(self.call, &body)?.count("prompt_tokens"))
    }

    /// The messages, with words before the first and after the last.
    fn with_frame(&self, start: &str, end: &str) -> Vec<Value> {
        let mut messages = self.messages.clone();
        for (place, start, end) in [(0, start, ""), (messages.len() - 1, "", end)] {
            let content = &mut messages[place]["content"];
            *content = format!("{start}{}{end}", content.as_str().unwrap_or_default()).into();
        }
        messages
    }

    /// Those of the prompt and of the tools' results. A server may leave a model's own thoughts out.
    fn bytes(&self) -> usize {
        let ours = self.messages.iter().filter(|message| message["role"] != "assistant");
        ours.filter_map(|message| message["content"].as_str()).map(str::len).sum()
    }

    /// Sends the messages, with a cap that the server takes.
    fn post(&mut self) -> Result<Response, Fault> {
        loop {
            let body = self.request(self.messages.clone());
            let response = super::post(self.call, &body)?;
            self.call.count([response.tokens()]);
            let refused = response.is_error().then(|| response.fault()).filter(|fault| fault.kind == Kind::UnknownFlag);
            // A refusal that names nothing is of the least needed part that was sent.
            let has_options =
                ["response_format", "reasoning_effort", "service_tier"].iter().any(|key| body.get(key).is_some());
            match refused.filter(|_| !has_options) {
                _ if self.change_cap(&response) => {}
                Some(fault) if self.call.lookups.is_some() => return Err(Fault::new(Kind::NoTools, fault.detail)),
                Some(_) if self.cap.take().is_some() => {}
                _ => return Ok(response),
            }
        }
    }

    /// Changes the cap if the response shows it to be wrong, and says whether it has.
    fn change_cap(&mut self, response: &Response) -> bool {
        let Some((name, size)) = self.cap else { return false };
        let about = if response.is_error() { response.about() } else { String::new() };
        let affordable = text::number_after(&about, "can only afford").and_then(|tokens| u64::try_from(tokens).ok());
        self.cap = match affordable {
            Some(tokens) if (SMALLEST_CAP..size).contains(&tokens) => Some((name, tokens)),
            _ if response.true_status() == 402 => return false,
            _ if name == MAX_TOKENS && about.contains(MAX_COMPLETION_TOKENS) => Some((MAX_COMPLETION_TOKENS, size)),
            // vLLM counts the cap against its window.
            _ if text::contains_any(&about, &[name, "in the completion", "output tokens"]) => None,
            _ if response.is_cut_off() && response.count("completion_tokens") >= CAP && !self.has_raised_cap => {
                self.has_raised_cap = true;
                Some((name, LARGER_CAP))
            }
            _ => return false,
        };
        true
    }

    fn request(&self, messages: Vec<Value>) -> Value {
        let call = self.call;
        let mut body = json!({"messages": messages, "stream": false});
        if let Some(lookups) = &call.lookups {
            let function = |tool: crate::model::Tool| {
                let about = json!({"name": tool.name, "description": tool.description, "parameters": tool.parameters});
                json!({"type": "function", "function": about})
            };
            // There is no schema beside them: a server that enforces one leaves its model no way to call a function.
            body["tools"] = lookups.tools.offered().into_iter().map(function).collect();
        } else if !call.plain {
            let schema = json!({"name": "answer", "strict": true, "schema": schema::strict(&call.schema())});
            body["response_format"] = json!({"type": "json_schema", "json_schema": schema});
        }
        if let Some((name, size)) = self.cap {
            body[name] = size.into();
        }
        let choice = &call.choice;
        for (key, value) in
            [("model", &choice.model), ("reasoning_effort", &choice.effort), ("service_tier", &choice.service_tier)]
        {
            if let Some(value) = value {
                body[key] = json!(value);
            }
        }
        body
    }
}
