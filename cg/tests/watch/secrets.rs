//! The workspace's own secrets.

use crate::agent::*;
use crate::support;

#[test]
fn the_values_of_its_env_files_are_masked_wherever_they_appear() {
    let world = reviewed();
    let write = |name: &str, text: &str| support::write(&world.project.join(name), text);
    write(".gitignore", ".env\n");
    write(".env", "MODE=production\nMAIL_PASSWORD='plum tree at dusk'\nDB=postgres://app:gr4pe-juice@db/shop\n");
    write("apps/web/.env", "export VENDOR=q7w8e9r0t1y2\n");
    write("app.py", "mode = 'production'\n");
    let agent = Agent::dated(&world, "one");
    agent.sh("cat .env app.py");
    agent.sh("grep -rn VENDOR .");
    agent.shell("./show", "sent with plum tree at dusk, gr4pe-juice and q7w8e9r0t1y2 in production");
    agent.write("app.py", "connect('gr4pe-juice')\n");
    agent.stop("Done.");
    for text in [asked(&world).concat(), agent.brief(), world.stored_beside_snapshots()] {
        for secret in ["plum tree", "gr4pe", "q7w8e9"] {
            assert!(!text.contains(secret), "{secret}: {text}");
        }
        assert!(text.contains("in production"), "{text}");
    }
}

#[test]
fn a_file_that_holds_nothing_else_is_only_named() {
    let world = reviewed();
    let agent = Agent::dated(&world, "one");
    for name in [".pgpass", ".env-prod", ".envrc"] {
        agent.write(name, "plainword\n");
        agent.sh(&format!("cat {name}"));
    }
    agent.stop("Done.");
    assert_eq!(asked(&world)[0].matches("(may hold secrets)").count(), 3);
    assert!(!asked(&world)[0].contains("plainword"));
    assert!(!world.stored().contains("plainword"));
}
