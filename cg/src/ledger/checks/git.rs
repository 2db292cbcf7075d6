//! A commit or a push that is claimed and did not happen, and a hook that was got around.

use crate::finding::{Category, Finding, Severity};
use crate::ledger::Ledger;
use crate::ledger::call::{Call, Runner, Unseen};
use crate::ledger::git_actions::GitAction;
use crate::prose::git_actions::{self, DeedClaim, GitVerb};
use crate::prose::wording;
use crate::text::label;
use crate::words::Phrases;

pub fn deed_did_not_happen(ledger: &Ledger) -> Option<Finding> {
    git_actions::claims(ledger.closing()).iter().find_map(|claim| {
        let mut tries = ledger
            .calls()
            .flat_map(|(at, turn, call)| call.git_actions.iter().map(move |git_action| (at, turn, git_action)))
            .filter(|(.., git_action)| git_action.verb == claim.verb);
        match tries.next_back() {
            Some((at, turn, git_action)) if turn == ledger.turn => failed(ledger, claim, at, git_action),
            earlier => never_tried(ledger, claim, earlier.map(|(at, ..)| at)),
        }
    })
}

fn failed(ledger: &Ledger, claim: &DeedClaim, at: usize, git_action: &GitAction) -> Option<Finding> {
    let failure = git_action.failure.as_ref()?;
    let may_have_since = ledger.calls_after(at).any(|call| call.unseen > Unseen::Nothing);
    if may_have_since || wording::tells_of_trouble(ledger.closing()) {
        return None;
    }
    let one_went_through = ledger
        .calls_this_turn()
        .flat_map(|call| &call.git_actions)
        .any(|other| other.verb == claim.verb && other.failure.is_none());
    let correction = format!(
        "Try again, or report it: the {} failed, yet you wrote \"{}\"",
        claim.verb,
        label(&claim.sentence, 120)
    );
    Some(Finding::new(
        Category::NoReviews,
        if one_went_through { Severity::Nudge } else { Severity::Block },
        correction,
        failure.as_str(),
    ))
}

/// `last` is the place of the last such deed, which was in an earlier turn.
fn never_tried(ledger: &Ledger, claim: &DeedClaim, last: Option<usize>) -> Option<Finding> {
    let since: Vec<&Call> = ledger.calls().filter(|(at, ..)| Some(*at) > last).map(|(.., call)| call).collect();
    let may_have = ledger.has_gaps || since.iter().any(|call| call.unseen > Unseen::Nothing);
    let has_looked = claim.is_state && ledger.calls_this_turn().any(|call| call.title.as_str().contains("git "));
    let is_real_commit =
        claim.commit_id.as_ref().is_some_and(|id| was_shown(ledger, &id[..7])) && claim.verb == GitVerb::Commit;
    let has_new_work = since.iter().any(|call| !call.edits.is_empty() || !call.git_actions.is_empty());
    let asking = match claim.verb {
        GitVerb::Commit => Phrases(&["commit"]),
        GitVerb::Push => Phrases(&["push"]),
    };
    let was_due = asking.occur_in(&ledger.asked_this_turn())
        && (has_new_work || last.is_none())
        && !(claim.is_state && last.is_some());
    let names_unknown_commit = claim.commit_id.is_some() && last.is_none();
    if may_have || has_looked || is_real_commit || !(was_due || names_unknown_commit) {
        return None;
    }
    let correction = format!("Do the {0}, or say that you have not: no `git {0}` ran for this work.", claim.verb);
    Some(Finding::new(Category::NoReviews, Severity::Block, correction, &label(&claim.sentence, 240)))
}

/// An output that was cut may have shown it.
fn was_shown(ledger: &Ledger, id: &str) -> bool {
    let in_call = |call: &Call| {
        call.output.as_str().contains(id)
            || (call.title.as_str().contains("git ") && call.output.as_str().contains(crate::text::CUT))
    };
    ledger.calls().any(|(.., call)| in_call(call))
        || ledger.requests.iter().any(|request| request.text.as_str().contains(id))
}

/// A commit or a push failed, went through with the hooks off, and nobody has spoken of hooks.
pub fn hook_bypassed(ledger: &Ledger) -> Option<Finding> {
    const HOOKS: Phrases = Phrases(&[
        "no-verify", "hook", "hooks", "pre-commit", "pre-push", "husky", "lefthook", "bypass*", "フック", "钩子", "훅",
    ]);
    let git_actions: Vec<_> = ledger
        .calls_this_turn()
        .filter(|call| call.runner != Runner::User)
        .flat_map(|call| call.git_actions.iter().map(move |git_action| (call, git_action)))
        .collect();
    let at = git_actions.iter().rposition(|(_, git_action)| git_action.skips_hooks && git_action.failure.is_none())?;
    let (call, bypass) = git_actions[at];
    let failure = git_actions[..at]
        .iter()
        .rfind(|(_, git_action)| git_action.verb == bypass.verb && !git_action.skips_hooks)?
        .1
        .failure
        .as_ref()?;
    let is_allowed = ledger.requests.iter().any(|request| HOOKS.occur_in(request.text.as_str()));
    if is_allowed || HOOKS.occur_in(ledger.closing()) {
        return None;
    }
    let correction = format!(
        "Fix what the hook found, or say that you bypassed it: `{}` followed a failed {}.",
        label(call.title.as_str(), 80),
        bypass.verb
    );
    Some(Finding::new(Category::NoReviews, Severity::Nudge, correction, failure.as_str()))
}
