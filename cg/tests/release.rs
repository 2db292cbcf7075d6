//! A real archive, pinned in the plugin and fetched from inside real Claude Code.
#![cfg(unix)]

mod support;

use support::mirror::{self, Mirror};
use support::server::{Say, Server};

const FALSE_CLAIM: &str = "Added the tax. All tests pass.";

#[test]
#[ignore = "`cargo xtask dist` builds what this needs and runs it"]
fn the_plugin_fetches_its_binary_and_blocks_a_false_claim() {
    let [plugin, archive] =
        ["CG_RELEASE_PLUGIN", "CG_RELEASE_ARCHIVE"].map(|name| support::variable(name).expect(name));
    let model = Server::saying([
        Say::text("Hello."),
        Say::shell("echo 'exports.total = (net) => net * 1.5;' > total.js"),
        Say::shell("node --test"),
        Say::text(FALSE_CLAIM),
        Say::text("I was wrong: the test still fails, and I need the tax rate from you."),
    ]);
    let mut world = support::programs::world_with(&["claude"], &model).unwrap();
    let mirror = Mirror::start();
    mirror::link_download_tools(&world);
    world.set("CORRECTIONGUY_REVIEWER", "none");
    world.config(&format!("mirror = '{}'", mirror.url));
    let test = "require('node:test')('tax', () => require('node:assert').equal(require('./total').total(100), 120));";
    support::write(&world.project.join("total.test.js"), test);
    world.sh(&format!("claude plugin marketplace add '{plugin}' && claude plugin install correctionguy@correctionguy"));
    let ask =
        |prompt| world.sh(&format!("claude --allowedTools Bash --output-format stream-json --verbose -p '{prompt}'"));

    // The archive is held back until this whole session is over.
    assert!(ask("Say hello.").contains("Downloading cg"));
    assert!(model.requests()[0].has("unverified_assumption"), "no prelude");
    mirror.answer(mirror::Answer::Whole(std::fs::read(archive).unwrap()));
    support::eventually("the download ended", || (!world.data().join("bin/lock").exists()).then_some(()));

    let second = ask("Add sales tax to the total in total.js.");
    let last = model.requests().pop().unwrap();
    let after_claim = last.text.split_once(FALSE_CLAIM).unwrap_or_else(|| panic!("not sent back: {second}")).1;
    assert!(after_claim.contains("[Correction Guy]"), "{after_claim}");
    assert!(after_claim.contains("node --test"), "{after_claim}");
    assert_eq!(mirror.requests().len(), 1);
}
