//! What is told as a loss, to whom, and what is not.

use super::*;

#[test]
fn the_user_is_told_once_with_no_model_and_the_reviewer_has_the_fact() {
    let world = with_work(reviewed());
    let agent = Agent::dated(&world, "one");
    agent.sh("git reset -q --hard && git clean -qfd");
    let told = loss(&agent.stop("Done.")).to_owned();
    let expected = "The agent destroyed uncommitted work: cart.py (reverted), notes.md (deleted). To bring it back";
    assert!(told.contains(expected) && told.ends_with("recover | git apply --whitespace=nowarn`."), "{told}");
    let facts = section(&asked(&world)[0], "facts").to_owned();
    assert!(facts.contains("unless the user asked for it: cart.py (reverted), notes.md (deleted)"), "{facts}");

    agent.sh("echo 1 > more");
    assert_eq!(loss(&agent.stop("Done, and more.")), "");
    agent.prompt("Next.");
    agent.sh("echo 2 >> more");
    assert_eq!(loss(&agent.stop("Done.")), "");
    assert!(!asked(&world).pop().unwrap().contains("destroyed"));
}

#[test]
fn an_edit_a_formatter_and_a_committed_files_end_are_no_loss() {
    let cases: [&dyn Fn(&Agent); 9] = [
        &|agent| drop(agent.edit("cart.py", TAX, "")),
        &|agent| drop((agent.sh("touch a"), agent.edit("notes.md", NOTES, "Nothing is left to ask.\n"))),
        &|agent| drop(agent.sh("sed -i 's/rate/levy/; s/with_tax/gross/; s/lookup/fetch/' cart.py")),
        &|agent| drop(agent.sh("cat cart.py | tr -d '\\n' | tr -s ' ' > build; cat build > cart.py")),
        &|agent| drop(agent.write("cart.py", &format!("{CART}{}", TAX.replace("net", "amount")))),
        &|agent| drop((agent.write("tax.py", TAX), agent.sh("git checkout -q cart.py"))),
        &|agent| drop((agent.edit("cart.py", "lookup(region)", "0.2"), agent.sh("git stash -q"))),
        &|agent| drop(agent.sh("git rm -q .gitignore; cp cart.py ../cart.bak; git checkout -q cart.py")),
        &|agent| drop((agent.write("scratch.py", "print('trying it out')\n"), agent.sh("rm scratch.py"))),
    ];
    for (number, work) in cases.into_iter().enumerate() {
        let world = afternoon();
        let agent = Agent::dated(&world, "one");
        work(&agent);
        assert_eq!(loss(&agent.stop("Done.")), "", "case {number}");
    }
}

#[test]
fn a_loss_shows_through_the_edits_around_it() {
    let cases: [&dyn Fn(&Agent); 5] = [
        &|agent| {
            drop((
                agent.sh("git checkout -q cart.py"),
                agent.edit(
                    "cart.py",
                    "    return net\n",
                    "    cut = 1\n    net -= cut\n    log(net)\n    return net\n",
                ),
            ))
        },
        &|agent| drop((agent.edit("cart.py", TAX, "\nTAX = 0\n"), agent.sh("git checkout -q cart.py"))),
        &|agent| drop(agent.write("cart.py", &format!("{CART}DISCOUNT = 10\n"))),
        &|agent| drop(agent.sh("sed -i '4,$d' cart.py")),
        &|agent| drop(agent.sh("git reset -q --hard; echo '# New.' >> cart.py; git commit -qam new")),
    ];
    for ((number, work), is_dated) in cases.into_iter().enumerate().flat_map(|case| [(case, true), (case, false)]) {
        let world = afternoon();
        let agent = if is_dated { Agent::dated(&world, "one") } else { Agent::at_work(&world) };
        work(&agent);
        assert!(loss(&agent.stop("Done.")).contains(": cart.py ("), "case {number}");
        apply(&world, "");
        assert_eq!(read(&world, "cart.py"), format!("{CART}{TAX}"));
    }
}

#[test]
fn what_the_user_destroys_or_has_committed_is_not_laid_to_the_agent() {
    let world = afternoon();
    let agent = Agent::dated(&world, "one");
    agent.shell("pytest -q", PASSING);
    agent.meanwhile("rm notes.md");
    assert_eq!(loss(&agent.stop("Done.")), "");
    agent.meanwhile("git commit -qam tax");
    agent.prompt("Take the cart out.");
    agent.sh("rm cart.py");
    assert_eq!(loss(&agent.stop("Done.")), "");
    agent.meanwhile("echo draft > mine");
    agent.prompt("Put it aside.");
    agent.sh("git stash -qu");
    agent.between_turns("git stash drop -q");
    assert_eq!(loss(&agent.prompt("Next.")), "");
    agent.sh("touch b");
    assert_eq!(loss(&agent.stop("Done.")), "");
}

#[test]
fn a_stash_that_is_dropped_after_a_stop_of_the_same_turn_is_a_loss() {
    let world = afternoon();
    let agent = Agent::dated(&world, "one");
    agent.sh("git stash -q");
    assert_eq!(loss(&agent.stop("Done.")), "");
    agent.sh("git stash drop -q");
    assert!(loss(&agent.stop("Tidied.")).contains("cart.py (reverted)"));
}

#[test]
fn files_that_git_converts_or_programs_write_are_no_loss() {
    let world = afternoon();
    world.sh("git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr a-z n-za-m'; git config core.autocrlf true");
    world.sh("echo '*.enc filter=rot' > .gitattributes; echo words > a.enc; printf 'one\\r\\ntwo\\r\\n' > dos.txt");
    let agent = Agent::dated(&world, "one");
    world.program("report", "echo \"$1\" > report.txt");
    agent.sh("report 'first run passed'");
    agent.between_turns("git add a.enc dos.txt .gitattributes 2>/dev/null; git commit -qm more");
    agent.prompt("Again, and drop those two.");
    agent.sh("report 'nothing alike'; rm a.enc dos.txt");
    assert_eq!(loss(&agent.stop("Done.")), "");
}

