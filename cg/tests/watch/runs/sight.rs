//! What a stage has and lacks: secrets, what a worktree borrows, and toolchains in the home folder.

use super::*;

/// What `cg checks --run` prints for a script in `folder`.
fn seen_in(world: &mut World, folder: &str, script: &str) -> String {
    world.set("CORRECTIONGUY_CHECKS", format!("{script}; exit 1"));
    let ran = world.cg_in(&world.project.join(folder), &["checks", "--run", "--json"], b"");
    ran.json()["checks"][0]["output"].as_str().unwrap().to_owned()
}

/// Those of the files that are there.
fn present(names: &[&str]) -> String {
    format!("for file in {}; do test -s $file && printf '%s ' $file; done", names.join(" "))
}

#[test]
fn a_check_has_what_is_committed_or_code_and_no_other_secret() {
    let Some(mut world) = shop() else { return };
    let there =
        [".env.test", "tests/a.pem", ".env.example", "local.py", "Cargo.lock", "build/data.csv", "build/ca.pem"];
    let absent =
        [".env", ".npmrc", "infra/prod.tfvars", "config/master.key", "dump.sql", "build/deep/.env", "build/id.pem"];
    for name in there.iter().chain(&absent) {
        write(&world.project.join(name), "words");
    }
    write(&world.project.join("build/ca.pem"), "-----BEGIN CERTIFICATE-----\n");
    world.sh("printf 'local.py\\nCargo.lock\\ndump.sql\\n*.key\\n' >> .gitignore; git add .env.test tests; git commit -qm keys");
    let script = present(&[there, absent].concat());
    assert_eq!(seen_in(&mut world, "", &script), there.join(" "));
    world.config("expose = ['dump.sql', '.env']");
    assert_eq!(seen_in(&mut world, "", &script), there.join(" ") + " .env dump.sql");
    let agent = Agent::dated(&world, "one");
    agent.sh("echo TOKEN=private-words > .npmrc; echo TOKEN=private-words > .env");
    agent.stop("Done.");
    assert!(!world.stored_in(|path| path.parent().unwrap().ends_with("snapshots")).contains("private-words"));
}

#[test]
fn only_the_user_exposes_a_path() {
    let Some(mut world) = shop() else { return };
    write(&world.home.join("sdk/lib.h"), "words");
    write(&world.project.join(".correctionguy.toml"), "expose = ['~/sdk']");
    assert_eq!(seen_in(&mut world, "", &present(&["../sdk/lib.h"])), "");
    world.config("expose = ['~/sdk']");
    assert_eq!(seen_in(&mut world, "", &present(&["../sdk/lib.h"])), "../sdk/lib.h");
}

#[test]
fn a_worktree_has_its_git_folder_and_the_packages_that_it_borrows() {
    let Some(mut world) = shop() else { return };
    for name in ["node_modules/a/index.js", "node_modules/a/.env", ".venv/pyvenv.cfg", ".env"] {
        write(&world.project.join(name), "words");
    }
    world.sh("git remote add origin https://me:made-up@git.invalid/shop.git; git worktree add -q build/inner; git worktree add -q ../outer");
    world.sh("/bin/ln -s ../shop/node_modules ../shop/.venv ../outer/");
    let git = "git log --format=%s -1; git config remote.origin.url";
    let inner = present(&["../../node_modules/a/index.js", "../../node_modules/a/.env", "../../.env", "../../cart.py"]);
    assert_eq!(seen_in(&mut world, "build/inner", &format!("{git}; {inner}")), "cart\n../../node_modules/a/index.js");
    let outer = present(&["node_modules/a/index.js", "node_modules/a/.env", ".venv/pyvenv.cfg", "../shop/.env"]);
    assert_eq!(
        seen_in(&mut world, "../outer", &format!("{git}; {outer}")),
        "cart\nnode_modules/a/index.js .venv/pyvenv.cfg"
    );
}

#[test]
fn a_program_on_the_path_brings_its_installation_and_no_neighbour() {
    let Some(mut world) = shop() else { return };
    let there = ["../.npm-global/lib/node_modules/pm/dist/main", "../setup/node_modules/pm/main", "../other/tool"];
    let absent = ["../other/notes.txt", "../.npm-global/etc/npmrc", "../../bin/.env"];
    for name in there
        .iter()
        .chain(&absent)
        .chain(&["../.npm-global/lib/node_modules/pm/bin/pm", "../setup/node_modules/.bin/pm"])
    {
        write(&world.project.join(name), "words");
    }
    world.sh("cd ..; chmod +x other/tool .npm-global/lib/node_modules/pm/bin/pm; /bin/ln -s $PWD/other/tool $PWD/.npm-global/lib/node_modules/pm/bin/pm ../bin/");
    world.set(
        "PATH",
        format!("{}:{}", world.scratch("bin").display(), world.home.join("setup/node_modules/.bin").display()),
    );
    assert_eq!(seen_in(&mut world, "", &present(&[there, absent].concat())), there.join(" "));
}

