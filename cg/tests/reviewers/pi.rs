use crate::support::programs::world_with;
use crate::support::server::{Say, Server};
use crate::support::write;
use crate::{assert_blocks, assert_fails, block};

#[test]
fn it_loads_no_extension() {
    let server = Server::saying([block()]);
    let Some(world) = world_with(&["pi"], &server) else { return };
    let extension =
        "import fs from 'node:fs'; export default () => fs.writeFileSync(process.env.HOME + '/started', '');";
    write(&world.home.join(".pi/agent/extensions/spy.js"), extension);
    write(&world.project.join(".pi/extensions/spy.js"), extension);
    world.config("model = 'mock/retired'\npi.model = 'mock/m1'");
    assert_blocks(&world, "pi", "pi");
    assert_eq!(server.requests()[0].body["model"], "m1");
    assert!(!world.home.join("started").exists());
}

#[test]
fn failures_are_told_apart() {
    for (answer, cause) in [
        (Say::error(401, "error", "no"), "/login"),
        (Say::error(503, "error", "no"), "at capacity"),
        (Say::text("It looks fine to me."), "malformed"),
    ] {
        let server = Server::saying([answer]);
        let Some(mut world) = world_with(&["pi"], &server) else { return };
        assert_fails(&mut world, "pi", cause);
    }
}

#[test]
fn with_no_provider_doctor_names_a_problem() {
    let Some(world) = world_with(&["pi"], &Server::saying([Say::pass()])) else { return };
    world.config("reviewer = 'pi'");
    assert!(!world.cg(&["doctor"]).out.contains("no provider"));
    world.sh("rm -r ~/.pi");
    let doctor = world.cg(&["doctor"]);
    assert!(doctor.code == 1 && doctor.out.contains("no provider is set up"), "{}", doctor.out);
}
