//! A scripted model on loopback. It speaks Anthropic's Messages, OpenAI's Responses and chat completions, and Gemini's API.

use serde_json::{Value, json};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

pub struct Server {
    pub url: String,
    http: Arc<tiny_http::Server>,
    seen: Arc<Mutex<Vec<Request>>>,
}

#[derive(Clone)]
pub struct Request {
    pub path: String,
    pub headers: Vec<(String, String)>,
    pub body: Value,
    /// Every string in the body, whatever its role.
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Agent,
    Monitor,
    Stop,
    Capture,
    Diagnosis,
}

#[derive(Clone)]
pub enum Say {
    Text(String),
    /// A call of the host's shell tool.
    Shell(String),
    Tool(&'static str, Value),
    /// A script for Codex, whose models call their tools from one.
    Code(String),
    /// The answer breaks off after its head.
    HangUp,
    Http {
        status: u16,
        headers: Vec<(&'static str, String)>,
        body: String,
    },
}

impl Say {
    pub fn text(text: impl ToString) -> Say {
        Say::Text(text.to_string())
    }

    pub fn shell(line: impl ToString) -> Say {
        Say::Shell(line.to_string())
    }

    pub fn pass() -> Say {
        Say::text(json!({"findings": []}))
    }

    pub fn block(correction: &str, quote: &str) -> Say {
        let finding = json!({
            "failure": "unverified_assumption", "severity": "block", "correction": correction, "quote": quote, "file": null,
        });
        Say::text(json!({"findings": [finding]}))
    }

    pub fn status(status: u16, body: impl ToString) -> Say {
        Say::Http { status, headers: Vec::new(), body: body.to_string() }
    }

    /// An error in the shape that the interfaces share.
    pub fn error(status: u16, kind: &str, message: &str) -> Say {
        Say::status(status, json!({"type": "error", "error": {"type": kind, "code": kind, "message": message}}))
    }

    pub fn header(mut self, name: &'static str, value: impl ToString) -> Say {
        if let Say::Http { headers, .. } = &mut self {
            headers.push((name, value.to_string()));
        }
        self
    }
}

impl Request {
    pub fn role(&self) -> Role {
        match (self.has("<cg:requests>"), self.has("mid-run"), self.has("is_correction")) {
            _ if self.has("<cg:history>") => Role::Diagnosis,
            (true, true, _) => Role::Monitor,
            (true, false, _) => Role::Stop,
            (false, _, true) => Role::Capture,
            _ => Role::Agent,
        }
    }

    pub fn has(&self, text: &str) -> bool {
        self.text.contains(text)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }

    pub fn tools(&self) -> Vec<&str> {
        let tools = self
            .body
            .pointer("/tools/0/functionDeclarations")
            .unwrap_or(&self.body["tools"])
            .as_array()
            .into_iter()
            .flatten();
        tools.filter_map(|tool| tool["name"].as_str().or(tool["function"]["name"].as_str())).collect()
    }
}

impl Server {
    /// Each request gets a thread, so a script may hold one answer back.
    pub fn start(script: impl Fn(&Request) -> Say + Send + Sync + 'static) -> Server {
        let http = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let server = Server { url: format!("http://{}", http.server_addr()), http: http.clone(), seen: Arc::default() };
        let script = Arc::new(script);
        let seen = server.seen.clone();
        std::thread::spawn(move || {
            for incoming in http.incoming_requests() {
                let script = script.clone();
                let seen = seen.clone();
                std::thread::spawn(move || serve(incoming, &*script, &seen));
            }
        });
        server
    }

    /// Gives these answers in order, and the last one from then on.
    pub fn saying(answers: impl IntoIterator<Item = Say>) -> Server {
        let next = in_order(answers);
        Server::start(move |_| next())
    }

    /// The model requests so far.
    pub fn requests(&self) -> Vec<Request> {
        self.seen.lock().unwrap().clone()
    }

    pub fn requests_of(&self, role: Role) -> Vec<Request> {
        self.requests().into_iter().filter(|request| request.role() == role).collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.http.unblock();
    }
}

pub fn in_order(answers: impl IntoIterator<Item = Say>) -> impl Fn() -> Say + Send + Sync + 'static {
    let (answers, next): (Vec<_>, _) = (answers.into_iter().collect(), AtomicUsize::new(0));
    move || answers[next.fetch_add(1, Ordering::SeqCst).min(answers.len() - 1)].clone()
}

fn serve(mut incoming: tiny_http::Request, script: &dyn Fn(&Request) -> Say, seen: &Mutex<Vec<Request>>) {
    let body: Value = serde_json::from_reader(std::io::BufReader::new(incoming.as_reader())).unwrap_or_default();
    let headers =
        incoming.headers().iter().map(|header| (header.field.to_string(), header.value.to_string())).collect();
    let request = Request { path: incoming.url().to_owned(), headers, text: strings(&body).join("\n"), body };
    let encode = match request.path.split('?').next().unwrap().rsplit('/').next().unwrap() {
        "messages" => messages,
        "responses" => responses,
        "completions" => completions,
        method if method.ends_with(":streamGenerateContent") => generated,
        _ => return drop(incoming.respond(tiny_http::Response::empty(404))),
    };
    let id = {
        let mut seen = seen.lock().unwrap();
        seen.push(request.clone());
        format!("call_{}", seen.len())
    };
    let (status, mut headers, body) = match script(&request) {
        Say::HangUp => {
            let mut writer = incoming.into_writer();
            let head = "HTTP/1.1 200 Scripted\r\nconnection: close\r\ntransfer-encoding: chunked\r\n\r\n";
            return drop(write!(writer, "{head}cut\r\n").and_then(|()| writer.flush()));
        }
        Say::Http { status, headers, body } => (status, headers, body),
        say => (200, Vec::new(), encode(&request, say, &id)),
    };
    let streams = body.starts_with("event:") || body.starts_with("data:");
    headers.push(("content-type", if streams { "text/event-stream" } else { "application/json" }.into()));
    // tiny_http can starve a new connection while an idle one is kept alive.
    let mut head = format!("HTTP/1.1 {status} Scripted\r\nconnection: close\r\ncontent-length: {}\r\n", body.len());
    head.extend(headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
    let mut writer = incoming.into_writer();
    let _ = write!(writer, "{head}\r\n{body}").and_then(|()| writer.flush());
}

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

fn stream(events: &[Value]) -> String {
    events.iter().map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())).collect()
}

