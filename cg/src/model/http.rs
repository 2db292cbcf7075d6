//! Any server that speaks OpenAI's chat completions, as a reviewer.

use super::call::{Call, QUICK, Reply};
use super::{Fault, Kind, failure};
use crate::{clock, config::Settings, json, process, text};
use reqwest::{Client, Method, Url, header};
use serde_json::{Value, json};
use std::time::Duration;

const MAX_BODY: usize = 4 << 20;
/// The agent may be waiting, so a longer `Retry-After` goes to the breaker.
const LONGEST_WAIT: Duration = Duration::from_secs(15);
const WAITS: usize = 2;
/// An error that names one of these is about an option of the request, which can be left out.
const OPTIONS: &[&str] = &["response_format", "schema", "grammar", "reasoning_effort", "service_tier"];

struct Response {
    status: u16,
    retry_after: Option<Duration>,
    body: Vec<u8>,
}

pub fn send(call: &Call) -> Result<Reply, Fault> {
    let body = request(call);
    let post = || exchange(call.settings, "chat/completions", Some(&body), call.left());
    let mut response = post()?;
    for _ in 0..WAITS {
        let short =
            |wait: &Duration| matches!(response.status, 429 | 503) && *wait <= LONGEST_WAIT.min(call.left() / 2);
        let Some(wait) = response.retry_after.filter(short) else { break };
        std::thread::sleep(wait);
        response = post()?;
    }
    read(&response)
}

