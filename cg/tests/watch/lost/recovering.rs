//! `cg recover`: which loss it takes, and what it leaves alone.

use super::*;

fn after_reset(world: &World) -> Agent<'_> {
    let agent = Agent::dated(world, "one");
    agent.sh("git reset -q --hard && git clean -qfd");
    agent.stop("Done.");
    agent
}

#[track_caller]
fn assert_refused(world: &World, args: &[&str], cause: &str) {
    let before = world.sh("git status --porcelain");
    let ran = world.cg(&[&["recover"], args].concat());
    assert!(ran.code == 2 && ran.out.is_empty() && ran.err.contains(cause), "{}", ran.err);
    assert_eq!(world.sh("git status --porcelain"), before);
}

#[test]
fn it_takes_the_latest_loss_or_each_named_paths_latest_from_any_session() {
    let world = afternoon();
    assert_refused(&world, &[], "nothing to recover");
    after_reset(&world);
    write(&world.project.join("docs/plan.md"), "Ship it on Monday.\n");
    let later = Agent::dated(&world, "two");
    later.sh("rm -r docs");
    later.stop("Done.");
    assert_refused(&world, &["notes.md", "typo.md"], "for typo.md. What was lost is docs/plan.md, notes.md, cart.py");
    apply(&world, "");
    assert_eq!([read(&world, "docs/plan.md"), read(&world, "notes.md")], ["Ship it on Monday.\n", ""]);
    assert_refused(&world, &[], "is back");
    let from_below = world.cg_in(&world.project.join("docs"), &["recover", "../notes.md"], b"").ok();
    assert!(from_below.out.contains("+++ b/notes.md") && from_below.err.contains("git -C"), "{}", from_below.err);
    apply(&world, ".");
    assert_eq!([read(&world, "cart.py"), read(&world, "notes.md")], [&format!("{CART}{TAX}"), NOTES]);
}

#[test]
fn a_target_that_exists_stops_all_of_the_writing() {
    let world = afternoon();
    after_reset(&world);
    assert_refused(&world, &["--to", "."], "cart.py exists already");
    write(&world.home.join("out/notes.md"), "mine");
    assert_refused(&world, &["--to", "../out"], "notes.md exists already");
    assert_refused(&world, &["--to", "../out/notes.md"], "notes.md exists already");
    assert_eq!(world.sh("ls ../out; cat ../out/*"), "notes.md\nmine");
    world.cg(&["recover", "cart.py", "--to", "../out"]).ok();
    assert_eq!(read(&world, "../out/cart.py"), format!("{CART}{TAX}"));
}

#[test]
fn work_that_was_done_since_the_loss_is_kept() {
    let world = afternoon();
    after_reset(&world);
    write(&world.project.join("cart.py"), format!("import os\n{CART}"));
    write(&world.project.join("notes.md"), "Written anew.\n");
    assert!(apply(&world, "").err.contains("notes.md has changed again in the same lines"));
    assert_eq!(read(&world, "cart.py"), format!("import os\n{CART}{TAX}"));
    assert_eq!(read(&world, "notes.md"), format!("<<<<<<< now\nWritten anew.\n=======\n{NOTES}>>>>>>> recovered\n"));
    assert_refused(&world, &[], "is back");
}

#[test]
fn after_escape_it_works_at_once_and_the_user_is_told_after_the_next_prompt() {
    let world = afternoon();
    let agent = Agent::dated(&world, "one");
    agent.sh("git checkout -q .");
    agent.interrupt();
    assert!(world.cg(&["recover"]).ok().out.contains("+def with_tax(net):"));
    agent.prompt("What have you done?");
    assert!(loss(&agent.shell("git status", "clean")).contains("cart.py (reverted)"));
    assert_eq!(loss(&agent.stop("I am sorry.")), "");
    apply(&world, "");
    assert_eq!(read(&world, "cart.py"), format!("{CART}{TAX}"));
}

#[test]
fn a_rename_a_deletion_and_an_empty_file_come_back_with_the_rest() {
    let world = afternoon();
    world.sh("git add .; git commit -qm all; git mv notes.md plan.md; git rm -q cart.py; touch __init__.py; echo Monday > todo");
    after_reset(&world);
    apply(&world, "");
    assert_eq!(world.sh("ls"), "__init__.py\nplan.md\ntodo\n");
}

#[test]
fn staged_work_outlasts_gits_pruning_and_a_large_file_many_turns() {
    let world = afternoon();
    let large = Vec::from_iter((0..5_000_000u32).map(|at| (at.wrapping_mul(2_654_435_761) >> 24) as u8));
    world.sh("git add .");
    write(&world.project.join("data.bin"), &large);
    let agent = after_reset(&world);
    world.sh("git gc -q --prune=now");
    for turn in 0..5 {
        agent.prompt("Next.");
        agent.sh(&format!("echo {turn} > {turn}"));
        agent.stop("Done.");
    }
    apply(&world, "");
    assert_eq!(read(&world, "notes.md"), NOTES);
    assert!(std::fs::read(world.project.join("data.bin")).unwrap() == large);
}

#[test]
fn it_works_with_no_repository_and_with_one_that_has_other_hashes_or_line_endings() {
    for setup in ["rm -rf .git", "rm -rf .git; git init -q --object-format=sha256", "git config core.autocrlf true"] {
        let world = afternoon();
        world.sh(&format!("{setup}; printf 'a\\0b' > logo.png; printf 'one\\r\\ntwo\\r\\n' > dos.txt"));
        let agent = Agent::dated(&world, "one");
        agent.sh("rm logo.png dos.txt");
        assert!(loss(&agent.stop("Done.")).contains("dos.txt (deleted), logo.png (deleted)"), "{setup}");
        apply(&world, "");
        assert_eq!([read(&world, "logo.png"), read(&world, "dos.txt")], ["a\0b", "one\r\ntwo\r\n"], "{setup}");
    }
}

#[test]
fn a_file_that_the_user_has_begun_anew_after_escape_is_kept() {
    let world = afternoon();
    let agent = Agent::dated(&world, "one");
    agent.sh("rm notes.md");
    agent.interrupt();
    agent.meanwhile("echo 'Written anew.' > notes.md");
    apply(&world, "");
    assert!(read(&world, "notes.md").contains("Written anew.") && read(&world, "notes.md").contains(NOTES));
}
