//! The tools as function calls, for `http`.

use crate::http::world_of;
use crate::support::server::{Request, Say, Server};
use crate::support::write;
use crate::{assert_blocks, block, review, stop_payload};
use serde_json::{Value, json};

fn results(request: &Request) -> Vec<&str> {
    let messages = request.body["messages"].as_array().unwrap().iter();
    messages.filter(|message| message["role"] == "tool").map(|message| message["content"].as_str().unwrap()).collect()
}

fn calling(calls: &Value, prompt_tokens: usize) -> Say {
    let usage = json!({"prompt_tokens": prompt_tokens});
    Say::status(200, json!({"choices": [{"message": {"role": "assistant", "tool_calls": calls}}], "usage": usage}))
}

#[test]
fn each_call_of_a_round_gets_an_answer_that_the_model_can_act_on() {
    let call = |name, arguments: Value| json!({"type": "function", "function": {"name": name, "arguments": arguments}});
    let calls = json!([
        call("read", r#"{"path": "rates.js"}"#.into()),
        call("read", json!({"path": "rates.js", "from": "1", "to": null})),
        call("list", "".into()),
        call("read", "{\"path\": ".into()),
        call("open", "{}".into()),
        call("run", r#"{"script": "ls"}"#.into()),
    ]);
    let server = Server::saying([calling(&calls, 100), Say::block("Use it.", "const RATE = 0.2")]);
    let world = world_of(&server);
    write(&world.project.join("rates.js"), "const RATE = 0.2\n");
    world.sh("git add . && git commit -qm rates");
    assert_blocks(&world, "http", "http");
    let request = &server.requests()[1];
    let wanted = ["1\tconst RATE", "1\tconst RATE", "total.js", "not a JSON object", "no tool `open`", "not offered"];
    assert!(results(request).iter().zip(wanted).all(|(result, part)| result.contains(part)), "{:?}", results(request));
    let messages = &request.body["messages"];
    assert!(
        messages[2]["tool_call_id"].is_string() && messages[2]["tool_call_id"] == messages[1]["tool_calls"][0]["id"]
    );
}

#[test]
fn a_server_without_function_calls_reviews_from_the_brief_and_the_receipt_says_so() {
    for refusal in [
        Say::error(400, "api_error", "local does not support tools"),
        Say::error(500, "server_error", "tools param requires --jinja flag"),
        Say::error(404, "404", "No endpoints found that support tool use"),
        Say::status(422, "no"),
    ] {
        let server =
            Server::start(move |request| if request.tools().is_empty() { Say::pass() } else { refusal.clone() });
        let mut world = world_of(&server);
        world.set("CORRECTIONGUY_REVIEWER", "http");
        let reply = world.hook("claude", "Stop", &stop_payload(&world)).to_string();
        assert!(reply.contains("reviewed by http without looking into the project (the server"), "{reply}");
        let requests = server.requests();
        assert_eq!(
            requests[1].body["response_format"]["json_schema"]["schema"]["properties"]["findings"]["maxItems"],
            3
        );
        let ours = requests[1].text.split("<cg:requests>").next().unwrap();
        assert!(
            requests.len() == 2 && !["tool", "`search`", "look-up"].iter().any(|word| ours.contains(word)),
            "{ours}"
        );
    }
}

#[test]
fn at_the_limit_the_model_is_told_to_answer_and_one_that_goes_on_is_asked_without_tools() {
    for obeys in [true, false] {
        let server =
            Server::start(move |request| match request.tools().is_empty() || (obeys && request.has("Answer now")) {
                true => block(),
                false => Say::Tool("list", json!({})),
            });
        let mut world = world_of(&server);
        let stop = review(world.set("CORRECTIONGUY_MAX_LOOKUPS", 3), "http").json()["stops"][0].take();
        assert_eq!((&stop["verdict"], &stop["lookups"]), (&json!("block"), &json!(3)));
        assert_eq!(server.requests().len(), if obeys { 4 } else { 5 });
    }
}

#[test]
fn near_its_deadline_the_model_is_told_to_answer() {
    let server = Server::start(|request| {
        std::thread::sleep(std::time::Duration::from_millis(if request.has("Answer now") { 0 } else { 200 }));
        if request.has("The time for look-ups is over") { block() } else { Say::Tool("list", json!({})) }
    });
    let mut world = world_of(&server);
    assert_blocks(world.set("CORRECTIONGUY_MAX_LOOKUPS", 200).set("CORRECTIONGUY_REVIEW_TIMEOUT", 16), "http", "http");
}

#[test]
fn a_pass_does_not_count_once_the_server_has_dropped_the_brief() {
    let server = Server::start(|request| match (request.tools().is_empty(), results(request).is_empty()) {
        (true, _) => block(),
        (false, true) => calling(&json!([{"id": "a", "function": {"name": "list", "arguments": "{}"}}]), 1871),
        (false, false) => Say::status(
            200,
            json!({"choices": [{"message": {"content": "{\"findings\":[]}"}}], "usage": {"prompt_tokens": 90}}),
        ),
    });
    assert_blocks(&world_of(&server), "http", "http");
    assert!(server.requests()[2].has("<cg:your_lookups>"));
}
