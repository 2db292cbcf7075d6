//! The tools of JavaScript and TypeScript.

use super::row::*;

const JS: Tool = Tool { language: Some(Language::JavaScript), ..TOOL };

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    JS.named("npm").started_by(&["npm", "pnpm", "yarn"]).with_tasks(),
    JS.named("jest").does(&[always(Test)]).spoken_by_name().prints(&[
        line(&[Test], "Tests:", r"^Tests: +\d+ \w+.* total$|^Tests: +0 total$", Counts, "Tests:       1 failed, 11 passed, 12 total"),
        line(&[Test], "Test Suites:", r"^Test Suites: +[1-9]\d* failed", Fail, "Test Suites: 1 failed, 3 passed, 4 total"),
        line(&[Test], "No test", r"^(Error: )?No test(s| files) found", Empty, "No tests found, exiting with code 1"),
    ]),
    JS.named("vitest").does(&[always(Test)]).spoken_by_name().prints(&[
        line(&[Test], "Test Files", r"^Test Files +[1-9]\d* failed", Fail, "Test Files  1 failed | 1 passed (2)"),
        line(&[Test], "Tests ", r"^Tests +\d+ (failed|passed|skipped).*\(\d+\)$", Counts, "Tests  1 failed | 11 passed (12)"),
        line(&[Test], "Errors ", r"^Errors +[1-9]\d* errors?$", Fail, "Errors  1 error"),
    ]),
    JS.named("node").started_by(&["node"]).prints(&[
        line(&[Test], "pass ", r"^[#ℹ] pass +\d+$", Counts, "# pass 5"),
        line(&[Test], "fail ", r"^[#ℹ] fail +[1-9]\d*$", Fail, "ℹ fail 1"),
    ]),
    // `-R` is a reporter, and `-t` a timeout.
    JS.named("mocha").does(&[always(Test)]).spoken_by_name().picks_no_names_by(&["-R", "-t"]).prints(&[
        line(&[Test], " passing", r"^\d+ passing( \(.*\))?$", Counts, "11 passing (24ms)"),
        line(&[Test], " failing", r"^[1-9]\d* failing$", Fail, "1 failing"),
    ]),
    JS.named("bun").does(&[job(Test, &["test"])]).with_tasks().prints(&[
        line(&[Test], " pass", r"^\d+ pass$", Counts, "28 pass"),
        line(&[Test], " fail", r"^[1-9]\d* fail$", Fail, "114 fail"),
    ]),
    JS.named("deno").does(&[job(Test, &["test"]), job(Lint, &["lint"]), job(Types, &["check"])]).prints(&[
        line(&[Test], " passed ", r"^(ok|FAILED) \| \d+ passed", Counts, "FAILED | 3 passed | 1 failed (12ms)"),
    ]),
    JS.named("jasmine").does(&[always(Test)]).prints(&[
        line(&[Test], " spec", r"^\d+ specs?, \d+ failures?", Counts, "12 specs, 1 failure"),
    ]),
    JS.named("ava").does(&[always(Test)]),
    JS.named("tap").does(&[always(Test)]),
    JS.named("karma").does(&[always(Test)]),
    JS.named("playwright").does(&[job(Test, &["test"])]).spoken_by_name(),
    JS.named("cypress").does(&[job(Test, &["run"])]).spoken_by_name(),
    JS.named("react-scripts").does(&[job(Test, &["test"])]),
    JS.named("ng").does(&[job(Test, &["test"]), job(Build, &["build"]), job(Lint, &["lint"])]),
    JS.named("next").does(&[job(Build, &["build"]), job(Lint, &["lint"])]),
    JS.named("vite").does(&[job(Build, &["build"])]),
    JS.named("astro").does(&[job(Build, &["build"])]),
    JS.named("tsc").started_by(&["tsc", "tsgo", "vue-tsc"]).does(&[always(Types)]).spoken_by_name().prints(&[
        line(&[Types, Build], "error TS", r"^\S.*[:-] error TS\d+:|^error TS\d+:", Fail, "src/cart.ts(2,3): error TS2322: Type 'string' is not assignable"),
        line(&[Types, Build], "Found ", r"^Found [1-9]\d* errors? in ", Fail, "Found 2 errors in the same file, starting at: src/cart.ts:2"),
    ]),
    JS.named("svelte-check").does(&[always(Types)]),
    JS.named("eslint").does(&[always(Lint)]).spoken_by_name().prints(&[
        line(&[Lint], " problem", r"^✖ \d+ problems? \([1-9]\d* errors?", Fail, "✖ 2 problems (2 errors, 0 warnings)"),
        line(&[Lint], "too many warnings", r"^ESLint found too many warnings", Fail, "ESLint found too many warnings (maximum: 0)."),
    ]),
    JS.named("biome").does(&[job(Lint, &["check", "lint", "ci"])]).spoken_by_name().prints(&[
        line(&[Lint], "Some errors were emitted", r"^× Some errors were emitted", Fail, "× Some errors were emitted while running checks."),
    ]),
    JS.named("oxlint").does(&[always(Lint)]).prints(&[
        line(&[Lint], "Found ", r"^Found \d+ warnings? and [1-9]\d* errors?", Fail, "Found 0 warnings and 2 errors."),
    ]),
    JS.named("stylelint").does(&[always(Lint)]),
    // The lines are also those of Vite, Next.js and esbuild.
    JS.named("bundler").started_by(&["webpack"]).does(&[always(Build)]).prints(&[
        line(&[Build], "", r"^(error during build:|Failed to compile\.|✘ \[ERROR\]|webpack .* compiled with \d+ errors?)", Trouble, "error during build:"),
    ]),
];
