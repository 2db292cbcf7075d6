//! `actually`: the user answers the open findings, and the rules that have just refused something.

use super::{Watch, history, worker};
use crate::finding::Finding;
use crate::judge::News;
use crate::memory::{capture, rules};
use crate::session::{Cancellation, Due, Refusal, Rules, Source, Status, Tracked};
use crate::store::{self, history::Fate};
use anyhow::Result;
use std::collections::BTreeSet;

const NOTHING_OPEN: &str = "The last turn left no finding or refusal to overrule, so no rule is lifted.";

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
    let lifted = lift_rules(watch, &overruled);
    let closed: Vec<_> = overruled.into_iter().map(|tracked| tracked.finding).collect();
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

/// Lifts the rules that have refused a call, and those whose finding has just been overruled.
fn lift_rules(watch: &mut Watch, overruled: &[Tracked]) -> Rules {
    let is_answered = |refusal: &&Refusal| {
        !refusal.is_of_stop()
            || overruled.iter().any(|tracked| matches!(tracked.source, Source::Rule(rule) if rule == refusal.rule))
    };
    let answered: Vec<_> = watch.state.rules.refusals().iter().filter(is_answered).collect();
    let lines = answered.iter().flat_map(|refusal| refusal.lines.iter().map(|line| (refusal.rule, *line)));
    rules::excused::add(&watch.home, &watch.state.project, lines);
    let keys = Vec::from_iter(BTreeSet::from_iter(answered.iter().map(|refusal| (refusal.correction, refusal.rule))));
    let mut lifted = Rules::default();
    lifted.lift(keys.iter().map(|(_, rule)| *rule));
    match keys.len() {
        0 if overruled.is_empty() => watch.tell(NOTHING_OPEN.into()),
        0 => {}
        1 => watch.tell("The rule that refused the agent is lifted until your next prompt.".into()),
        count => watch.tell(format!("The {count} rules that refused the agent are lifted until your next prompt.")),
    }
    if !keys.is_empty() {
        let weakened = rules::overrule(&watch.home, &keys).inspect_err(|error| tracing::warn!("{error:#}"));
        weakened.into_iter().flatten().for_each(|line| watch.tell(line));
    }
    lifted
}
