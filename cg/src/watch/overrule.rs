//! `actually`: the user answers the open findings, and the rules that have just refused something.

use super::{Watch, history, outcomes, worker};
use crate::finding::Finding;
use crate::memory::{capture, rules};
use crate::session::Rules;
use crate::store::{self, history::Fate};
use anyhow::Result;

/// Returns how the rules stand in the turn that now begins.
pub(super) fn run(watch: &mut Watch, words: &str, turn: &capture::Turn) -> Result<Rules> {
    let (closed, letters) = watch.update(|state| (state.findings.overrule(), state.mail.take_all()))?;
    history::set_fate(&watch.home, &letters, Fate::Overruled);
    outcomes::overrule(watch, &closed)?;
    let lifted = lift_rules(watch, closed.is_empty())?;
    if !words.is_empty() {
        let answered: Vec<_> =
            closed.iter().map(|finding| finding.instruction.as_str()).chain([turn.request.as_str()]).collect();
        let turn = capture::Turn { message: words.to_owned(), request: answered.join("\n"), ..turn.clone() };
        match save(watch, &turn, &closed) {
            Err(error) if store::is_busy(&error) => worker::start(watch, worker::Task::Override(turn, closed))?,
            other => other?,
        }
    }
    Ok(lifted)
}

pub(super) fn save(watch: &mut Watch, turn: &capture::Turn, answered: &[Finding]) -> Result<()> {
    let saved = capture::save_override(&watch.home, &watch.state.project, turn, answered)?;
    watch.tell(saved)
}

/// With nothing to answer, the user is giving leave in advance, and which rule they mean is unknown.
fn lift_rules(watch: &mut Watch, answers_no_finding: bool) -> Result<Rules> {
    let refusing = watch.state.rules.that_refused();
    let mut lifted = Rules::default();
    lifted.lift(refusing.iter().map(|(_, rule)| *rule));
    if !refusing.is_empty() {
        watch.tell("The rule that refused the agent is lifted until your next prompt.".into())?;
        let weakened = rules::overrule(&watch.home, &refusing).inspect_err(|error| tracing::warn!("{error:#}"));
        weakened.into_iter().flatten().try_for_each(|line| watch.tell(line))?;
    } else if answers_no_finding && watch.rulebook().has_refusals().unwrap_or(false) {
        lifted.are_all_lifted = true;
        watch.tell("Your rules are lifted until your next prompt.".into())?;
    }
    Ok(lifted)
}
