//! A break that a run has proved, when the files change before the agent can hear of it.

use super::*;
use crate::support::programs::add_sandbox;

/// Its check takes a moment, so that the files can change meanwhile.
fn shop() -> Option<World> {
    let mut world = attended();
    world.set("CORRECTIONGUY_REVIEWER", "none").set("CORRECTIONGUY_CHECKS", "sh check.sh");
    support::write(&world.project.join("cart.py"), "rate = 20\n");
    support::write(&world.project.join("check.sh"), "sleep 0.4; grep -q 'rate = 20' cart.py\n");
    world.sh("git add . && git commit -qm cart");
    add_sandbox(&world).map(|()| world)
}

fn with_break(world: &World) -> Terminal<'_> {
    let terminal = Terminal::open(world, "one");
    terminal.agent.write("cart.py", "rate = 500\nname = 'cart'\n");
    assert!(!blocks(&terminal.stop("Done.")));
    terminal
}

#[test]
fn it_is_run_again_on_the_files_as_they_are_and_wakes_the_agent_only_if_it_still_fails() {
    for (by_user, holds) in [("true", true), ("echo mine > notes.txt", true), ("sed -i s/500/20/ cart.py", false)] {
        let Some(world) = shop() else { return };
        let terminal = with_break(&world);
        world.sh(by_user);
        assert_eq!(terminal.settle().len(), usize::from(holds), "{by_user}");
        assert_eq!(fates(&world), [if holds { "delivered" } else { "held back: stale" }], "{by_user}");
    }
}

#[test]
fn after_an_edit_of_the_agents_it_is_left_to_the_next_stops_run() {
    for (new, holds) in [("rate = 20", false), ("rate = 499", true)] {
        let Some(world) = shop() else { return };
        let terminal = with_break(&world);
        terminal.prompt("Look at the rate.");
        assert_eq!(terminal.settle(), []);
        let batch = terminal.agent.edit("cart.py", "rate = 500", new);
        assert!(
            context(&batch).is_empty() && notice(&batch).contains("run again when the agent next finishes"),
            "{batch}"
        );
        terminal.stop("Changed.");
        assert_eq!(terminal.settle().len(), usize::from(holds), "{new}");
        assert_eq!(terminal.status().starts_with('✓'), !holds);
    }
}

#[test]
fn a_cancelled_run_is_made_up_for_against_the_code_from_before_both_turns() {
    let Some(world) = shop() else { return };
    let terminal = with_break(&world);
    kill_workers(&world);
    terminal.prompt("Add a note.");
    terminal.agent.write("notes.txt", "A note.\n");
    terminal.stop("Added.");
    let [(reason, _)] = &terminal.settle()[..] else { panic!("one wake") };
    assert!(reason.contains("sh check.sh"), "{reason}");
}

#[test]
fn a_break_that_was_only_put_aside_is_found_again() {
    let Some(world) = shop() else { return };
    let terminal = with_break(&world);
    world.sh("git stash -q && echo mine > notes.txt");
    assert_eq!(terminal.settle(), []);
    world.sh("git stash pop -q");
    terminal.prompt("What time is it?");
    terminal.stop("Noon.");
    assert_eq!(terminal.settle().len(), 1);
}

#[test]
fn an_edit_of_the_users_in_the_same_file_is_told_from_the_agents() {
    for (by_agent, by_user, is_agents) in [
        ("rate = 500\n", "echo '# mine' >> cart.py", true),
        ("rate = 20\nname = 1\n", "sed -i s/20/500/ cart.py", false),
    ] {
        let Some(world) = shop() else { return };
        let terminal = Terminal::open(&world, "one");
        terminal.agent.write("cart.py", by_agent);
        terminal.stop("Done.");
        kill_workers(&world);
        terminal.agent.meanwhile(by_user);
        terminal.prompt("What time is it?");
        terminal.stop("Noon.");
        assert_eq!(terminal.settle().len(), usize::from(is_agents), "{by_user}");
        assert!(!terminal.status().contains('✓'));
    }
}
