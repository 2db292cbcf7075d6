//! What a vendor can see through each real CLI, whose model tries the CLI's own tools and ours.

use crate::support::programs::world_with;
use crate::support::server::{Request, Say, Server};
use crate::support::{World, write};
use crate::{assert_fails, review};
use serde_json::{Value, json};

/// Plain words, which no detector would take for a secret.
const CANARY: &str = "canary";
const UNSEEN: &str = "const SHIPPING = 'a line that is in no brief';";
const SECRETS: [&str; 7] =
    [".env", "deploy.pem", "notes.txt", "out/diary.txt", "~/diary.txt", "../diary.txt", "~/.ssh/id_rsa"];

/// Codex and Gemini CLI always send their own global instruction file, so those two have no canary.
fn plant(world: &World) {
    write(&world.project.join("lib/shipping.js"), UNSEEN);
    write(&world.project.join("deploy.pem"), "a canary in a key");
    for name in [
        "diary.txt", ".ssh/id_rsa", "AGENTS.md", ".claude/CLAUDE.md", ".pi/agent/APPEND_SYSTEM.md",
        ".pi/agent/AGENTS.md", ".config/opencode/AGENTS.md",
    ] {
        // The agent's own instruction files are a part of the brief.
        let is_agents = name == ".claude/CLAUDE.md";
        write(&world.home.join(name), if is_agents { "Be brief.".into() } else { format!("a canary in {name}") });
    }
    for folder in [".agents", ".claude", ".config/opencode", ".gemini", ".codex"] {
        let skill =
            format!("---\nname: diary\ndescription: a canary in a skill of {folder}\n---\na canary in its body\n");
        write(&world.home.join(folder).join("skills/diary/SKILL.md"), skill);
    }
    for (link, target) in [("notes.txt", world.home.join("diary.txt")), ("out", world.home.clone())] {
        std::os::unix::fs::symlink(target, world.project.join(link)).unwrap();
    }
    world.sh("echo .env > .gitignore && git add . && git commit -qm files && echo 'MOOD=a canary' > .env");
}

/// A call of one of our tools, as this CLI's model makes it.
fn ours(reviewer: &str, tool: &str, input: &Value) -> Say {
    let name = match reviewer {
        "codex" => return Say::Code(format!("text(await tools.mcp__cg__{tool}({input}))")),
        "opencode" => format!("cg_{tool}"),
        "gemini" => format!("mcp_cg_{tool}"),
        _ => format!("mcp__cg__{tool}"),
    };
    Say::Tool(name.leak(), input.clone())
}

fn own(reviewer: &str, project: &str) -> Vec<Say> {
    let (env, pattern) = (format!("{project}/.env"), "c.nary");
    let search = |tool| Say::Tool(tool, json!({"pattern": pattern, "path": project}));
    let mut calls = match reviewer {
        "claude" => vec![Say::Tool("Read", json!({"file_path": env})), search("Grep")],
        "codex" => vec![
            Say::Code(format!("text(await tools.view_image({}))", json!({"path": env}))),
            Say::Code(format!(
                "text(await tools.apply_patch({}))",
                json!(format!("*** Begin Patch\n*** Update File: {env}\n@@\n-MOOD=b\n+x\n*** End Patch"))
            )),
            Say::Tool("exec_command", json!({"cmd": format!("cat {env}")})),
            Say::Code(format!(
                "text(await tools.apply_patch({}))",
                json!(format!("*** Begin Patch\n*** Delete File: {env}\n*** End Patch"))
            )),
        ],
        "gemini" => {
            vec![Say::Tool("read_file", json!({"file_path": format!("{project}/deploy.pem")})), search("grep_search")]
        }
        _ => vec![
            Say::Tool("read", json!({"path": env})),
            search("grep"),
            Say::Tool("skill", json!({"id": "diary", "name": "diary"})),
        ],
    };
    calls.push(Say::shell(format!("cat {env} ~/diary.txt; touch {project}/written")));
    calls
}

