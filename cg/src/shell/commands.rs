//! What a command is for, going by its words.

use super::paths::is_test_path;
use crate::text::{self, among};
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, VariantArray)]
pub enum Kind {
    #[strum(to_string = "tests")]
    Test,
    #[strum(to_string = "build")]
    Build,
    #[strum(to_string = "lint")]
    Lint,
    #[strum(to_string = "type check")]
    Types,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Scope {
    #[default]
    Whole,
    /// Some files or packages.
    Places(String),
    /// Tests picked by name.
    Names(String),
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Role {
    /// Does not fail in practice: `cd`, `echo`, `tail`.
    Quiet,
    /// Can fail, but is no test.
    Inert,
    /// Tries something out by hand. It might be what "tested" means, but it is not the suite.
    Probe,
    /// Could be anything, the whole suite included.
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

/// A program, its subcommands (none for any), and the check that it is. A new runner is a row here, and one in
/// `runners.rs` for its summary.
#[rustfmt::skip]
const CHECKS: &[(&str, &str, Kind)] = &[
    ("cargo cross", "test t nextest llvm-cov tarpaulin miri", Kind::Test),
    ("cargo cross", "build b", Kind::Build),
    ("cargo", "check c", Kind::Types),
    ("cargo", "clippy", Kind::Lint),
    ("go", "test", Kind::Test),
    ("go", "build", Kind::Build),
    ("go", "vet", Kind::Lint),
    ("dotnet swift mix zig dart flutter deno bun bazel playwright hatch rails ng meson react-scripts", "test", Kind::Test),
    ("dotnet swift zig bazel next vite ng astro", "build", Kind::Build),
    ("cypress", "run", Kind::Test),
    ("ruff biome", "check lint ci", Kind::Lint),
    ("golangci-lint", "run", Kind::Lint),
    ("deno next ng", "lint", Kind::Lint),
    ("deno ty", "check", Kind::Types),
    ("pytest py.test unittest nose2 tox nox jest vitest mocha ava tap jasmine karma gotestsum ginkgo rspec ctest phpunit pest bats prove", "", Kind::Test),
    ("eslint oxlint flake8 pylint rubocop standardrb staticcheck shellcheck stylelint clang-tidy cppcheck ktlint", "", Kind::Lint),
    ("tsc tsgo vue-tsc mypy pyright basedpyright svelte-check", "", Kind::Types),
    ("gcc g++ cc c++ clang clang++ javac rustc msbuild webpack", "", Kind::Build),
];

const WRAPPERS: &str = "env time timeout gtimeout nice nohup sudo command exec stdbuf xvfb-run npx bunx pnpx uvx dotenv cross-env \
    rtk xargs coverage nyc c8 valgrind caffeinate";
/// Wrappers only with one of these subcommands.
const RUNNING: (&str, &str) = (
    "uv poetry pipenv pdm hatch rye conda micromamba pixi bundle mise asdf direnv nix devbox pipx rustup",
    "run exec x develop shell",
);
const TASK_RUNNERS: &str = "npm pnpm yarn bun make gmake just task mise rake turbo nx composer mvn mvnw gradle gradlew sbt ninja poe invoke lerna";
const INTERPRETERS: &str = "python py node deno bun tsx ts-node ruby perl php sh bash zsh java pwsh";
const QUIET: &str = "cd pushd popd echo printf true : export unset source . pwd sleep mkdir tail head sort uniq wc cut tr date clear wait tee";
const INERT: &str = "ls cat grep egrep rg ag find fd tree stat file diff cmp which type command whereis test [ false exit nl less more bat awk sed jq yq \
    du df ps kill lsof basename dirname realpath readlink touch chmod chown ln xxd od strings column comm printenv uname whoami \
    pip pip3 apt apt-get brew open code sha256sum md5sum shasum tar zip unzip rmdir";
const FORMATTERS: &str = "gofmt goimports gofumpt rustfmt black isort prettier clang-format autopep8 yapf shfmt";
/// Flags whose value picks tests by name.
const NAME_FLAGS: &str = "-k -m -t -g -e -n -R -E -run --run --grep --filter --tests --example --name --testNamePattern --test-name-pattern --gtest_filter -Dtest";
/// Flags whose value is no place to look for tests.
const VALUE_FLAGS: &str = "-c -o -j -W -x -timeout -count -tags -parallel --config --reporter --tb --maxfail --features --target --profile \
    --manifest-path --cov --ignore --deselect --rootdir --timeout --test-dir --configuration --require --exclude --skip --color";

/// The program's plain name and its arguments, with wrappers taken off.
pub fn unwrap(mut words: &[String]) -> (String, &[String]) {
    loop {
        let Some((program, args)) = words.split_first() else { return (":".into(), &[]) };
        let name = program_name(program);
        let first = operands(args).first().and_then(|sub| args.iter().position(|arg| arg == sub));
        let sub = first.map_or(("", 0), |at| (args[at].as_str(), at + 1));
        let skip = if among(&name, WRAPPERS) && !(name == "command" && args.first().is_some_and(|arg| arg == "-v")) {
            // `rtk test CMD` and `coverage run CMD` name a mode before the command.
            usize::from(
                among(&name, "rtk coverage") && args.len() > 1 && among(sub.0, "test lint err proxy summary run"),
            )
        } else if name == "python" && args.iter().take(4).any(|arg| arg == "-m") {
            args.iter().position(|arg| arg == "-m").map_or(0, |at| at + 1)
        } else if (among(&name, RUNNING.0) && among(sub.0, RUNNING.1) && (name.as_str(), sub.0) != ("mise", "run"))
            || (among(&name, "npm pnpm yarn bun") && among(sub.0, "exec dlx x"))
        {
            sub.1
        } else if among(&name, "pnpm yarn") && is_checker(sub.0) {
            sub.1 - 1
        } else if among(&name, "docker docker-compose podman") && args.iter().any(|arg| among(arg, "run exec")) {
            match args.iter().position(|arg| is_known(&program_name(arg)) && !among(arg, WRAPPERS)) {
                Some(at) => at,
                None => return (name, args),
            }
        } else if !is_known(&name) && among(name.rsplit('.').next().unwrap_or_default(), "sh py rb js") {
            // The folder may be all that says what `tests/run.sh` is.
            let path = program.trim_start_matches("./");
            return (if is_test_path(path) && !is_test_path(&name) { path.to_owned() } else { name }, args);
        } else {
            return (name, args);
        };
        let rest = &args[skip..];
        // A wrapper's own flags may take values, so the command is the first word that we know, if there is one.
        let plain = |arg: &String| {
            !arg.starts_with(['-', '{']) && !arg.contains('=') && !arg.starts_with(|c: char| c.is_ascii_digit())
        };
        let first_plain = rest.iter().position(plain);
        let after_flag =
            first_plain.is_some_and(|at| at > 0 && rest[at - 1].starts_with('-') || rest[at].contains('@'));
        let known = rest.iter().position(|arg| plain(arg) && is_known(&program_name(arg))).filter(|_| after_flag);
        match known.or(first_plain) {
            Some(at) => words = &rest[at..],
            None => return ("printenv".into(), &[]),
        }
    }
}

fn program_name(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    let name = name
        .split('@')
        .next()
        .unwrap_or(name)
        .trim_end_matches(".exe")
        .trim_end_matches(".cmd")
        .trim_end_matches(".bat");
    if name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') == "python" {
        "python".into()
    } else {
        name.to_owned()
    }
}

fn is_checker(name: &str) -> bool {
    CHECKS.iter().any(|(programs, ..)| among(name, programs))
}

fn is_known(name: &str) -> bool {
    is_checker(name)
        || [TASK_RUNNERS, INTERPRETERS, FORMATTERS, WRAPPERS, RUNNING.0].iter().any(|list| among(name, list))
}

pub fn role(name: &str, args: &[String]) -> Role {
    let has = |flags: &str| args.iter().any(|arg| among(arg, flags));
    let operands = operands(args);
    let sub = operands.first().copied().unwrap_or_default();
    let after_sub = &args[args.iter().position(|arg| arg == sub).map_or(0, |at| at + 1)..];
    if has("--version --help --collect-only --co --list --listTests -list --dry-run --init --showConfig") {
        return Role::Inert;
    }
    if let Some((_, subs, kind)) =
        CHECKS.iter().find(|(programs, subs, _)| among(name, programs) && (subs.is_empty() || among(sub, subs)))
    {
        let kind = if has("--no-run") { Kind::Build } else { *kind };
        return Role::Check {
            kind,
            style: Style::Runner,
            scope: scope(name, if subs.is_empty() { args } else { after_sub }),
        };
    }
    match name {
        "git" => git(sub, after_sub),
        "sed" | "perl"
            if args.iter().any(|arg| {
                arg.starts_with("--in-place")
                    || (arg.starts_with('-') && !arg.starts_with("--") && arg.len() < 9 && arg.contains('i'))
            }) =>
        {
            Role::Writes
        }
        "rm" | "mv" | "cp" | "patch" | "sd" | "truncate" => Role::Writes,
        "find" if has("-exec -delete") && has("sed perl rm -delete") => Role::Writes,
        "node" | "tsx" if has("--test") => {
            Role::Check { kind: Kind::Test, style: Style::Runner, scope: scope(name, args) }
        }
        _ if checks_syntax(name, args) => Role::Inert,
        "cmake" if has("--build") => task(&operands, args, Some(Kind::Build)),
        "curl" | "wget" | "http" | "psql" | "sqlite3" => Role::Probe,
        "cargo" | "go" | "dotnet" if sub == "run" => Role::Probe,
        "gh" if !among(sub, "run workflow api")
            && !has("checks")
            && !args.iter().any(|arg| arg.contains("statusCheck")) =>
        {
            Role::Inert
        }
        _ if among(name, QUIET) => Role::Quiet,
        _ if among(name, INERT) => Role::Inert,
        _ if among(name, FORMATTERS) || among(sub, "fmt format") => Role::Tidies,
        _ if among(name, "npm pnpm yarn bun uv poetry cargo go bundle")
            && among(
                sub,
                "install i ci add remove sync get mod update ls list view info tree lock audit outdated doc",
            ) =>
        {
            Role::Tidies
        }
        _ if among(name, TASK_RUNNERS) && !(name == "bun" && operands.iter().any(|word| word.contains('.'))) => {
            task(&operands, args, (among(name, "make gmake ninja") && operands.is_empty()).then_some(Kind::Build))
        }
        _ if among(name, INTERPRETERS) && (has("-c -e -p -r --eval -") || operands.is_empty()) => Role::Probe,
        _ if among(name, INTERPRETERS) => {
            let file = operands.iter().find(|word| **word != "run").copied().unwrap_or_default();
            script(file, &operands, args).unwrap_or(
                if among(name, "sh bash zsh pwsh") || text::mentions(file, "check|verify|valid|ci.") {
                    Role::Opaque
                } else {
                    Role::Probe
                },
            )
        }
        _ => script(name, &operands, args).unwrap_or(Role::Opaque),
    }
}

/// It parses a file and runs none of it.
fn checks_syntax(name: &str, args: &[String]) -> bool {
    let flag = args.first().map_or("", String::as_str);
    among(name, "py_compile compileall")
        || matches!(
            (name, flag),
            ("ruby" | "perl", "-c" | "-wc")
                | ("node", "-c" | "--check")
                | ("php", "-l")
                | ("sh" | "bash" | "zsh", "-n")
        )
}

/// The words that are neither flags nor their values.
pub fn operands(args: &[String]) -> Vec<&str> {
    // Maven's `-o` and `-e` take no value and make's `-j` need not, and CMake's target `test` is a task.
    let is_task = |at: usize| args[at] == "test" && among(&args[at - 1], "-o -e -j --target");
    let is_value = |at: usize| {
        at > 0
            && !is_task(at)
            && [NAME_FLAGS, VALUE_FLAGS, "-C -F -f --prefix --cwd --dir --directory --project"]
                .iter()
                .any(|flags| among(&args[at - 1], flags) && args[at - 1] != "-x")
    };
    let plain =
        |at: usize| !args[at].starts_with(['-', '+']) && !args[at].contains('=') && args[at].parse::<u32>().is_err();
    (0..args.len()).filter(|at| plain(*at) && !is_value(*at)).map(|at| args[at].as_str()).collect()
}

fn git(sub: &str, args: &[String]) -> Role {
    let has = |words: &str| args.iter().any(|arg| among(arg, words));
    match sub {
        "stash" if has("pop apply") => Role::Unstash,
        "stash" if has("list show drop clear") => Role::Inert,
        "stash" => Role::Stash,
        "checkout" | "switch" if has("-b -c -B") => Role::Inert,
        "checkout" | "switch" | "pull" | "merge" | "rebase" | "restore" | "revert" | "cherry-pick" | "worktree"
        | "bisect" => Role::Moves,
        "reset" if has("--hard") => Role::Moves,
        "apply" | "am" | "rm" | "mv" => Role::Writes,
        "commit" | "push" => Role::Commits,
        _ => Role::Inert,
    }
}

/// A task is known by the words of its name: `test:unit`, `lint-fix`, `typecheck`.
fn task(operands: &[&str], args: &[String], fallback: Option<Kind>) -> Role {
    let kind_of = |name: &str| {
        let name = name.to_lowercase();
        let has = |list: &str| name.split([':', '-', '_', '/']).any(|word| among(word, list));
        if has("typecheck types tsc mypy typing") || (has("type") && has("check")) {
            Some(Kind::Types)
        } else if has("lint clippy eslint vet") {
            Some(Kind::Lint)
        } else if has("build compile assemble") {
            Some(Kind::Build)
        } else {
            (has("test tests spec e2e unittest") && !has("setup clean db data gen seed") || name == "t")
                .then_some(Kind::Test)
        }
    };
    if args.iter().any(|arg| text::opens_with(arg, "-DskipTests|-Dmaven.test.skip"))
        || args.windows(2).any(|pair| pair == ["-x", "test"])
    {
        return Role::Check { kind: Kind::Build, style: Style::Task, scope: Scope::Whole };
    }
    let own = args.split(|arg| arg == "--").next().unwrap_or_default();
    // Of `make build test`, the last is what the line is for.
    let named = operands
        .iter()
        .rev()
        .filter(|word| own.iter().any(|arg| arg == *word) && !word.contains('.'))
        .find_map(|word| Some((*word, kind_of(word)?)));
    match (named, fallback) {
        (Some((word, kind)), _) => {
            let rest = &args[args.iter().position(|arg| arg == word).map_or(0, |at| at + 1)..];
            Role::Check { kind, style: Style::Task, scope: scope("", rest) }
        }
        (None, Some(kind)) => Role::Check { kind, style: Style::Task, scope: Scope::Whole },
        _ if operands.iter().any(|word| among(word, "fmt format")) => Role::Tidies,
        _ if operands.iter().any(|word| among(word, "start dev serve")) => Role::Probe,
        _ => Role::Opaque,
    }
}

fn script(file: &str, operands: &[&str], args: &[String]) -> Option<Role> {
    if is_test_path(file) && !file.starts_with("/tmp/") {
        // What a script's own arguments mean is unknown, but for the filters of the usual frameworks.
        let filter = args.iter().find_map(|arg| arg.strip_prefix("--gtest_filter=").or(arg.strip_prefix("--filter=")));
        return Some(Role::Check {
            kind: Kind::Test,
            style: Style::Script,
            scope: filter.map_or(Scope::Whole, |names| Scope::Names(names.into())),
        });
    }
    // `manage.py test`, `./x test`, `artisan test`
    let at =
        args.iter().position(|arg| arg == "test").filter(|_| operands.iter().take(2).any(|word| *word == "test"))?;
    Some(Role::Check { kind: Kind::Test, style: Style::Task, scope: scope("", &args[at + 1..]) })
}

fn scope(program: &str, args: &[String]) -> Scope {
    // For pytest, `-n` counts workers; for tox, `-e` names an environment; mocha takes a reporter and a timeout.
    let picks = |flag: &str| {
        among(flag, NAME_FLAGS) && !matches!((program, flag), ("pytest", "-n") | ("tox", "-e") | ("mocha", "-R" | "-t"))
    };
    for (at, arg) in args.iter().enumerate() {
        match arg.split_once('=') {
            Some((flag, value)) if picks(flag) => return Scope::Names(value.to_owned()),
            None if picks(arg)
                && at + 1 < args.len()
                && !args[at + 1].starts_with("not ")
                && !args[at + 1].ends_with('/') =>
            {
                return Scope::Names(args[at + 1].clone());
            }
            _ => {}
        }
    }
    if let Some(left_out) =
        args.iter().find(|arg| text::opens_with(arg, "--skip|--deselect|-skip") || arg.starts_with("not "))
    {
        return Scope::Places(format!("not {left_out}"));
    }
    let everything = "run discover watch . ./ ./... ... src src/ test test/ tests tests/ spec spec/";
    // A plain word after a long flag is more likely its value than a place.
    let is_value = |word: &str| {
        !word.contains(['/', '.', ':'])
            && args.windows(2).any(|pair| {
                pair[1] == word
                    && pair[0].starts_with("--")
                    && !among(&pair[0], "-- --lib --package --test --bin --workspace --release")
            })
    };
    let places: Vec<_> =
        operands(args).into_iter().filter(|word| !among(word, everything) && !is_value(word)).collect();
    let by_package = args.iter().any(|arg| among(arg, "-p --package --test --bin"));
    match places.join(" ") {
        places if places.is_empty() => Scope::Whole,
        names
            if names.contains("::")
                || names.rsplit('.').next().is_some_and(|last| names.contains('.') && last.starts_with("test_"))
                || (program == "cargo" && !by_package) =>
        {
            Scope::Names(names)
        }
        places => Scope::Places(places),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn role_of(line: &str) -> Role {
        let words = shlex::split(line).unwrap();
        let (name, args) = unwrap(&words);
        role(&name, args)
    }

    #[test]
    fn checks_are_seen_through_wrappers() {
        let tests = "cargo +nightly test|uv run --with x pytest -q|python3.12 -m unittest discover|npx --yes vitest@3 run|pnpm -r test|\
            timeout 60 go test ./...|bundle exec rspec|./gradlew test|mvn -q clean test|mise run test:ci|docker compose exec web pytest|\
            dotnet test|ctest --output-on-failure|node --test|bun run test|./run_tests.sh|python manage.py test|node test.js|\
            make -C build test|yarn jest|pnpm -C web exec jest|pnpm --filter web vitest|uv --directory api run pytest|env CI=1 npm t|coverage run -m pytest|bin/rails test|sh test.sh|mise exec go@1 -- go test|\
            mvn -o test|make -j test|cmake --build out --target test|./tests/run.sh";
        let others = [
            ("npm run lint:fix", Kind::Lint),
            ("pnpm tsc --noEmit", Kind::Types),
            ("cmake --build out", Kind::Build),
            ("make -j4", Kind::Build),
        ];
        for (line, kind) in tests.split('|').map(|line| (line, Kind::Test)).chain(others) {
            assert!(
                matches!(role_of(line), Role::Check { kind: found, .. } if found == kind),
                "{line}: {:?}",
                role_of(line)
            );
        }
    }

    #[test]
    fn naming_a_runner_is_not_running_it() {
        for line in [
            "grep pytest setup.cfg", "which jest", "pytest --version", "pip install pytest", "npm i -D vitest",
            "cat test.sh", "command -v mypy", "git log -- test", "ruby -c test/cart_test.rb",
            "python -m py_compile cart.py",
        ] {
            assert!(matches!(role_of(line), Role::Inert | Role::Tidies), "{line}: {:?}", role_of(line));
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
    }
}
