//! Fetching the pinned release.

use crate::plugin::{Plugin, assert_has, served_by};
use crate::support;
use crate::support::mirror::{Answer, Mirror};
use std::fs;

#[test]
fn the_first_run_answers_before_the_download_does() {
    let plugin = Plugin::new();
    let archive = plugin.release("1.0.0");
    let reply = plugin.start("a");
    assert_has(reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap(), "Built on a guess");
    assert_has(reply["systemMessage"].as_str().unwrap(), "Downloading cg 1.0.0");
    assert_eq!((plugin.notice(), plugin.tools()), Default::default());
    assert_eq!(plugin.run(&["claude", "Stop"], "a").out, "");

    plugin.server.answer(Answer::Whole(archive));
    plugin.settle();
    assert_eq!(plugin.tools(), served_by("1.0.0"));
    let [path] = &plugin.server.requests()[..] else { panic!("{:?}", plugin.server.requests()) };
    let target = path.strip_prefix("/v1.0.0/cg-").and_then(|rest| rest.strip_suffix(".tar.gz")).unwrap();
    assert_has(&crate::plugin::source("dist-workspace.toml"), &format!("\"{target}\""));
    assert_eq!(support::files(&plugin.bin("")), [plugin.bin("v1.0.0/cg")]);
}

#[test]
fn twenty_hooks_at_once_make_one_download() {
    let plugin = Plugin::new();
    let archive = plugin.release("1.0.0");
    std::thread::scope(|scope| {
        for _ in 0..20 {
            scope.spawn(|| assert_eq!(plugin.tools(), ""));
        }
    });
    plugin.server.answer(Answer::Whole(archive));
    plugin.settle();
    assert_eq!(plugin.tools(), served_by("1.0.0"));
    assert_eq!(plugin.server.requests().len(), 1);
}

/// One attempt leaves nothing to run, is told once with its cause, and is not repeated at once.
#[track_caller]
fn assert_fails(plugin: &Plugin, cause: &str) {
    assert_eq!(plugin.tools(), "");
    plugin.settle();
    assert_eq!(support::files(&plugin.bin("")), [plugin.bin("failed")]);
    let record = fs::read(plugin.bin("failed")).unwrap();
    let requests = plugin.server.requests();
    let notice = plugin.notice();
    assert_has(&notice, cause);
    assert_has(&notice, "cargo install");
    assert_eq!((plugin.notice(), plugin.tools()), Default::default());
    assert_eq!(plugin.start("b").get("hookSpecificOutput"), None, "the agent is told that it is watched");
    plugin.settle();
    assert_eq!((fs::read(plugin.bin("failed")).unwrap(), plugin.server.requests()), (record, requests));
}

#[test]
fn a_wrong_hash_is_refused() {
    let plugin = Plugin::new();
    plugin.server.answer(Answer::Whole(plugin.release("6.6.6")));
    plugin.release("1.0.0");
    assert_fails(&plugin, "does not have the expected SHA-256");
}

#[test]
fn a_cut_download_is_refused() {
    let plugin = Plugin::new();
    plugin.server.answer(Answer::Cut(plugin.release("1.0.0")));
    assert_fails(&plugin, "curl: (18)");
}

#[test]
fn a_missing_archive_is_told_without_the_mirrors_password() {
    let mut plugin = Plugin::new();
    plugin.world.set("CORRECTIONGUY_MIRROR", plugin.server.url.replace("://", "://me:opensesame@"));
    plugin.release("1.0.0");
    plugin.server.answer(Answer::NotFound);
    assert_fails(&plugin, "404");
    assert!(!plugin.world.stored().contains("opensesame"));
}

#[test]
fn no_network_is_told_and_a_new_mirror_is_tried_at_once() {
    let mut plugin = Plugin::new();
    // The near end of a connection of ours: its port is taken, and nothing listens on it.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let taken = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    plugin.world.set("CORRECTIONGUY_MIRROR", format!("http://{}", taken.local_addr().unwrap()));
    plugin.server.answer(Answer::Whole(plugin.release("1.0.0")));
    assert_fails(&plugin, "curl: (7)");

    plugin.world.set("CORRECTIONGUY_MIRROR", &plugin.server.url);
    plugin.tools();
    plugin.settle();
    assert_eq!(plugin.tools(), served_by("1.0.0"));
}

#[test]
fn other_tools_stand_in_for_curl_sha256sum_and_setsid() {
    for (missing, instead) in
        [("curl", "wget"), ("sha256sum", "shasum"), ("sha256sum shasum", "openssl"), ("setsid", "nohup")]
    {
        let Ok(program) = which::which(instead) else {
            eprintln!("SKIPPED: {instead} is not installed");
            continue;
        };
        let plugin = Plugin::new();
        plugin.world.sh(&format!("cd \"$PATH\" && rm -f {missing} {instead}"));
        std::os::unix::fs::symlink(program, plugin.world.scratch("bin").join(instead)).unwrap();
        plugin.fetch("1.0.0");
        assert_eq!(plugin.tools(), served_by("1.0.0"), "with {instead}");
    }
}

