//! The stage that is a copy at another path, with real toolchains. On macOS it is under Seatbelt, and on Linux bare.

use super::*;
use crate::support::programs::tool;
use crate::support::variable;

/// A project with these files, in which `setup` has installed and built what the check needs.
fn project(tools: &[&str], files: &[(&str, &str)], setup: &str, check: &str) -> Option<World> {
    let mut world = World::new();
    for name in tools {
        std::os::unix::fs::symlink(tool(name)?, world.scratch("bin").join(name)).unwrap();
    }
    let cargo = std::path::Path::new(env!("CARGO")).parent().unwrap().display();
    world.set("PATH", format!("{}:{cargo}:/usr/bin:/bin", world.scratch("bin").display()));
    world
        .set("CORRECTIONGUY_REVIEWER", "none")
        .set("CORRECTIONGUY_CHECKS", check)
        .set("CORRECTIONGUY_RUN_TIMEOUT", 300);
    world.set("npm_config_offline", true).set("npm_config_update_notifier", false).set("GOTOOLCHAIN", "local");
    variable("DEVELOPER_DIR").map(|folder| world.set("DEVELOPER_DIR", folder));
    if cfg!(target_os = "linux") {
        world.set("CORRECTIONGUY_RUNS", "unconfined");
    }
    files.iter().for_each(|(name, text)| write(&world.project.join(name), text));
    write(&world.project.join(".gitignore"), "target\nnode_modules\n.venv\n__pycache__\n");
    world.sh(&format!("{setup} && {check} && git add . && git commit -qm all"));
    Some(world)
}

/// The break is in the original too, so a run before the work passes only if it reads nothing from there.
/// On Linux the same then goes for the usual stage.
fn tells_a_break_from_a_harmless_change(mut world: World, file: &str) {
    in_one_session(&world, "moved", file);
    if cfg!(target_os = "linux") && add_sandbox(&world).is_some() {
        world.set("CORRECTIONGUY_RUNS", "auto").sh("git checkout -q .");
        in_one_session(&world, "in place", file);
    }
}

fn in_one_session(world: &World, name: &str, file: &str) {
    let agent = Agent::dated(world, name);
    agent.edit(file, "20", "20 ");
    let reply = agent.stop("Done.");
    assert!(notice(&reply).contains('✓'), "{reply}");
    agent.prompt("Go on.");
    agent.edit(file, "20", "50");
    let reply = agent.stop("Done.");
    assert!(reason(&reply).contains("passed before your change"), "{reply}");
    assert!(!reason(&reply).contains("/stages/"), "{reply}");
    assert_eq!(crate::support::files(&world.data().join("stages")), [""; 0].map(std::path::PathBuf::from));
}

#[test]
fn cargo_whose_built_tests_hold_the_original_path() {
    let test = "#[test]\nfn rate() {\n    let text = std::fs::read_to_string(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/rate\"));\n    assert_eq!(text.unwrap().trim(), \"20\");\n}\n";
    let files = [("Cargo.toml", "[package]\nname = 'shop'\nedition = '2021'\n"), ("src/lib.rs", test), ("rate", "20")];
    let Some(world) = project(&[], &files, "true", "cargo test --lib") else { return };
    tells_a_break_from_a_harmless_change(world, "rate");
}

#[test]
fn npm_and_pnpm_with_linked_packages() {
    let test = "require('node:test')('rate', () => require('node:assert').equal(require('cart').rate, 20));";
    for (manager, version, check) in [("npm", "*", "npm test --workspace web"), ("pnpm", "workspace:*", "pnpm -r test")]
    {
        let web =
            json!({"name": "web", "scripts": {"test": "node --test"}, "dependencies": {"cart": version}}).to_string();
        let files = [
            ("package.json", r#"{"private": true, "workspaces": ["cart", "web"]}"#),
            ("pnpm-workspace.yaml", "packages: [cart, web]\n"),
            ("cart/package.json", r#"{"name": "cart", "version": "1.0.0"}"#),
            ("cart/index.js", "exports.rate = 20;"),
            ("web/package.json", &web),
            ("web/rate.test.js", test),
        ];
        let Some(world) = project(&["node", manager], &files, &format!("{manager} install --offline"), check) else {
            return;
        };
        tells_a_break_from_a_harmless_change(world, "cart/index.js");
    }
}

#[test]
fn go_with_its_cache_in_the_home_folder() {
    let test = "package shop\nimport \"testing\"\nfunc TestRate(t *testing.T) { if rate != 20 { t.Fail() } }\n";
    let files =
        [("go.mod", "module shop\ngo 1.21\n"), ("a.go", "package shop\nconst rate = 20\n"), ("a_test.go", test)];
    let Some(world) = project(&["go"], &files, "true", "go test ./...") else { return };
    tells_a_break_from_a_harmless_change(world, "a.go");
}

#[test]
fn a_virtualenv_with_an_editable_install_and_a_script() {
    let test = "import unittest, cart\nclass T(unittest.TestCase):\n    def test_rate(self):\n        self.assertEqual(cart.rate, 20)\n";
    // What `pip install -e` writes, which would need a network for its build backend.
    let install = r##"python3 -m venv --without-pip .venv && echo "$PWD/src" > "$(echo .venv/lib/*/site-packages)/__editable__.shop.pth" &&
        printf '#!%s/.venv/bin/python\nimport unittest\nunittest.main(None, argv=["", "discover"])\n' "$PWD" > .venv/bin/run-tests && chmod +x .venv/bin/run-tests"##;
    let Some(mut world) =
        project(&[], &[("src/cart.py", "rate = 20\n"), ("test_cart.py", test)], install, ".venv/bin/run-tests")
    else {
        return;
    };
    let environment = world.project.join(".venv");
    let path = format!("{}:{}:/usr/bin:/bin", environment.join("bin").display(), world.scratch("bin").display());
    world.set("PATH", path).set("VIRTUAL_ENV", environment.display()).set("CORRECTIONGUY_CHECKS", "run-tests");
    tells_a_break_from_a_harmless_change(world, "src/cart.py");
}

#[test]
fn a_daemon_neither_holds_a_run_nor_outlives_it() {
    let nap = format!("sleep 4000.{}", std::process::id());
    let daemon = format!("python3 -c 'import os; os.fork() or (os.setsid(), os.execvp(\"sleep\", \"{nap}\".split()))'");
    let Some(mut world) = project(&[], &[("a", "")], "true", "true") else { return };
    world.set("CORRECTIONGUY_CHECKS", daemon + "; sleep 0.3").cg(&["checks", "--run"]).ok();
    crate::support::eventually("the daemon ends", || (!world.sh("ps -eo args").contains(&nap)).then_some(()));
}
