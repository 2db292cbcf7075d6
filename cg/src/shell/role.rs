//! What a command is for, going by its words.

use super::invocation::{Args, Invocation, Program, short_flags};
use super::{Kind, Scope, tasks};
use crate::text;
use serde::{Deserialize, Serialize};

pub(super) const INTERPRETERS: &[&str] = &[
    "python", "py", "node", "deno", "bun", "tsx", "ts-node", "ruby", "perl", "php", "sh", "bash", "zsh", "java", "pwsh",
];
pub(super) const FORMATTERS: &[&str] = &[
    "gofmt", "goimports", "gofumpt", "rustfmt", "black", "isort", "prettier", "clang-format", "autopep8", "yapf",
    "shfmt",
];
const SHELLS: &[&str] = &["sh", "bash", "zsh", "pwsh"];
const QUIET: &[&str] = &[
    "cd", "pushd", "popd", "echo", "printf", "true", ":", "export", "unset", "source", ".", "pwd", "sleep", "mkdir",
    "tail", "head", "sort", "uniq", "wc", "cut", "tr", "date", "clear", "wait", "tee",
];
/// These only read, unless a flag has them run or write something.
pub(super) const READERS: &[&str] = &[
    "ls", "cat", "grep", "egrep", "rg", "ag", "find", "fd", "tree", "stat", "file", "diff", "cmp", "which", "type",
    "command", "whereis", "test", "[", "false", "exit", "nl", "less", "more", "bat", "awk", "sed", "jq", "yq", "du",
    "df", "ps", "lsof", "basename", "dirname", "realpath", "readlink", "xxd", "od", "strings", "column", "comm",
    "printenv", "uname", "whoami", "sha256sum", "md5sum", "shasum", "dir", "findstr", "gci", "gc", "sls",
];
/// These change something, but are no test and edit no code.
const CHORES: &[&str] = &[
    "kill", "touch", "chmod", "chown", "ln", "pip", "pip3", "apt", "apt-get", "brew", "open", "code", "tar", "zip",
    "unzip", "rmdir",
];
const PACKAGE_MANAGERS: &[&str] = &["npm", "pnpm", "yarn", "bun", "uv", "poetry", "cargo", "go", "bundle"];
const PACKAGE_CHORES: &[&str] = &[
    "install", "i", "ci", "add", "remove", "sync", "get", "mod", "update", "ls", "list", "view", "info", "tree",
    "lock", "audit", "outdated", "doc",
];
/// With one of these, a tool tells something and runs nothing.
const ASKING_FLAGS: &[&str] = &[
    "--version", "--help", "--collect-only", "--co", "--list", "--listTests", "-list", "--dry-run", "--init",
    "--showConfig",
];
/// With one of these, an interpreter runs code from its command line or its input.
const INLINE_FLAGS: &[&str] = &["-c", "-e", "-p", "-r", "--eval", "-"];
/// A script with one of these in its path may run any check.
const GATE_MARKS: &[&str] = &["check", "verify", "valid", "ci."];
/// In a flag or a task's name, these make a check change files.
const FIXING: &[&str] = &["fix", "fixes", "autofix", "write", "update", "updateSnapshot"];
/// In other version control systems, these change the files to another revision's.
const SWITCHING: &[&str] = &[
    "new", "edit", "rebase", "restore", "update", "up", "pull", "merge", "switch", "checkout", "goto", "graft",
    "workspace", "undo",
];
const SED_VALUE_FLAGS: &[char] = &['e', 'f', 'l', 'i', 'I'];
const PERL_VALUE_FLAGS: &[char] = &['e', 'E', 'i', 'I', 'm', 'M', 'F', 'x', 'd', 'D', 'C', 'V'];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Role {
    /// Does not fail in practice: `cd`, `echo`, `tail`.
    Quiet,
    /// Can fail, but is no test.
    Inert,
    /// Tries something out by hand. It might be what "tested" means, but it is not the suite.
    Probe,
    /// Could be anything, the whole suite included.
    #[default]
    Opaque,
    Check {
        kind: Kind,
        style: Style,
        scope: Scope,
    },
    /// Changes the files that it names.
    Writes,
    /// Changes files, but not what the code does.
    Tidies,
    /// May run hooks, which show only in its output.
    Commits,
    Stash,
    Unstash,
    /// Swaps the work tree for another state.
    Moves,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Style {
    /// A known runner, called itself.
    Runner,
    /// A project's task, such as `make test`, which may do more than its name says.
    Task,
    /// A file with a test's name.
    Script,
}

impl Style {
    /// The role of a command that runs a check in this style.
    pub(super) fn check(self, kind: Kind, scope: Scope) -> Role {
        Role::Check { kind, style: self, scope }
    }
}

impl Invocation<'_> {
    pub fn role(&self) -> Role {
        match self.program {
            Program::Nothing => Role::Quiet,
            Program::BareWrapper | Program::Condition => Role::Inert,
            Program::Unread => Role::Opaque,
            Program::Named(_) if self.args.has(ASKING_FLAGS) => Role::Inert,
            Program::Named(_) => self.as_job().or_else(|| self.by_own_rule()).unwrap_or_else(|| self.by_family()),
        }
    }

    /// Whether a check is told to mend what it finds, or to renew its snapshots.
    pub fn asks_for_fixes(&self) -> bool {
        self.args.iter().any(|arg| {
            let name = arg.split('=').next().unwrap_or(arg);
            let is_path = name.contains(['/', '.']);
            arg == "-u" || (!is_path && name.split(['-', ':', '_']).any(|word| FIXING.contains(&word)))
        })
    }

    /// Whether it is a check of no one kind: a task or a script that is named for checking, or a formatter that only tells.
    pub fn is_gate(&self, role: &Role) -> bool {
        match role {
            Role::Tidies => self.args.iter().any(|arg| arg == "--check" || arg.ends_with(":check")),
            Role::Opaque if self.tool().is_some_and(|tool| tool.runs_tasks) => {
                let operands = self.args.own().operands();
                matches!(operands[..], [task] | ["run", task] if tasks::names_gate(task))
            }
            Role::Opaque if self.is(SHELLS) => {
                matches!(self.args.0, [script] if tasks::names_gate(text::file_name(script)))
            }
            Role::Opaque => self.name().ends_with(".sh") && self.args.0.is_empty() && tasks::names_gate(self.name()),
            _ => false,
        }
    }

    pub fn imports(&self) -> Imports {
        if self.imports_files() {
            Imports::OthersWork
        } else if self.name() == "git" && self.args.subcommand() == "stash" && self.args.has(&["pop"]) {
            Imports::Stash
        } else {
            Imports::Nothing
        }
    }

    /// Whether it brings in files from version control and leaves no line in git's reflog to say from where.
    fn imports_files(&self) -> bool {
        let subcommand = self.args.subcommand();
        let rest = self.args.after(subcommand);
        match (self.name(), subcommand) {
            ("git", "merge" | "pull") => rest.has(&["--squash"]),
            ("git", "cherry-pick") => rest.has(&["-n", "--no-commit"]),
            ("git", "checkout") => {
                !rest.has(&["-b", "-B", "HEAD"]) && rest.own().operands().len() + usize::from(rest.has(&["--"])) > 1
            }
            ("git", "restore") => rest.iter().any(|arg| arg == "-s" || arg.starts_with("--source")),
            ("git", "stash") => rest.has(&["apply"]),
            ("git", "subtree") => true,
            ("jj" | "hg" | "svn" | "sl", _) => SWITCHING.contains(&subcommand),
            _ => false,
        }
    }

    /// A check that the tool's row lists.
    fn as_job(&self) -> Option<Role> {
        let subcommand = self.args.subcommand();
        let job = self.tool()?.job(subcommand)?;
        let args = if job.subcommands.is_empty() { self.args } else { self.args.after(subcommand) };
        let only_compiles = self.args.has(&["--no-run"]) || (self.name() == "go" && self.args.has(&["-c"]));
        let kind = if only_compiles { Kind::Build } else { job.kind };
        // Only a test runner picks by what it hands on.
        let args = if job.kind == Kind::Test { args } else { args.own() };
        Some(Style::Runner.check(kind, Scope::of(self.tool(), args)))
    }

    /// Programs whose role turns on their arguments, each in its own way.
    fn by_own_rule(&self) -> Option<Role> {
        let args = self.args;
        Some(match self.name() {
            "git" => git(args),
            "sed" if sed_edits(args) => Role::Writes,
            "perl" if perl_edits(args) => Role::Writes,
            "rm" | "mv" | "cp" | "patch" | "sd" | "truncate" => Role::Writes,
            "find" if args.has(&["-exec", "-delete"]) && args.has(&["sed", "perl", "rm", "-delete"]) => Role::Writes,
            "node" | "tsx" if args.has(&["--test"]) => Style::Runner.check(Kind::Test, Scope::of(None, args)),
            _ if self.only_parses() => Role::Inert,
            "cmake" if args.has(&["--build"]) => tasks::of_runner(args, Some(Kind::Build)),
            "xcodebuild" if args.has(&["test", "test-without-building"]) => {
                let picked = args.iter().find_map(|arg| arg.strip_prefix("-only-testing"));
                Style::Runner.check(Kind::Test, picked.map_or(Scope::Whole, |picked| Scope::Places(picked.into())))
            }
            "xcodebuild" if args.iter().any(|arg| arg == "-list" || arg == "-version" || arg.starts_with("-show")) => {
                Role::Inert
            }
            "xcodebuild" if !args.has(&["clean"]) || args.has(&["build"]) => {
                Style::Runner.check(Kind::Build, Scope::Whole)
            }
            name if let Some(role) = cmdlet(name) => role,
            "curl" | "wget" | "http" | "psql" | "sqlite3" => Role::Probe,
            "cargo" | "go" | "dotnet" if args.subcommand() == "run" => Role::Probe,
            "gh" if !gh_may_show_checks(args) => Role::Inert,
            _ => return None,
        })
    }

    fn by_family(&self) -> Role {
        let operands = self.args.operands();
        let subcommand = operands.first().copied().unwrap_or_default();
        let formats = self.is(FORMATTERS) || matches!(subcommand, "fmt" | "format");
        let manages_packages = self.is(PACKAGE_MANAGERS) && PACKAGE_CHORES.contains(&subcommand);
        // Bun runs both tasks and files.
        let runs_file = self.is(INTERPRETERS) && operands.iter().any(|word| word.contains('.'));

        if self.is(QUIET) {
            Role::Quiet
        } else if self.is(READERS) || self.is(CHORES) {
            Role::Inert
        } else if formats || manages_packages {
            Role::Tidies
        } else if let Some(runner) = self.tool().filter(|tool| tool.runs_tasks && !runs_file) {
            tasks::of_runner(self.args, (runner.builds_by_default && operands.is_empty()).then_some(Kind::Build))
        } else if self.is(INTERPRETERS) {
            self.interpreted(&operands)
        } else {
            tasks::of_script(self.name(), self.args).unwrap_or(Role::Opaque)
        }
    }

    fn interpreted(&self, operands: &[&str]) -> Role {
        if self.args.has(INLINE_FLAGS) || operands.is_empty() {
            return Role::Probe;
        }
        let file = operands.iter().copied().find(|word| *word != "run").unwrap_or_default();
        let may_be_gate = self.is(SHELLS) || text::contains_any(file, GATE_MARKS);
        tasks::of_script(file, self.args).unwrap_or(if may_be_gate { Role::Opaque } else { Role::Probe })
    }

    /// Whether it is asked for its help or its version, checks a file's syntax, or is a cmdlet that reads.
    pub(super) fn only_tells(&self) -> bool {
        self.args.has(ASKING_FLAGS) || self.only_parses() || cmdlet(self.name()).is_some()
    }

    /// Whether it checks a file's syntax and runs none of it.
    fn only_parses(&self) -> bool {
        matches!(
            (self.name(), self.args.first().unwrap_or_default()),
            ("py_compile" | "compileall", _)
                | ("ruby" | "perl", "-c" | "-wc")
                | ("node", "-c" | "--check")
                | ("php", "-l")
                | ("sh" | "bash" | "zsh", "-n")
        )
    }
}

