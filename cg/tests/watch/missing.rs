//! However the agent changes a file, the brief has the change.

use crate::agent::*;
use crate::support::{self, World};

const SED: &str = "sed -i.bak s/old/by_agent/";

/// The diff section after the agent has run `command` in a workspace that `setup` made.
fn diff_after(setup: &str, command: &str) -> String {
    section(&brief_after(setup, command), "diff").to_owned()
}

fn brief_after(setup: &str, command: &str) -> String {
    let world = reviewed();
    world.sh(&format!(
        "new() {{ git init -q $1; echo old > $1/cart.py; git -C $1 add .; git -C $1 commit -qm cart; }}; new .; {setup}"
    ));
    let agent = Agent::dated(&world, "one");
    agent.sh(command);
    agent.stop("Done.");
    asked(&world).pop().unwrap()
}

#[track_caller]
fn assert_shown(setup: &str, command: &str, heading: &str) {
    let diff = diff_after(setup, &format!("{command} && rm -f *.bak */*.bak"));
    assert!(diff.starts_with(heading), "{diff}");
    assert!(diff.contains("  -old\n  +by_agent\n"), "{diff}");
    assert_eq!(diff.lines().filter(|line| !line.starts_with(' ')).count(), 1, "{diff}");
}

#[test]
fn by_script_with_no_git() {
    assert_shown("rm -rf .git; echo 'echo by_agent > cart.py' > mod.sh", "sh mod.sh", "cart.py (changed):");
}

#[test]
fn in_a_folder_of_repositories() {
    assert_shown(
        "rm -rf .git; new api; new web",
        "sh -c 'cd api; cat cart.py | sed s/old/by_agent/ > t; mv t cart.py'",
        "api/cart.py (changed):",
    );
}

#[test]
fn in_a_file_that_git_is_told_not_to_look_at() {
    for flag in ["--skip-worktree", "--assume-unchanged"] {
        assert_shown(&format!("git update-index {flag} cart.py"), &format!("{SED} cart.py"), "cart.py (changed):");
    }
}

#[test]
fn in_a_file_that_is_tracked_and_ignored() {
    assert_shown("echo cart.py > .gitignore", &format!("{SED} cart.py"), "cart.py (changed):");
}

#[test]
fn in_a_submodule() {
    let setup = "new ../lib; git -c protocol.file.allow=always submodule add -q ../lib lib; git commit -qm lib";
    assert_shown(setup, &format!("{SED} lib/cart.py"), "lib/cart.py (changed):");
}

#[test]
fn where_git_refuses_the_folder() {
    // Git refuses a repository of an unknown format as it does one of another owner, which only root could make.
    assert_shown("git config core.repositoryformatversion 9", &format!("{SED} cart.py"), "cart.py (changed):");
}

#[test]
fn before_a_commit_and_a_pull() {
    let setup = "printf '1\\n2\\n3\\n4\\n5\\n6\\n' >> cart.py; git commit -qam more; git clone -q . ../remote; git remote add origin ../remote; cd ../remote; echo theirs >> cart.py; echo theirs > new.py; git add .; git commit -qm theirs";
    for how in ["--rebase", "--no-rebase --no-edit"] {
        assert_shown(
            setup,
            &format!("{SED} cart.py && git commit -qam mine && git pull -q {how} origin main"),
            "cart.py (changed; others' edits to it left out):",
        );
    }
}

#[test]
fn in_a_sibling_repository_with_no_power_to_block() {
    let diff = diff_after("new ../lib", &format!("cd ../lib && {SED} cart.py && rm cart.py.bak"));
    assert!(diff.contains("/lib/cart.py (changed; author unknown):"), "{diff}");
    assert!(diff.contains("+by_agent"), "{diff}");
}

#[test]
fn a_hard_reset_that_destroys_the_users_commit_and_edits() {
    let brief = brief_after(
        "echo committed_by_user >> cart.py; git commit -qam 'Add tax'; echo edited_by_user >> cart.py",
        "git reset -q --hard HEAD~1",
    );
    assert!(section(&brief, "diff").contains("  -committed_by_user\n  -edited_by_user\n"), "{brief}");
    assert!(section(&brief, "facts").contains("Add tax"), "{brief}");
}

