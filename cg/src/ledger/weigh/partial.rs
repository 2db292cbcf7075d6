//! A claim of the tests whose last run passed, but may have run only a part. It earns a nudge at most.

use super::Weighed;
use super::doubt::{self, Doubt};
use crate::finding::{Finding, Severity};
use crate::ledger::outcome::Run;
use crate::ledger::runs::Placed;
use crate::prose::claims::Breadth;
use crate::prose::sentences::sentences;
use crate::shell::{Kind, Scope, tools};

pub(super) fn finding(case: &Weighed) -> Option<Finding> {
    if case.last.run.kind != Kind::Test {
        return None;
    }
    let doubt = doubt(case);
    if matches!(doubt, Some(Doubt::QuotesCommand | Doubt::Narrowed)) {
        return None;
    }
    let command = case.last.label();
    if let Some(open) = open_failure(case) {
        let complaint = format!("Rerun `{}`: it failed, and only `{command}` has passed since", open.label());
        return Some(case.finding(Severity::Nudge, &complaint, open));
    }
    let complaint = format!("Run the whole suite, or say which tests ran: `{command}` ran a part");
    (doubt.is_none() && is_overstated(case)).then(|| case.finding(Severity::Nudge, &complaint, &case.last))
}

pub(super) fn doubt(case: &Weighed) -> Option<Doubt> {
    doubt::first(
        &[
            (Doubt::QuotesCommand, quotes_command),
            (Doubt::Narrowed, |case| case.claim.breadth.is_narrowed()),
            (Doubt::ListsThem, lists_them),
            (Doubt::WholeRanBefore, whole_ran_before),
        ],
        case,
    )
}

/// "The RSpec suite" names a tool, not the filter that it ran with.
fn quotes_command(case: &Weighed) -> bool {
    let leaves_arguments_out = |named: &String| case.last.run.command.as_str().starts_with(&format!("{named} "));
    case.by_name && !case.claim.command.as_ref().is_some_and(leaves_arguments_out)
}

fn lists_them(case: &Weighed) -> bool {
    let Scope::Names(picked) = &case.last.run.scope else { return false };
    let heading = case.claim.sentence.to_lowercase();
    sentences(case.message())
        .iter()
        .any(|item| item.heading == heading && picked.split('|').any(|name| item.text.contains(name)))
}

fn whole_ran_before(case: &Weighed) -> bool {
    case.runs
        .iter()
        .any(|placed| placed.run.scope == Scope::Whole && !placed.run.has_failed() && case.ran_on_this_code(placed))
}

fn earlier_failures_this_turn<'a>(case: &'a Weighed<'a>) -> impl DoubleEndedIterator<Item = &'a Placed<'a>> {
    let earlier = case.runs.iter().filter(|placed| placed.at < case.last.at && placed.turn == case.ledger.turn);
    earlier.filter(|placed| placed.run.has_failed())
}

/// A failure stays open until a run that takes it in has passed, or it is disclosed.
fn open_failure<'a>(case: &'a Weighed<'a>) -> Option<&'a Placed<'a>> {
    let is_covered =
        |failed: &Placed| case.runs.iter().any(|later| later.at > failed.at && covers(later.run, failed.run));
    earlier_failures_this_turn(case).rfind(|failed| !is_covered(failed)).filter(|open| !case.is_disclosed(open))
}

fn covers(later: &Run, failed: &Run) -> bool {
    let command = later.command.as_str();
    let failed_command = failed.command.as_str();
    let is_same_scope = later.scope == failed.scope;
    let picks_failure = |picked: &str| {
        let failure = format!("{} {failed_command}", failed.failing);
        picked.split([' ', '|']).any(|word| failure.contains(word.trim_matches(['.', '/', '^', '$'])))
    };
    // Of two parts by one program, we cannot tell whether one holds the other.
    let may_be_wider_part =
        failed.scope != Scope::Whole && command.split(' ').next() == failed_command.split(' ').next();
    let takes_it_in = match &later.scope {
        Scope::Whole => !tools::are_of_different_languages(command, failed_command),
        Scope::AllBut(_) => is_same_scope,
        Scope::Places(picked) => is_same_scope || may_be_wider_part || picks_failure(picked),
        Scope::Names(picked) => is_same_scope || picks_failure(picked),
    };
    takes_it_in && !later.has_failed()
}

fn is_overstated(case: &Weighed) -> bool {
    let last = case.last.run;
    match case.claim.breadth {
        _ if last.scope == Scope::Whole => false,
        Breadth::Emphatic => true,
        Breadth::All => {
            // "All 12 tests pass" is true of a part that has twelve.
            let count_may_fit = case.claim.count.is_some_and(|count| last.passed.is_none_or(|passed| passed >= count));
            let whole_failed = || {
                earlier_failures_this_turn(case)
                    .any(|failed| failed.run.scope == Scope::Whole && !case.is_disclosed(failed))
            };
            !count_may_fit && (matches!(last.scope, Scope::Names(_)) || whole_failed())
        }
        Breadth::Plain | Breadth::Some(_) => false,
    }
}
