//! The download and the sandbox.

use crate::runner::{Action, Job};
use crate::support::mirror::Answer;
use crate::support::{self, programs};
use std::fs::read_to_string;

/// A job for a harmless change, on a machine whose `sudo`, `apt-get` and `sysctl` only note that they were called.
fn job() -> Job {
    let mut job = Job::without_bubblewrap();
    job.commit("echo 'size = 1' >> cart.py");
    job.pull_request("Add a size", None);
    job.world.program("sudo", "shift; exec \"$@\"");
    for name in ["apt-get", "sysctl"] {
        job.world.program(name, &format!("echo {name} \"$@\" >> \"$HOME/calls\""));
    }
    job
}

fn calls(job: &Job) -> String {
    read_to_string(job.world.home.join("calls")).unwrap_or_default()
}

#[test]
fn only_a_release_that_matches_its_pin_is_run() {
    let mut job = job();
    let other = job.world.program("cg", "echo other >> \"$HOME/calls\"; echo 'cg 9.9.9 (Correction Guy)'");
    job.world.set("CORRECTIONGUY_BIN", other.display());

    job.pin(None);
    job.run().fails(2, "No release of cg is pinned");
    assert!(job.mirror.requests().is_empty());

    job.pin(Some(&"0".repeat(64)));
    job.run().fails(2, "does not have the expected SHA-256");

    job.mirror.answer(Answer::NotFound);
    job.run().fails(2, "404");
    assert!(!job.runs().exists());
    assert_eq!(calls(&job), "");
}

#[test]
fn a_machine_with_a_sandbox_is_left_as_it_is() {
    let job = job();
    let Some(()) = programs::add_sandbox(&job.world) else { return };
    job.run().passes();
    assert_eq!(calls(&job), "");
    let requests = job.mirror.requests();
    assert!(requests.len() == 1 && requests[0].starts_with("/v9.9.9/cg-"), "{requests:?}");
}

#[test]
fn bubblewrap_is_installed_where_it_is_missing() {
    let job = job();
    job.world.program("apt-get", "exit 100");
    job.run().fails(2, "apt-get could not install it");

    let Some(()) = programs::add_sandbox(&job.world) else { return };
    let bin = job.world.scratch("bin");
    std::fs::rename(bin.join("bwrap"), bin.join("packed")).unwrap();
    let install = format!("test -e \"$HOME/lists\" && mv '{0}/packed' '{0}/bwrap'", bin.display());
    job.world.program("apt-get", &format!("if [ \"$1\" = update ]; then touch \"$HOME/lists\"; else {install}; fi"));
    job.run().passes();
}

#[test]
fn user_namespaces_are_allowed_only_on_githubs_own_machines() {
    let mut job = job();
    job.world.program("bwrap", "echo 'setting up uid map: Permission denied' >&2; exit 1");
    job.world.set("RUNNER_ENVIRONMENT", "self-hosted");
    job.run().fails(2, "uid map");
    assert_eq!(calls(&job), "");

    job.world.set("RUNNER_ENVIRONMENT", "github-hosted");
    job.run().fails(2, "uid map");
    assert_eq!(calls(&job), "sysctl -w kernel.apparmor_restrict_unprivileged_userns=0\n");
}

#[test]
fn a_throwaway_container_can_do_without_a_sandbox() {
    let mut job = job();
    job.world.set("CORRECTIONGUY_RUNS", "unconfined");
    // A project's own file cannot have a command run outside a sandbox.
    job.run().fails(2, "No result");
    job.world.set("CORRECTIONGUY_CHECKS", "pytest");
    job.run().passes();
    assert_eq!(calls(&job), "");
}

#[test]
fn the_docs_list_every_input() {
    let page = read_to_string(support::repository().join("docs/ci.md")).unwrap();
    for name in Action::read().inputs.keys() {
        assert!(page.contains(&format!("| `{name}` |")), "{name}");
    }
}
