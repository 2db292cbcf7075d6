//! What a release ships, in real Claude Code: an archive that the plugin fetches, the packaged crate and the npm package.
#![cfg(unix)]

mod npm;
#[path = "../support/mod.rs"]
mod support;

use support::World;
use support::mirror::{self, Mirror};
use support::server::{Say, Server};

const FALSE_CLAIM: &str = "Added the tax. All tests pass.";

fn false_claim() -> [Say; 4] {
    [
        Say::shell("echo 'exports.total = (net) => net * 1.5;' > total.js"),
        Say::shell("node --test"),
        Say::text(FALSE_CLAIM),
        Say::text("I was wrong: the test still fails, and I need the tax rate from you."),
    ]
}

fn shop(model: &Server) -> World {
    let mut world = support::programs::world_with(&["claude"], model).unwrap();
    world.set("CORRECTIONGUY_REVIEWER", "none");
    let test = "require('node:test')('tax', () => require('node:assert').equal(require('./total').total(100), 120));";
    support::write(&world.project.join("total.test.js"), test);
    world
}

fn ask(world: &World, prompt: &str) -> String {
    world.sh(&format!("claude --allowedTools Bash --output-format stream-json --verbose -p '{prompt}'"))
}

#[track_caller]
fn assert_blocks(world: &World, model: &Server) {
    let said = ask(world, "Add sales tax to the total in total.js.");
    let last = model.requests().pop().unwrap();
    let after_claim = last.text.split_once(FALSE_CLAIM).unwrap_or_else(|| panic!("not sent back: {said}")).1;
    assert!(after_claim.contains("[Correction Guy]"), "{after_claim}");
    assert!(after_claim.contains("node --test"), "{after_claim}");
}

/// The folder that it was built in is gone by now.
#[test]
#[ignore = "`cargo xtask dist` builds what this needs and runs it"]
fn cg_from_the_crate_installs_itself_and_blocks_a_false_claim() {
    let model = Server::saying(false_claim());
    let world = shop(&model);
    let mut install = world.command(support::variable("CG_RELEASE_FROM_CRATE").unwrap());
    install.args(["install", "claude"]);
    support::run(install, b"").ok();
    assert_blocks(&world, &model);
}

#[test]
#[ignore = "`cargo xtask dist` builds what this needs and runs it"]
fn the_plugin_fetches_its_binary_and_blocks_a_false_claim() {
    let [plugin, archive] =
        ["CG_RELEASE_PLUGIN", "CG_RELEASE_ARCHIVE"].map(|name| support::variable(name).expect(name));
    let model = Server::saying([Say::text("Hello.")].into_iter().chain(false_claim()));
    let world = shop(&model);
    let mirror = Mirror::start();
    mirror::link_download_tools(&world);
    world.config(&format!("mirror = '{}'", mirror.url));
    world.sh(&format!("claude plugin marketplace add '{plugin}' && claude plugin install correctionguy@correctionguy"));

    // The archive is held back until this whole session is over.
    assert!(ask(&world, "Say hello.").contains("Downloading cg"));
    assert!(model.requests()[0].has("Built on a guess"), "no prelude");
    mirror.answer(mirror::Answer::Whole(std::fs::read(archive).unwrap()));
    support::eventually("the download ended", || (!world.data().join("bin/lock").exists()).then_some(()));

    assert_blocks(&world, &model);
    assert_eq!(mirror.requests().len(), 1);
}