#[test]
fn with_no_hashing_tool_nothing_is_fetched() {
    let plugin = Plugin::new();
    plugin.server.answer(Answer::Whole(plugin.release("1.0.0")));
    plugin.world.sh("rm -f \"$PATH/sha256sum\" \"$PATH/shasum\"");
    assert_fails(&plugin, "no sha256sum");
    assert!(plugin.server.requests().is_empty());
}

#[test]
fn the_wait_after_a_failure_grows_and_survives_a_clock_that_jumps() {
    let plugin = Plugin::new();
    plugin.release("1.0.0");
    plugin.server.answer(Answer::NotFound);
    plugin.tools();
    plugin.settle();
    let attempt = fs::read_to_string(plugin.bin("failed")).unwrap().lines().next().unwrap().to_owned();
    let now = jiff::Timestamp::now().as_second();
    for (failures, age, retries) in [(1, 600, true), (4, 600, false), (99, 86_400, true), (4, -86_400, true)] {
        support::write(&plugin.bin("failed"), format!("{attempt}\n{failures} {} cause\n", now - age));
        let before = plugin.server.requests().len();
        plugin.tools();
        plugin.settle();
        assert_eq!(plugin.server.requests().len() > before, retries, "{failures} failures, {age} s ago");
    }
}

#[test]
fn the_lock_of_a_killed_download_is_taken_over() {
    let plugin = Plugin::new();
    support::write(&plugin.bin("lock/1/archive"), "half");
    fs::File::open(plugin.bin("lock")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    plugin.fetch("1.0.0");
    assert_eq!(plugin.tools(), served_by("1.0.0"));
}

#[test]
fn nothing_is_written_in_the_plugin_or_the_project() {
    let plugin = Plugin::new();
    plugin.server.answer(Answer::Whole(plugin.release("1.0.0")));
    // Root ignores the mode, so the files are compared too.
    plugin.world.sh("chmod -R a-w \"$HOME/the plugin\"");
    let look = || (support::files(&plugin.root), support::files(&plugin.world.project));
    let before = look();
    plugin.start("a");
    plugin.settle();
    assert_eq!(plugin.tools(), served_by("1.0.0"));
    assert_eq!(look(), before);
    plugin.world.sh("chmod -R u+w \"$HOME/the plugin\"");
}

#[test]
fn the_previous_version_serves_during_an_upgrade() {
    let plugin = Plugin::new();
    plugin.fetch("1.0.0");
    plugin.server.answer(Answer::Held);
    let archive = plugin.release("1.1.0");
    assert_eq!(plugin.tools(), served_by("1.0.0"));
    plugin.server.answer(Answer::Whole(archive));
    plugin.settle();
    assert_eq!(plugin.tools(), served_by("1.1.0"));
}

#[test]
fn only_the_last_three_downloads_stay() {
    let plugin = Plugin::new();
    for (day, version) in (1..).zip(["1.8.0", "1.9.0", "1.10.0", "1.11.0"]) {
        plugin.fetch(version);
        let long_ago = std::time::UNIX_EPOCH + std::time::Duration::from_secs(day * 86_400);
        fs::File::open(plugin.bin(&format!("v{version}"))).unwrap().set_modified(long_ago).unwrap();
    }
    let mut kept = support::files(&plugin.bin(""));
    kept.sort();
    assert_eq!(kept, ["v1.10.0/cg", "v1.11.0/cg", "v1.9.0/cg"].map(|name| plugin.bin(name)));
}

#[test]
fn the_users_file_names_a_mirror_however_it_was_saved() {
    let utf16 = |text: String| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for encode in [String::into_bytes as fn(String) -> Vec<u8>, utf16] {
        let mut plugin = Plugin::new();
        let mirror = Mirror::start();
        plugin.world.set("CORRECTIONGUY_MIRROR", "");
        // Were the setting missed, the default address would be this test's own server too.
        let archive = plugin.release("1.0.0");
        let data = plugin.root.join("adapters/launcher-data.sh");
        support::write(&data, format!("{}repository={}\n", fs::read_to_string(&data).unwrap(), plugin.server.url));
        plugin.server.answer(Answer::NotFound);
        mirror.answer(Answer::Whole(archive));
        let text = format!("\u{feff} Mirror = '{}/cg/' # ours\r\n[codex]\r\nmirror = 'no'", mirror.url);
        support::write(&plugin.world.home.join(".config/correctionguy/config.toml"), encode(text));
        plugin.tools();
        plugin.settle();
        assert_eq!(plugin.tools(), served_by("1.0.0"));
        assert!(mirror.requests()[0].starts_with("/cg/v1.0.0/cg-"));
    }
}

#[test]
fn a_data_folder_that_cannot_be_made_is_told() {
    let plugin = Plugin::new();
    plugin.release("1.0.0");
    support::write(&plugin.world.data(), "a file in the way");
    assert_has(plugin.start("a")["systemMessage"].as_str().unwrap(), "Cannot write");
    assert_eq!((plugin.notice(), plugin.tools()), Default::default());
}
