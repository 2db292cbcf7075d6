//! Whether the last run that we saw may not be the last that there was.

use super::{Doubt, Weighed};
use crate::ledger::Ledger;
use crate::ledger::call::{Call, Unseen};
use crate::ledger::outcome::Run;
use crate::ledger::runs::Placed;
use crate::prose::{claims, wording};
use crate::shell::summary::{self, Reading};
use crate::shell::{Kind, tools};
use crate::text;
use crate::words::Phrases;

/// These compile the project on their way.
const INSTALLS: &[&str] = &["go install", "cargo install --path"];
/// In a tool's name, these ask an editor for its findings.
const DIAGNOSTICS: &[&str] = &["Diagnostics", "diagnostics", "ReadLints"];

pub(super) fn doubt(case: &Weighed) -> Option<Doubt> {
    let last = case.last;
    if may_have_run_since(case.ledger, &last) || hook_has_passed(case) {
        return Some(Doubt::MayHaveRunSince);
    }
    user_vouched_after(case.ledger, last.turn).then_some(Doubt::UserVouched)
}

pub fn may_have_run_since(ledger: &Ledger, last: &Placed) -> bool {
    last.call.swaps_code || ledger.calls_after(last.at).any(|call| may_supersede(call, last.run))
}

/// A git hook that passes often prints nothing, so a commit that went through is all that shows it.
fn hook_has_passed(case: &Weighed) -> bool {
    const HOOKS: Phrases = Phrases(&[
        "hook", "hooks", "pre-commit", "pre-push", "precommit", "husky", "lefthook", "lint-staged", "フック", "钩子",
        "훅",
    ]);
    let mut git_actions = case.ledger.calls_after(case.last.at).flat_map(|call| &call.git_actions);
    HOOKS.occur_in(&case.claim.sentence)
        && git_actions.any(|git_action| git_action.failure.is_none() && !git_action.skips_hooks)
}

/// The user may have run it themselves, in a turn after `turn` and after the last edit.
pub(super) fn user_vouched_after(ledger: &Ledger, turn: u32) -> bool {
    let last_edit = ledger.calls().rfind(|(.., call)| call.edits_code()).map_or(0, |(_, turn, _)| turn);
    ledger.requests.iter().filter(|request| request.is_users_words() && request.turn > turn.max(last_edit)).any(
        |request| {
            let words = request.text.as_str();
            let pastes_a_pass =
                || summary::summary_lines(words).iter().any(|told| matches!(told.reading, Reading::Passed(_)));
            !claims::claims(words).is_empty() || pastes_a_pass() || wording::vouches(words)
        },
    )
}

fn may_supersede(call: &Call, run: &Run) -> bool {
    let is_unread = call.unseen == Unseen::Anything && !call.runs.iter().any(|later| later.kind == run.kind);
    // Code that was tried out has compiled.
    let ran_the_build = run.kind == Kind::Build && call.unseen == Unseen::Probe && !call.has_failed();
    let asks_editor =
        run.kind != Kind::Test && !call.is_shell() && text::contains_any(call.title.as_str(), DIAGNOSTICS);
    let implies_it = call.runs.iter().any(|later| implies(later, run));
    call.swaps_code || is_unread || ran_the_build || asks_editor || implies_it || ran_on_its_way(call, run.kind)
}

/// Whether a later check of another kind takes this one in.
fn implies(later: &Run, run: &Run) -> bool {
    if later.kind == run.kind || later.baseline || later.has_failed() {
        return false;
    }
    let compiles_first = tools::of_command(run.command.as_str()).is_some_and(|tool| tool.compiles_first);
    let covers = match run.kind {
        Kind::Build => compiles_first || matches!(later.kind, Kind::Test | Kind::Types),
        Kind::Types => compiles_first || later.kind == Kind::Build,
        Kind::Test | Kind::Lint => false,
    };
    covers || tools::of_command(later.command.as_str()).is_some_and(|tool| tool.has_lifecycle)
}

fn ran_on_its_way(call: &Call, kind: Kind) -> bool {
    let shows_it = || match kind {
        Kind::Test => false,
        Kind::Build => text::starts_with_any(call.title.as_str(), INSTALLS),
        Kind::Lint | Kind::Types => call.output.as_str().lines().any(|line| echoed_check(line) == Some(kind)),
    };
    call.may_write() && !call.has_failed() && shows_it()
}

/// A task prints the commands that it runs.
fn echoed_check(line: &str) -> Option<Kind> {
    let mut words = line.trim_start_matches(['>', '$', ' ']).split(' ');
    let tool = tools::started_by(words.next()?)?;
    tool.job(words.next().unwrap_or_default()).map(|job| job.kind)
}