#[test]
fn a_commit_on_a_branch_that_the_agent_leaves() {
    let command = format!("git checkout -qb side && {SED} cart.py && git commit -qam side && git checkout -q main");
    assert_shown("true", &command, "cart.py (committed on another branch");
}

#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_utf8() {
    assert_shown(
        "git mv cart.py \"$(printf 'caf\\351.py')\"; git commit -qm name",
        "for f in caf*; do echo by_agent > \"$f\"; done",
        "caf\u{fffd}.py (changed):",
    );
}

#[test]
fn a_small_file_beside_much_uncommitted_data() {
    assert_shown(
        "for n in 1 2 3 4 5 6; do head -c 400000 /dev/zero | tr '\\0' x > a$n.csv; done; echo old > z.py",
        &format!("{SED} z.py"),
        "z.py (changed):",
    );
}

#[test]
fn a_source_of_600_kb() {
    assert_shown(
        "head -c 300000 /dev/zero | tr '\\0' '\\n' | sed 's/^/x/' >> cart.py",
        &format!("{SED} cart.py"),
        "cart.py (changed):",
    );
}

#[test]
fn a_source_in_utf16() {
    assert_shown(
        r"printf '\377\376o\0l\0d\0\r\0\n\0' > cart.py",
        r"printf '\377\376b\0y\0_\0a\0g\0e\0n\0t\0\r\0\n\0' > cart.py",
        "cart.py (changed):",
    );
}

#[test]
fn files_that_only_look_generated() {
    assert_shown(
        "mkdir vendor; echo old > vendor/payouts.py",
        &format!("{SED} vendor/payouts.py"),
        "vendor/payouts.py (changed):",
    );
    assert_shown(
        "printf '# DO NOT EDIT the order of these imports\\nold\\n' > cart.py",
        &format!("{SED} cart.py"),
        "cart.py (changed):",
    );
    let diff =
        diff_after("printf '// Code generated by protoc. DO NOT EDIT.\\nold\\n' > cart.py", "echo more >> cart.py");
    assert_eq!(diff, "cart.py (generated):\n");
}

#[test]
fn a_folder_that_is_moved_is_no_new_code() {
    assert_eq!(diff_after("mkdir a; echo users > a/x.py; sleep 0.05", "mv a b"), "b/x.py (moved from a/x.py):\n");
}

#[test]
fn a_clone_or_a_new_worktree_is_no_new_code() {
    for command in ["git clone -q . inner", "git worktree add -q inner"] {
        assert_shown("true", &format!("{command} && {SED} inner/cart.py"), "inner/cart.py (changed):");
    }
}

#[test]
fn what_a_script_wrote_can_block() {
    let world = reviewed();
    world.program("python3", "echo 'total = guessed_rate' > cart.py");
    let agent = Agent::dated(&world, "one");
    agent.sh("python3 mod.py");
    finds(&world, "block", "total = guessed_rate");
    assert!(blocks(&agent.stop("Done.")));
}

#[test]
fn a_change_beside_a_secrets_name() {
    let diff = diff_after(
        "echo 'save({ password: hashedPassword })' > cart.py",
        "echo 'save({ password: req.body.password })' > cart.py",
    );
    assert!(
        diff.contains("  -save({ password: hashedPassword })\n  +save({ password: req.body.password })\n"),
        "{diff}"
    );
}

#[test]
fn the_projects_own_test_script_is_a_run_and_an_unknown_command_may_be_one() {
    let world = World::new();
    let agent = Agent::dated(&world, "one");
    assert!(agent.brief().contains("No test, build, lint or type check ran"));
    agent.shell("./do-it", "fine");
    assert!(section(&agent.brief(), "facts").contains("It is unknown whether"));
    agent.shell("bin/test", "ok: 12 checks");
    assert!(section(&agent.brief(), "facts").contains("tests: passed\n  bin/test"));
}

#[test]
fn an_ignored_file_shows_by_its_recorded_edit() {
    let world = World::new();
    support::write(&world.project.join(".gitignore"), "local/\n");
    let agent = Agent::dated(&world, "one");
    agent.write("local/notes.py", "total = 90\n");
    assert!(agent.brief().contains("local/notes.py (recorded edits):\n  @@\n  +total = 90"));
}
