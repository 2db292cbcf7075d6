//! Has the strong model look for the cause of a symptom that the agent has failed to fix.

use super::checks::Runs;
use super::reviewer::Material;
use super::{Case, Means, Review, brief};
use crate::diagnosis::Diagnosis;
use crate::ledger::{Ledger, Round};
use crate::model::{self, Reviewer, Room};
use crate::session::{Owed, State};

/// Reports that lie further apart than so many prompts are taken for those of different problems.
const LONGEST_LULL: u64 = 4;

/// Asks the first of `chain` that answers. The review has what that cost, and why it failed if it did.
pub fn diagnose(case: &Case, means: &mut dyn Means, chain: &[Reviewer]) -> (Option<Diagnosis>, Review) {
    let state = means.session().and_then(|session| session.state()).unwrap_or_default();
    let first = first_attempt(&case.ledger, &state);
    let marks = means.session().map(|session| session.marks()).unwrap_or_default();
    let prompts =
        marks.iter().find(|mark| mark.calls >= *first.calls.start()).map_or(case.prompts, |mark| mark.prompts);
    let case = &Case { owed: Some(Owed { prompts, turn: first.turn }), ..case.clone() };
    let snapshots = means.snapshots(case);
    let may_run = means.settings().probes && case.project.folder.is_dir();
    let runs = if may_run { Runs::for_scripts(case, means, snapshots.as_ref()) } else { Runs::default() };
    let material = Material::gather(case, means, snapshots, &[], &runs);
    let schema = model::schema::of::<Diagnosis>(&[]);
    let prompt = |room: Room| brief::for_diagnosis(&material, &state, &schema, room);
    let ask = material.question(means.settings().review_tier, &schema, &prompt);
    let model::Outcome { answer, failures: errors } =
        model::ask::<Diagnosis>(means.home(), means.settings(), chain, &ask);
    match answer {
        Some(answer) => (Some(answer.value.clone().cleaned()), Review { errors, ..material.account_of(&answer) }),
        None => (None, Review { errors, missed: true, ..Review::default() }),
    }
}

/// The round with the work that drew the first of the recent reports.
fn first_attempt(ledger: &Ledger, state: &State) -> Round {
    let reports = ledger.requests.iter().rev().filter(|request| state.readings.reaction_to(request).is_some());
    let first_report =
        reports.fold(
            ledger.prompts,
            |first, report| if report.number + LONGEST_LULL >= first { report.number } else { first },
        );
    let mut rounds = ledger.rounds();
    let place = rounds.iter().rposition(|round| round.request < first_report && round.has_worked);
    rounds.swap_remove(place.unwrap_or(0))
}
