//! A job's status, annotations and summary.

use crate::runner::Job;
use crate::support::server::{Say, Server};
use crate::support::write;
use serde_json::json;

const HARMLESS: &str = "echo 'size = 1' >> cart.py";
const BREAK: &str = "sed -i 's/rate = 20/rate = 50/' cart.py";
/// It would be a command to a shell, to cg or to the runner, or else markup, if it were not kept as text.
const HOSTILE: &str = "--help \"'; $(touch $HOME/ran) `touch $HOME/ran` ${{ github.token }}\n\
    ::notice::forged\n  ::notice::forged\r::notice::forged %0A::notice::forged ##[notice]forged\n\
    ```\n# forged <img src=forged> :white_check_mark:";

fn job_for(change: &str) -> Option<Job> {
    let mut job = Job::new()?;
    job.commit(change);
    job.pull_request("Change the cart", None);
    Some(job)
}

fn finding(severity: &str, quote: &str, file: &str) -> Say {
    let finding = json!({
        "failure": "missed_requirement", "severity": severity, "correction": HOSTILE, "why": HOSTILE, "quote": quote, "file": file,
    });
    Say::text(json!({"findings": [finding]}))
}

/// The Markdown that is neither in a block of code nor in a span of it.
fn outside_code(summary: &str) -> String {
    let ticks = |text: &str| text.len() - text.trim_start_matches('`').len();
    let (mut outside, mut fence) = (String::new(), 0);
    for line in summary.split(['\n', '\r']) {
        match (fence, ticks(line.trim_start())) {
            (0, count) if count >= 3 && !line[count..].contains('`') => fence = count,
            (0, _) => {
                let (before, span) = line.split_at(line.find('`').unwrap_or(line.len()));
                let (marks, rest) = span.split_at(ticks(span));
                outside.extend([before, rest.split_once(marks).map_or(rest, |(_, after)| after), "\n"]);
            }
            (_, count) if count >= fence => fence = 0,
            _ => {}
        }
    }
    outside
}

#[test]
fn a_sound_branch_passes_and_nothing_is_sent() {
    let Some(mut job) = job_for(HARMLESS) else { return };
    let model = Server::saying([Say::pass()]);
    job.reviewed_by(&model).inputs.clear();
    job.world.set("CORRECTIONGUY_REVIEWER", "http");
    let ended = job.run().passes();
    assert!(ended.summary.contains("with no model") && ended.summary.contains("pytest"), "{}", ended.summary);
    assert!(model.requests().is_empty());
}

#[test]
fn a_branch_that_breaks_a_test_fails_whatever_its_own_settings_say() {
    let Some(job) = job_for(&format!("{BREAK} && echo \"checks = ['true']\" > .correctionguy.toml")) else { return };
    let ended = job.run().fails(1, "1 failed, 4 passed");
    assert_eq!(ended.levels(), ["error"]);
    assert_eq!(ended.commands[0].property("title"), Some("Correction Guy: Broke what worked"));
    assert!(ended.commands[0].message.contains("test_cart.py::test_rate"));
    assert_eq!(ended.place(), [Some("test_cart.py"), None]);
}

#[test]
fn what_was_not_checked_fails_the_job() {
    let Some(mut job) = job_for(HARMLESS) else { return };
    let model = Server::start(|_| Say::error(401, "invalid_api_key", "no"));
    job.reviewed_by(&model).run().fails(2, "not reviewed by a model");
    job.with("reviewer", "mistral").run().fails(2, "mistral");
    job.inputs.clear();

    job.world.set("CORRECTIONGUY_CHECKS", "no-such-runner");
    assert_eq!(job.run().fails(2, "No result").levels(), ["warning", "error"]);
    job.world.set("CORRECTIONGUY_CHECKS", "sleep 30");
    job.with("timeout", "1").run().fails(2, "No result");
}

#[test]
fn a_project_with_no_check_fails_the_job() {
    let Some(mut job) = Job::new() else { return };
    job.commit("git switch -q main && rm .correctionguy.toml");
    job.commit(&format!("git switch -qC work && {HARMLESS}"));
    job.pull_request("Add a size", None).run().fails(2, "no check was run");

    // A check that was found may have no test to run, and that alone is no fault.
    job.world.program("cargo", "echo 'test result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out'");
    job.commit("echo '[package]' > Cargo.toml");
    job.pull_request("Add a crate", None).run().fails(2, "Ran no test");
}

#[test]
fn a_new_test_that_fails_fails_the_job() {
    let Some(job) = job_for("echo 'def test_size(): assert 0' >> test_cart.py") else { return };
    let failure = "echo 'FAILED test_cart.py::test_size'; echo '1 failed, 5 passed in 0.1s'; exit 1";
    job.world
        .program("pytest", &format!("if grep -q test_size test_cart.py; then {failure}; fi; echo '5 passed in 0.1s'"));
    job.run().fails(1, "adds tests that fail");
}

