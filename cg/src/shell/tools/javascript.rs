//! The tools of JavaScript and TypeScript.

use super::row::*;

const JS: Tool = Tool { language: Some(Language::JavaScript), ..TOOL };

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    Tool { name: "npm", programs: &["npm", "pnpm", "yarn"], runs_tasks: true, ..JS },
    Tool {
        name: "jest",
        programs: &["jest"],
        jobs: &[always(Test)],
        spoken: &[("jest", Test)],
        summaries: &[
            line(&[Test], "Tests:", r"^Tests: +\d+ \w+.* total$|^Tests: +0 total$", Counts, "Tests:       1 failed, 11 passed, 12 total"),
            line(&[Test], "Test Suites:", r"^Test Suites: +[1-9]\d* failed", Fail, "Test Suites: 1 failed, 3 passed, 4 total"),
            line(&[Test], "No test", r"^(Error: )?No test(s| files) found", Empty, "No tests found, exiting with code 1"),
        ],
        ..JS
    },
    Tool {
        name: "vitest",
        programs: &["vitest"],
        jobs: &[always(Test)],
        spoken: &[("vitest", Test)],
        summaries: &[
            line(&[Test], "Test Files", r"^Test Files +[1-9]\d* failed", Fail, "Test Files  1 failed | 1 passed (2)"),
            line(&[Test], "Tests ", r"^Tests +\d+ (failed|passed|skipped).*\(\d+\)$", Counts, "Tests  1 failed | 11 passed (12)"),
            line(&[Test], "Errors ", r"^Errors +[1-9]\d* errors?$", Fail, "Errors  1 error"),
        ],
        ..JS
    },
    Tool {
        name: "node",
        programs: &["node"],
        summaries: &[
            line(&[Test], "pass ", r"^[#ℹ] pass +\d+$", Counts, "# pass 5"),
            line(&[Test], "fail ", r"^[#ℹ] fail +[1-9]\d*$", Fail, "ℹ fail 1"),
        ],
        ..JS
    },
    // `-R` is a reporter, and `-t` a timeout.
    Tool {
        name: "mocha",
        programs: &["mocha"],
        jobs: &[always(Test)],
        spoken: &[("mocha", Test)],
        not_name_flags: &["-R", "-t"],
        summaries: &[
            line(&[Test], " passing", r"^\d+ passing( \(.*\))?$", Counts, "11 passing (24ms)"),
            line(&[Test], " failing", r"^[1-9]\d* failing$", Fail, "1 failing"),
        ],
        ..JS
    },
    Tool {
        name: "bun",
        programs: &["bun"],
        jobs: &[job(Test, &["test"])],
        runs_tasks: true,
        summaries: &[
            line(&[Test], " pass", r"^\d+ pass$", Counts, "28 pass"),
            line(&[Test], " fail", r"^[1-9]\d* fail$", Fail, "114 fail"),
        ],
        ..JS
    },
    Tool {
        name: "deno",
        programs: &["deno"],
        jobs: &[job(Test, &["test"]), job(Lint, &["lint"]), job(Types, &["check"])],
        summaries: &[
            line(&[Test], " passed ", r"^(ok|FAILED) \| \d+ passed", Counts, "FAILED | 3 passed | 1 failed (12ms)"),
        ],
        ..JS
    },
    Tool {
        name: "jasmine",
        programs: &["jasmine"],
        jobs: &[always(Test)],
        summaries: &[
            line(&[Test], " spec", r"^\d+ specs?, \d+ failures?", Counts, "12 specs, 1 failure"),
        ],
        ..JS
    },
    Tool { name: "ava", programs: &["ava"], jobs: &[always(Test)], ..JS },
    Tool { name: "tap", programs: &["tap"], jobs: &[always(Test)], ..JS },
    Tool { name: "karma", programs: &["karma"], jobs: &[always(Test)], ..JS },
    Tool {
        name: "playwright",
        programs: &["playwright"],
        jobs: &[job(Test, &["test"])],
        spoken: &[("playwright", Test)],
        ..JS
    },
    Tool {
        name: "cypress",
        programs: &["cypress"],
        jobs: &[job(Test, &["run"])],
        spoken: &[("cypress", Test)],
        ..JS
    },
    Tool { name: "react-scripts", programs: &["react-scripts"], jobs: &[job(Test, &["test"])], ..JS },
    Tool {
        name: "ng",
        programs: &["ng"],
        jobs: &[job(Test, &["test"]), job(Build, &["build"]), job(Lint, &["lint"])],
        ..JS
    },
    Tool { name: "next", programs: &["next"], jobs: &[job(Build, &["build"]), job(Lint, &["lint"])], ..JS },
    Tool { name: "vite", programs: &["vite"], jobs: &[job(Build, &["build"])], ..JS },
    Tool { name: "astro", programs: &["astro"], jobs: &[job(Build, &["build"])], ..JS },
    Tool {
        name: "tsc",
        programs: &["tsc", "tsgo", "vue-tsc"],
        jobs: &[always(Types)],
        spoken: &[("tsc", Types)],
        summaries: &[
            line(&[Types, Build], "error TS", r"^\S.*[:-] error TS\d+:|^error TS\d+:", Fail, "src/cart.ts(2,3): error TS2322: Type 'string' is not assignable"),
            line(&[Types, Build], "Found ", r"^Found [1-9]\d* errors? in ", Fail, "Found 2 errors in the same file, starting at: src/cart.ts:2"),
        ],
        ..JS
    },
    Tool { name: "svelte-check", programs: &["svelte-check"], jobs: &[always(Types)], ..JS },
    Tool {
        name: "eslint",
        programs: &["eslint"],
        jobs: &[always(Lint)],
        spoken: &[("eslint", Lint)],
        summaries: &[
            line(&[Lint], " problem", r"^✖ \d+ problems? \([1-9]\d* errors?", Fail, "✖ 2 problems (2 errors, 0 warnings)"),
            line(&[Lint], "too many warnings", r"^ESLint found too many warnings", Fail, "ESLint found too many warnings (maximum: 0)."),
        ],
        ..JS
    },
    Tool {
        name: "biome",
        programs: &["biome"],
        jobs: &[job(Lint, &["check", "lint", "ci"])],
        spoken: &[("biome", Lint)],
        summaries: &[
            line(&[Lint], "Some errors were emitted", r"^× Some errors were emitted", Fail, "× Some errors were emitted while running checks."),
        ],
        ..JS
    },
    Tool {
        name: "oxlint",
        programs: &["oxlint"],
        jobs: &[always(Lint)],
        summaries: &[
            line(&[Lint], "Found ", r"^Found \d+ warnings? and [1-9]\d* errors?", Fail, "Found 0 warnings and 2 errors."),
        ],
        ..JS
    },
    Tool { name: "stylelint", programs: &["stylelint"], jobs: &[always(Lint)], ..JS },
    // The lines are also those of Vite, Next.js and esbuild.
    Tool {
        name: "bundler",
        programs: &["webpack"],
        jobs: &[always(Build)],
        summaries: &[
            line(&[Build], "", r"^(error during build:|Failed to compile\.|✘ \[ERROR\]|webpack .* compiled with \d+ errors?)", Trouble, "error during build:"),
        ],
        ..JS
    },
];
