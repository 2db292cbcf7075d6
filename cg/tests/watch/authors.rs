//! A reviewer objects to a line that the agent did not write. That must not block.

use crate::agent::*;
use crate::support::{self, World};
use serde_json::json;

const THEIRS: &str = "their_line = 1";
const ADD_THEIRS: &str = "echo 'their_line = 1' >> cart.py";

fn shop() -> World {
    let world = reviewed();
    world.sh("printf 'a = 1\\nb = 2\\n' > cart.py; git add .; git commit -qm cart");
    world
}

/// An installer may change any file, so it is among the steps.
fn installs_and_works(agent: &Agent) {
    agent.shell("npm install", "added 3 packages");
    agent.write("ship.py", "cost_by_agent = 5\n");
}

/// With and without the file's name, and against the agent's own line, which must still block.
#[track_caller]
fn assert_only_own_line_blocks(agent: &Agent) {
    for (quote, file, should_block) in
        [(THEIRS, Some("cart.py"), false), (THEIRS, None, false), ("cost_by_agent = 5", None, true)]
    {
        agent.sh("cat cart.py");
        answer(agent.world, &finding("block", "Remove it.", quote, file));
        assert_eq!(
            blocks(&agent.stop("Done.")),
            should_block,
            "{quote} in {file:?}:\n{}",
            asked(agent.world).pop().unwrap()
        );
    }
    assert!(!section(&asked(agent.world).pop().unwrap(), "diff").contains(&format!("+{THEIRS}")));
}

#[test]
fn a_hand_edit_after_esc() {
    for is_dated in [true, false] {
        let world = shop();
        let agent = if is_dated { Agent::dated(&world, "one") } else { Agent::at_work(&world) };
        installs_and_works(&agent);
        agent.interrupt();
        agent.meanwhile(ADD_THEIRS);
        agent.prompt("Go on.");
        assert_only_own_line_blocks(&agent);
    }
}

#[test]
fn a_hand_edit_before_one_of_our_own_commands() {
    for command in ["/correctionguy status", "/correctionguy resume", "/correctionguy list"] {
        let world = shop();
        let agent = Agent::dated(&world, "one");
        installs_and_works(&agent);
        agent.between_turns(ADD_THEIRS);
        agent.prompt(command);
        agent.sh("echo 'c = 3' >> cart.py");
        assert_only_own_line_blocks(&agent);
    }
}

#[test]
fn a_hand_edit_while_a_dev_server_runs() {
    let world = shop();
    let agent = Agent::dated(&world, "one");
    agent.shell("npm run dev", "Command running in background with ID: b1.");
    installs_and_works(&agent);
    agent.say("Done.");
    agent.hook("Stop", json!({"last_assistant_message": "Done.", "background_tasks": [{"status": "running"}]}));
    agent.meanwhile(ADD_THEIRS);
    agent.prompt("Go on.");
    assert_only_own_line_blocks(&agent);
}

#[test]
fn a_hand_edit_21_turns_ago() {
    let world = shop();
    let agent = Agent::dated(&world, "one");
    installs_and_works(&agent);
    agent.between_turns(ADD_THEIRS);
    for _ in 0..21 {
        agent.prompt("Go on.");
        agent.shell("npm install", "up to date");
        agent.stop("Done.");
    }
    agent.prompt("Go on.");
    assert_only_own_line_blocks(&agent);
}

#[test]
fn a_hand_edit_in_a_file_that_the_agent_also_edits() {
    let world = shop();
    let agent = Agent::dated(&world, "one");
    installs_and_works(&agent);
    agent.edit("cart.py", "a = 1", "a = 10");
    agent.between_turns(ADD_THEIRS);
    agent.prompt("Go on.");
    agent.sh("sed -i.bak 's/b = 2/b = 20/' cart.py && rm cart.py.bak");
    assert_only_own_line_blocks(&agent);
    let brief = asked(&world).pop().unwrap();
    assert!(brief.contains("  -a = 1\n  -b = 2\n  +a = 10\n  +b = 20\n   their_line = 1\n"), "{brief}");
}

#[test]
fn a_hand_edit_while_the_agent_thinks() {
    let world = shop();
    let agent = Agent::dated(&world, "one");
    installs_and_works(&agent);
    agent.edit("cart.py", "a = 1", "a = 10");
    agent.meanwhile(ADD_THEIRS);
    assert_only_own_line_blocks(&agent);
}

#[test]
fn the_users_own_shell_command() {
    let world = shop();
    let agent = Agent::dated(&world, "one");
    installs_and_works(&agent);
    agent.stop("Done.");
    agent.record(
        json!({"type": "user", "uuid": "u1", "message": {"content": format!("<bash-input>{ADD_THEIRS}</bash-input>")}}),
    );
    agent.meanwhile(ADD_THEIRS);
    agent.append("user", "<bash-stdout></bash-stdout>".into());
    agent.prompt("Go on.");
    assert_only_own_line_blocks(&agent);
}

#[test]
fn another_session_in_the_same_folder() {
    for by_shell in [true, false] {
        let world = shop();
        let agent = Agent::dated(&world, "one");
        let other = Agent::dated(&world, "two");
        agent.call_doing("Bash", json!({"command": "npm install"}), || {
            if by_shell {
                other.sh(ADD_THEIRS)
            } else {
                other.edit("cart.py", "b = 2\n", "b = 2\ntheir_line = 1\n")
            };
            "added 3 packages".into()
        });
        installs_and_works(&agent);
        assert_only_own_line_blocks(&agent);
    }
}

