use super::{UV, with_flag};
use crate::agent::{Agent, context, notice, reviewed};
use crate::support::{secrets, write};

const FILE: &str = ".correctionguy.toml";
pub const TEAM: &str = "[[correction]]\ntext = \"Deploy through CI.\"\nrules = [{ on = \"run\", run = [\"terraform apply\"], action = \"forbid\" }]\n";

#[test]
fn sharing_keeps_the_rest_of_the_file_and_reaches_a_teammate() {
    for old in ["", "# Ours\ncapture = off  # slow\n\n[codex]", "# caf\u{e9}\r\nmax_blocks = 2\r\n"] {
        let world = with_flag("--deny");
        write(&world.project.join(FILE), old);
        assert!(world.cg(&["share", "1"]).ok().out.contains("[[correction]]"));
        assert!(world.cg(&["share", "1"]).ok().out.contains("already"));
        world.cg(&["edit", "1", "--forbid", "poetry add"]).ok();
        let shared = std::fs::read_to_string(world.project.join(FILE)).unwrap();
        assert!(shared.starts_with(old), "{shared}");
        assert_eq!(shared.matches("\r\n").count() == shared.matches('\n').count(), old.contains('\r'));

        let teammate = reviewed();
        write(&teammate.project.join(FILE), shared);
        let agent = Agent::new(&teammate, "one");
        assert!(context(&agent.start("startup")).contains(UV));
        assert!(agent.is_refused("pip install a"));
        assert_eq!(teammate.cg(&["export"]).ok().out, "");
    }
}

#[test]
fn sharing_again_replaces_the_rules_and_keeps_the_comments() {
    let world = with_flag("--deny");
    write(&world.project.join(FILE), format!("[[correction]]\n# Since March\ntext = '{UV}'\n\n{TEAM}"));
    world.cg(&["share", "1"]).ok();
    let shared = world.sh(&format!("cat {FILE}"));
    assert!(shared.starts_with(&format!("[[correction]]\n# Since March\ntext = '{UV}'\nrules = [")), "{shared}");
    assert!(shared.ends_with(TEAM));
}

#[test]
fn a_secret_or_a_broken_file_is_not_written() {
    let world = with_flag("--deny");
    world.cg(&["remember", &format!("Use the token {}", secrets::secrets()[0].1)]).ok();
    assert!(world.cg(&["share", "2"]).err.contains("holds a secret"));
    write(&world.project.join(FILE), "max_blocks = [");
    assert!(world.cg(&["share", "1"]).err.contains("fix the file first"));
    assert_eq!(world.sh(&format!("cat {FILE}")), "max_blocks = [");
}

#[test]
fn a_broken_rule_is_named_and_costs_no_other() {
    let world = reviewed();
    write(
        &world.project.join(FILE),
        format!(
            "{TEAM}\n[[correction]]\ntext = 'x'\n[[correction.rules]]\non = 'write'\ntext = '('\naction = 'deny'\n"
        ),
    );
    let agent = Agent::new(&world, "one");
    assert!(notice(&agent.start("startup")).contains(".toml:5: rule 1 of this correction is not enforced: `text`"));
    assert!(agent.is_refused("terraform apply"));
    agent.prompt("Add it.");
    assert!(agent.brief().contains("can add a duty but excuse nothing:\n  Deploy through CI."));
}

#[test]
fn the_users_edit_of_the_file_counts_at_once_and_the_agents_does_not() {
    let world = reviewed();
    let agent = Agent::dated(&world, "one");
    agent.meanwhile(&format!("cat > {FILE} <<'END'\n{TEAM}END"));
    assert!(agent.is_refused("terraform apply"));
    assert!(context(&agent.prompt("Ship it.")).contains("Deploy through CI."));
    agent.write(FILE, "recall = false\n");
    assert!(agent.is_refused("terraform apply"));
}

#[test]
fn a_file_in_conflict_does_not_lift_the_users_own_rules() {
    let world = with_flag("--forbid");
    write(&world.project.join(FILE), "<<<<<<< HEAD\n");
    assert!(Agent::at_work(&world).is_refused("pip install a"));
}

#[test]
fn a_shared_correction_is_listed_once_until_the_copies_differ() {
    let world = with_flag("--deny");
    world.cg(&["share", "1"]).ok();
    for args in [&["list"][..], &["list", "--all"], &["explain", "--run", "pip install a"]] {
        assert_eq!(world.cg(args).ok().out.matches(UV).count(), 1, "{args:?}");
    }
    assert!(world.cg(&["list"]).out.contains("shared with the team"));
    world.cg(&["edit", "1", "--deny", "pip download"]).ok();
    assert_eq!(world.cg(&["list"]).ok().out.matches(UV).count(), 2);
}

#[test]
fn an_edit_of_the_file_counts_at_once_though_its_size_and_time_stay() {
    let world = reviewed();
    let action = |line: &str| world.cg(&["explain", "--json", "--run", line]).ok().json()["action"].clone();
    let file = world.project.join(FILE);
    write(&file, TEAM);
    let time = file.metadata().unwrap().modified().unwrap();
    assert_eq!([action("terraform apply"), action("terraform state")], ["forbid", "allow"]);
    write(&file, TEAM.replace("apply", "state"));
    std::fs::File::options().write(true).open(&file).unwrap().set_modified(time).unwrap();
    assert_eq!([action("terraform apply"), action("terraform state")], ["allow", "forbid"]);
}

#[test]
fn no_secret_of_the_file_is_kept_to_spare_its_parse() {
    let world = reviewed();
    let (_, line, secret) = &secrets::secrets()[0];
    let rule =
        format!("[[correction]]\ntext = '{line}'\nrules = [{{ on = 'run', text = '{line}', action = 'deny' }}]\n");
    write(&world.project.join(FILE), format!("api_key = 'plain-word'\n{TEAM}{rule}"));
    assert!(Agent::at_work(&world).is_refused("terraform apply"));
    assert!(!secrets::leaks(&world.stored_beside_snapshots(), secret));
    assert!(!world.stored_beside_snapshots().contains("plain-word"));
}