fn request(call: &Call) -> Value {
    let mut body = json!({"messages": [{"role": "user", "content": call.prompt}], "stream": false});
    if !call.plain {
        let schema = json!({"name": "answer", "strict": true, "schema": super::schema::strict(call.schema)});
        body["response_format"] = json!({"type": "json_schema", "json_schema": schema});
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

fn exchange(settings: &Settings, path: &str, body: Option<&Value>, limit: Duration) -> Result<Response, Fault> {
    let url = endpoint(settings, path)?;
    let exchange = async {
        let mut request = client(&url)?.request(if body.is_some() { Method::POST } else { Method::GET }, url);
        if let Some(key) = &settings.api_key {
            request = request.bearer_auth(key);
        }
        if let Some(body) = body {
            request = request.json(body);
        }
        let mut response = request.timeout(limit).send().await?;
        let retry_after = response.headers().get(header::RETRY_AFTER).and_then(|value| wait(value.to_str().ok()?));
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await?.filter(|_| body.len() < MAX_BODY) {
            body.extend_from_slice(&chunk);
        }
        Ok(Response { status: response.status().as_u16(), retry_after, body })
    };
    process::block_on(exchange)?.map_err(|error: reqwest::Error| match error.is_timeout() {
        true => Fault::new(Kind::Timeout, ""),
        // The URL may hold a key.
        false => {
            let cause = anyhow::Error::from(error.without_url());
            Fault::new(Kind::Network, format!("{}: {}", server(settings), cause.root_cause()))
        }
    })
}

fn endpoint(settings: &Settings, path: &str) -> Result<Url, Fault> {
    let base = Url::parse(settings.base_url.as_deref().unwrap_or_default());
    let mut url = base.map_err(|error| Fault::new(Kind::NotSetUp, format!("`base_url`: {error}")))?;
    url.set_path(&format!("{}/{path}", url.path().trim_end_matches('/').trim_end_matches("/chat/completions")));
    Ok(url)
}

fn client(url: &Url) -> reqwest::Result<Client> {
    // A redirect would take the key and the session to a server that the user did not choose.
    let builder = Client::builder().redirect(reqwest::redirect::Policy::none());
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let local = host == "localhost" || host.parse::<std::net::IpAddr>().is_ok_and(|address| address.is_loopback());
    match (local, url.scheme()) {
        // Loading the system's certificates is slow, and fails where there are none.
        (true, "http") => builder.no_proxy().tls_certs_only([]),
        (true, _) => builder.no_proxy(),
        (false, _) => builder,
    }
    .build()
}

/// `Retry-After` holds seconds or a date.
fn wait(header: &str) -> Option<Duration> {
    let until_date = || Some(jiff::fmt::rfc2822::parse(header).ok()?.timestamp().as_second() - clock::now());
    let seconds = header.trim().parse().ok().or_else(until_date)?;
    Some(Duration::from_secs(seconds.clamp(0, 30 * clock::DAY).unsigned_abs()))
}

fn read(response: &Response) -> Result<Reply, Fault> {
    let body: Value = json::parse(&response.body).unwrap_or_default();
    // Some gateways report an error with status 200.
    if !(200..300).contains(&response.status) || body.get("error").is_some_and(|error| !error.is_null()) {
        return Err(fault(response, &body));
    }
    let Some(choice) = body.pointer("/choices/0") else {
        return Err(Fault::new(Kind::Malformed, "the reply is no chat completion"));
    };
    let text = match &choice["message"]["content"] {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        content => content.as_str().unwrap_or_default().to_owned(),
    };
    // The prompt and the answer share the window, so a shorter prompt leaves room to finish.
    if choice["finish_reason"] == "length" && serde_json::from_str::<Value>(&text).is_err() {
        return Err(Fault::new(Kind::Oversize, "the answer was cut off"));
    }
    let count = |name| body["usage"][name].as_u64().unwrap_or(0);
    let tokens = count("total_tokens").max(count("prompt_tokens").saturating_add(count("completion_tokens")));
    Ok(Reply { text, tokens })
}

fn fault(response: &Response, body: &Value) -> Fault {
    let status = response.status;
    let whole = crate::decode::text(&response.body);
    let places = ["/error/message", "/error", "/message", "/detail"];
    let message = places.iter().find_map(|place| body.pointer(place)?.as_str()).unwrap_or(&whole);
    let names_option = text::contains_any(&whole.to_lowercase(), OPTIONS);
    let kind = match (status, failure::classify(&whole)) {
        (300..400, _) => return Fault::other(format!("HTTP {status}: redirects are not followed")),
        (401, _) => Kind::LoggedOut,
        (_, kind @ (Kind::Oversize | Kind::UsageLimit)) => kind,
        _ if names_option => Kind::UnknownFlag,
        (400 | 422, Kind::Other) => Kind::UnknownFlag,
        (_, kind) => failure::of_status(status).unwrap_or(kind),
    };
    let mut fault = Fault::new(kind, format!("HTTP {status}: {message}"));
    fault.retry_at = response.retry_after.map(|wait| clock::now() + wait.as_secs().cast_signed()).or(fault.retry_at);
    fault.percent_that_fits = percent_that_fits(&whole);
    fault
}

/// From the two token counts that llama.cpp, vLLM and OpenAI give, leaving a quarter of the window for the answer.
fn percent_that_fits(body: &str) -> Option<usize> {
    let number = |markers: &[&str]| markers.iter().find_map(|marker| text::number_after(body, marker));
    let window = number(&["\"n_ctx\":", "maximum context length is"])?;
    let prompt = number(&["\"n_prompt_tokens\":", "you requested", "resulted in", "request has"])?;
    Some(usize::try_from((i64::from(window) * 75).checked_div(prompt.into())?).ok()?.min(75))
}

/// The server's address, without any credentials or path.
pub fn server(settings: &Settings) -> String {
    endpoint(settings, "").map_or("an unset `base_url`".to_owned(), |url| url.origin().ascii_serialization())
}

pub fn check(settings: &Settings) -> Result<String, Fault> {
    let response = exchange(settings, "models", None, QUICK)?;
    // A server need not list its models.
    if matches!(response.status, 200..300 | 404 | 405 | 501) {
        return Ok(format!("{} answers", server(settings)));
    }
    Err(fault(&response, &json::parse(&response.body).unwrap_or_default()))
}
