use super::{UV, with_flag};
use crate::agent::{Agent, notice, reviewed};
use crate::support::World;
use serde_json::{Value, json};

fn action(world: &World, line: &str) -> Value {
    world.cg(&["explain", "--json", "--run", line]).ok().json()["action"].take()
}

fn first(world: &World) -> Value {
    world.cg(&["list", "--json"]).ok().json()["corrections"][0].clone()
}

#[test]
fn a_bad_rule_is_refused_with_its_field_and_cause() {
    let world = reviewed();
    for (rule, cause) in [
        (r#"{"on":"run","run":["a"],"action":"block"}"#, "`action`: it must be one of remind, deny, forbid"),
        (r#"{"on":"write","text":"(?=a)","action":"deny"}"#, "`text`: in `(?=a)`, look-around"),
        (r#"{"on":"write","path":["[a"],"action":"deny"}"#, "`path`: in `[a`, unclosed"),
        (r#"{"on":"run","run":["a && b"],"action":"deny"}"#, "`run`: in `a && b`, `&&` has no place"),
        (r#"{"on":"run","run":["a"],"unless":{"rn":["b"]},"action":"deny"}"#, "`unless.rn`: there is no such field"),
        (r#"{"on":"run","run":[1],"action":"deny"}"#, "`run`: it must be a list of texts"),
        (r#"{"on":"run","action":"deny"}"#, "needs `run`"),
        ("{on: run}", "--rule is not JSON"),
    ] {
        let ran = world.cg(&["remember", UV, "--rule", rule]);
        assert_eq!(ran.code, 2, "{rule}");
        assert!(ran.err.contains(cause), "{}", ran.err);
    }
    assert_eq!(first(&world), Value::Null);
}

#[test]
fn an_edit_keeps_the_number_and_holds_at_the_next_call() {
    let world = with_flag("--deny");
    assert_eq!(action(&world, "pip install a"), "deny");
    let said = world.cg(&["edit", "1", "Use uv alone.", "--forbid", "poetry add", "--protect", "uv.lock"]).ok().out;
    assert!(said.contains("It no longer refuses `pip install`."), "{said}");
    assert_eq!([action(&world, "pip install a"), action(&world, "poetry add a")], ["allow", "forbid"]);
    assert_eq!(world.cg(&["explain", "--json", "--write", "uv.lock"]).ok().json()["rules"][0]["id"], 1);
    world.cg(&["edit", "1", "--once"]).ok();
    assert_eq!(action(&world, "poetry add a"), "allow");
    world.cg(&["edit", "1", "--lasting", "--no-rules"]).ok();
    assert_eq!(first(&world)["rules"], json!([]));
}

#[test]
fn an_agents_shell_can_add_a_rule_and_weaken_none() {
    let mut world = with_flag("--deny");
    world.set("CLAUDECODE", 1);
    for line in [
        "edit 1 --no-rules", "edit 1 --once", "edit 1 Anything", "edit 1 --deny other", "edit 1 --global",
        "forget 1 --yes", "forget --project --yes", "forget --all --yes", "share 1", "pause", "remember x --global",
        "remember x --forbid ls",
    ] {
        let ran = world.cg(&line.split(' ').collect::<Vec<_>>());
        assert_eq!(ran.code, 2, "{line}");
        assert!(ran.err.contains(&format!("cg {line}` in a terminal")), "{}", ran.err);
    }
    world.cg(&["edit", "1", "--deny", "pip install", "--protect", "uv.lock"]).ok();
    assert_eq!(action(&world, "pip install a"), "deny");
}

#[test]
fn the_skill_does_all_of_it_with_no_cg_on_the_path() {
    let mut world = reviewed();
    world.set("CLAUDECODE", 1);
    let agent = Agent::at_work(&world);
    let typed = |words: &str| notice(&agent.prompt(&format!("/correctionguy {words}"))).to_owned();
    assert!(typed("remember Don't push with --force; $(touch x) --forbid 'git push --force'").contains("Saved #1"));
    assert_eq!(first(&world)["correction"], "Don't push with --force; $(touch x)");
    assert_eq!(first(&world)["origin"], "remembered");
    assert!(agent.is_refused("git push --force"));
    assert!(typed("edit 1 \"Never force.\" --global").contains("global"));
    assert!(typed("list").contains("#1 Never force."));
    assert!(typed("share #1").contains("text = \"Never force.\""));
    assert!(typed("edit 9 --once").contains("there is no correction #9"));
    assert!(typed("forget 1").contains("Deleted 1 correction"));
}

#[test]
fn an_export_carries_rules_reach_and_dates() {
    let world = reviewed();
    let rules = json!([{"on": "run", "run": ["pip install"], "action": "deny"}]);
    let lines = format!(
        "{}\n{}\n",
        json!({"correction": UV, "rules": rules, "global": true, "date": "2026-03-31"}),
        json!({"correction": "The other file.", "lasting": false}),
    );
    world.cg_in(&world.project, &["import", "-"], lines.as_bytes()).ok();
    let exported = world.cg(&["export"]).ok().out;
    let other = reviewed();
    other.cg_in(&other.project, &["import", "-"], exported.as_bytes()).ok();
    assert_eq!(other.cg(&["export"]).ok().out, exported);
    let listed = other.cg(&["list"]).ok().out;
    assert!(listed.contains("(2026-03-31, imported, global)\n   rule: refuses `pip install`"), "{listed}");
    assert!(listed.contains("one-off"));
}