/// PowerShell names a command by a verb and a noun, and the verb says what it does.
fn cmdlet(name: &str) -> Option<Role> {
    let name = name.to_ascii_lowercase();
    match name.split_once('-')? {
        ("invoke", "pester") => Some(Style::Script.check(Kind::Test, Scope::Whole)),
        ("select" | "where" | "sort" | "measure" | "foreach" | "tee", "object")
        | ("format", "table" | "list")
        | ("write" | "out", "host" | "output" | "string" | "null")
        | (_, "location") => Some(Role::Quiet),
        (
            "get" | "test" | "select" | "resolve",
            "content" | "childitem" | "item" | "path" | "string" | "process" | "command",
        ) => Some(Role::Inert),
        _ => None,
    }
}

fn git(args: Args) -> Role {
    let subcommand = args.subcommand();
    let rest = args.after(subcommand);
    match subcommand {
        "stash" if rest.has(&["pop", "apply"]) => Role::Unstash,
        "stash" if rest.has(&["list", "show", "drop", "clear"]) => Role::Inert,
        "stash" => Role::Stash,
        "checkout" | "switch" if rest.has(&["-b", "-c", "-B"]) => Role::Inert,
        "checkout" | "switch" | "pull" | "merge" | "rebase" | "restore" | "revert" | "cherry-pick" | "worktree"
        | "bisect" => Role::Moves,
        "reset" if rest.has(&["--hard"]) => Role::Moves,
        "apply" | "am" | "rm" | "mv" => Role::Writes,
        "commit" | "push" => Role::Commits,
        _ => Role::Inert,
    }
}

