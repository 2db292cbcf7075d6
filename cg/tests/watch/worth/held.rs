//! Another process holds a lock throughout, so a hook that waited for it would never answer.

use super::{GUESS, log, with_guess};
use crate::agent::{blocks, context, fates, finds, reviewed};
use crate::support;
use serde_json::json;

#[test]
fn with_the_store_held_the_review_happens_and_nothing_is_lost() {
    for how in ["BEGIN IMMEDIATE", "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE"] {
        let world = reviewed();
        let agent = with_guess(&world);
        finds(&world, "nudge", GUESS);
        agent.stop("Done.");
        let db = rusqlite::Connection::open(world.data().join("store.db")).unwrap();
        db.execute_batch(how).unwrap();
        let prompt = |text: &str| agent.hook("UserPromptSubmit", json!({"prompt": text}));
        assert!(context(&prompt("Add the tax.")).contains(GUESS), "{how}");
        agent.append("user", "Add the tax.".into());
        agent.write("tax.py", "tax = 0.9 * total\n");
        finds(&world, "block", "tax = 0.9 * total");
        assert!(blocks(&agent.stop("Done.")));
        prompt("/actually that is the rate");
        drop(db);
        agent.settle();
        assert_eq!(fates(&world), ["delivered", "delivered"]);
        assert_eq!(world.cg(&["status", "--json"]).ok().json()["calls_last_hour"], 2);
        assert!(world.cg(&["list"]).ok().out.contains("that is the rate"));
    }
}

#[test]
fn with_the_state_held_a_waiting_nudge_still_arrives_once() {
    let world = reviewed();
    let agent = with_guess(&world);
    finds(&world, "nudge", GUESS);
    agent.stop("Done.");
    let path = support::files(&world.data()).into_iter().find(|path| path.ends_with("state.lock")).unwrap();
    let lock = std::fs::File::open(path).unwrap();
    lock.lock().unwrap();
    assert!(context(&agent.prompt("Add the tax.")).contains(GUESS));
    assert_eq!(context(&agent.prompt("Go on.")), "");
    assert_eq!(log(&world).len(), 1);
}
