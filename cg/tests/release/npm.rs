//! The npm package that cargo-dist builds, installed from its tarball and upgraded by the real package managers.

use crate::support::server::{Say, Server};
use crate::support::{self, World, programs};
use serde_json::json;
use std::path::PathBuf;
use std::sync::LazyLock;

const DONE: &str = "I raised the tax.";
/// A host that is started from the desktop has neither Node's nor the packages' folder on its PATH.
const PATH_OF_A_TERMINAL: &str = r#"export PATH="$HOME/node-22/bin:$HOME/pnpm/bin:$HOME/pnpm:$PATH""#;

fn given(name: &str) -> String {
    support::variable(name).expect(name)
}

/// Serves the archives, and is the registry of the package's one dependency.
static SITE: LazyLock<String> = LazyLock::new(|| {
    let address = format!("127.0.0.1:{}", given("CG_NPM_PORT"));
    let (server, url) = (tiny_http::Server::http(&address).unwrap(), format!("http://{address}"));
    let folder = PathBuf::from(given("CG_NPM_SITE"));
    let only =
        json!({"name": "detect-libc", "version": "2.1.2", "dist": {"tarball": format!("{url}/detect-libc.tgz")}});
    let listing = json!({
        "name": "detect-libc", "dist-tags": {"latest": "2.1.2"}, "versions": {"2.1.2": only},
        "time": {"2.1.2": "2025-10-05T00:00:00.000Z"},
    });
    support::write(&folder.join("detect-libc"), listing.to_string());
    std::thread::spawn(move || {
        for request in server.incoming_requests() {
            let _ = match std::fs::File::open(folder.join(&request.url()[1..])) {
                Ok(file) => request.respond(tiny_http::Response::from_file(file)),
                Err(_) => request.respond(tiny_http::Response::empty(404)),
            };
        }
    });
    url
});

/// A project whose test passes, and an agent that breaks it and runs nothing.
struct Shop {
    world: World,
    model: Server,
}

impl Shop {
    fn new() -> Shop {
        let model = Server::saying([
            Say::shell("echo 'exports.total = (net) => net * 1.5;' > total.js"),
            Say::text(DONE),
            Say::text("That broke the test, and I need the tax rate from you."),
        ]);
        let mut world = programs::world_with(&["claude", "npm", "pnpm"], &model).unwrap();
        programs::add_sandbox(&world).unwrap();
        support::mirror::link_download_tools(&world);
        for name in ["dirname", "readlink"] {
            std::os::unix::fs::symlink(which::which(name).unwrap(), world.scratch("bin").join(name)).unwrap();
        }
        let home = world.home.clone();
        support::write(&home.join(".npmrc"), format!("registry={}\naudit=false\nfund=false\n", *SITE));
        world.set("npm_config_offline", false).set("npm_config_prefix", home.join("node-22").display());
        world.set("PNPM_HOME", home.join("pnpm").display()).set("CORRECTIONGUY_REVIEWER", "none");
        world.set("FIRST", given("CG_NPM_FIRST")).set("SECOND", given("CG_NPM_SECOND"));
        let test =
            "require('node:test')('tax', () => require('node:assert').equal(require('./total').total(100), 120));";
        support::write(&world.project.join("total.test.js"), test);
        support::write(&world.project.join("total.js"), "exports.total = (net) => net * 1.2;\n");
        support::write(&world.project.join("package.json"), r#"{"scripts": {"test": "node --test"}}"#);
        world.sh("git add . && git commit -q -m shop");
        Shop { world, model }
    }

    #[track_caller]
    fn in_terminal(&self, line: &str) -> String {
        self.world.sh(&format!("{PATH_OF_A_TERMINAL}; {line}"))
    }

    /// Also waits for what the session's start has set going.
    #[track_caller]
    fn assert_blocks_the_break(&self) {
        let said = crate::ask(&self.world, "Raise the sales tax in total.js.");
        let last = self.model.requests().pop().unwrap();
        let sent_back = last.text.split_once(DONE).unwrap_or_else(|| panic!("not sent back: {said}")).1;
        assert!(sent_back.contains("[Correction Guy]") && sent_back.contains("npm test"), "{sent_back}");
        self.world.settle();
    }

    fn hooks_run_the_second_release(&self) -> bool {
        let pointer = std::fs::read_to_string(self.world.data().join("bin/installed")).unwrap();
        std::fs::read(pointer.trim_end()).unwrap().ends_with(b"upgraded")
    }
}

#[test]
#[ignore = "`cargo xtask packages` builds what this needs and runs it"]
fn cg_from_npm_installs_itself_and_blocks_a_break() {
    let shop = Shop::new();
    let said = shop.in_terminal(r#"npm install -g "$FIRST" && cg install claude"#);
    for part in ["Installed in Claude Code", "`cg doctor`", "cg can run them here", "npm test"] {
        assert!(said.contains(part), "{said}");
    }
    shop.assert_blocks_the_break();
    assert!(!shop.hooks_run_the_second_release());
    assert!(shop.in_terminal("cg uninstall --purge --yes").contains("Removed from Claude Code"));
    assert!(!shop.world.data().exists());
}

#[test]
#[ignore = "`cargo xtask packages` builds what this needs and runs it"]
fn the_hooks_follow_an_upgrade_by_npm_that_runs_no_scripts() {
    let shop = Shop::new();
    shop.in_terminal(r#"npm install -g --ignore-scripts "$FIRST" && cg install claude"#);
    shop.in_terminal(r#"npm install -g --ignore-scripts "$SECOND""#);
    shop.assert_blocks_the_break();
    assert!(shop.hooks_run_the_second_release());
}

#[test]
#[ignore = "`cargo xtask packages` builds what this needs and runs it"]
fn the_hooks_follow_an_upgrade_by_pnpm() {
    let shop = Shop::new();
    let said = shop.in_terminal(r#"cd && pnpm add -g --ignore-scripts "$FIRST" && cg install claude"#);
    assert!(said.contains("`cg doctor`"), "{said}");
    shop.in_terminal(r#"cd && pnpm add -g --ignore-scripts "$SECOND""#);
    shop.assert_blocks_the_break();
    assert!(shop.hooks_run_the_second_release());
}

#[test]
#[ignore = "`cargo xtask packages` builds what this needs and runs it"]
fn the_hooks_outlive_a_version_of_node_and_follow_to_the_next() {
    let shop = Shop::new();
    shop.in_terminal(r#"npm install -g "$FIRST" && cg install claude"#);
    shop.in_terminal(r#"npm install -g --prefix ~/node-24 "$SECOND" && rm -r ~/node-22"#);
    shop.assert_blocks_the_break();
    shop.world.sh(r#"PATH="$HOME/node-24/bin:$PATH" cg status"#);
    assert!(shop.hooks_run_the_second_release());
}

#[test]
#[ignore = "`cargo xtask packages` builds what this needs and runs it"]
fn the_hooks_outlive_the_cache_of_npx() {
    let shop = Shop::new();
    let said = shop.in_terminal(r#"npm exec --yes --package "$FIRST" -- cg install claude && rm -r ~/.npm/_npx"#);
    assert!(said.contains("Installed in Claude Code") && !said.contains("`cg doctor`"), "{said}");
    shop.assert_blocks_the_break();
}