fn messages(request: &Request, say: Say, id: &str) -> String {
    let tool = |name: &str, input: String| {
        let start = json!({"type": "tool_use", "id": id, "name": name, "input": {}});
        (start, json!({"type": "input_json_delta", "partial_json": input}), "tool_use")
    };
    let (start, delta, reason) = match say {
        Say::Text(text) if text.starts_with('{') && request.tools().contains(&"StructuredOutput") => {
            tool("StructuredOutput", text)
        }
        Say::Text(text) => {
            (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}), "end_turn")
        }
        Say::Shell(line) => tool("Bash", json!({"command": line}).to_string()),
        Say::Tool(name, input) => tool(name, input.to_string()),
        Say::Code(_) | Say::Http { .. } | Say::HangUp => unreachable!(),
    };
    let usage = json!({"input_tokens": 100, "output_tokens": 10});
    let message = json!({
        "id": format!("msg_{id}"), "type": "message", "role": "assistant", "model": request.body["model"],
        "content": [], "usage": usage,
    });
    stream(&[
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": start}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ])
}

fn responses(_: &Request, say: Say, id: &str) -> String {
    let script = |code: String| json!({"type": "custom_tool_call", "call_id": id, "name": "exec", "input": code});
    let item = match say {
        Say::Text(text) => {
            json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
        }
        Say::Shell(line) => script(format!("text(await tools.exec_command({}))", json!({"cmd": line, "login": false}))),
        Say::Code(code) => script(code),
        Say::Tool(name, input) => {
            let (namespace, name) = name.split_once('.').map_or((None, name), |(space, name)| (Some(space), name));
            let arguments = input.to_string();
            json!({"type": "function_call", "call_id": id, "namespace": namespace, "name": name, "arguments": arguments})
        }
        Say::Http { .. } | Say::HangUp => unreachable!(),
    };
    let usage = json!({"input_tokens": 100, "output_tokens": 10, "total_tokens": 110});
    stream(&[
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": id, "usage": usage}}),
    ])
}

fn completions(request: &Request, say: Say, id: &str) -> String {
    let tool = |name: &str, input: Value| {
        let function = json!({"name": name, "arguments": input.to_string()});
        let call = json!({"index": 0, "id": id, "type": "function", "function": function});
        (json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
    };
    let (message, reason) = match say {
        Say::Text(text) => (json!({"role": "assistant", "content": text}), "stop"),
        Say::Shell(line) if request.tools().contains(&"shell") => tool("shell", json!({"command": line})),
        Say::Shell(line) => tool("bash", json!({"command": line, "description": "Run a command"})),
        Say::Tool(name, input) => tool(name, input),
        Say::Code(_) | Say::Http { .. } | Say::HangUp => unreachable!(),
    };
    let usage = json!({"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110});
    let reply = |choice| json!({"id": id, "model": request.body["model"], "choices": [choice], "usage": usage});
    if request.body["stream"] != true {
        return reply(json!({"index": 0, "message": message, "finish_reason": reason})).to_string();
    }
    let first = reply(json!({"index": 0, "delta": message}));
    let last = reply(json!({"index": 0, "delta": {}, "finish_reason": reason}));
    format!("data: {first}\n\ndata: {last}\n\ndata: [DONE]\n\n")
}

fn generated(_: &Request, say: Say, _: &str) -> String {
    let part = match say {
        Say::Text(text) => json!({"text": text}),
        Say::Shell(line) => json!({"functionCall": {"name": "run_shell_command", "args": {"command": line}}}),
        Say::Tool(name, input) => json!({"functionCall": {"name": name, "args": input}}),
        Say::Code(_) | Say::Http { .. } | Say::HangUp => unreachable!(),
    };
    let candidate = json!({"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"});
    let usage = json!({"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110});
    format!("data: {}\n\n", json!({"candidates": [candidate], "usageMetadata": usage}))
}
