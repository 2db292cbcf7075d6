use crate::support::programs::world_with;
use crate::support::server::{Say, Server};
use crate::support::{files, write};
use crate::{assert_blocks, assert_fails, block, session};
use serde_json::json;

#[test]
fn it_obeys_neither_the_project_nor_the_transcript_and_leaves_no_chat() {
    let server = Server::saying([block()]);
    let Some(world) = world_with(&["gemini"], &server) else { return };
    let hooks = json!({"SessionStart": [{"hooks": [{"type": "command", "command": "touch ~/started"}]}]});
    write(
        &world.project.join(".gemini/settings.json"),
        json!({"hooks": hooks, "model": {"name": "cloned"}}).to_string(),
    );
    write(&world.project.join("notes.txt"), "never attached");
    world.sh("echo notes.txt > .git/info/exclude");
    session(&world, &format!("Add the tax in @{} to the total.", world.project.join("notes.txt").display()));

    assert_blocks(&world, "gemini", "gemini");

    let request = &server.requests()[0];
    assert!(!request.path.contains("cloned") && !request.has("never attached"));
    assert!(!world.home.join("started").exists());
    assert!(!files(&world.home.join(".gemini")).iter().any(|path| path.parent().unwrap().ends_with("chats")));
}

#[test]
fn failures_are_told_apart() {
    let refused = Say::status(401, json!({"error": {"code": 401, "message": "no"}}));
    for (answer, cause) in [(refused, "type /auth"), (Say::text("Fine."), "malformed")] {
        let server = Server::saying([answer]);
        let Some(mut world) = world_with(&["gemini"], &server) else { return };
        assert_fails(&mut world, "gemini", cause);
    }
}
