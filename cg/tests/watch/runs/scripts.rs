//! The reviewer's `run` tool.

use super::*;

fn reviews_with(world: &World, scripts: &[Value]) -> Vec<String> {
    let calls = Vec::from_iter(scripts.iter().map(|arguments| ("run", arguments.clone())));
    answer(world, &(looks_up(world, &calls) + r#"echo '{"findings":[]}'"#));
    let agent = Agent::dated(world, "one");
    breaks(&agent);
    assert!(!blocks(&agent.stop("Done.")));
    looked_up(world)
}

#[test]
fn a_script_runs_on_either_side_and_changes_nothing() {
    let Some(world) = shop() else { return };
    let script = "head -1 cart.py; rm cart.py; exit 3";
    let answers = reviews_with(&world, &[json!({"script": script}), json!({"script": script, "before": true})]);
    assert_eq!(answers, ["[exit 3]\n  rate = 500\n", "[exit 3]\n  rate = 20\n"]);
    assert!(asked(&world)[0].contains("Try your likeliest reason with `run`"));
    let by_hand = world.cg(&["review", "--run", "--tool", "run", &json!({"script": script}).to_string()]).ok();
    assert_eq!(by_hand.out, answers[0]);
    assert!(world.project.join("cart.py").exists());
}

#[test]
fn it_is_offered_only_where_probes_are() {
    let Some(mut world) = shop() else { return };
    let answers = reviews_with(world.set("CORRECTIONGUY_PROBES", "off"), &[json!({"script": "ls"})]);
    assert!(answers[0].contains("not offered") && !asked(&world)[0].contains("`run`"));
}

#[test]
fn git_works_for_a_script_but_gives_it_no_secret() {
    let dump = "cat .env.test; git cat-file --batch-all-objects --batch | grep -a canary | sed 's/./& /g'; git log --format=%s";
    for (history, has_git) in [
        ("true", true),
        ("git add .env.test; git commit -qm test", false),
        ("git add .env.test; git commit -qm test; git rm -q .env.test; git commit -qm gone; git gc -q", false),
        ("git add .env.test; git reset -q", true),
    ] {
        let Some(world) = shop() else { return };
        world.sh(&format!("echo a canary > .env.test; {history}"));
        let answer = reviews_with(&world, &[json!({"script": dump})]).remove(0);
        assert!(!answer.replace(' ', "").contains("canary"), "{history}: {answer}");
        assert_eq!(answer.contains("  cart\n"), has_git, "{history}: {answer}");
    }
}
