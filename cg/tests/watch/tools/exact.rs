//! Holds `list`, `read` and `search` against git and `grep`, in random workspaces that change after the stop.

use super::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const FOLDERS: &[&str] = &["", "a/", "a/b/", "logs/", "a/logs/", "with space/", "[id]/"];
const NAMES: &[&str] = &["x.py", "y.log", "z.txt", "é.md"];
const RULES: &[&str] = &["*.log", "logs/", "/a/b", "!y.log", "z.*", "/x.py"];
const PATTERNS: &[&str] = &["ab", "^a.*b$", "b{2}", "(a|c) ", "^$", "[^ab]", r"\bab\b"];

fn file() -> impl Strategy<Value = (String, String)> {
    let name =
        (prop::sample::select(FOLDERS), prop::sample::select(NAMES)).prop_map(|(folder, name)| [folder, name].concat());
    (name, "([abc ]{0,6}\n){1,5}")
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_tools_agree_with_git_and_grep_at_the_stop(
        [committed, untracked, later] in [(); 3].map(|()| prop::collection::vec(file(), 1..5)),
        rules in prop::collection::vec(prop::sample::select(RULES), 0..4),
        pattern in prop::sample::select(PATTERNS),
        is_followed: bool,
    ) {
        let world = shop(&Vec::from_iter(committed.iter().map(|(name, text)| (name.as_str(), text.as_str()))));
        untracked.iter().for_each(|(name, text)| write(&world.project.join(name), text));
        write(&world.project.join(".gitignore"), rules.join("\n"));
        let agent = stopped(&world, is_followed);
        let listed = world.sh("git -c core.quotepath=off ls-files --cached --others --exclude-standard");
        let names = std::collections::BTreeSet::from_iter(listed.lines());
        let grep = |flags: &str, pattern: &str, name: &str| world.sh(&format!("grep {flags} '{pattern}' '{name}' || true"));
        let spaced = |line: &str| format!("{}\n", line.replacen(':', ": ", 2).replacen(": ", ":", 1));
        let matches: String = names.iter().map(|name| grep("-HnE", pattern, name)).collect::<String>().lines().map(spaced).collect();
        let texts = Vec::from_iter(names.iter().map(|name| grep("-n", "", name).replace(':', "\t")));
        if is_followed {
            later.iter().for_each(|(name, text)| write(&world.project.join(name), text));
            std::fs::remove_file(world.project.join(&committed[0].0)).unwrap();
        }

        prop_assert_eq!(tool(&agent, "list", json!({})), String::from_iter(names.iter().map(|name| format!("{name}\n"))));
        prop_assert_eq!(search(&agent, pattern).replace("[No line matches. Binary files are not searched.]\n", ""), matches);
        for (name, text) in names.iter().zip(texts).filter(|(_, text)| !text.is_empty()) {
            prop_assert_eq!(read(&agent, name), text);
        }
        for (name, _) in untracked.iter().chain(&later).filter(|(name, _)| !names.contains(name.as_str())) {
            prop_assert!(read(&agent, name).starts_with("error"), "{}", name);
        }
    }
}

#[cfg(unix)]
#[test]
fn a_glob_may_name_a_link_or_go_through_a_folder_with_brackets() {
    let world = reviewed();
    world.sh("mkdir -p 'app/[id]' app/i; for f in 'app/[id]/a.ts' app/i/a.ts A.md; do echo needle > $f; done");
    std::os::unix::fs::symlink("A.md", world.project.join("C.md")).unwrap();
    let agent = Agent::dated(&world, "one");
    agent.write("tax.py", "rate = 7\n");
    agent.stop("Done.");
    for (glob, file) in [("C.md", "C.md"), ("app/[id]/*.ts", "app/[id]/a.ts"), ("app/[ij]/*", "app/i/a.ts")] {
        let found = tool(&agent, "search", json!({"pattern": "needle", "glob": glob}));
        assert_eq!(found, format!("{file}:1: needle\n"));
    }
}

#[test]
fn a_branch_that_moves_a_submodule_is_reviewed_by_what_changed_in_it() {
    let world = reviewed();
    world.sh("git init -q lib; cd lib; echo 'rate = 1' > tax.py; git add .; git commit -qm one");
    world.sh("git submodule add -q ./lib lib; git commit -qm library");
    world.sh("cd lib; echo 'rate = 2' > tax.py; git commit -qam two; cd ..; git commit -qam bump");
    let review = |more: &[&str]| world.cg(&[&["review", "--base", "HEAD~1"], more].concat()).ok().out;
    assert!(review(&["--print-brief"]).contains("+rate = 2"));
    assert_eq!(review(&["--tool", "read", r#"{"path":"lib/tax.py","before":true}"#]), "1\trate = 1\n");
}
