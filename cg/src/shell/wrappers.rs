//! Finds the command inside those that only start another: `timeout 60 …`, `uv run …`, `python -m …`.

use super::invocation::{Args, Invocation, Program};
use super::paths::is_test_path;
use super::role::{FORMATTERS, INTERPRETERS};
use super::tools;
use crate::text;

const WRAPPERS: &[&str] = &[
    "env", "time", "timeout", "gtimeout", "nice", "nohup", "sudo", "command", "exec", "stdbuf", "xvfb-run", "npx",
    "bunx", "pnpx", "uvx", "dotenv", "cross-env", "rtk", "xargs", "coverage", "nyc", "c8", "valgrind", "caffeinate",
];
/// Wrappers that may name one of [`MODES`] before the command, as in `coverage run CMD`.
const WITH_MODE: &[&str] = &["rtk", "coverage"];
const MODES: &[&str] = &["test", "lint", "err", "proxy", "summary", "run"];
/// Wrappers only with one of [`ENTERING`].
const ENVIRONMENTS: &[&str] = &[
    "uv", "poetry", "pipenv", "pdm", "hatch", "rye", "conda", "micromamba", "pixi", "bundle", "mise", "asdf", "direnv",
    "nix", "devbox", "pipx", "rustup",
];
const ENTERING: &[&str] = &["run", "exec", "x", "develop", "shell"];
const NODE_MANAGERS: &[&str] = &["npm", "pnpm", "yarn", "bun"];
const CONTAINERS: &[&str] = &["docker", "docker-compose", "podman"];
const SCRIPT_EXTENSIONS: &[&str] = &["sh", "py", "rb", "js"];

pub(super) fn unwrap(mut words: &[String]) -> Invocation<'_> {
    loop {
        let Some((path, args)) = words.split_first() else { return Invocation::bare(Program::Nothing) };
        let name = program_name(path);
        let Some(rest) = wrapped(&name, Args(args)) else {
            return Invocation { program: Program::Named(telling_name(path, name)), args: Args(args) };
        };
        let Some(start) = command_start(rest) else { return Invocation::bare(Program::BareWrapper) };
        words = &rest[start..];
    }
}

/// The words among which a wrapper's command stands. `None` if `name` wraps nothing here.
fn wrapped<'a>(name: &str, args: Args<'a>) -> Option<&'a [String]> {
    let sub = args.subcommand();
    let from = |at: usize| &args.0[at..];
    let only_looks_up = name == "command" && args.first() == Some("-v");
    // `mise run` runs a task.
    let enters_environment = ENVIRONMENTS.contains(&name) && ENTERING.contains(&sub) && (name, sub) != ("mise", "run");
    let runs_package = NODE_MANAGERS.contains(&name) && matches!(sub, "exec" | "dlx" | "x");

    if WRAPPERS.contains(&name) && !only_looks_up {
        let names_mode = WITH_MODE.contains(&name) && args.0.len() > 1 && MODES.contains(&sub);
        Some(from(usize::from(names_mode)))
    } else if name == "python" && args.iter().take(4).any(|arg| arg == "-m") {
        Some(args.after("-m").0)
    } else if enters_environment || runs_package {
        Some(args.after(sub).0)
    } else if matches!(name, "pnpm" | "yarn") && is_checker(sub) {
        args.iter().position(|arg| arg == sub).map(from)
    } else if CONTAINERS.contains(&name) && args.has(&["run", "exec"]) {
        args.iter().position(|arg| is_known(&program_name(arg)) && !WRAPPERS.contains(&arg)).map(from)
    } else {
        None
    }
}

/// A wrapper's own flags may take values, so after one the command is the first word that we know, if there is one.
fn command_start(words: &[String]) -> Option<usize> {
    let is_plain =
        |word: &String| !word.starts_with(|c: char| matches!(c, '-' | '{' | '0'..='9')) && !word.contains('=');
    let first = words.iter().position(is_plain)?;
    let follows_flag = first > 0 && words[first - 1].starts_with('-');
    let may_be_value = follows_flag || words[first].contains('@');
    let known = || words.iter().position(|word| is_plain(word) && is_known(&program_name(word)));
    if may_be_value { known().or(Some(first)) } else { Some(first) }
}

/// The folder may be all that says what `tests/run.sh` is.
fn telling_name(whole: &str, name: String) -> String {
    let path = whole.trim_start_matches("./");
    let is_script = !is_known(&name) && SCRIPT_EXTENSIONS.contains(&name.rsplit('.').next().unwrap_or_default());
    // `bin/test` is the project's own, and not the shell's `test`.
    let is_own_test = name == "test" && whole != name && !text::starts_with_any(whole, &["/usr/", "/bin/"]);
    if is_own_test {
        whole.to_owned()
    } else if is_script && is_test_path(path) && !is_test_path(&name) {
        path.to_owned()
    } else {
        name
    }
}

pub(super) fn program_name(path: &str) -> String {
    let file = text::file_name(path);
    let unversioned = file.split('@').next().unwrap_or(file);
    let name = unversioned.trim_end_matches(".exe").trim_end_matches(".cmd").trim_end_matches(".bat");
    let is_python = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') == "python";
    if is_python { "python".into() } else { name.to_owned() }
}

fn is_checker(name: &str) -> bool {
    tools::started_by(name).is_some_and(|tool| !tool.jobs.is_empty())
}

pub(super) fn is_known(name: &str) -> bool {
    tools::started_by(name).is_some()
        || [INTERPRETERS, FORMATTERS, WRAPPERS, ENVIRONMENTS].iter().any(|list| list.contains(&name))
}
