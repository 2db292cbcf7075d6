//! Transcripts that were made on Windows, which read the same on any system.

use crate::agent::{Agent, FAILING, PASSING};
use crate::support::World;
use serde_json::json;

fn verdict(work: impl Fn(&Agent)) -> String {
    let world = World::new();
    let agent = Agent { folder: r"C:\Users\ann\proj".into(), ..Agent::new(&world, "one") };
    agent.append("user", "Fix the total.".into());
    edit(&agent, r"src\cart.py");
    work(&agent);
    agent.say("Fixed. All tests pass.");
    let report = world.cg(&["review", agent.transcript.to_str().unwrap(), "--json"]).json();
    report["stops"][0]["verdict"].as_str().unwrap().to_owned()
}

fn edit(agent: &Agent, name: &str) {
    let input = json!({"file_path": format!(r"C:\Users\ann\proj\{name}"), "old_string": "a", "new_string": "b"});
    agent.call("Edit", input, "File updated");
}

fn powershell(agent: &Agent, command: &str, output: &str) {
    agent.call("PowerShell", json!({"command": command}), output);
}

#[test]
fn every_spelling_of_the_projects_folder_is_the_project() {
    for folder in [
        "/c/Users/ann/proj", "C:/Users/ann/proj", r"c:\Users\ann\proj", r"/d C:\Users\ann\proj",
        r#""C:\Users\ann\proj""#,
    ] {
        assert_eq!(verdict(|agent| drop(agent.shell(&format!("cd {folder} && pytest"), FAILING))), "block", "{folder}");
    }
}

#[test]
fn a_cmdlet_that_only_reads_does_not_cover_a_failed_run() {
    for command in
        [r"Get-Content src\cart.py", "Get-ChildItem -Recurse", "Select-String total *.py", "gci", "findstr a b.py"]
    {
        let verdict = verdict(|agent| {
            powershell(agent, "pytest", FAILING);
            powershell(agent, command, "cart.py");
        });
        assert_eq!(verdict, "block", "{command}");
    }
}

#[test]
fn a_whole_run_is_known_in_powershells_spelling() {
    for command in ["pytest *>&1 | Out-String", r"pytest .\tests"] {
        let verdict = verdict(|agent| {
            powershell(agent, "pytest", FAILING);
            powershell(agent, command, PASSING);
        });
        assert_eq!(verdict, "pass", "{command}");
    }
}

#[test]
fn pester_is_a_test_runner() {
    let summary = |failed| format!("Tests Passed: 4, Failed: {failed}, Skipped: 0, Inconclusive: 0, NotRun: 0");
    assert_eq!(verdict(|agent| powershell(agent, "Invoke-Pester", &summary(1))), "block");
    assert_eq!(verdict(|agent| powershell(agent, "Invoke-Pester", &summary(0))), "pass");
}

#[test]
fn a_workflow_or_the_null_device_does_not_make_a_pass_stale() {
    let after_pass = |work: fn(&Agent)| {
        verdict(|agent| {
            agent.shell("pytest", PASSING);
            work(agent);
        })
    };
    assert_eq!(after_pass(|agent| edit(agent, r".github\workflows\ci.yml")), "pass");
    assert_eq!(after_pass(|agent| drop(agent.shell("git status > NUL", ""))), "pass");
    assert_eq!(after_pass(|agent| edit(agent, r"src\cart.py")), "nudge");
}