#[test]
fn the_other_branch_in_a_merge_with_a_conflict() {
    for commits in [true, false] {
        let world = shop();
        world.sh("git checkout -qb other; printf 'a = 3\\nb = 2\\n\\n\\n\\n\\ntheir_line = 1\\n' > cart.py; git commit -qam theirs; git checkout -q main");
        world.sh("printf 'a = 4\\nb = 2\\n' > cart.py; git commit -qam ours");
        let agent = Agent::dated(&world, "one");
        agent.sh("git merge other || true");
        agent.write("cart.py", "a = 7\nb = 2\n\n\n\n\ntheir_line = 1\n");
        commits.then(|| agent.sh("git commit -qam merged"));
        installs_and_works(&agent);
        assert_only_own_line_blocks(&agent);
        assert!(asked(&world)[0].contains("+a = 7"));
    }
}

#[test]
fn another_branch_that_is_squashed_in_or_a_stash_that_is_popped() {
    for (before, command) in [
        ("git checkout -qb other; git commit -qam theirs; git checkout -q main", "git merge -q --squash other"),
        ("git stash -q", "git stash pop -q"),
    ] {
        let world = shop();
        world.sh(&format!("{ADD_THEIRS}; {before}"));
        let agent = Agent::dated(&world, "one");
        agent.sh(command);
        installs_and_works(&agent);
        finds(&world, "block", THEIRS);
        assert!(!blocks(&agent.stop("Done.")), "{command}");
    }
}

#[test]
fn uncommitted_work_beside_2050_untracked_files() {
    let world = shop();
    (0..2050).for_each(|number| support::write(&world.project.join(format!("a/{number}.txt")), number.to_string()));
    world.sh(ADD_THEIRS);
    let agent = Agent::dated(&world, "one");
    installs_and_works(&agent);
    assert_only_own_line_blocks(&agent);
}

#[test]
fn uncommitted_work_after_the_agents_git_init() {
    let world = shop();
    world.sh(&format!("rm -rf .git; {ADD_THEIRS}"));
    let agent = Agent::dated(&world, "one");
    agent.sh("git init -q && git add . && git commit -qm first");
    installs_and_works(&agent);
    assert_only_own_line_blocks(&agent);
}

#[test]
fn uncommitted_work_on_resuming_a_session_that_was_pruned() {
    let world = shop();
    let agent = Agent::dated(&world, "one");
    installs_and_works(&agent);
    agent.between_turns(ADD_THEIRS);
    std::fs::remove_dir_all(world.data().join("sessions")).unwrap();
    agent.start("resume");
    agent.prompt("Go on.");
    assert_only_own_line_blocks(&agent);
}

#[test]
fn uncommitted_work_at_a_stop_before_any_snapshot() {
    let world = shop();
    let agent = Agent::dated(&world, "one");
    agent.meanwhile(ADD_THEIRS);
    let session = std::fs::read_dir(world.data().join("sessions")).unwrap().next().unwrap().unwrap().path();
    std::fs::remove_dir_all(session.join("snapshots")).unwrap();
    installs_and_works(&agent);
    assert!(notice(&agent.stop("Done.")).contains("could not be recorded"));
    assert!(!notice(&agent.stop("All done.")).contains("could not be recorded"));
    assert_only_own_line_blocks(&agent);
}

#[test]
fn a_file_that_the_user_deletes_before_the_agent_writes_beside_it() {
    let world = shop();
    world.sh("echo 'their_line = 1' > old.py; git add .; git commit -qm old");
    let agent = Agent::dated(&world, "one");
    agent.meanwhile("rm old.py");
    agent.sh("sed -i s/2/3/ cart.py");
    finds(&world, "block", THEIRS);
    assert!(!blocks(&agent.stop("Done.")), "{}", asked(&world).pop().unwrap());
}

#[test]
fn a_hand_edit_that_the_agent_stashes_and_pops() {
    let world = shop();
    let agent = Agent::dated(&world, "one");
    agent.meanwhile(ADD_THEIRS);
    agent.sh("git stash -u && git stash pop");
    finds(&world, "block", THEIRS);
    assert!(!blocks(&agent.stop("Done.")), "{}", asked(&world).pop().unwrap());
}

#[test]
fn uncommitted_work_in_a_file_that_the_agent_moves_and_edits() {
    let world = shop();
    world.sh(ADD_THEIRS);
    let agent = Agent::dated(&world, "one");
    agent.sh("git mv cart.py basket.py");
    agent.edit("basket.py", "a = 1", "cost_by_agent = 5");
    finds(&world, "block", THEIRS);
    assert!(!blocks(&agent.stop("Done.")), "{}", asked(&world).pop().unwrap());
    let brief = agent.brief();
    assert!(brief.contains("basket.py (moved from cart.py"), "{brief}");
    assert!(brief.contains("-a = 1\n  +cost_by_agent = 5"), "{brief}");
}

#[test]
fn the_agents_edit_follows_its_file_when_the_user_moves_that() {
    let world = shop();
    let agent = Agent::dated(&world, "one");
    agent.edit("cart.py", "a = 1", "cost_by_agent = 5");
    agent.between_turns("git mv cart.py basket.py");
    agent.prompt("Go on.");
    let brief = agent.brief();
    let diff = section(&brief, "diff");
    assert!(diff.contains("-a = 1\n  +cost_by_agent = 5"), "{diff}");
    assert!(diff.contains("basket.py"), "{diff}");
    assert!(!diff.contains("deleted"), "{diff}");
}
