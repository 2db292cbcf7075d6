use crate::support::World;
use crate::support::server::{Say, Server};
use crate::{assert_blocks, assert_fails, block, long_session, review};
use serde_json::json;

const KEY: &str = "plain-words-as-a-key";

pub fn world_of(server: &Server) -> World {
    let world = World::new();
    world.config(&format!("base_url = '{}/v1/'\napi_key = '{KEY}'\nhttp.model = 'local'", server.url));
    world
}

#[test]
fn it_sends_the_printed_brief_with_the_key_and_either_the_tools_or_the_schema() {
    let server = Server::saying([block()]);
    let mut world = world_of(&server);
    assert_blocks(&world, "http", "http");
    let request = &server.requests()[0];
    assert_eq!((request.path.as_str(), &request.body["model"]), ("/v1/chat/completions", &json!("local")));
    assert_eq!(request.header("authorization"), Some(format!("Bearer {KEY}").as_str()));
    assert_eq!(request.tools(), ["read", "search", "list", "history"]);
    assert!(request.body["response_format"].is_null());
    let brief = world.cg(&["review", &crate::transcript(&world), "--print-brief"]).ok().out;
    assert_eq!(request.body["messages"][0]["content"].as_str().unwrap().trim(), brief.trim());

    assert_blocks(world.set("CORRECTIONGUY_MAX_LOOKUPS", 0), "http", "http");
    let request = &server.requests()[1];
    assert_eq!(request.body["response_format"]["json_schema"]["schema"]["required"], json!(["findings"]));
    assert!(request.tools().is_empty() && !request.body.to_string().contains("maxItems"));
}

#[test]
fn failures_are_told_apart_and_never_show_the_key() {
    let cut = json!({"choices": [{"message": {"content": "{\"findings\":[{\"fail"}, "finish_reason": "length"}]});
    for (answer, cause) in [
        (Say::error(401, "invalid_api_key", &format!("{KEY} is wrong")), "`api_key`"),
        (Say::error(429, "insufficient_quota", "Pay up"), "usage limit"),
        (Say::error(429, "error", "Slow down").header("retry-after", 7260), "wait 2 h"),
        (Say::status(502, "<html>Bad gateway</html>"), "at capacity"),
        (Say::error(404, "error", "model 'local' not found"), "refused the model"),
        (Say::error(400, "exceed_context_size_error", "too long"), "out of context"),
        (Say::error(200, "error", "Upstream is overloaded"), "at capacity"),
        (Say::status(200, cut), "cut off"),
        (Say::status(200, "<html>Welcome</html>"), "no chat completion"),
        (Say::text(""), "malformed"),
        (Say::text(json!({"findings": "none"})), "malformed"),
    ] {
        let server = Server::saying([answer]);
        let mut world = world_of(&server);
        let told = assert_fails(&mut world, "http", cause);
        assert!(!told.contains(KEY), "{told}");
        assert!(!world.stored().contains(KEY), "{told}");
    }
}

#[test]
fn a_server_that_hangs_times_out_and_one_that_hangs_up_is_named() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut world = World::new();
    world.config(&format!("base_url = 'http://{}/v1'\nreview_timeout = 3", silent.local_addr().unwrap()));
    assert_fails(&mut world, "http", "timed out");
    std::thread::spawn(move || silent.incoming().for_each(drop));
    assert_fails(&mut world, "http", "could not reach");
}

#[test]
fn a_server_that_refuses_schemas_and_fences_its_answer_still_reviews() {
    let server = Server::start(|request| match (request.body.get("response_format"), block()) {
        (None, Say::Text(answer)) => Say::text(format!("Here it is:\n```json\n{answer}\n```")),
        _ => Say::error(400, "error", "unknown field"),
    });
    assert_blocks(world_of(&server).set("CORRECTIONGUY_MAX_LOOKUPS", 0), "http", "http");
    assert_eq!(server.requests()[1].body["model"], "local");
}

#[test]
fn a_short_retry_after_is_waited_out() {
    let server = Server::saying([Say::error(429, "error", "Slow down").header("retry-after", 1), block()]);
    assert_blocks(&world_of(&server), "http", "http");
}

#[test]
fn the_brief_is_cut_to_a_stated_window() {
    const WINDOW: usize = 3000;
    let server = Server::start(|request| match request.body["messages"][0]["content"].as_str().unwrap().len() / 3 {
        tokens if tokens > WINDOW => Say::status(
            400,
            json!({"error": {"type": "exceed_context_size_error", "n_prompt_tokens": tokens, "n_ctx": WINDOW}}),
        ),
        _ => Say::pass(),
    });
    let world = world_of(&server);
    long_session(&world);
    review(&world, "http").ok();
    assert_eq!(server.requests().len(), 2);
    assert!(server.requests()[1].has("Add sales tax to the total."));
}

#[test]
fn a_redirect_is_not_followed() {
    let elsewhere = Server::saying([Say::pass()]);
    let server =
        Server::saying([Say::status(307, "").header("location", format!("{}/v1/chat/completions", elsewhere.url))]);
    assert_fails(&mut world_of(&server), "http", "redirect");
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn a_proxy_carries_all_but_what_is_meant_for_this_machine() {
    let proxy = Server::saying([block()]);
    let local = Server::saying([Say::pass()]);
    let mut world = world_of(&local);
    world.set("HTTP_PROXY", &proxy.url);
    review(&world, "http").ok();
    world.set("CORRECTIONGUY_BASE_URL", "http://models.invalid/v1");
    assert_blocks(&world, "http", "http");
    assert_eq!(proxy.requests().len(), 1);
}
