//! The reviewer's tokens beside the agent's own.

use super::*;
use crate::support::server::{Say, Server};

/// One reply in two records, as Claude Code writes it.
fn reply(agent: &Agent, id: &str, cached: u64) {
    for output in [1, 10] {
        let usage = json!({"input_tokens": 90, "cache_creation_input_tokens": 900, "cache_read_input_tokens": cached, "output_tokens": output});
        agent.record(json!({"type": "assistant", "message": {"id": id, "content": [], "usage": usage}}));
    }
}

#[test]
fn the_receipt_has_the_turn_and_the_stats_count_each_token_once() {
    let server = Server::saying([Say::pass()]);
    let mut world = attended();
    world.set("CORRECTIONGUY_REVIEWER", "http").set("CORRECTIONGUY_BASE_URL", format!("{}/v1", server.url));
    world.set("CORRECTIONGUY_MODEL", "m1");
    let terminal = Terminal::open(&world, "one");
    reply(&terminal.agent, "a", 9000);
    terminal.agent.write("cart.py", GUESS);
    reply(&terminal.agent, "b", 0);
    terminal.stop("Done.");
    terminal.settle();
    let next = terminal.prompt("Add a tax.");
    assert!(notice(&next).ends_with("110 tokens, the agent 11,000"), "{next}");
    reply(&terminal.agent, "c", 10_000);
    terminal.agent.write("tax.py", "tax = 20\n");
    terminal.stop("Added.");
    terminal.settle();
    assert!(terminal.status().ends_with("110 tokens, the agent 11,000"), "{}", terminal.status());
    let tokens = world.cg(&["stats", "--json"]).json()["tokens"].take();
    assert_eq!(
        (&tokens["stop"], &tokens["agent"], &tokens["percent_of_agent"]),
        (&json!(220), &json!(22_000), &json!(1.0))
    );
    assert!(
        world
            .cg(&["stats"])
            .out
            .contains("22,000 tokens of its own, and the reviews of those sessions used 1% as many")
    );
}
