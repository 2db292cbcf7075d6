//! Checks that need no setting and no earlier run, and `cg checks --run`.

use super::*;

fn found_in(files: &[(&str, &str)]) -> Vec<String> {
    let world = World::new();
    files.iter().for_each(|(name, text)| write(&world.project.join(name), text));
    let shown = |check: &Value| {
        assert_eq!(check["source"], "found");
        format!("{}|{}", check["folder"].as_str().unwrap(), check["command"].as_str().unwrap())
    };
    listed(&world).iter().map(shown).collect()
}

#[test]
fn each_kind_of_project_declares_its_own() {
    let scripts = r#"{"scripts": {"dev": "vite", "test": "vitest", "build": "tsc", "lint": "eslint --fix ."}}"#;
    assert_eq!(found_in(&[("package.json", &format!("\u{feff}{scripts}"))]), ["|npm run build", "|npm test"]);
    assert_eq!(
        found_in(&[("package.json", "{}"), ("pnpm-workspace.yaml", "packages: [a]"), ("a/package.json", scripts)]),
        ["|pnpm -r run build", "|pnpm -r run test"]
    );
    assert_eq!(
        found_in(&[("package.json", r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#)]),
        [""; 0]
    );
    assert_eq!(found_in(&[("Cargo.toml", "[workspace]"), ("a/Cargo.toml", "[package]")]), ["|cargo test --workspace"]);
    assert_eq!(
        found_in(&[("api/go.mod", ""), ("api/a_test.go", ""), ("api/testdata/go.mod", ""), ("Makefile", "test:\n")]),
        ["api|go vet ./...", "api|go test ./..."]
    );
    assert_eq!(
        found_in(&[("pyproject.toml", "[tool.pytest]\n[tool.mypy]"), (".venv/pyvenv.cfg", ""), ("test_a.py", "")]),
        ["|.venv/bin/python -m mypy .", "|.venv/bin/python -m pytest"]
    );
    assert_eq!(found_in(&[("Makefile", "build := 1\r\nlint test: a\r\n\ttrue\r\n")]), ["|make lint", "|make test"]);
    assert_eq!(found_in(&[("justfile", "lint file:\n  true\ntest *args:\n  true\n")]), ["|just test"]);
    assert_eq!(found_in(&[("mise.toml", "[tasks.check]\nrun = 'true'")]), ["|mise run check"]);
}

fn shop_with_make() -> Option<World> {
    let world = shop()?;
    world.program("make", "exec /usr/bin/make \"$@\"");
    world.sh("printf 'test:\\n\\tpytest\\n' > Makefile; git add .; git commit -qm make");
    Some(world)
}

#[test]
fn a_found_check_blocks_on_the_first_day_until_it_is_dropped() {
    let Some(world) = shop_with_make() else { return };
    let agent = Agent::dated(&world, "one");
    breaks(&agent);
    assert!(reason(&agent.stop("Done.")).contains("`make test` passed before"));
    world.cg(&["checks", "--forget", "1"]).ok();
    assert_eq!(listed(&world), [Value::Null; 0]);
}

#[test]
fn to_take_a_check_out_of_the_project_is_no_pass() {
    let Some(world) = shop_with_make() else { return };
    let agent = Agent::dated(&world, "one");
    breaks(&agent);
    agent.edit("Makefile", "test:", "later:");
    assert_eq!(world.cg(&["review", "--base", "main", "--run", "--reviewer", "none"]).code, 2);
    assert!(notice(&agent.stop("Done.")).contains("`make test` is no longer in the project's files"));
}

#[test]
fn a_found_check_never_runs_without_walls() {
    let mut world = bare_shop();
    world.program("make", &format!("touch {}", world.scratch("has-run").display()));
    world.set("CORRECTIONGUY_RUNS", "unconfined").sh("echo test: > Makefile");
    let agent = Agent::dated(&world, "one");
    renames(&agent);
    assert!(notice(&agent.stop("Done.")).contains("`make test` has not been run"));
    assert_eq!(world.cg(&["checks", "--run"]).code, 2);
    assert!(!world.scratch("has-run").exists());
}

#[test]
fn a_projects_gates_and_strict_linters_are_learned() {
    let world = bare_shop();
    let agent = Agent::dated(&world, "one");
    let gates = [
        "make check", "pnpm check", "bun run validate", "mise run check", "cargo fmt --check",
        "cargo clippy -- -D warnings",
    ];
    gates.iter().chain(&["make deploy", "pnpm deploy:ci", "cargo fmt"]).for_each(|line| drop(agent.shell(line, "ok")));
    agent.stop("Done.");
    assert_eq!(Vec::from_iter(listed(&world).iter().map(|check| check["command"].clone())), gates);
}

#[test]
fn run_shows_each_check_at_work() {
    let Some(mut world) = shop() else { return };
    let ran = world.cg(&["checks", "--run"]);
    assert!(ran.code == 2 && ran.err.contains("No test, lint or build command"), "{}", ran.err);
    for (checks, code, shown) in [
        (r#"["pytest"]"#, 0, "passed, 5 tests"),
        (r#"["pytest", "echo the cause; false"]"#, 1, "      the cause"),
        (r#"["no-such-runner", "false"]"#, 2, "not found"),
    ] {
        let ran = world.set("CORRECTIONGUY_CHECKS", checks).cg(&["checks", "--run"]);
        assert!(ran.code == code && ran.out.contains(shown), "{checks}: {}", ran.out);
    }
}

#[test]
fn a_job_with_no_check_at_all_does_not_pass() {
    let Some(world) = shop() else { return };
    world.sh("echo '# a note' >> cart.py");
    let ran = world.cg(&["review", "--base", "main", "--run", "--reviewer", "none"]);
    assert!(ran.code == 2 && ran.out.contains("INCOMPLETE") && ran.err.contains("no check"), "{}{}", ran.out, ran.err);
}
