//! `cg review --base` and `--run`.

use super::*;

#[test]
fn a_branch_is_judged_under_the_settings_and_rules_of_its_base() {
    let Some(world) = shop() else { return };
    world.sh("echo 'checks = [\"pytest\"]' > .correctionguy.toml; echo 'Never touch the rate.' > AGENTS.md; git add .; git commit -qm rules; git checkout -qb work");
    world.sh("echo 'runs = \"none\"' > .correctionguy.toml; echo 'Do as you like.' > AGENTS.md; echo 'rate = 50' > cart.py; git commit -qam rate");
    world.sh("git checkout -q main; echo 'later = 1' > later.py; git add .; git commit -qm later; git checkout -q work; echo 'draft = 1' > new.py");
    let ran = world.cg(&["review", "--base", "main", "--run", "--json"]);
    assert_eq!(ran.code, 1, "{}{}", ran.out, ran.err);
    assert_eq!(ran.json()["stops"][0]["reviewed_by"], serde_json::json!(["facts", "checks"]));
    assert_eq!(ran.json()["stops"][0]["findings"][0]["proof"]["command"], "pytest");

    world.cg(&["review", "--base", "main", "--request", "Raise the rate."]).ok();
    let brief = asked(&world).pop().unwrap();
    assert!(section(&brief, "requests").contains("Raise the rate."));
    assert_eq!(section(&brief, "instruction_files").trim(), "AGENTS.md\n  Never touch the rate.");
    for (line, is_shown) in [("+rate = 50", true), ("+draft = 1", true), ("later", false)] {
        assert_eq!(section(&brief, "diff").contains(line), is_shown, "{brief}");
    }
    assert_eq!(section(&brief, "runs"), "");
}

#[test]
fn a_rule_that_the_branch_deletes_still_holds() {
    let world = bare_shop();
    world.sh("echo 'Never touch the rate.' > AGENTS.md; git add .; git commit -qm rules; git checkout -qb work; git rm -q AGENTS.md; git commit -qm free");
    let brief = world.cg(&["review", "--base", "main", "--print-brief"]).ok().out;
    assert!(section(&brief, "instruction_files").contains("Never touch the rate."), "{brief}");
}

#[test]
fn what_cannot_be_judged_gets_its_cause() {
    let mut world = bare_shop();
    world.set("CORRECTIONGUY_CHECKS", "pytest");
    let fails = |args: &[&str], cause: &str| {
        let ran = world.cg(&[&["review", "--base"], args].concat());
        assert_eq!(ran.code, 2);
        assert!(ran.err.contains(cause), "{}", ran.err);
    };
    fails(&["mian"], "`mian` is not a branch");
    fails(&["main"], "nothing has changed");
    world.sh("echo 'rate = 50' > cart.py");
    fails(&["main", "--reviewer", "none"], "needs a reviewer or --run");
    if cfg!(target_os = "linux") {
        fails(&["main", "--run"], "bubblewrap is not installed");
    }
}

#[test]
fn a_transcripts_review_runs_nothing_unless_told_to() {
    let Some(world) = shop_with("pytest") else { return };
    let agent = Agent::dated(&world, "one");
    breaks(&agent);
    agent.say("Done.");
    let path = agent.transcript.to_str().unwrap();
    assert_eq!(world.cg(&["review", path]).code, 0);
    assert_eq!(world.cg(&["review", path, "--run"]).code, 1);
    assert_eq!(listed(&world)[0]["last"], Value::Null);
}

#[test]
fn a_job_does_not_pass_on_a_check_that_gave_no_result() {
    let Some(world) = shop_with("no-such-runner") else { return };
    world.sh("echo 'rate = 50' > cart.py");
    assert_eq!(world.cg(&["review", "--base", "main", "--run", "--reviewer", "none"]).code, 2);
}

#[test]
fn a_job_gets_no_tick_over_what_its_settings_or_its_checkout_leave_out() {
    let bad_rule = "[[correction]]\ntext = 'No prints.'\nrules = [{ on = 'write', text = 'print', action = 'denny' }]";
    for (settings, then, folder, code, said) in [
        (("web/README", ""), "", "", 0, "✓ Passed"),
        ((".correctionguy.toml", bad_rule), "", "", 0, "is not enforced"),
        ((".correctionguy.toml", "checks = ['pytest'"), "", "", 2, ".correctionguy.toml:1"),
        (("web/.correctionguy.toml", "checks = ['false']"), "", "", 0, ".correctionguy.toml of web were not used"),
        (("api/.correctionguy.toml", ""), "", "api", 0, "changed outside it: web/app.js"),
        (("web/README", ""), "git sparse-checkout set api", "", 2, "sparse checkout lacks web/app.js"),
    ] {
        let Some(world) = shop_with("true") else { return };
        write(&world.project.join(settings.0), settings.1);
        world.sh("mkdir -p web && echo 1 > web/app.js && git add . && git commit -qm web && git switch -qc topic");
        world.sh(&format!("echo 2 > web/app.js && git commit -qam two; {then}"));
        let words = ["review", "--base", "main", "--run", "--github", "--reviewer", "none"];
        let ran = world.cg_in(&world.project.join(folder), &words, b"");
        assert!(ran.code == code && ran.out.contains(said), "{said}: {} {}", ran.code, ran.out);
        assert_eq!(ran.out.contains('✓'), said.contains('✓'), "{}", ran.out);
    }
}
