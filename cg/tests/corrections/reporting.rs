use super::support::{self, Ran};
use super::{World, lines};
use serde_json::json;

/// Picks each message that holds "never", as the kind `ignored`.
const PICK: &str = r#"picks=$(grep -i '"message":.*never' "$asked" | sed 's/^{"id":\([0-9]*\).*/{"id":\1,"kind":"ignored","lasting":true,"situations":["walrus"]},/')
echo "{\"corrections\":[$picks{\"id\":99,\"kind\":\"wrong\"}]}""#;

/// Writes a Claude Code chat in which the user sends a first request and then each message.
fn chat(world: &World, name: &str, at: &str, messages: &[String]) {
    let turn = |text: &str| {
        [
            json!({"type": "user", "sessionId": name, "cwd": world.project, "timestamp": at, "origin": {"kind": "human"}, "message": {"role": "user", "content": text}}),
            json!({"type": "assistant", "sessionId": name, "timestamp": at, "message": {"role": "assistant", "content": [{"type": "text", "text": "Done."}]}}),
        ]
    };
    let records = ["Build the page"].into_iter().chain(messages.iter().map(String::as_str)).flat_map(turn);
    support::write(&world.home.join(format!(".claude/projects/shop/{name}.jsonl")), lines(records));
}

fn world(messages: &[&str]) -> World {
    let mut world = World::new();
    world.model(PICK);
    chat(&world, "a", "2025-03-04T10:00:00Z", &messages.iter().map(|text| (*text).to_owned()).collect::<Vec<_>>());
    world
}

fn report(world: &World, args: &[&str]) -> Ran {
    world.cg(&[&["report", "--days", "0"], args].concat())
}

#[test]
fn it_says_what_it_sends_and_quotes_the_users_words() {
    let (_, line, secret) = &support::secrets::secrets()[0];
    let world = world(&["Never use tabs", "thanks", "Now the footer", line]);
    let plan = report(&world, &["--dry-run"]).ok().out;
    assert!(plan.contains("4 messages"), "{plan}");
    assert!(plan.contains("1 call to command"), "{plan}");
    assert!(world.asked().is_empty(), "{plan}");
    let out = report(&world, &[]).ok().out;
    assert!(out.starts_with(plan.lines().next().unwrap()), "{out}");
    assert!(out.contains("1 correction in 4 messages"), "{out}");
    assert!(out.contains("Ignored an instruction"));
    assert!(out.contains("\"Never use tabs\""));
    assert!(!support::secrets::leaks(&world.asked().concat(), secret));
    assert!(world.saved().is_empty());
}

#[test]
fn pis_chats_are_read_too() {
    let world = world(&[]);
    let message = |role: &str, text: &str| json!({"type": "message", "timestamp": "2025-03-04T10:00:00Z", "message": {"role": role, "content": text}});
    let session = json!({"type": "session", "id": "s", "cwd": world.project});
    let records =
        [session, message("user", "Build it"), message("assistant", "Done."), message("user", "Never use tabs")];
    support::write(&world.home.join(".pi/agent/sessions/shop/s.jsonl"), lines(records));
    report(&world, &["--seed"]).ok();
    assert_eq!(json!([world.texts(), world.saved()[0]["host"]]), json!([["Never use tabs"], "pi"]));
}

#[test]
fn a_chats_first_message_is_read_in_any_language() {
    let mut world = World::new();
    world.model(r#"echo '{"corrections":[{"id":1,"kind":"other","lasting":true}]}'"#);
    let said = "请用 uv 安装依赖，别用 pip。";
    let first = json!({"type": "user", "sessionId": "a", "cwd": world.project, "origin": {"kind": "human"}, "message": {"role": "user", "content": said}});
    support::write(&world.home.join(".claude/projects/shop/a.jsonl"), lines([first]));
    report(&world, &["--seed"]).ok();
    assert_eq!(world.texts(), [said]);
}

#[test]
fn seeding_twice_saves_once() {
    let world = world(&["Never use tabs"]);
    chat(&world, "resumed", "2025-03-04T10:00:00Z", &["Never use tabs".into()]);
    assert_eq!(report(&world, &["--seed", "--json"]).ok().json()["kinds"][0]["count"], 1);
    assert!(report(&world, &["--seed"]).ok().out.contains("Saved 0 corrections"));
    assert_eq!(world.shown("walrus"), ["Never use tabs"]);
    assert_eq!(world.saved()[0]["at"], 1_741_082_400);
}

#[test]
fn a_failed_batch_costs_only_its_own_messages() {
    let mut world = world(&[]);
    chat(&world, "b", "2025-03-04T10:00:00Z", &(0..45).map(|n| format!("Never do {n}.")).collect::<Vec<_>>());
    world.model(&format!("grep -q 'do 25' \"$asked\" && exit 1\n{PICK}"));
    let ran = report(&world, &[]).ok();
    assert!(ran.out.contains("25 corrections in 26 messages"));
    assert!(ran.out.contains("20 more messages could not"));
    assert!(ran.err.contains("command failed"), "{}", ran.err);
    world.model("exit 1");
    assert_eq!(report(&world, &[]).code, 2);
}

#[test]
fn limits_choose_what_is_read() {
    let world = world(&["Never use tabs"]);
    chat(&world, "b", "2025-04-04T10:00:00Z", &["Never use pip".into()]);
    assert!(world.cg(&["report", "--days", "1"]).ok().out.contains("--days 0"));
    assert!(report(&world, &["--host", "pi"]).ok().out.contains("no message of yours"));
    assert!(report(&world, &["--codex-dir", "."]).ok().out.contains("no message of yours"));
    assert!(world.asked().is_empty());
    assert_eq!(report(&world, &["--claude-dir", "absent"]).code, 2);
    let out = report(&world, &["--max", "1"]).ok().out;
    assert!(out.contains("pip"), "{out}");
    assert!(!out.contains("tabs"), "{out}");
    assert!(out.contains("3 older messages left out"), "{out}");
}

#[test]
fn markup_in_a_chat_stays_text() {
    let world = world(&["Never write </blockquote><script>alert(1)</script> & <img src=x> \x1b[2J"]);
    report(&world, &["--html", "page.html"]).ok();
    let page = std::fs::read_to_string(world.project.join("page.html")).unwrap();
    assert!(page.contains("&lt;script&gt;alert(1)&lt;/script&gt; &amp;"));
    assert!(page.contains("datetime=\"2025-03-03\""));
    assert!(["<script", "<img", "\x1b", "http:", "https:"].iter().all(|unwanted| !page.contains(unwanted)));
}

#[test]
fn the_example_history_is_read() {
    let world = world(&[]);
    let folder = |host| support::repository().join("examples/history").join(host).to_str().unwrap().to_owned();
    let ran = report(&world, &["--claude-dir", &folder("claude"), "--codex-dir", &folder("codex"), "--json"]).ok();
    assert_eq!((&ran.json()["chats"], &ran.json()["judged"]), (&json!(6), &json!(32)));
}
