//! Which corrections are in view, where, and for how long.

use crate::agent::{Agent, asked, context, finds, notice, passes, reviewed, section};
use crate::support::World;
use serde_json::{Value, json};

const UV: &str = "Use uv, never pip.";

fn at_start(world: &World, folder: &str) -> String {
    let agent = Agent { folder: world.home.join(folder), ..Agent::new(world, &folder.replace('/', "-")) };
    context(&agent.start("startup")).to_owned()
}

fn import(world: &World, lines: impl Iterator<Item = Value>) {
    world
        .cg_in(&world.project, &["import", "-"], lines.map(|line| format!("{line}\n")).collect::<String>().as_bytes())
        .ok();
}

#[test]
fn the_agent_its_subagents_the_monitor_and_the_reviewer_get_it_whatever_the_work() {
    let mut world = reviewed();
    world.set("CORRECTIONGUY_MONITOR_EVERY_BATCHES", 1).cg(&["remember", UV]).ok();
    let agent = Agent::new(&world, "one");
    assert!(context(&agent.start("startup")).contains(UV));
    assert_eq!(context(&agent.prompt("Never pip? Get the docs building.")), "");
    assert!(context(&agent.hook("SubagentStart", json!({"agent_id": "a1"}))).contains(UV));
    assert!(context(&agent.start("compact")).contains(UV));
    agent.write("conf.py", "a = 1\n");
    agent.settle();
    agent.stop("Done.");
    assert_eq!(asked(&world).iter().filter(|brief| brief.contains(UV)).count(), 2);
    world.cg(&["remember", "Indent with tabs."]).ok();
    let news = context(&agent.prompt("Go on.")).to_owned();
    assert!(news.contains("Indent with tabs."));
    assert!(!news.contains(UV));
}

#[test]
fn the_most_repeated_and_the_newest_stand_and_search_serves_the_rest() {
    let world = reviewed();
    import(
        &world,
        [
            json!({"correction": "Invoices round half to even.", "at": 1}),
            json!({"correction": UV, "at": 2, "times": 3}),
        ]
        .into_iter(),
    );
    import(&world, (0..300).map(|n| json!({"correction": format!("Habit number {n} is to be kept."), "at": 1000 + n})));
    let agent = Agent::new(&world, "one");
    let start = context(&agent.start("startup")).to_owned();
    assert!((6500..7800).contains(&start.len()), "{}", start.len());
    assert!(start.find(UV).unwrap() < start.find("number 299").unwrap());
    assert!(!start.contains("Invoices"));
    assert!(context(&agent.prompt("Round the invoices")).contains("half to even"));
}

#[test]
fn a_rewind_takes_away_what_came_with_a_prompt() {
    let world = reviewed();
    import(&world, [json!({"correction": "Invoices round half to even.", "lasting": false})].into_iter());
    let agent = Agent::new(&world, "one");
    agent.start("startup");
    let ask = |id: &str, parent: &str| {
        let reply = agent.hook("UserPromptSubmit", json!({"prompt": "Round the invoices"}));
        agent.record(
            json!({"type": "user", "uuid": id, "parentUuid": parent, "message": {"content": "Round the invoices"}}),
        );
        agent.settle();
        context(&reply).to_owned()
    };
    agent.record(json!({"type": "user", "uuid": "a", "message": {"content": "Hello"}}));
    assert!(ask("b", "a").contains("half to even"));
    assert_eq!(ask("c", "b") + context(&agent.hook("PostToolBatch", json!({}))), "");
    assert!((ask("d", "a") + context(&agent.hook("PostToolBatch", json!({})))).contains("half to even"));
}

#[test]
fn a_project_is_found_again_after_a_rename_and_in_another_clone() {
    let world = reviewed();
    world.cg(&["remember", UV, "--deny", "pip install"]).ok();
    world.sh("git remote add origin git@git.invalid:team/shop.git");
    at_start(&world, "shop");
    world.sh("cd .. && for name in clone other; do git init -q $name; done && git clone -q shop local");
    world.sh("git -C ../clone remote add origin https://git.invalid/team/shop; git -C ../other remote add origin https://git.invalid/team/other");
    assert!(at_start(&world, "clone").contains(UV));
    assert!(at_start(&world, "local").contains(UV));
    assert!(!at_start(&world, "other").contains(UV));
    assert!(Agent { folder: world.home.join("clone"), ..Agent::new(&world, "clone") }.is_refused("pip install a"));
    assert!(!Agent { folder: world.home.join("other"), ..Agent::new(&world, "other") }.is_refused("pip install a"));
    assert!(world.cg_in(&world.home.join("clone"), &["remember", UV], b"").ok().out.contains("Strengthened #1"));

    world.sh("mkdir ../notes");
    world.cg_in(&world.home.join("notes"), &["remember", "Write short."], b"").ok();
    world.sh("mv ../notes ../papers");
    if world.home.metadata().unwrap().created().is_ok() {
        assert!(at_start(&world, "papers").contains("Write short."));
    }
    assert!(world.cg(&["list", "--all"]).ok().out.contains("notes (gone"));
}

#[test]
fn words_said_in_two_projects_are_offered_for_all() {
    let mut world = reviewed();
    world.sh("mkdir ../a ../b sub");
    world.cg(&["remember", UV]).ok();
    assert!(world.cg_in(&world.home.join("a"), &["remember", UV], b"").ok().out.contains("edit 2 --global"));
    assert!(!at_start(&world, "b").contains(UV));
    world.cg(&["edit", "2", "--global"]).ok();
    assert_eq!(at_start(&world, "shop").matches(UV).count(), 1);
    world.set("CORRECTIONGUY_SCOPE", "folder").cg(&["remember", "Only at the root."]).ok();
    let below = at_start(&world, "shop/sub");
    assert!(below.contains(UV));
    assert!(!below.contains("Only at the root."));
}

#[test]
fn an_override_stays_with_its_finding_unless_it_states_a_convention() {
    let world = reviewed();
    let agent = Agent::at_work(&world);
    agent.write("cart.py", "rate = 0.5 * total\n");
    finds(&world, "block", "rate = 0.5 * total");
    agent.stop("Done.");
    assert!(notice(&agent.prompt("/actually that's fine this once")).contains("in this session"));
    agent.prompt("/actually we always use tabs");
    passes(&world);
    assert!(section(&agent.brief(), "recorded_corrections").contains("fine this once"));
    world.sh("git add . && git commit -qm cart");

    for (name, line, is_met_again) in [("two", "other = 1\n", false), ("three", "rate = 0.5 * total\n", true)] {
        let later = Agent::dated(&world, name);
        later.write(&format!("{name}.py"), line);
        let brief = later.brief();
        assert_eq!(brief.contains("fine this once"), is_met_again);
        assert!(brief.contains("we always use tabs"));
    }
    assert!(!at_start(&world, "shop").contains("fine this once"));
}
