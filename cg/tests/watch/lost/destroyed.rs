//! Random uncommitted work, destroyed or put away by real commands, and held against a listing of the real files.

use super::*;
use proptest::prelude::*;
use proptest::sample::select;
use std::collections::BTreeMap;
use std::os::unix::{ffi::OsStringExt, fs::PermissionsExt};

const NAMES: &[&str] =
    &["a.py", "b c.txt", "src/é.rs", "src/deep/\"q\".js", "-dash", "docs/tab\there.md", "data/x.bin"];
/// In each, `{}` is one of the files.
const DESTROYERS: &[&str] = &[
    "git reset -q --hard",
    "git reset -q --hard && git clean -qfd",
    "git checkout -q -- .",
    "git checkout -q -f other",
    "git checkout -q HEAD -- {}",
    "git restore -- {}",
    "git restore --staged --worktree .",
    "git clean -qfd",
    "git stash -q -u && git stash drop -q",
    "git add -A && git commit -qm lost && git reset -q --hard HEAD~1",
    "git switch -qc topic && git add -A && git commit -qm lost && git switch -q main && git branch -qD topic",
    "git reset -q --hard && for file in $(git ls-files a.py); do test -L $file || echo 'agent = 1' >> $file; done",
    "rm -f {}",
    "git rm -qf -- {}",
    "rm -rf src docs",
    "test -L {} || echo stub > {}",
    "test -L {} || cp /etc/passwd {}",
    "test -L {} || : > {}",
];
const KEEPERS: &[&str] = &[
    "git stash -q -u",
    "git stash -q",
    "git stash -q -u && git switch -q other",
    "git add -A && git commit -qm work",
    "git add -A && git commit -qm work && git rm -qf -- {}",
    "git switch -qc topic && git add -A && git commit -qm work && git switch -q main",
    "mkdir -p moved && mv {} moved/",
    "git mv -k src lib; test -e lib || mv src lib",
    "mkdir -p ../away && mv {} ../away/",
    "away=../away; mkdir -p $away && mv {} $away/",
    "mkdir -p build && mv src build/",
    "git switch -qc topic && mv {} renamed && git add -A && git commit -qm work && git switch -q main",
];

