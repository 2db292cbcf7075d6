//! Recorded and documented payloads, and each host's exact replies.

use crate::agent::*;
use crate::support::{self, World, eventually};
use serde_json::{Value, json};

fn sample(world: &World, name: &str) -> Value {
    let text = std::fs::read_to_string(fixture("hosts").join(name))
        .unwrap()
        .replace("/home/user", world.home.to_str().unwrap());
    serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap()
}

fn cursor(world: &World, number: usize) -> Value {
    let files = support::files(&fixture("hosts/cursor"));
    let name = files
        .iter()
        .map(|path| path.file_name().unwrap().to_str().unwrap())
        .find(|name| name.starts_with(&format!("{number:02}-")))
        .unwrap();
    let payload = sample(world, &format!("cursor/{name}"));
    let event = payload["hook_event_name"].as_str().unwrap();
    let reply = world.hook("cursor", event, &payload);
    assert_eq!(world.hook("cursor", event, &payload), Value::Null, "{name} came twice");
    assert_eq!(world.hook("claude", "Stop", &payload), Value::Null, "{name} came through Claude's hooks");
    Agent::new(world, "idle").settle();
    reply
}

#[test]
fn the_whole_story_on_cursor() {
    let mut world = reviewed();
    world.set("CORRECTIONGUY_MONITOR_EVERY_BATCHES", 2);
    world.cg(&["remember", "A percentage discount is rounded to whole cents.", "--request", "Apply the discount"]).ok();
    finds(&world, "nudge", "cents - percentOff");
    support::write(&world.project.join("cart.js"), "return cents - percentOff;");
    let replies: Vec<_> = (1..=9).map(|number| cursor(&world, number)).collect();
    let context = |number: usize| replies[number - 1]["additional_context"].as_str().unwrap_or_default();
    assert!(context(1).contains("Changed the wrong place"), "{replies:?}");
    assert!(context(1).contains("whole cents"), "{replies:?}");
    assert!(context(7).contains("Apply the discount."), "{replies:?}");
    assert!(context(2).contains("reviewed by command"), "a notice rides with the prompt");
    let follow_up = replies[8]["followup_message"].as_str().unwrap();
    assert!(follow_up.contains("expected 900, got 990"));
    assert_eq!(replies[8].as_object().unwrap().len(), 1);
    assert_eq!(asked(&world).len(), 1, "the false claim needs no model");
    passes(&world);
    let mut echoed = sample(&world, "cursor/02-beforeSubmitPrompt.json");
    echoed["prompt"] = follow_up.into();
    world.hook("cursor", "beforeSubmitPrompt", &echoed);
    assert!((10..=15).all(|number| cursor(&world, number).is_null()));
    let last = asked(&world).pop().unwrap();
    assert!(last.contains("the test now passes"), "{last}");
    assert!(last.contains("request 1 of 1"), "{last}");
}

#[test]
fn a_false_claim_on_cursor_needs_no_reviewer_and_an_abort_is_not_reviewed() {
    let world = World::new();
    (1..=8).for_each(|number| drop(cursor(&world, number)));
    assert_eq!(world.hook("cursor", "stop", &sample(&world, "cursor/other-stop-aborted.json")), Value::Null);
    assert!(cursor(&world, 9)["followup_message"].is_string());
    let with_bom = std::fs::read(fixture("hosts/cursor/other-bom-no-workspace.json")).unwrap();
    world.cg_in(&world.project, &["hook", "cursor", "beforeSubmitPrompt"], &with_bom).ok();
    assert!(!world.stored().contains("not understood"));
}

