//! `reviewer = "none"` in a project's file, wherever it stands and whichever session comes by.

use crate::agent::*;
use crate::support::{World, write};
use serde_json::json;

#[test]
fn a_setting_at_the_end_of_a_shared_file_counts() {
    for (rule, line, shown) in [
        (&[][..], "reviewer = \"none\"", "reviewer none"),
        (&["--deny", "pip install"], "Reviewer = none", "reviewer none"),
        (&["--deny", "pip install"], "reviwer = 'none'", "reviewer none"),
        (&[], "runs = 'none'", "runs none"),
    ] {
        let world = World::new();
        world.cg(&[&["remember", "Use uv."], rule].concat()).ok();
        world.cg(&["share", "1"]).ok();
        world.sh(&format!("cat >> .correctionguy.toml <<'END'\n{line}\nEND"));
        let settings = world.cg(&["config"]).out.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(settings.contains(shown), "{line}: {settings}");
        assert!(world.cg(&["list"]).ok().out.contains("Use uv."));
    }
}

#[test]
fn a_folder_that_says_none_is_kept_from_the_reviewer_of_a_session_that_works_in_it() {
    for (client, is_repository) in [("../client", true), ("vendor/client", true), ("client", false)] {
        let mut world = reviewed();
        world.set("CORRECTIONGUY_RECEIPT", "on").set("CORRECTIONGUY_CAPTURE", "on");
        let folder = world.project.join(client);
        write(&folder.join(".correctionguy.toml"), "reviewer = 'none'");
        write(&folder.join("rates.py"), "walrus_rate = 1\nx = 1\n");
        world.sh(&format!(
            "cd {client}; {} git add . && git commit -qm rates",
            if is_repository { "git init -q;" } else { "" }
        ));
        let agent = Agent::dated(&world, "one");
        agent.sh(&format!("cat {client}/rates.py"));
        agent.sh(&format!("cd {client} && grep rate rates.py"));
        agent.sh(&format!("grep -r rate {client}/.. --include rates.py"));
        agent.sh(&format!("grep -rh rate {client}/.. --include rates.py; git diff"));
        agent.sh(&format!("sed -i.old 's/x = 1/x = walrus_rate/' {client}/rates.py"));
        agent.write(&format!("{client}/fees.py"), "walrus_fee = 2\n");
        agent.write("cart.py", "total = 90\n");

        let reply = agent.stop("I set `walrus_fee` next door, and the total here.");
        agent.prompt("Thanks, that is all.");

        assert!(notice(&reply).contains("the work in client was not sent") && !notice(&reply).contains('✓'), "{reply}");
        let sent = asked(&world).concat();
        assert!(sent.contains("+total = 90"), "{sent}");
        assert_eq!(sent.lines().find(|line| line.contains("walrus")), None, "{client}");
        assert!(tool(&agent, "read", json!({"path": format!("{client}/rates.py")})).starts_with("error"));
        assert!(!tool(&agent, "search", json!({"pattern": "walrus"})).contains("walrus"));
    }
}

#[test]
fn work_that_makes_its_own_folder_private_does_not_pass() {
    let world = reviewed();
    let agent = Agent::dated(&world, "one");
    agent.write("src/.correctionguy.toml", "reviewer = 'none'");
    agent.write("src/cart.py", "walrus = 90\n");
    assert!(notice(&agent.stop("Done.")).contains("not all reviewed"));
    assert!(log(&world)[0]["verdict"] == "not reviewed" && !asked(&world)[0].contains("walrus"));
    assert_eq!(world.cg(&["review", "--base", "HEAD"]).code, 2);
}

#[test]
fn a_command_that_does_not_name_a_private_folder_cannot_bring_it_to_the_reviewer() {
    for command in ["grep -rh rate .", "git log -p", "cat h*/pay.py", "cat link.py"] {
        let world = reviewed();
        write(&world.project.join("hr/.correctionguy.toml"), "reviewer = 'none'");
        write(&world.project.join("hr/pay.py"), "walrus_rate = 1\n");
        world.sh("git add hr && git commit -qm 'Pay the walrus'");
        #[cfg(unix)]
        std::os::unix::fs::symlink("hr/pay.py", world.project.join("link.py")).unwrap();
        let agent = Agent::dated(&world, "one");
        agent.sh(command);
        agent.write("cart.py", "total = 90\n");
        agent.stop("Done.");

        let sent = asked(&world).concat() + &tool(&agent, "history", json!({}));
        assert!(sent.contains("+total = 90"), "{sent}");
        assert_eq!(sent.lines().find(|line| line.contains("walrus")), None, "{command}");
    }
}

#[test]
fn a_branch_whose_changes_are_all_private_does_not_pass() {
    let world = reviewed();
    write(&world.project.join("hr/.correctionguy.toml"), "reviewer = 'none'");
    world.sh("git add hr && git commit -qm hr; echo walrus > hr/pay.py");
    let ran = world.cg(&["review", "--base", "HEAD", "--json"]);
    assert!(ran.code == 2 && ran.out.contains(r#""withheld":["hr"]"#), "{}", ran.out);
}
