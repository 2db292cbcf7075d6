//! The one test command: every check, then every test.

use crate::{action, generate, tools::Tools, validate, workspace};
use anyhow::{Context, Result, ensure};
use serde_json::json;
use std::path::Path;
use xshell::{Shell, cmd};

/// The one module that the binary carries and no host installs.
const REVIEW_PLUGIN: &str = "cg/src/model/opencode-plugin.js";

pub fn run(root: &Path) -> Result<()> {
    let sh = &workspace::shell(root)?;
    let tools = &Tools::at(root);
    tools.install()?;
    sh.set_var("CG_TOOLS", &tools.folder);
    let steps: [(&str, &dyn Fn() -> Result<()>); 9] = [
        ("rustfmt", &|| {
            Ok(cmd!(sh, "cargo fmt --all --check -- fuzz/fuzz_targets/turn.rs fuzz/fuzz_targets/transcript.rs")
                .run()?)
        }),
        ("generated files", &|| generate::check(root)),
        ("manifests and skills", &|| validate::run(root)),
        ("shellcheck", &|| shellcheck(sh, tools)),
        ("workflows", &|| actionlint(root, sh, tools)),
        ("JavaScript modules", &|| javascript(root, sh, tools)),
        ("Python scripts", &|| python(sh, tools)),
        ("clippy", &|| Ok(cmd!(sh, "cargo clippy --locked --workspace --all-targets -- -D warnings").run()?)),
        ("tests", &|| Ok(cmd!(sh, "cargo test --locked --workspace --all-targets --no-fail-fast").run()?)),
    ];
    let mut failed = Vec::new();
    for (name, step) in steps {
        eprintln!("\n== {name}");
        if let Err(error) = step() {
            eprintln!("{error:#}");
            failed.push(name);
        }
    }
    ensure!(failed.is_empty(), "these failed: {}", failed.join(", "));
    eprintln!("\nAll checks passed.");
    Ok(())
}

fn shellcheck(sh: &Shell, tools: &Tools) -> Result<()> {
    let Some(shellcheck) = tools.find("shellcheck")? else { return Ok(()) };
    cmd!(sh, "{shellcheck} --external-sources action/steps.sh").run()?;
    Ok(cmd!(sh, "{shellcheck} --external-sources adapters/launcher.sh adapters/launcher-data.sh .ci/run").run()?)
}

fn actionlint(root: &Path, sh: &Shell, tools: &Tools) -> Result<()> {
    let Some(actionlint) = tools.find("actionlint")? else { return Ok(()) };
    let _path = sh.push_env("PATH", tools.path());
    let (by_dist, ours): (Vec<_>, Vec<_>) =
        workspace::files_below(root, ".github/workflows").into_iter().partition(|name| name.ends_with("/release.yml"));
    cmd!(sh, "{actionlint} {ours...}").run()?;
    action::lint(root, sh, &actionlint)?;
    // dist writes its own shell, and a form of `uses:` that is newer than actionlint.
    let newer_form = r#"reusable workflow call "\$/"#;
    Ok(cmd!(sh, "{actionlint} -shellcheck= -ignore {newer_form} {by_dist...}").run()?)
}

fn python(sh: &Shell, tools: &Tools) -> Result<()> {
    let (Some(ruff), Some(mypy)) = (tools.find("ruff")?, tools.find("mypy")?) else { return Ok(()) };
    cmd!(sh, "{ruff} check --no-cache xtask/scripts").run()?;
    // What they import is installed only by the opt-in task that runs them.
    Ok(cmd!(sh, "{mypy} --strict --ignore-missing-imports --cache-dir=/dev/null xtask/scripts").run()?)
}

/// Checks the modules against the types that Pi and OpenCode publish.
fn javascript(root: &Path, sh: &Shell, tools: &Tools) -> Result<()> {
    let (Some(tsc), Some(oxlint)) = (tools.find("tsc")?, tools.find("oxlint")?) else { return Ok(()) };
    let _path = sh.push_env("PATH", tools.path());
    let real = tsc.canonicalize()?;
    let modules = real.ancestors().find(|folder| folder.ends_with("node_modules")).context("tsc is not from npm")?;
    let pi = "@earendil-works/pi-coding-agent";
    let opencode = "@opencode/plugin";
    let project = json!({
        "files": Vec::from_iter(generate::MODULES.iter().chain([&REVIEW_PLUGIN]).map(|name| root.join(name))),
        "compilerOptions": {
            "allowJs": true, "checkJs": true, "noEmit": true, "strict": true, "skipLibCheck": true,
            "target": "es2023", "module": "nodenext",
            "types": ["node"], "typeRoots": [modules.join("@types")],
            "paths": {
                pi: [modules.join(pi).join("dist/index.d.ts")],
                opencode: [modules.join(opencode).join("dist/promise/index.d.ts")],
                format!("{opencode}/tui"): [modules.join(opencode).join("dist/tui/index.d.ts")],
            },
        },
    });
    let scratch = tempfile::tempdir()?;
    let file = scratch.path().join("tsconfig.json");
    workspace::write(&file, project.to_string())?;
    cmd!(sh, "{tsc} --project {file}").run()?;
    Ok(cmd!(sh, "{oxlint} --deny-warnings --deny suspicious adapters {REVIEW_PLUGIN}").run()?)
}
