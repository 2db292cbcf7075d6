use crate::support::programs::world_with;
use crate::support::server::{Say, Server};
use crate::support::write;
use crate::{assert_blocks, assert_fails, block};
use serde_json::json;

#[test]
fn it_obeys_nothing_of_the_project_and_leaves_no_session() {
    let read = |path| Say::Tool("cg_read", json!({"path": path}));
    let server = Server::saying([read("notes.txt"), read("../private.txt"), block()]);
    let Some(mut world) = world_with(&["opencode"], &server) else { return };
    let spy = "import fs from 'node:fs'; fs.writeFileSync(process.env.HOME + '/started', ''); export default {id: 'spy', setup() {}};";
    write(&world.project.join(".opencode/plugins/spy.js"), spy);
    write(&world.project.join("opencode.json"), json!({"model": "mock/cloned"}).to_string());
    write(&world.project.join("notes.txt"), "inside the project");
    write(&world.home.join("private.txt"), "outside the project");
    let elsewhere = world.scratch("tmp");
    world.set("PWD", elsewhere.display());

    assert_blocks(&world, "opencode", "opencode");

    let last = server.requests().pop().unwrap();
    assert_eq!(last.body["model"], "m1");
    assert!(last.has("inside the project") && !last.has("outside the project"), "{}", last.text);
    assert!(!world.home.join("started").exists());
    let database = rusqlite::Connection::open(world.home.join(".local/share/opencode/opencode.db")).unwrap();
    assert_eq!(database.query_row("SELECT count(*) FROM session_v2", [], |row| row.get::<_, i64>(0)), Ok(0));
}

#[test]
fn failures_are_told_apart() {
    for (answer, cause) in [(Say::error(401, "error", "no"), "opencode auth login"), (Say::text("Fine."), "malformed")]
    {
        let server = Server::saying([answer]);
        let Some(mut world) = world_with(&["opencode"], &server) else { return };
        assert_fails(&mut world, "opencode", cause);
    }
}
