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
        assert!(ran.err.contains("got a shorter one"), "{}", ran.err);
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
        (401, json!([{"error": {"code": 401, "message": "Bad key"}}]), "(HTTP 401: Bad key); check `api_key`"),
    ] {
        let server = Server::saying([Say::status(status, body)]);
        assert_fails(&mut world_of(&server), "http", cause);
    }
}