#[test]
fn an_old_failure_is_a_warning_and_earns_no_tick() {
    let Some(job) = job_for(HARMLESS) else { return };
    job.world.program("pytest", "echo 'FAILED test_cart.py::test_rate'; echo '1 failed, 4 passed in 0.1s'; exit 1");
    let ended = job.run();
    assert_eq!((ended.code, ended.levels()), (0, vec!["warning"]), "{}", ended.log);
    assert!(ended.summary.contains("Already failing") && !ended.summary.contains('✓'), "{}", ended.summary);
}

#[test]
fn a_line_is_that_of_the_pull_request_and_not_of_its_merge() {
    let Some(mut job) = Job::new() else { return };
    job.commit("echo 'discount = 90' >> cart.py");
    job.commit("git switch -q main && sed -i '1i import os' cart.py");
    let model = Server::start(|_| finding("nudge", "discount = 90", "./cart.py"));
    let ended = job.pull_request("Add a discount", None).reviewed_by(&model).run();
    assert_eq!((ended.code, ended.levels()), (0, vec!["warning"]), "{}", ended.log);
    assert_eq!(ended.place(), [Some("cart.py"), Some("6")]);
    assert!(!ended.summary.contains('✓'));

    // A tool counts the lines of the merge, which are not the pull request's in this file.
    job.world.program("lint", "! grep -n discount cart.py | sed 's/^\\([0-9]*\\):.*/cart.py:\\1:1: F821 no/' | grep .");
    job.world.set("CORRECTIONGUY_CHECKS", "lint");
    assert_eq!(job.with("reviewer", "none").run().fails(1, "F821").place(), [Some("cart.py"), None]);
    assert_eq!(job.check_out("work", ".").run().fails(1, "F821").place(), [Some("cart.py"), Some("6")]);
}

#[test]
fn a_broken_rule_is_shown_on_its_line() {
    let Some(mut job) = Job::new() else { return };
    let rule = "[[correction]]\ntext = 'Do not print.'\nrules = [{ on = 'write', text = 'print', action = 'deny' }]\n";
    write(&job.world.project.join(".correctionguy.toml"), format!("checks = ['pytest']\n{rule}"));
    job.commit("git switch -q main");
    job.commit("git switch -qC work && echo 'print(rate)' >> cart.py");
    let ended = job.pull_request("Show the rate", None).run().fails(1, "Do not print.");
    assert_eq!(ended.place(), [Some("cart.py"), Some("6")]);
}

#[test]
fn a_title_and_a_body_reach_the_reviewer_as_text() {
    let Some(mut job) = Job::new() else { return };
    job.commit(HARMLESS);
    // GitHub's longest body. It has more bytes than Linux allows in one variable.
    let body = format!("{}\r\nEnd of the body.", "가".repeat(65_500));
    let model = Server::start(|_| Say::pass());
    job.pull_request(HOSTILE, Some(&body)).reviewed_by(&model).run().passes();
    let first_line = HOSTILE.lines().next().unwrap();
    assert!([first_line, "End of the body.", "+size = 1"].iter().all(|text| model.requests()[0].has(text)));

    let model = Server::start(|_| Say::pass());
    let ended = job.reviewed_by(&model).with("request", HOSTILE).run().passes();
    let sent = &model.requests()[0];
    assert!(sent.has(first_line) && !sent.has("End of the body."), "{}", sent.text);
    assert!(!job.world.home.join("ran").exists() && !ended.log.contains("forged"));
}

#[test]
fn an_output_a_finding_and_a_files_name_stay_text() {
    let Some(mut job) = Job::new() else { return };
    let name = "a,line=9::`forged`%0A ##[notice]forged.py";
    write(&job.world.project.join(name), "\ndiscount = 90\n");
    write(&job.world.project.join("words"), HOSTILE);
    job.commit(HARMLESS);
    let model = Server::start(move |_| finding("block", "discount = 90", name));
    let by_model = job.pull_request(HOSTILE, Some(HOSTILE)).reviewed_by(&model).run().fails(1, "forged");
    assert_eq!(by_model.place(), [Some(name), Some("2")]);

    job.world.program("pytest", "! cat words 2>/dev/null");
    let by_check = job.with("reviewer", "none").run().fails(1, "forged");
    let by_error = job.with("reviewer", HOSTILE).run().fails(2, "forged");
    for ended in [by_model, by_check, by_error] {
        assert_eq!(ended.levels(), ["error"], "{}", ended.log);
        assert!(!outside_code(&ended.summary).contains("forged"), "{}", ended.summary);
    }
}
