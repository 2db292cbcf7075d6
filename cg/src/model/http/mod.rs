//! Any server that speaks OpenAI's chat completions, as a reviewer.

mod conversation;
mod reply;
pub mod window;

pub use conversation::send;

use super::call::{Call, QUICK};
use super::{Fault, Kind};
use crate::{clock, config::Settings, process};
use reply::Response;
use reqwest::{Client, Method, Url, header};
use serde_json::Value;
use std::time::Duration;

const MAX_BODY: usize = 4 << 20;
/// The agent may be waiting, so a longer `Retry-After` goes to the breaker.
const LONGEST_WAIT: Duration = Duration::from_secs(15);
/// Before each further try, where the server names no time.
const WAITS: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(1)];

/// Tries again after a fault that may pass, and gives any other response as it is.
fn post(call: &Call, body: &Value) -> Result<Response, Fault> {
    let mut waits = WAITS.into_iter();
    loop {
        let response = exchange(call.settings, "chat/completions", Some(body), call.left());
        let may_pass = response.as_ref().map_or_else(|fault| fault.kind == Kind::Network, Response::may_pass);
        let stated = response.as_ref().ok().and_then(|response| response.retry_after);
        let wait = waits.next().map(|usual| stated.unwrap_or(usual));
        match wait.filter(|wait| may_pass && *wait <= LONGEST_WAIT.min(call.left() / 2)) {
            Some(wait) => std::thread::sleep(wait),
            None if may_pass => return Err(response?.fault()),
            None => return response,
        }
    }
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
        let retry_after = stated_wait(response.headers());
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
fn stated_wait(headers: &header::HeaderMap) -> Option<Duration> {
    let value = |name: &str| headers.get(name)?.to_str().ok();
    if let Some(millis) = value("retry-after-ms").and_then(|millis| millis.trim().parse::<f32>().ok()) {
        return Some(Duration::from_millis((millis as u32).into()));
    }
    let header = value("retry-after")?;
    let until_date = || Some(jiff::fmt::rfc2822::parse(header).ok()?.timestamp().as_second() - clock::now());
    let seconds = header.trim().parse().ok().or_else(until_date)?;
    Some(Duration::from_secs(seconds.clamp(0, 30 * clock::DAY).unsigned_abs()))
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
    Err(response.fault())
}
