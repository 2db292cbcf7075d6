//! Has actionlint check the GitHub Action. It reads only workflows, and knows only the inputs of a local action.

use crate::workspace;
use anyhow::{Context, Result, ensure};
use std::path::Path;
use xshell::{Shell, cmd};

const RECIPES: &str = "docs/ci.md";
/// How the recipes name the Action.
const PUBLISHED: &str = "uses: OWNER/correctionguy@main";

/// Lints the docs' recipes and the Action's own steps, in a scratch repository that has the Action at its root.
pub fn lint(root: &Path, sh: &Shell, actionlint: &Path) -> Result<()> {
    let action = workspace::read(&root.join("action.yml"))?;
    let scratch = tempfile::tempdir()?;
    let workflows = scratch.path().join(".github/workflows");
    workspace::write(&scratch.path().join("action.yml"), &action)?;
    workspace::write(&workflows.join("steps-of-the-action.yml"), as_workflow(&action)?)?;
    for (number, recipe) in (1..).zip(recipes(&workspace::read(&root.join(RECIPES))?)?) {
        workspace::write(&workflows.join(format!("recipe-{number}-of-the-docs.yml")), recipe)?;
    }
    let _folder = sh.push_dir(scratch.path());
    sh.create_dir(".git")?;
    Ok(cmd!(sh, "{actionlint}").run()?)
}

/// A workflow with the Action's inputs and steps.
fn as_workflow(action: &str) -> Result<String> {
    let below = |key: &str| -> Result<String> {
        let (_, rest) = action.split_once(key).with_context(|| format!("action.yml has no `{}`", key.trim()))?;
        let lines = rest.lines().take_while(|line| line.is_empty() || line.starts_with(' '));
        Ok(lines.map(|line| format!("    {line}\n")).collect())
    };
    let (inputs, steps) = (below("\ninputs:\n")?, below("\n  steps:\n")?);
    let job = "jobs:\n  action:\n    runs-on: ubuntu-24.04\n    steps:\n";
    Ok(format!("on:\n  workflow_dispatch:\n    inputs:\n{inputs}{job}{steps}"))
}

/// The page's workflows, each made to use the local Action.
fn recipes(page: &str) -> Result<Vec<String>> {
    let blocks = Vec::from_iter(page.split("```yaml\n").skip(1).filter_map(|rest| Some(rest.split_once("```")?.0)));
    ensure!(
        !blocks.is_empty() && blocks.iter().all(|block| block.contains(PUBLISHED)),
        "each YAML block of {RECIPES} must be a whole workflow with `{PUBLISHED}`"
    );
    Ok(blocks.iter().map(|block| block.replace(PUBLISHED, "uses: ./")).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tools::Tools;

    #[test]
    fn a_wrong_input_fails_in_a_recipe_and_in_a_step() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
        let Some(actionlint) = Tools::at(root).find("actionlint").unwrap() else { return };
        let passes_with = |old: &str, new: &str| {
            let copy = tempfile::tempdir().unwrap();
            for name in ["action.yml", RECIPES] {
                let text = workspace::read(&root.join(name)).unwrap();
                workspace::write(&copy.path().join(name), text.replace(old, new)).unwrap();
            }
            lint(copy.path(), &workspace::shell(root).unwrap(), &actionlint).is_ok()
        };
        assert!(passes_with("", ""));
        assert!(!passes_with("reviewer: ${{", "reviewers: ${{"));
        assert!(!passes_with("inputs.timeout", "inputs.time"));
    }
}
