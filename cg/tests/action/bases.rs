//! What a change is compared with, for each event and each kind of checkout.

use crate::runner::Job;
use serde_json::json;

const BREAK: &str = "sed -i 's/rate = 20/rate = 50/' cart.py";
const BROKEN: &str = "Broken by this change";

#[test]
fn a_pull_request_is_not_charged_with_what_main_has_gained() {
    let Some(mut job) = Job::new() else { return };
    job.commit("echo 'size = 1' > size.py");
    job.commit("echo 'size = 2' > size.py");
    job.commit("git switch -q main && touch later.py other.py");
    let since = |commit: String| format!("1 changed file since commit {}", &commit[..10]);

    let ended = job.pull_request("Add a size", None).run().passes();
    assert!(ended.summary.contains(&since(job.id("main"))), "{}", ended.summary);
    assert!(job.workspace().join(".git/shallow").exists(), "the whole history was fetched");

    let ended = job.check_out("work", ".").run().passes();
    assert!(ended.summary.contains(&since(job.id("main~"))), "{}", ended.summary);

    job.check_out("main", ".").run().fails(2, "neither this pull request nor its merge");
}

#[test]
fn a_push_to_a_branch_answers_for_its_earlier_pushes() {
    let Some(mut job) = Job::new() else { return };
    let before = job.commit(BREAK);
    job.commit("touch size.py");
    job.event("push", "refs/heads/work", json!({"before": before})).run().fails(1, BROKEN);
}

#[test]
fn a_push_to_the_default_branch_is_compared_with_what_was_there() {
    let Some(mut job) = Job::new() else { return };
    let before = job.id("main");
    job.commit(&format!("git switch -q main && {BREAK}"));
    job.commit("touch size.py");
    job.event("push", "refs/heads/main", json!({"before": before})).run().fails(1, BROKEN);
    job.event("push", "refs/heads/main", json!({"before": "0".repeat(40)})).run().fails(2, "first push");
}

#[test]
fn a_merge_queue_is_compared_with_its_base() {
    let Some(mut job) = Job::new() else { return };
    job.commit(BREAK);
    let event = json!({"merge_group": {"base_sha": job.id("main")}});
    job.event("merge_group", "refs/heads/work", event).run().fails(1, BROKEN);
}

#[test]
fn another_event_needs_a_base() {
    let Some(mut job) = Job::new() else { return };
    job.world.sh("git tag v1");
    job.commit(BREAK);
    job.event("workflow_dispatch", "refs/heads/work", json!({})).run().fails(2, "Set the input `base`");
    for base in ["main", "origin/main", "v1", "HEAD~1", &job.id("main")] {
        job.check_out("work", ".").with("base", base).run().fails(1, BROKEN);
    }
    job.with("base", "work").run().fails(2, "nothing has changed");
    job.with("base", "--all").run().fails(2, "is not a branch");
    let ended = job.with("base", "mian\n::notice::x").run().fails(2, "Could not fetch 'mian");
    assert_eq!(ended.levels(), ["error"]);
}

#[test]
fn a_project_may_be_in_a_folder_of_a_checkout_in_a_folder() {
    let Some(mut job) = Job::new() else { return };
    job.commit("git switch -q main && mkdir api && git mv *.py .correctionguy.toml api");
    job.commit(&format!("git switch -qC work && cd api && {BREAK}"));
    job.pull_request("Raise the rate", None).check_out("refs/pull/1/merge", "shop");
    job.run().fails(2, "actions/checkout");
    job.with("working-directory", "api").run().fails(2, "no folder 'api'");
    let ended = job.with("working-directory", "shop/api").run().fails(1, BROKEN);
    assert_eq!(ended.place(), [Some("api/test_cart.py"), None]);
}

#[test]
fn the_token_goes_to_github_alone() {
    let Some(mut job) = Job::new() else { return };
    job.commit(BREAK);
    job.pull_request("Raise the rate", None);
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let url = format!("http://{}", server.server_addr());
    let (sender, logins) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        for request in server.incoming_requests() {
            let login = request.headers().iter().find(|header| header.field.equiv("Authorization"));
            login.iter().for_each(|login| sender.send(login.value.to_string()).unwrap());
            let challenge: tiny_http::Header = "WWW-Authenticate: Basic realm=git".parse().unwrap();
            request.respond(tiny_http::Response::empty(401).with_header(challenge)).unwrap();
        }
    });
    job.world.sh(&format!("git -C '{}' remote set-url origin {url}/shop", job.workspace().display()));
    job.run().fails(2, "Could not fetch");
    assert_eq!(logins.try_recv().ok(), None);

    job.world.set("GITHUB_SERVER_URL", url);
    let ended = job.run().fails(2, "Could not fetch");
    // `x-access-token:the-token`
    assert_eq!(logins.try_recv().unwrap(), "Basic eC1hY2Nlc3MtdG9rZW46dGhlLXRva2Vu");
    assert!(!ended.log.contains("the-token"));
}
