//! `actually`: the user answers the open findings, and the rules that have just refused something.

use super::{Watch, history, worker};
use crate::finding::Finding;
use crate::judge::News;
use crate::memory::{capture, rules};
use crate::session::{Cancellation, Due, Rules, Status, Tracked};
use crate::store::{self, history::Fate};
use anyhow::Result;

/// Overrules the last findings of the turn that has ended, and returns how the rules stand in the turn that now begins.
pub(super) fn run(watch: &mut Watch, words: &str, turn: &capture::Turn) -> Result<Rules> {
    let overruled = watch.update(|state| {
        // It would judge the work without these words.
        state.reviews.cancel(Cancellation::Override);
        let is_told = |tracked: &Tracked| !matches!(tracked.status, Status::Waiting(Due::NextBatch(_)));
        let when = |tracked: &Tracked| (tracked.raised.prompts, tracked.raised.messages);
        let last = state.findings.open().filter(|tracked| is_told(tracked)).map(when).last();
        let last = last.filter(|(prompts, _)| *prompts == state.turn.prompts);
        state.findings.set_status(&Status::Overruled, |tracked| Some(when(tracked)) == last && is_told(tracked))
    })?;
    let waiting: Vec<_> =
        overruled.iter().filter(|tracked| matches!(tracked.status, Status::Waiting(_))).cloned().collect();
    history::set_fate(&watch.home, &waiting, Fate::Overruled);
    history::amend(
        &watch.home,
        &Vec::from_iter(overruled.iter().map(|tracked| (tracked.id, News::Status(Status::Overruled)))),
    );
    let closed: Vec<_> = overruled.into_iter().map(|tracked| tracked.finding).collect();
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
    watch.tell(saved);
    Ok(())
}

/// Lifts the rules that have refused something. With nothing to answer, the user gives leave in advance, for any rule.
fn lift_rules(watch: &mut Watch, answers_no_finding: bool) -> Result<Rules> {
    let refusing = watch.state.rules.that_refused();
    let mut lifted = Rules::default();
    lifted.lift(refusing.iter().map(|(_, rule)| *rule));
    if !refusing.is_empty() {
        watch.tell("The rule that refused the agent is lifted until your next prompt.".into());
        let weakened = rules::overrule(&watch.home, &refusing).inspect_err(|error| tracing::warn!("{error:#}"));
        weakened.into_iter().flatten().for_each(|line| watch.tell(line));
    } else if answers_no_finding && watch.rulebook().has_refusals().unwrap_or(false) {
        lifted.are_all_lifted = true;
        watch.tell("Your rules are lifted until your next prompt.".into());
    }
    Ok(lifted)
}