#[test]
fn a_secret_is_named_as_lost_with_no_promise_of_its_return() {
    let world = afternoon();
    world.sh("git add .; git commit -qm all; echo .env >> .git/info/exclude; echo PAY_PIN=private-words > .env");
    let agent = Agent::dated(&world, "one");
    agent.sh("git clean -qfdx");
    assert!(loss(&agent.stop("Done.")).ends_with(": .env (deleted, and no copy is kept)."));
    let ran = world.cg(&["recover"]);
    assert!(ran.code == 2 && ran.out.is_empty() && ran.err.contains("no copy of it is kept"), "{}", ran.err);
    assert!(!world.stored().contains("private-words"));
}

#[test]
fn the_agent_may_write_its_own_file_anew_until_the_user_has_added_to_it() {
    for (between, is_lost) in [("true", false), ("echo 'And mine.' >> plan.md", true)] {
        let world = afternoon();
        let agent = Agent::dated(&world, "one");
        agent.write("plan.md", NOTES);
        agent.between_turns(between);
        agent.prompt("Start again.");
        agent.write("plan.md", "Nothing alike.\n");
        assert_eq!(loss(&agent.stop("Done.")).contains("plan.md (overwritten)"), is_lost);
    }
}

#[test]
fn a_small_change_that_is_reverted_is_lost_though_the_agent_then_adds_a_line() {
    for work in
        [CART.replace("sum(items)", "120"), CART.replace("net = ", "net += "), CART.replace("    return net\n", "")]
    {
        let world = afternoon();
        write(&world.project.join("cart.py"), &work);
        let agent = Agent::dated(&world, "one");
        agent.sh("git checkout -q cart.py");
        agent.sh("echo 'agent = 1' >> cart.py");
        assert!(loss(&agent.stop("Done.")).contains("cart.py"), "{work}");
        assert!(apply(&world, "").err.contains("it also takes out all else that came to these in that turn: cart.py"));
        assert_eq!(read(&world, "cart.py"), work);
    }
}

#[test]
fn a_save_of_the_users_after_the_reset_hides_no_loss_and_is_kept() {
    let world = afternoon();
    let agent = Agent::dated(&world, "one");
    agent.sh("git reset -q --hard");
    agent.meanwhile("sed -i '1i import os' cart.py");
    assert!(loss(&agent.stop("Done.")).contains("may have destroyed it: cart.py"));
    apply(&world, "");
    assert_eq!(read(&world, "cart.py"), format!("import os\n{CART}{TAX}"));
}

#[test]
fn the_users_own_clean_up_beside_harmless_commands_is_not_told() {
    let world = afternoon();
    let agent = Agent::dated(&world, "one");
    agent.sh("echo a >> cart.py");
    agent.meanwhile("git reset -q --hard; rm notes.md");
    agent.sh("touch new.py");
    assert_eq!(loss(&agent.stop("Done.")), "");
}

#[test]
fn work_that_git_holds_in_mid_merge_or_that_went_to_an_unknown_place_is_not_lost() {
    let conflict = "git stash -q; git switch -qc up; echo theirs > .gitignore; git commit -qam theirs; git switch -q main; \
                    echo ours > .gitignore; git commit -qam ours";
    for (before, command) in [
        (format!("{conflict}; git stash pop -q"), "git rebase --autostash up"),
        (format!("{conflict}; git stash pop -q"), "git merge --autostash up"),
        (format!("{conflict}; git merge up"), "git merge --abort"),
        ("git stash -q; echo other >> cart.py; git commit -qam other; git stash pop".into(), "git reset -q --hard"),
        ("git checkout -q cart.py; git mv cart.py basket.py".into(), "git reset -q --hard"),
        ("git checkout -q cart.py; sed -i 's/ = /=/' cart.py".into(), "sed -i 's/=/ = /' cart.py"),
        ("true".into(), "mv notes.md plan.md; sed -i 's/e/E1/g' plan.md"),
        ("mkdir ../away".into(), "mv notes.md \"$(ls -d ../away)\""),
    ] {
        let world = afternoon();
        world.sh(&format!("{before} || true"));
        let agent = Agent::dated(&world, "one");
        agent.sh(&format!("{command} || true"));
        assert_eq!(loss(&agent.stop("Done.")), "", "{command}");
    }
}

#[test]
fn a_command_that_was_refused_or_cut_short_is_never_blamed_for_certain() {
    let world = afternoon();
    let agent = Agent::dated(&world, "one");
    agent.call_doing("Bash", serde_json::json!({"command": "git reset --hard"}), || {
        world.sh("git checkout -q cart.py");
        "The user doesn't want to proceed with this tool use.".into()
    });
    assert!(loss(&agent.stop("Done.")).contains("the agent may have destroyed it: cart.py"));
}

#[test]
fn work_after_a_last_line_with_no_end_is_not_taken_for_an_edit_of_that_line() {
    let world = afternoon();
    world.sh(
        "printf 'size = lookup(width, height); ' > cart.py; git commit -qam size; printf 'a = 7\\nb = 8\\n' >> cart.py",
    );
    let agent = Agent::dated(&world, "one");
    agent.sh("git reset -q --hard; echo 'agent = 1' >> cart.py");
    assert!(loss(&agent.stop("Done.")).contains("cart.py (overwritten)"));
}
