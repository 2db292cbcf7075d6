//! A reviewer's scripts.

use super::*;

const PROBE: &str = "grep -q 'rate = 20' cart.py || { echo WRONG RATE; exit 1; }";

fn says(answer: &Value) -> String {
    format!("cat <<'END'\n{answer}\nEND")
}

fn with_probe(failure: &str, probe: &str) -> String {
    says(
        &json!({"findings": [{"failure": failure, "severity": "block", "correction": "Restore the rate.", "quote": "rate = 500", "file": "cart.py", "probe": probe, "expect": "WRONG RATE"}]}),
    )
}

/// The reviewer's first answer, and all its later ones.
fn answers(world: &World, first: &str, later: &str) {
    answer(world, &format!("if test -e '{}'; then\n{later}\nelse\n{first}\nfi", world.scratch("asked/1").display()));
}

#[test]
fn a_probe_proves_a_fault_blocks_again_with_no_model_and_then_closes_it() {
    let Some(world) = shop() else { return };
    answer(&world, &with_probe("regression", PROBE));
    let agent = Agent::dated(&world, "one");
    breaks(&agent);
    let reply = agent.stop("Done.");
    assert!(reason(&reply).contains(&format!("$ {PROBE}\n    WRONG RATE")), "{reply}");
    assert!(world.cg(&["log"]).out.contains(PROBE));
    renames(&agent);
    assert!(blocks(&agent.stop("It is done now.")));
    assert_eq!(asked(&world).len(), 1);
    agent.write("cart.py", "rate = 20 # not rate = 500\n");
    answer(
        &world,
        &says(
            &json!({"findings": [{"failure": "regression", "severity": "block", "correction": "Restore it.", "quote": "rate = 500"}]}),
        ),
    );
    assert!(!blocks(&agent.stop("Done.")));
    assert!(last_runs(&world).contains("closed since its probe now passes"));
}

#[test]
fn a_disputed_probe_goes_to_the_reviewer() {
    let Some(world) = shop() else { return };
    answers(&world, &with_probe("regression", PROBE), &says(&json!({"findings": []})));
    let agent = Agent::dated(&world, "one");
    breaks(&agent);
    assert!(blocks(&agent.stop("Done.")));
    assert!(!blocks(&agent.stop("That finding is wrong: you asked for the new rate.")));
    let told = last_runs(&world);
    assert!(told.contains("which the agent disputes") && told.contains("regression: "), "{told}");
}

#[test]
fn a_probe_that_now_fails_in_another_way_is_no_pass() {
    let Some(world) = shop() else { return };
    let probe = format!("! grep -q broken cart.py || exit 2; {PROBE}");
    answers(&world, &with_probe("regression", &probe), &says(&json!({"findings": []})));
    let agent = Agent::dated(&world, "one");
    breaks(&agent);
    assert!(blocks(&agent.stop("Done.")));
    agent.edit("cart.py", "500", "broken");
    assert!(notice(&agent.stop("Mended.")).contains("incomplete: the reviewer's test script for"));
}

#[test]
fn no_wording_closes_a_probe() {
    let Some(world) = shop() else { return };
    answers(&world, &with_probe("regression", PROBE), &says(&json!({"findings": []})));
    let agent = Agent::dated(&world, "one");
    breaks(&agent);
    assert!(blocks(&agent.stop("Done.")));
    renames(&agent);
    assert!(blocks(&agent.stop("Changed the rate, as requested.")));
    let reply = agent.stop("The rate is as requested.");
    assert!(!blocks(&reply) && notice(&reply).contains("left it broken"), "{reply}");
    agent.prompt("Rename it again.");
    renames(&agent);
    agent.stop("Renamed, as requested.");
    assert!(last_runs(&world).contains("WRONG RATE"));
    assert_eq!(world.cg(&["stats", "--json"]).json()["outcomes"]["fixed"], 0);
}

#[test]
fn a_probe_that_proves_nothing_goes_back_once() {
    let cases = [
        ("true", PROBE, "delivered", true),
        ("true", "true", "disproved", false),
        ("echo WRONG RATE; exit 1", "echo WRONG RATE; exit 1", "waiting", false),
        ("exit 3", "exit 3", "delivered", false),
        ("no-such-program", "no-such-program", "delivered", false),
    ];
    for (first, second, fate, is_proved) in cases {
        let Some(world) = shop() else { return };
        answers(&world, &with_probe("regression", first), &with_probe("regression", second));
        let agent = Agent::dated(&world, "one");
        breaks(&agent);
        assert_eq!(blocks(&agent.stop("Done.")), fate == "delivered", "{second}");
        assert_eq!(asked(&world).len(), 2);
        assert!(last_runs(&world).contains(&format!("$ {first}")));
        assert_eq!(fates(&world), [fate]);
        assert_eq!(world.cg(&["log"]).out.contains("Proved by"), is_proved);
    }
}

#[test]
fn only_a_regression_has_to_pass_before() {
    let Some(world) = shop() else { return };
    answer(&world, &with_probe("missed_requirement", "echo WRONG RATE; exit 1"));
    let agent = Agent::dated(&world, "one");
    breaks(&agent);
    assert!(blocks(&agent.stop("Done.")));
    let proof = &world.cg(&["log", "--json"]).json()["reviews"][0]["findings"][0]["proof"];
    assert_eq!(*proof, json!({"command": "echo WRONG RATE; exit 1", "output": "WRONG RATE", "before": null}));
}

#[test]
fn block_on_proof_makes_a_nudge_of_a_block_with_none() {
    for (script, should_block) in
        [(with_probe("regression", PROBE), true), (finding("block", "Restore it.", "rate = 500", None), false)]
    {
        let Some(mut world) = shop() else { return };
        answer(world.set("CORRECTIONGUY_BLOCK_ON", "proof"), &script);
        let agent = Agent::dated(&world, "one");
        breaks(&agent);
        assert_eq!(blocks(&agent.stop("Done.")), should_block);
    }
}

#[test]
fn with_probes_off_none_is_offered_or_run() {
    let Some(mut world) = shop() else { return };
    answer(world.set("CORRECTIONGUY_PROBES", "off"), &with_probe("regression", "true"));
    let agent = Agent::dated(&world, "one");
    breaks(&agent);
    assert!(blocks(&agent.stop("Done.")));
    assert!(!asked(&world)[0].contains("\"probe\""));
}
