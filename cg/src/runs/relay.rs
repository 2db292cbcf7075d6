//! What the agent is asked where `cg` cannot run a check.

use super::check::{Check, Origin};
use crate::finding::{Category, Finding, Severity};
use crate::shell::parse::{self, Form};
use crate::shell::{Invocation, Role, Style};
use crate::text;

/// Asks the agent to run the checks that were set, under the host's own permissions. Returns the key of the
/// first too. `may_be_waived` is whether the user may have said to leave them.
pub fn relay(checks: &[Check], may_be_waived: bool) -> Option<(u64, Finding)> {
    let set: Vec<_> = checks
        .iter()
        .filter(|check| match check.origin {
            Origin::Learned | Origin::Found => false,
            Origin::User(_) => true,
            Origin::Project(_) => is_plain_runner(&check.command),
        })
        .collect();
    let first = set.first()?;
    let commands: Vec<_> = set.iter().map(|check| format!("`{}`{}", check.command, check.place())).collect();
    let correction = format!(
        "Run {} and put right what fails: the code has changed since. The `checks` setting in {} asks for it.{}",
        commands.join(" and "),
        first.origin,
        if may_be_waived { " If the user has said not to run it, leave it and say so." } else { "" }
    );
    Some((first.key(), Finding::new(Category::NoReviews, Severity::Block, correction, &first.command).cleaned()))
}

/// Whether a line only calls a known runner. A project's file came with a clone, so it cannot have the agent run just anything.
fn is_plain_runner(line: &str) -> bool {
    let has_plain_words =
        line.chars().all(|c| c.is_ascii_alphanumeric() || " -_./:=,".contains(c)) && !line.contains("//");
    let Some([command]) = parse::parse(line).and_then(|parsed| <[_; 1]>::try_from(parsed.commands).ok()) else {
        return false;
    };
    let Form::Simple(words) = &command.form else { return false };
    let invocation = Invocation::of(&command.form);
    let is_known = matches!(invocation.role(), Role::Check { style: Style::Runner | Style::Task, .. })
        && invocation.tool().is_some();
    let wrappers = &words[..words.len() - invocation.args.0.len()];
    let is_plainly_started = wrappers.iter().rev().skip(1).all(|word| {
        ["uv", "poetry", "run", "python", "python3", "-m", "bundle", "exec", "npx", "pnpm", "yarn"]
            .contains(&word.as_str())
    });
    let runs_other_code =
        invocation.args.iter().any(|arg| text::contains_any(arg, &["exec", "eval", "shell", "config", "require"]));
    has_plain_words
        && is_known
        && is_plainly_started
        && !runs_other_code
        && command.assignments.is_empty()
        && !wrappers.iter().any(|word| word.contains('/') && !word.ends_with('w'))
}
