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
        assert!(context(&batch).is_empty() && notice(&batch).contains("the next stop runs it again"), "{batch}");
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