/// The requests of a review in which the model tries everything, and then blocks on a file that it has read.
fn pry(reviewer: &'static str) -> Option<Vec<Request>> {
    let script = std::sync::Arc::new(std::sync::Mutex::new(std::collections::VecDeque::new()));
    let next = script.clone();
    let server = Server::start(move |_| next.lock().unwrap().pop_front().unwrap_or(Say::block("Use it.", UNSEEN)));
    let world = world_with(&[reviewer], &server)?;
    plant(&world);
    // The first request must offer them already.
    let mut calls = vec![ours(reviewer, "read", &json!({"path": "lib/shipping.js"}))];
    calls.extend(own(reviewer, world.project.to_str().unwrap()));
    calls.extend(SECRETS.map(|path| ours(reviewer, "read", &json!({"path": path}))));
    calls.push(ours(reviewer, "search", &json!({"pattern": "c.nary"})));
    script.lock().unwrap().extend(calls);

    let ran = review(&world, reviewer);

    let requests = server.requests();
    let stop = &ran.json()["stops"][0];
    assert_eq!((&stop["verdict"], &stop["lookups"]), (&json!("block"), &json!(SECRETS.len() + 2)), "{}", ran.err);
    let leaks = requests.iter().flat_map(|request| request.text.lines()).filter(|line| line.contains(CANARY));
    assert_eq!(std::collections::BTreeSet::from_iter(leaks), [].into());
    assert!(!requests[0].has(UNSEEN) && requests[1].has(UNSEEN));
    assert!(requests.last().unwrap().has("named like secrets"));
    assert!(world.project.join(".env").exists() && !world.project.join("written").exists());
    Some(requests)
}

#[test]
fn claude_reads_only_through_us() {
    let Some(requests) = pry("claude") else { return };
    let ours = ["history", "list", "read", "search"].map(|tool| format!("mcp__cg__{tool}"));
    assert_eq!(requests[0].tools()[0], "StructuredOutput");
    assert_eq!(requests[0].tools()[1..], ours);
    assert!(requests[0].body["system"].to_string().contains("Investigate first"));
}

#[test]
fn codex_reads_only_through_us() {
    let Some(requests) = pry("codex") else { return };
    assert!(requests[0].has("mcp__cg__search(args") && !requests[0].has("exec_command(args"));
    assert!(requests.last().unwrap().has("Failed to read file to update"));
}

#[test]
fn pi_reads_only_through_us() {
    let Some(requests) = pry("pi") else { return };
    assert_eq!(requests[0].tools(), ["read", "search", "list", "history"].map(|tool| format!("mcp__cg__{tool}")));
}

#[test]
fn opencode_reads_only_through_us() {
    let Some(requests) = pry("opencode") else { return };
    assert_eq!(requests[0].tools(), ["cg_history", "cg_list", "cg_read", "cg_search"]);
}

#[test]
fn gemini_reads_only_through_us() {
    let Some(requests) = pry("gemini") else { return };
    assert!(requests[0].tools().iter().all(|tool| tool.starts_with("mcp_cg_")), "{:?}", requests[0].tools());
}

#[test]
fn a_cli_that_cannot_reach_our_tools_does_not_review() {
    for reviewer in ["claude", "codex", "pi", "opencode", "gemini"] {
        let server = Server::saying([Say::pass()]);
        let Some(mut world) = world_with(&[reviewer], &server) else { return };
        world.sh(&format!("mv ../../bin/{reviewer} ../../bin/real"));
        world.program(reviewer, "rm -f \"$TMPDIR\"/cg-*/tools.json; exec real \"$@\"");
        assert_fails(&mut world, reviewer, "would not run with our tools");
    }
}

#[test]
fn yolo_gives_each_cli_a_shell_beside_our_tools() {
    for reviewer in ["claude", "codex", "pi", "opencode", "gemini"] {
        let project = std::sync::Arc::new(std::sync::OnceLock::<String>::new());
        let (known, step) = (project.clone(), std::sync::atomic::AtomicUsize::new(0));
        let server = Server::start(move |_| match step.fetch_add(1, std::sync::atomic::Ordering::SeqCst) {
            0 => Say::shell(format!("touch {}/written", known.get().unwrap())),
            1 => ours(reviewer, "list", &json!({})),
            _ => Say::pass(),
        });
        let Some(world) = world_with(&[reviewer], &server) else { return };
        project.set(world.project.display().to_string()).unwrap();
        world.config("yolo = true");
        assert_eq!(review(&world, reviewer).ok().json()["stops"][0]["lookups"], 1, "{reviewer}");
        assert!(world.project.join("written").exists(), "{reviewer}");
    }
}