#[test]
fn every_recorded_payload_is_understood_and_gets_only_fields_that_the_host_takes() {
    for host in ["claude", "codex"] {
        let world = World::new();
        for path in support::files(&fixture(&format!("hosts/{host}/hooks"))) {
            let payload = sample(&world, path.to_str().unwrap());
            let event = payload["hook_event_name"].as_str().unwrap();
            let reply = world.hook(host, event, &payload);
            let allowed: &[&str] = if event == "Stop" {
                &["decision", "reason", "systemMessage"]
            } else {
                &["hookSpecificOutput", "systemMessage"]
            };
            assert!(
                reply.as_object().into_iter().flatten().all(|(key, _)| allowed.contains(&key.as_str())),
                "{path:?}: {reply}"
            );
            assert!(reply["hookSpecificOutput"].is_null() || reply["hookSpecificOutput"]["hookEventName"] == event);
        }
        Agent::new(&world, "idle").settle();
        assert!(!world.stored().contains("ERROR"), "{host}");
        assert!(!world.stored().contains("not understood"), "{host}");
    }
}

#[test]
fn codex_routes_both_spawn_tools_and_counts_calls_as_batches() {
    let mut world = reviewed();
    world.config("[tiers.codex]\nsmall = 'tiny'\nmiddle = 'usual'\nlarge = 'huge'\n");
    world.set("CORRECTIONGUY_MONITOR_EVERY_BATCHES", 10);
    let codex =
        |event: &str, name: &str| world.hook("codex", event, &sample(&world, &format!("codex/hooks/{name}.json")));
    assert_eq!(codex("PreToolUse", "pre-tool-use-spawn-v2-model"), Value::Null);
    for name in ["pre-tool-use-spawn-v1-no-model", "pre-tool-use-spawn-v2-no-model"] {
        assert!(
            codex("PreToolUse", name)["hookSpecificOutput"]["permissionDecisionReason"]
                .as_str()
                .unwrap()
                .contains("tiny for search")
        );
    }
    (0..10).for_each(|_| drop(codex("PostToolUse", "post-tool-use-bash")));
    Agent::new(&world, "idle").settle();
    assert!(asked(&world).is_empty());
    codex("PostToolUse", "post-tool-use-bash");
    eventually("the monitor looks", || asked(&world).pop());
}

#[test]
fn pi_and_copilot_block_in_their_own_words_and_only_a_finished_turn() {
    let world = World::new();
    let pi = |outcome| {
        world.hook(
            "pi",
            "agent_before_settle",
            &json!({"session_id": "p", "outcome": outcome, "transcript_path": fixture("hosts/pi/false-done.jsonl")}),
        )
    };
    assert_eq!(pi("error"), Value::Null);
    let reply = pi("completed");
    assert!(reply["block"].is_string());
    assert!(reply["notice"].as_str().unwrap().contains("/skill:actually"));
    let events = std::fs::read_to_string(fixture("hosts/copilot/false-done.jsonl")).unwrap();
    support::write(&world.scratch("events.jsonl"), &events[..events.rfind("{\"type\":\"user.message").unwrap()]);
    let reply =
        world.hook("copilot", "agentStop", &json!({"sessionId": "c", "transcriptPath": world.scratch("events.jsonl")}));
    assert!(blocks(&reply), "{reply}");
    assert!(reply["progress"].as_str().unwrap().contains("Sent the agent back"), "{reply}");
    assert_eq!(reply.as_object().unwrap().len(), 3, "{reply}");
}

#[test]
fn geminis_recorded_session_is_blocked_with_or_without_its_transcript() {
    for has_transcript in [true, false] {
        let world = World::new();
        let recorded = std::fs::read_to_string(fixture("hosts/gemini/false-done.hooks.jsonl")).unwrap();
        let replies = recorded.replace("/home/user", world.home.to_str().unwrap());
        let replies = replies.lines().map(|line| {
            let mut payload: Value = serde_json::from_str(line).unwrap();
            if has_transcript {
                payload["transcript_path"] = json!(fixture("hosts/gemini/false-done.jsonl"));
            }
            world.hook("gemini", payload["hook_event_name"].as_str().unwrap(), &payload)
        });
        let [block] = &Vec::from_iter(replies.filter(blocks))[..] else { panic!("{has_transcript}") };
        assert!(notice(block).contains("`unittest` failed"), "the user sees only this: {block}");
        Agent::new(&world, "idle").settle();
    }
}
