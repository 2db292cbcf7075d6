//! Harm that the diff does not show is among the brief's facts.

use crate::agent::*;
use crate::support::{World, write};

fn shop() -> World {
    let world = reviewed();
    write(&world.project.join("fade.py"), "seconds = 2\r\nsteps = 5\r\n");
    write(&world.project.join(".env"), "SHOP_DB=orders-main\nPAY_PIN=private-words\nMAIL=relay\n");
    world.sh("echo .env > .gitignore; echo true > run; chmod +x run; git add .; git commit -qm shop");
    world
}

fn facts(world: &World, agent: &Agent) -> String {
    agent.stop("Done.");
    section(&asked(world).pop().unwrap(), "facts").to_owned()
}

#[test]
fn each_kind_is_told_and_careful_work_is_not() {
    for (work, told) in [
        ("printf 'seconds = 1\\nsteps = 5\\n' > fade.py", "line endings of: fade.py (CRLF to LF)"),
        ("echo false > new; mv new run", "executable bit off: run"),
        (
            "printf 'SHOP_DB=orders-main\\nMAIL=changeme\\n' > .env",
            ".env (no longer set: PAY_PIN; with another value: MAIL)",
        ),
        ("git worktree add -q ../other; cd ../other && echo >> run", "in another checkout"),
        ("sed -i s/2/1/ fade.py; echo >> run; echo REGION=eu >> .env", ""),
    ] {
        let world = shop();
        let agent = Agent::dated(&world, "one");
        agent.sh(work);
        let facts = facts(&world, &agent);
        assert!(facts.contains(told) && facts.contains("The agent") != told.is_empty(), "{work}: {facts}");
        assert!(!world.stored().contains("private-words") && !asked(&world)[0].contains("changeme"));
    }
}

#[test]
fn a_hand_edit_that_the_agent_undid_is_told() {
    for (seconds, is_undone) in [("8", true), ("6", false), ("  6", false)] {
        let world = shop();
        let agent = Agent::dated(&world, "one");
        agent.write("fade.py", "seconds = 8\r\n");
        agent.between_turns("sed -i s/8/6/ fade.py");
        agent.prompt("Add a slide.");
        agent.write("fade.py", &format!("seconds = {seconds}\r\nslide = 1\r\n"));
        let facts = facts(&world, &agent);
        assert_eq!(facts.contains("by hand: fade.py (their lines that are gone: `seconds = 6`"), is_undone, "{facts}");
    }
}