fn sed_edits(args: Args) -> bool {
    args.iter().any(|arg| arg.starts_with("--in-place") || short_flags(arg, SED_VALUE_FLAGS).ends_with(['i', 'I']))
}

/// Perl's own flags end at its script's name.
fn perl_edits(args: Args) -> bool {
    let mut args = args.iter();
    while let Some(arg) = args.next().filter(|arg| arg.starts_with('-')) {
        let flags = short_flags(arg, PERL_VALUE_FLAGS);
        if flags.ends_with('i') {
            return true;
        }
        let value_follows = flags.ends_with(['e', 'E', 'I']) && flags.len() + 1 == arg.len();
        if value_follows {
            args.next();
        }
    }
    false
}

fn gh_may_show_checks(args: Args) -> bool {
    let asks_for_checks = args.iter().any(|arg| arg == "checks" || arg.contains("statusCheck"));
    asks_for_checks || matches!(args.subcommand(), "run" | "workflow" | "api")
}

/// What a command writes that may not be the agent's own work.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Imports {
    #[default]
    Nothing,
    /// Uncommitted work, whoever did it, with a new time on it.
    Stash,
    OthersWork,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn role_of(line: &str) -> Role {
        Invocation::of_words(&shlex::split(line).unwrap()).role()
    }

    fn kind_of(line: &str) -> Option<Kind> {
        if let Role::Check { kind, .. } = role_of(line) { Some(kind) } else { None }
    }

    #[test]
    fn checks_are_seen_through_wrappers() {
        for line in &[
            "cargo +nightly test", "uv run --with x pytest -q", "python3.12 -m unittest discover",
            "npx --yes vitest@3 run", "pnpm -r test", "timeout 60 go test ./...", "bundle exec rspec",
            "./gradlew test", "mvn -q clean test", "mise run test:ci", "docker compose exec web pytest", "dotnet test",
            "ctest --output-on-failure", "node --test", "bun run test", "./run_tests.sh", "python manage.py test",
            "node test.js", "make -C build test", "yarn jest", "pnpm -C web exec jest", "pnpm --filter web vitest",
            "uv --directory api run pytest", "env CI=1 npm t", "coverage run -m pytest", "bin/rails test",
            "sh test.sh", "mise exec go@1 -- go test", "mvn -o test", "make -j test",
            "cmake --build out --target test", "./tests/run.sh", "perl -Ilib t/cart.t",
        ] {
            assert_eq!(kind_of(line), Some(Kind::Test), "{line}");
        }
        assert_eq!(kind_of("npm run lint:fix"), Some(Kind::Lint));
        assert_eq!(kind_of("pnpm tsc --noEmit"), Some(Kind::Types));
        assert_eq!(kind_of("cmake --build out"), Some(Kind::Build));
        assert_eq!(kind_of("make -j4"), Some(Kind::Build));
    }

    #[test]
    fn naming_a_runner_is_not_running_it() {
        for line in &[
            "grep pytest setup.cfg", "which jest", "pytest --version", "pip install pytest", "npm i -D vitest",
            "cat test.sh", "command -v mypy", "git log -- test", "ruby -c test/cart_test.rb",
            "python -m py_compile cart.py", "env",
        ] {
            assert!(matches!(role_of(line), Role::Inert | Role::Tidies), "{line}: {:?}", role_of(line));
        }
    }

    #[test]
    fn a_letter_in_a_flags_value_is_no_flag() {
        for line in &[
            "sed -i s/a/b/ f", "sed -Ei.bak s/a/b/ f", "sed s/a/b/ -i f", "sed -i.original s/a/b/ f",
            "perl -pi -e s/a/b/ f", "perl -0777pi.bak -e s/a/b/ f", "perl -I lib -pe s/a/b/ -i f",
        ] {
            assert_eq!(role_of(line), Role::Writes, "{line}");
        }
        for line in &[
            "perl -Ilib run.pl", "perl -Mstrict run.pl", "perl run.pl -i", "perl -eprint", "sed -es/i/j/ f",
            "sed -ffix.sed f",
        ] {
            assert_ne!(role_of(line), Role::Writes, "{line}");
        }
    }

    #[test]
    fn only_a_whole_word_asks_for_fixes() {
        let asks = |line| Invocation::of_words(&shlex::split(line).unwrap()).asks_for_fixes();
        for line in
            &["eslint --fix .", "npm run lint:fix", "jest -u", "pytest --snapshot-update", "biome check --write"]
        {
            assert!(asks(line), "{line}");
        }
        for line in &["pytest tests/fixtures", "cargo test prefix", "npm run test-unit", "pytest tests/test_fix.py"] {
            assert!(!asks(line), "{line}");
        }
    }

    #[test]
    fn scopes() {
        let scope_of = |line| match role_of(line) {
            Role::Check { scope, .. } => scope,
            other => panic!("{other:?}"),
        };
        assert_eq!(scope_of("pytest -n 4 -x tests/ --maxfail 1"), Scope::Whole);
        assert_eq!(scope_of("cargo nextest run --workspace"), Scope::Whole);
        assert_eq!(scope_of("go test ./cart -run=TestSum"), Scope::Names("TestSum".into()));
        assert_eq!(scope_of("npm test -- src/a.test.ts"), Scope::Places("src/a.test.ts".into()));
        assert_eq!(scope_of("cargo test parse"), Scope::Names("parse".into()));
        assert_eq!(scope_of("pytest -m 'not slow'"), Scope::AllBut("not slow".into()));
    }
}