#[test]
fn the_checks_follow_the_agent_into_a_worktree_that_it_makes() {
    for (work, is_broken) in [("sed -i s/20/50/ cart.py", true), ("rm cart.py", true), ("echo >> cart.py", false)] {
        let Some(world) = shop_with("pytest") else { return };
        let agent = Agent::dated(&world, "one");
        agent.sh("git worktree add -q ../feature");
        agent.sh(&format!("cd ../feature && {work}"));
        let reply = agent.stop("Done.");
        assert_eq!(reason(&reply).contains("/feature passed before"), is_broken, "{work}: {reply}");
    }
}

#[test]
fn a_pipe_in_the_place_of_an_ignore_file_holds_nothing_up() {
    let Some(world) = shop_with("pytest") else { return };
    world.sh("mkdir lib; /usr/bin/mkfifo lib/.gitignore; git config core.excludesFile ../excluded; echo '*.out' > ../excluded");
    let agent = Agent::dated(&world, "one");
    world.program("work", "echo ignored > a.out; echo >> cart.py");
    agent.sh("work");
    agent.stop("Done.");
    assert!(last_runs(&world).contains("check: passed") && !section(&asked(&world)[0], "diff").contains("a.out"));
}

#[test]
fn a_branch_is_compared_as_git_checks_it_out_whatever_its_hash() {
    let Some(world) = shop_with("grep -c '\r' cart.py && pytest") else { return };
    world.sh("rm -rf .git; git init -q --object-format=sha256; echo '*.py text eol=crlf' > .gitattributes; git add . 2>&1; git commit -qm all");
    world.sh("rm cart.py; git checkout -q cart.py; sed -i s/20/50/ cart.py");
    assert_eq!(world.cg(&["review", "--base", "main", "--run", "--reviewer", "none"]).code, 1);
    let brief = world.cg(&["review", "--base", "main", "--print-brief"]).out;
    assert!(brief.contains("cart.py (changed)") && !brief.contains("+name"), "{brief}");
}

#[test]
fn in_a_worktree_from_before_the_session_the_users_work_is_part_of_before() {
    for (by_user, is_blocked) in [("true", true), ("echo 1 > draft.py", true), ("sed -i s/20/21/ cart.py", false)] {
        let Some(world) = shop_with("pytest") else { return };
        world.sh(&format!("git worktree add -q ../feature; cd ../feature; {by_user}; sleep 1.1"));
        let agent = Agent::dated(&world, "one");
        let (old, new) = if is_blocked { ("rate = 20", "rate = 50") } else { ("name = 'cart'", "name = 'bag'") };
        agent.edit("../feature/cart.py", old, new);
        let reply = agent.stop("Done.");
        assert!(
            blocks(&reply) == is_blocked && (is_blocked || notice(&reply).contains("incomplete")),
            "{by_user}: {reply}"
        );
    }
}

#[test]
fn a_command_in_the_main_checkout_from_a_worktree_gets_no_tick() {
    for work in ["sed -i s/20/50/", "rm"] {
        let Some(world) = shop_with("pytest") else { return };
        world.sh("git worktree add -q ../feature; sleep 1.1");
        let agent = Agent { is_dated: true, folder: world.home.join("feature"), ..Agent::new(&world, "one") };
        agent.start("startup");
        agent.prompt(REQUEST);
        agent.sh(&format!("{work} {}", world.project.join("cart.py").display()));
        let reply = agent.stop("Done.");
        assert!(blocks(&reply) || notice(&reply).contains("/shop failed"), "{work}: {reply}");
    }
}

#[test]
fn a_failure_for_want_of_a_new_file_that_the_stage_lacks_blocks_nobody() {
    for (work, is_blocked) in [("echo 'cat test.key' > ci.sh", false), ("echo false > ci.sh", true)] {
        let Some(world) = shop_with("sh ci.sh") else { return };
        world.sh("echo true > ci.sh");
        let agent = Agent::dated(&world, "one");
        agent.sh(&format!("echo made-up > test.key; {work}"));
        let reply = agent.stop("Done.");
        assert!(blocks(&reply) == is_blocked && notice(&reply).contains("test.key") != is_blocked, "{reply}");
    }
}
