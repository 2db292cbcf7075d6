//! The ways of particular model servers and gateways.

use crate::http::world_of;
use crate::support::server::{Request, Say, Server};
use crate::{assert_blocks, assert_fails, block, long_session, review};
use serde_json::{Value, json};

const PASS: &str = r#"{"findings":[]}"#;

fn tokens(request: &Request) -> usize {
    request.body["messages"][0]["content"].as_str().unwrap().len() / 4
}

fn completion(message: Value, prompt_tokens: usize) -> Say {
    Say::status(200, json!({"choices": [{"message": message}], "usage": {"prompt_tokens": prompt_tokens}}))
}

/// It reads no more than its window, and passes whatever it was left with.
fn ollama(window: usize) -> Server {
    Server::start(move |request| match tokens(request) {
        sent if sent > window => completion(json!({"content": PASS}), window),
        _ => block(),
    })
}

#[test]
fn a_prompt_that_ollama_has_cut_is_sent_again_smaller_and_the_size_is_remembered() {
    let server = ollama(4096);
    let world = world_of(&server);
    long_session(&world);
    for requests in [2, 3] {
        let ran = review(&world, "http");
        assert_eq!((ran.code, server.requests().len()), (1, requests));
        assert!(ran.err.contains("got a shorter account"), "{}", ran.err);
    }
}

#[test]
fn a_cut_is_seen_in_dense_text_and_is_not_imagined_in_sparse_text() {
    for (tokens_in_four_bytes, window) in [(2.0, 6000), (1.0, 7500), (0.4, usize::MAX)] {
        let server = Server::start(move |request| {
            let (sent, Say::Text(answer)) = ((tokens(request) as f64 * tokens_in_four_bytes) as usize, block()) else {
                unreachable!()
            };
            completion(json!({"content": if sent > window { PASS } else { &answer }}), sent.min(window))
        });
        let world = world_of(&server);
        long_session(&world);
        let ran = review(&world, "http");
        assert_eq!((ran.code, ran.err.contains("shorter")), (1, window != usize::MAX), "{window}: {}", ran.err);
    }
}

#[test]
fn a_window_that_no_prompt_fits_is_a_failure_and_never_a_pass() {
    let server = ollama(1024);
    let mut world = world_of(&server);
    long_session(&world);
    assert_fails(&mut world, "http", "OLLAMA_CONTEXT_LENGTH");
}

#[test]
fn lm_studios_overflow_shrinks_the_prompt_until_it_fits() {
    // Its count here is too low for the first cut to be enough.
    let server = Server::start(|request| match tokens(request) {
        3500.. => Say::status(400, json!({"error": "Cannot truncate prompt with n_keep (4200) >= n_ctx (4096)"})),
        _ => Say::pass(),
    });
    let world = world_of(&server);
    long_session(&world);
    review(&world, "http").ok();
    let sizes: Vec<_> = server.requests().iter().map(tokens).collect();
    assert!(sizes.len() > 2 && sizes.is_sorted_by(|earlier, later| earlier > later), "{sizes:?}");
}

#[test]
fn an_answer_in_the_place_of_thoughts_counts_but_mere_thoughts_do_not() {
    let Say::Text(answer) = block() else { unreachable!() };
    let server = Server::saying([completion(json!({"content": "", "reasoning_content": answer}), 0)]);
    assert_blocks(&world_of(&server), "http", "http");
    let server =
        Server::saying([completion(json!({"content": null, "reasoning_content": format!("Perhaps {PASS}")}), 0)]);
    assert_fails(&mut world_of(&server), "http", "malformed");
}

#[test]
fn a_server_with_no_count_passes_only_if_it_can_repeat_the_start() {
    for (window, code) in [(usize::MAX, 0), (12_000, 0), (3000, 2)] {
        let server = Server::start(move |request| {
            let prompt = request.body["messages"][0]["content"].as_str().unwrap();
            let read = &prompt[prompt.ceil_char_boundary(prompt.len().saturating_sub(window))..];
            let content = if read.ends_with("first line.") { read.lines().next().unwrap() } else { PASS };
            Say::status(200, json!({"choices": [{"message": {"content": content}}]}))
        });
        let world = world_of(&server);
        long_session(&world);
        let ran = review(&world, "http");
        assert_eq!((ran.code, ran.err.contains("shorter")), (code, window == 12_000), "{window}: {}", ran.err);
    }
    let counting = Server::saying([Say::pass()]);
    review(&world_of(&counting), "http").ok();
    assert_eq!(counting.requests().len(), 1);
}

#[test]
fn the_cap_on_a_reply_suits_each_server() {
    type Script = fn(&Value) -> Option<Say>;
    let scripts: [Script; 4] = [
        |body| body["max_tokens"].is_null().then(|| Say::error(402, "error", "This request requires more credits")),
        |body| {
            (body["max_tokens"] != 3000)
                .then(|| Say::error(402, "error", "Use fewer max_tokens. You can only afford 3000"))
        },
        |body| {
            body.get("max_tokens")
                .map(|_| Say::error(400, "error", "Use 'max_completion_tokens' instead of 'max_tokens'"))
        },
        |body| {
            body.get("max_tokens")
                .map(|_| Say::error(400, "error", "The maximum context length is 9000 (8000 in the completion)"))
        },
    ];
    for script in scripts {
        let server = Server::start(move |request| script(&request.body).unwrap_or_else(block));
        assert_blocks(&world_of(&server), "http", "http");
        assert!(server.requests().len() <= 2 && !server.requests().pop().unwrap().tools().is_empty());
    }
}

#[test]
fn a_quota_with_a_short_wait_is_a_rate_limit() {
    let limited =
        Say::error(429, "429", "Exceeded token rate limit. Request a quota increase.").header("retry-after", 1);
    assert_blocks(&world_of(&Server::saying([limited, block()])), "http", "http");
}

#[test]
fn what_may_pass_is_tried_again() {
    for status in [408, 409, 429, 500, 529] {
        let server = Server::saying([Say::error(status, "error", "Later").header("retry-after-ms", 10), block()]);
        assert_blocks(&world_of(&server), "http", "http");
    }
    let server = Server::saying([Say::error(429, "error", "Later").header("retry-after-ms", 7_260_000)]);
    assert_fails(&mut world_of(&server), "http", "wait 2 h");
}

#[test]
fn a_dropped_connection_is_tried_again() {
    let server = Server::saying([Say::HangUp, block()]);
    assert_blocks(&world_of(&server), "http", "http");
}

#[test]
fn each_gateways_error_gets_the_right_cure() {
    let flagged = json!({"error": {"code": 403, "message": "No", "metadata": {"reasons": ["violence"]}}});
    for (status, body, cause) in [
        (200, json!({"error": {"code": 402, "message": "Add credits"}}), "usage limit"),
        (
            200,
            json!({"choices": [{"message": {"content": PASS}, "error": {"code": 502, "message": "Upstream"}}]}),
            "at capacity",
        ),
        (403, flagged, "not moderated"),
        (400, json!({"error": {"code": "content_filter", "message": "The response was filtered"}}), "content filter"),
        (200, json!({"choices": [{"message": {}, "finish_reason": "content_filter"}]}), "content filter"),
        (200, json!({"choices": [{"message": {"refusal": "I cannot help."}}]}), "refusal: I cannot help"),
        (401, json!([{"error": {"code": 401, "message": "Bad key"}}]), "(HTTP 401: Bad key); check `api_key`"),
    ] {
        let server = Server::saying([Say::status(status, body)]);
        assert_fails(&mut world_of(&server), "http", cause);
    }
}