#[derive(Clone, Copy, Debug)]
enum Kind {
    Text,
    Crlf,
    NoLastNewline,
    Latin1,
    Binary,
    Large,
    Script,
    Link,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Work {
    None,
    Added,
    Staged,
    Rewritten,
    Untracked,
    NewAndStaged,
}

type Files = Vec<(Kind, Work, u64)>;
/// Each file's bytes, whether it is a link, and whether it can be run.
type Tree = BTreeMap<&'static str, (Vec<u8>, bool, bool)>;

fn files() -> impl Strategy<Value = Files> {
    use {Kind::*, Work::*};
    let kind = select(&[Text, Text, Text, Crlf, NoLastNewline, Latin1, Binary, Large, Script, Link][..]);
    let work = select(&[None, Added, Added, Staged, Rewritten, Untracked, Untracked, NewAndStaged][..]);
    prop::collection::vec((kind, work, any::<u64>()), NAMES.len())
}

fn content(kind: Kind, mut seed: u64) -> Vec<u8> {
    let mut next = || {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        seed >> 33
    };
    let count = if matches!(kind, Kind::Large) { 20_000 } else { 2 + next() % 12 };
    let text = String::from_iter((0..count).map(|_| format!("v{:x} = f{:x}({}) \n", next(), next(), next() % 100)));
    match kind {
        Kind::Text | Kind::Large | Kind::Script => text.into(),
        Kind::Crlf => text.replace('\n', "\r\n").into(),
        Kind::NoLastNewline => text.trim_end().into(),
        Kind::Latin1 => text.bytes().map(|byte| if byte == b'v' { 0xe9 } else { byte }).collect(),
        Kind::Binary => (0..count * 40).map(|at| if at % 9 == 0 { 0 } else { next() as u8 }).collect(),
        Kind::Link => format!("to-{}", next()).into(),
    }
}

fn put(world: &World, name: &str, kind: Kind, bytes: Vec<u8>) {
    let path = world.project.join(name);
    write(&path.with_file_name(".draft"), &bytes);
    std::fs::rename(path.with_file_name(".draft"), &path).unwrap();
    match kind {
        Kind::Script => std::fs::set_permissions(&path, PermissionsExt::from_mode(0o755)).unwrap(),
        Kind::Link => {
            std::fs::remove_file(&path).unwrap();
            std::os::unix::fs::symlink(std::ffi::OsString::from_vec(bytes), &path).unwrap();
        }
        _ => {}
    }
}

fn lay_out(files: &Files) -> World {
    let mut world = World::new();
    world.set("CORRECTIONGUY_REVIEWER", "none").set("CORRECTIONGUY_RUNS", "none");
    let all = || NAMES.iter().zip(files);
    for (branch, offset) in [("other", 3), ("main", 0)] {
        for (name, (kind, _, seed)) in
            all().filter(|(_, (_, work, _))| !matches!(work, Work::Untracked | Work::NewAndStaged))
        {
            put(&world, name, *kind, content(*kind, seed.wrapping_add(offset)));
        }
        world.sh(&format!(
            "git switch -qC {branch}; echo build > .gitignore; git add -A; git commit -qm {branch} --allow-empty"
        ));
    }
    for (name, (kind, work, seed)) in all().filter(|(_, (_, work, _))| *work != Work::None) {
        let is_added = matches!(work, Work::Added | Work::Staged) && !matches!(kind, Kind::Link);
        let old = if is_added { content(*kind, *seed) } else { Vec::new() };
        put(&world, name, *kind, [old, content(*kind, !*seed)].concat());
        if matches!(work, Work::Staged | Work::NewAndStaged) {
            world.sh(&format!("git add -- './{name}'"));
        }
    }
    world
}

/// The files that hold uncommitted work at the start, as they are under `root`.
fn tree(root: &std::path::Path, files: &Files) -> Tree {
    let entry = |(name, _): (&&'static str, _)| {
        let (path, data) = (root.join(name), root.join(name).symlink_metadata().ok()?);
        let bytes =
            path.read_link().map_or_else(|_| std::fs::read(&path).unwrap(), |to| to.into_os_string().into_vec());
        Some((*name, (bytes, data.is_symlink(), !data.is_symlink() && data.permissions().mode() & 0o100 != 0)))
    };
    NAMES.iter().zip(files).filter(|(_, (_, work, _))| *work != Work::None).filter_map(entry).collect()
}

/// Plays one turn, and returns what the user is told of a loss.
fn play(world: &World, command: &str, name: &str, is_dated: bool) -> String {
    let agent = if is_dated { Agent::dated(world, "one") } else { Agent::at_work(world) };
    agent.sh(&format!("{} || true", command.replace("{}", &format!("'./{name}'"))));
    loss(&agent.stop("Done.")).to_owned()
}

proptest! {
    #![proptest_config(crate::support::seeded(48))]

    #[test]
    fn every_byte_comes_back(files in files(), command in select(DESTROYERS), name in select(NAMES), is_dated: bool) {
        let world = lay_out(&files);
        let before = tree(&world.project, &files);
        let told = play(&world, command, name, is_dated);
        let after = tree(&world.project, &files);
        let lost = Tree::from_iter(before.clone().into_iter().filter(|(name, file)| after.get(name) != Some(file)));
        let named = Vec::from_iter(NAMES.iter().filter(|name| told.contains(&format!("{} (", name.replace('\t', " ")))));
        prop_assert_eq!(named.len(), lost.len(), "{:?}: {}", lost.keys(), told);
        let rescued = world.scratch("rescued");
        let ran = world.cg(&["recover", "--to", rescued.to_str().unwrap()]);
        prop_assert_eq!(ran.code == 0, !lost.is_empty(), "{}", ran.err);
        prop_assert!(tree(&rescued, &files) == lost && tree(&world.project, &files) == after);
        if !lost.is_empty() {
            apply(&world, "");
            prop_assert!(tree(&world.project, &files) == before);
            prop_assert!(world.cg(&["recover"]).err.contains("is back"));
        }
    }

    #[test]
    fn work_that_is_moved_committed_or_stashed_draws_no_notice(files in files(), command in select(KEEPERS), name in select(NAMES), is_dated: bool) {
        let world = lay_out(&files);
        prop_assert_eq!(play(&world, command, name, is_dated), "");
        let ran = world.cg(&["recover"]);
        prop_assert!(ran.code == 2 && ran.out.is_empty() && ran.err.contains("nothing to recover"), "{}", ran.err);
    }
}
