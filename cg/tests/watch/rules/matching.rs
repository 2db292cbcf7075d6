use super::with_rule;
use crate::agent::{Agent, FAILING, PASSING, blocks, refusal};
use serde_json::{Value, json};

fn is_refused(agent: &Agent, tool: &str, input: Value) -> bool {
    !refusal(&agent.try_call(tool, input)).is_empty()
}

#[test]
fn a_protected_file_is_safe_from_tools_patches_and_the_shell() {
    let world =
        with_rule(&json!({"on": "write", "path": ["src/gen/**", "!**/README.md", "*.lock"], "action": "forbid"}));
    world.sh("mkdir -p src/gen");
    let agent = Agent::at_work(&world);
    for (line, expected) in [
        ("echo x >> src/gen/a.ts", true),
        ("cd src && cat a | tee -a gen/a.ts", true),
        ("sed -i.bak -e s/a/b/ src/gen/a.ts", true),
        ("perl -pi -e 's/a/b/' ./src/x/../gen/a.ts", true),
        ("cp a.ts b.ts src/gen", true),
        ("git rm -r src/gen", true),
        ("mv src/gen/a.ts b.ts", true),
        ("{ echo a; echo b; } > Cargo.lock", true),
        ("git -C src mv gen/a.ts b.ts", true),
        ("cp src/gen/a.ts src/gen/b.ts /tmp", false),
        ("sed -n 1p src/gen/a.ts", false),
        ("echo x > src/general.ts", false),
        ("cd src/gen; cd -; echo x > a.ts", false),
        ("pushd src; popd; rm src/gen/a.ts", true),
        ("echo x > src/gen/README.md", false),
        ("echo x > sub/Cargo.lock", false),
        ("(cd src); echo x > gen/a.ts", false),
        ("cd /tmp && echo x > a.lock", false),
        ("cd $OUT && echo x > a.lock", false),
        ("git rm --cached src/gen/a.ts", false),
    ] {
        assert_eq!(agent.is_refused(line), expected, "{line}");
    }
    assert!(is_refused(&agent, "Write", json!({"file_path": world.project.join("src/gen/new/a.ts"), "content": ""})));
    assert!(is_refused(&agent, "apply_patch", json!({"command": "*** Begin Patch\n*** Delete File: src/gen/a.ts\n"})));
    assert!(!is_refused(&agent, "Read", json!({"file_path": world.project.join("src/gen/a.ts")})));
}

#[test]
fn only_newly_added_text_counts() {
    let world =
        with_rule(&json!({"on": "write", "path": ["**/*.ts"], "text": "(?i)console\\.log\\(", "action": "forbid"}));
    world.sh("echo 'console.log(1)' > old.ts");
    let agent = Agent::at_work(&world);
    let edit = |old: &str, new: &str| {
        is_refused(&agent, "Edit", json!({"file_path": "a.ts", "old_string": old, "new_string": new}))
    };
    assert!(edit("a()", "a(); Console.Log(a)"));
    assert!(!edit("console.log(a); b()", "console.log(a); c()"));
    assert!(!is_refused(&agent, "Write", json!({"file_path": "old.ts", "content": "console.log(1)\nb()"})));
    assert!(agent.is_refused("cat > b.ts <<'END'\nconsole.log(1)\nEND"));
    assert!(agent.is_refused("echo 'console.log(2)' >> old.ts"));
    assert!(agent.is_refused("sed -i '1a console.log(2)' old.ts"));
    assert!(!agent.is_refused("sed -i 's/console.log(/log(/' old.ts"));
}

#[test]
fn a_branch_is_that_of_the_moment_and_the_folder() {
    let world =
        with_rule(&json!({"on": "run", "run": ["git commit"], "branch": ["main", "release/*"], "action": "forbid"}));
    world.sh("git worktree add -q -b side ../side");
    let agent = Agent::at_work(&world);
    assert!(agent.is_refused("git commit -m x"));
    assert!(!agent.is_refused("git checkout -b fix && git commit -m x"));
    assert!(!agent.is_refused("git -C ../side commit -m x"));
    assert!(!agent.is_refused("git checkout absent && git commit -m x"));
    world.sh("touch gone && git add gone && rm gone");
    assert!(agent.is_refused("git checkout gone && git commit -m x"));
    assert!(agent.is_refused("cd ../side && git switch -c release/2 && git commit -m x"));
}

#[test]
fn a_check_that_passed_since_the_last_edit_excuses_a_call() {
    let world =
        with_rule(&json!({"on": "run", "run": ["git commit"], "unless": {"ran": ["pytest"]}, "action": "forbid"}));
    let agent = Agent::at_work(&world);
    agent.shell("pytest", FAILING);
    assert!(agent.is_refused("git commit -m x"));
    assert!(!agent.is_refused("pytest && git commit -m x"));
    agent.shell("uv run pytest -q", PASSING);
    assert!(!agent.is_refused("git commit -m x"));
    agent.write("a.py", "a = 1\n");
    assert!(agent.is_refused("git commit -m x"));
}

#[test]
fn an_excuse_covers_its_own_command_only() {
    let world = with_rule(
        &json!({"on": "run", "run": ["git stash"], "unless": {"run": ["git stash list"]}, "action": "forbid"}),
    );
    let agent = Agent::at_work(&world);
    assert!(!agent.is_refused("git stash list"));
    assert!(agent.is_refused("git stash list; git stash"));
}

#[test]
fn a_command_is_matched_by_its_operands_and_its_text() {
    let world = with_rule(&json!([
        {"on": "run", "run": ["git add", "kubectl apply"], "path": ["plans/"], "action": "forbid"},
        {"on": "run", "run": ["git commit"], "text": "(?i)^co-authored-by:", "action": "forbid"},
    ]));
    let agent = Agent::at_work(&world);
    assert!(agent.is_refused("kubectl apply -f plans/a.yaml"));
    assert!(agent.is_refused("git add -f a.go './plans/next steps.md'"));
    assert!(!agent.is_refused("cat plans/a.md && git add src/plans.go"));
    assert!(agent.is_refused("git commit -m \"$(cat <<'END'\nFix \"it\"\n\nCo-Authored-By: A\nEND\n)\""));
    assert!(!agent.is_refused("git commit -m Fix && git log | grep Co-authored-by:"));
}

#[test]
fn any_tool_can_have_a_rule() {
    let world = with_rule(
        &json!({"on": "tool", "tool": ["*create_issue"], "unless": {"text": "\"project\""}, "action": "deny"}),
    );
    let agent = Agent::at_work(&world);
    assert!(is_refused(&agent, "mcp__tracker__create_issue", json!({"title": "x"})));
    assert!(!is_refused(&agent, "mcp__tracker__create_issue", json!({"title": "x", "project": "y"})));
    assert!(!is_refused(&agent, "mcp__tracker__list_issues", json!({})));
}

#[test]
fn a_rule_on_the_stop_blocks_once() {
    let world =
        with_rule(&json!({"on": "stop", "path": ["site.ts"], "unless": {"changed": ["example.ts"]}, "action": "deny"}));
    let agent = Agent::dated(&world, "one");
    agent.sh("echo a > site.ts");
    assert!(agent.stop("Done.")["reason"].as_str().unwrap().contains("Keep to the rule."));
    assert!(!blocks(&agent.stop("It needs no example.")));
    agent.prompt("Now change both.");
    agent.sh("echo b > site.ts; echo b > example.ts");
    assert!(!blocks(&agent.stop("Done.")));
}
