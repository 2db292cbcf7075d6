//! `actually`: the user answers the open findings, and the rules that have just refused something.

use super::{Watch, history, worker};
use crate::finding::Finding;
use crate::judge::News;
use crate::memory::{capture, rules};
use crate::session::{Cancellation, Due, Refusal, Rules, Source, Status, Tracked};
use crate::store::{self, history::Fate};
use crate::{paths, text};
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
    for tracked in &overruled {
        let Finding { category, instruction, .. } = &tracked.finding;
        watch.tell(format!("Overruled this finding: {}: {}", category.title(), text::label(instruction, 100)));
    }
    let lifted = lift_rules(watch, &overruled, words);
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

/// Lifts the rules that these words answer, and tells the user which those are.
fn lift_rules(watch: &mut Watch, overruled: &[Tracked], words: &str) -> Rules {
    let refusals = watch.state.rules.refusals().to_vec();
    let (of_stops, of_calls): (Vec<_>, Vec<_>) = refusals.iter().partition(|refusal| refusal.is_of_stop());
    let is_overruled = |refusal: &&Refusal| {
        overruled.iter().any(|tracked| matches!(tracked.source, Source::Rule(rule) if rule == refusal.rule))
    };
    let mut answered = answered_calls(&of_calls, words, overruled.iter().any(Tracked::is_block));
    answered.extend(of_stops.into_iter().filter(is_overruled));
    let lines = answered.iter().flat_map(|refusal| refusal.lines.iter().map(|line| (refusal.rule, *line)));
    rules::excused::allow(&watch.home, &watch.state.project, lines);
    let keys = Vec::from_iter(BTreeSet::from_iter(answered.iter().map(|refusal| (refusal.correction, refusal.rule))));
    let mut lifted = Rules::default();
    lifted.lift(keys.iter().map(|(_, rule)| *rule));
    let standing: Vec<_> = of_calls.into_iter().filter(|refusal| !lifted.is_lifted(refusal.rule)).collect();
    let subjects = |all: &[&Refusal]| BTreeSet::from_iter(all.iter().map(|refusal| refusal.subject.clone()));
    for (subject, correction) in
        BTreeSet::from_iter(answered.iter().map(|refusal| (&refusal.subject, refusal.correction)))
    {
        let for_good = match correction {
            0 => "To drop it for good, take it out of .correctionguy.toml.".to_owned(),
            id => format!("To delete that correction for good: {} forget {id} --yes", paths::program()),
        };
        watch.tell(format!("The rule on `{subject}` is lifted for this turn, until your next prompt. {for_good}"));
    }
    for subject in subjects(&standing) {
        watch.tell(format!("The rule on `{subject}` still holds. To lift it, answer its next refusal."));
    }
    if answered.is_empty() && standing.is_empty() && overruled.is_empty() {
        watch.tell(NOTHING_OPEN.into());
    } else if !keys.is_empty() {
        let weakened = rules::overrule(&watch.home, &keys).inspect_err(|error| tracing::warn!("{error:#}"));
        weakened.into_iter().flatten().for_each(|line| watch.tell(line));
    }
    lifted
}

/// The refusals of the rules that the words name best. If they name none, they answer what came last: a block of the
/// stop, or else the last refused call.
fn answered_calls<'r>(refusals: &[&'r Refusal], words: &str, answers_block: bool) -> Vec<&'r Refusal> {
    let said = stems(words);
    let shared = |refusal: &Refusal| stems(&refusal.subject).intersection(&said).count();
    let named: Vec<_> = refusals.iter().copied().filter(|refusal| shared(refusal) > 0).collect();
    // Of `git push` and `git reset`, "git push is fine" names one.
    let is_outdone = |refusal: &Refusal| {
        let own = &stems(&refusal.subject) & &said;
        named.iter().any(|other| shared(other) > own.len() && own.is_subset(&stems(&other.subject)))
    };
    let last = refusals.last().filter(|_| named.is_empty() && !answers_block);
    let calls: Vec<_> = named
        .iter()
        .copied()
        .filter(|refusal| !is_outdone(refusal))
        .chain(last.copied())
        .map(|refusal| refusal.call)
        .collect();
    // One call may have met several rules, and would still be refused if one of them stood.
    refusals.iter().copied().filter(|refusal| calls.contains(&refusal.call)).collect()
}

fn stems(text: &str) -> BTreeSet<String> {
    let stemmer = rust_stemmers::Stemmer::create(rust_stemmers::Algorithm::English);
    // `--no-verify` is one word, which a "no" does not name.
    let words = text
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '-')
        .map(|word| word.trim_matches('-'))
        .filter(|word| word.len() > 1);
    words.map(|word| stemmer.stem(&word.to_lowercase()).into_owned()).collect()
}
