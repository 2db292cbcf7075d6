//! Each command of the table against its own help: the same flags go together, and the same ones take a value.

use crate::support::World;
use crate::table::{Command, Mark, Program, Takes};
use crate::{run, world_with};
use regex_lite::Regex;
use std::sync::LazyLock;

/// A flag as the help lists it.
#[derive(Debug, PartialEq)]
struct Listed {
    spellings: Vec<String>,
    /// `None` where the help does not tell whether it takes the next word.
    takes_next: Option<bool>,
}

static FLAG: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"--?(?:\[no-\])?[A-Za-z0-9](?:[\w.-]*\w)?";
    Regex::new(&format!(r"^[ \t]{{1,10}}((?:{name}(?:, |\|))*{name})(?:\.\.\.)?(.*)$")).unwrap()
});
static VALUE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^(=| [<(\[{]| \S+(  |$)| \S+ \S+  )").unwrap());
static OPTIONAL: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^(\[| \[[a-z]+\](  |$)| string\[)").unwrap());

fn listed(program: &str, help: &str) -> Vec<Listed> {
    let flag = |line: &str| {
        let (_, [names, rest]) = FLAG.captures(line)?.extract();
        let takes_next = match program {
            "kubectl" if !rest.starts_with('=') || !rest.ends_with(':') => return None,
            "kubectl" => matches!(rest, "=false:" | "=true:").then_some(false),
            "bun" if rest.starts_with('=') => None,
            "npm" => None,
            _ if OPTIONAL.is_match(rest) || rest.starts_with(" -") => Some(false),
            _ if VALUE.is_match(rest) => Some(true),
            _ if rest.is_empty() || rest.starts_with("  ") || matches!(program, "git" | "rm") => Some(false),
            _ => return None,
        };
        let spellings = names.replace("[no-]", "").split([',', '|']).map(|name| name.trim().to_owned()).collect();
        Some(Listed { spellings, takes_next })
    };
    // A line of prose may start with a flag too, but only after the list has named it.
    let mut flags: Vec<Listed> = Vec::new();
    for new in help.lines().filter_map(flag) {
        if !flags.iter().any(|old| old.spellings.iter().any(|one| new.spellings.contains(one))) {
            flags.push(new);
        }
    }
    flags
}

fn help(world: &World, program: &str, path: &[&str]) -> String {
    let (program, path) = match (program, path) {
        ("docker", ["compose", rest @ ..]) => ("docker-compose", rest),
        _ => (program, path),
    };
    let args = match (program, path) {
        ("kubectl", []) => vec!["options"],
        ("git", _) => [path, &["--help-all"]].concat(),
        ("npm" | "uv", _) => [path, &["-h"]].concat(),
        _ => [path, &["--help"]].concat(),
    };
    let ran = run(world, program, &args);
    ran.out + &ran.err
}

/// The commands whose flags hold at this one, the nearest first.
fn chain(table: Program, command: Command) -> Vec<Command> {
    let name = command.name();
    let above = (0..name.len()).rev().filter_map(|depth| table.commands().find(|other| other.has_path(&name[..depth])));
    std::iter::once(command).chain(above.filter(|above| !above.is(Mark::Before))).collect()
}

fn faults_of_flags(table: Program, command: Command, listed: &[Listed], is_pinned: bool) -> Vec<String> {
    let chain = chain(table, command);
    let fault = |flag: &Listed| {
        let own = flag.spellings.iter().find_map(|spelling| chain.iter().find_map(|command| command.flag(spelling)));
        let Some(own) = own else {
            let matters = flag.spellings.len() > 1 || flag.takes_next == Some(true);
            return (matters && is_pinned).then(|| format!("the table lacks {flag:?}"));
        };
        let has_all = flag.spellings.iter().all(|spelling| own.spellings().any(|one| one == spelling));
        let joins_others = listed.iter().any(|other| {
            other != flag
                && other.spellings.len() > 1
                && own.spellings().any(|one| other.spellings.iter().any(|it| it == one))
        });
        let takes_next = !matches!(own.takes, Takes::Nothing | Takes::Attached);
        let agrees = has_all
            && (!joins_others || flag.spellings.len() == 1)
            && flag.takes_next.is_none_or(|is| is == takes_next);
        (!agrees).then(|| format!("the table has {own:?} for {flag:?}"))
    };
    listed.iter().filter_map(fault).collect()
}

/// Each other way to name the command, with one word changed at a time.
fn aliases(command: Command) -> Vec<Vec<&'static str>> {
    let mut all = Vec::new();
    for path in command.paths().map(Vec::from_iter).filter(|path| !matches!(path.last(), Some(&"." | &"*"))) {
        let first: Vec<_> = path.iter().filter_map(|word| word.split('|').next()).collect();
        for (at, word) in path.iter().enumerate() {
            all.extend(word.split('|').map(|alias| [&first[..at], &[alias], &first[at + 1..]].concat()));
        }
    }
    all.sort();
    all.dedup();
    // `npm run test` has the help of `run`.
    all.retain(|path| *path != command.name() && !matches!(path[..], ["run" | "run-script", _]));
    all
}

/// What a help says, less the lines that repeat how it was asked for.
fn gist(help: &str) -> Vec<&str> {
    help.lines().filter(|line| !line.to_lowercase().contains("usage:")).collect()
}

/// `unlisted` are the starts of the paths that have no help of their own here. `behaviour.rs` tries some of those.
fn holds(program: &str, unlisted: &[&str]) {
    let Some(world) = world_with(program) else { return };
    if program == "docker" {
        let Some(compose) = crate::tool_in("programs", "docker-compose") else { return };
        std::os::unix::fs::symlink(compose, world.scratch("bin/docker-compose")).unwrap();
    }
    let table = Program::named(program).unwrap();
    let is_listed = |path: &[&str]| !unlisted.iter().any(|start| format!("{} ", path.join(" ")).starts_with(start));
    let (mut faults, mut compared) = (Vec::new(), 0);
    for command in table.commands().filter(|command| is_listed(&command.name())) {
        let (name, own) = (command.name(), help(&world, program, &command.name()));
        let listed = listed(program, &own);
        compared += listed.len();
        let of_flags = faults_of_flags(table, command, &listed, !matches!(program, "cargo" | "rm"));
        faults.extend(of_flags.into_iter().map(|fault| format!("{name:?}: {fault}")));
        for alias in aliases(command).into_iter().filter(|alias| is_listed(alias)) {
            if gist(&help(&world, program, &alias)) != gist(&own) {
                faults.push(format!("{alias:?} has another help than {name:?}"));
            }
        }
    }
    assert!(compared >= 10, "only {compared} flags were found in the help");
    assert!(faults.is_empty(), "{program}:\n{}", faults.join("\n"));
}

#[test]
fn git() {
    holds("git", &["stash save "]);
}

#[test]
fn gh() {
    holds("gh", &[]);
}

#[test]
fn npm() {
    holds("npm", &[]);
}

#[test]
fn pnpm() {
    holds("pnpm", &[]);
}

#[test]
fn yarn() {
    holds("yarn", &["workspaces foreach ", "dlx ", "dedupe ", "npm ", "set ", "up "]);
}

#[test]
fn bun() {
    holds("bun", &["ci "]);
}

#[test]
fn pip() {
    holds("pip", &[]);
}

#[test]
fn uv() {
    holds("uv", &[]);
}

#[test]
fn cargo() {
    holds("cargo", &[]);
}

#[test]
fn docker() {
    holds("docker", &["buildx "]);
}

#[test]
fn kubectl() {
    holds("kubectl", &[]);
}

#[test]
fn rm() {
    holds("rm", &[]);
}
