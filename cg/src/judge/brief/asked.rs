//! The parts of a brief that say what the agent was to do.

use super::layout::{Item, Rank, Standing};
use super::private::Privacy;
use crate::correction::Origin;
use crate::judge::{Case, retry::Retry, reviewer::Material};
use crate::ledger::{Ledger, Request, RequestKind};
use crate::session::{Delivery, Opinion};
use crate::step::Progress;
use crate::store::misses::Miss;
use crate::{clock, text};

pub fn requests(case: &Case, privacy: &Privacy) -> Vec<Item> {
    let ledger = &case.ledger;
    let ranked = |request: &Request| {
        let is_current = request.turn >= case.first_turn() || matches!(request.kind, RequestKind::Plan);
        items(request, case, privacy).into_iter().map(move |item| item.in_background_unless(is_current))
    };
    let items = ledger.requests.iter().flat_map(ranked);
    let unkept =
        ledger.prompts.saturating_sub(ledger.requests.iter().filter(|request| request.is_prompt()).count() as u64);
    let gap = format!("not on record: {} from earlier turns", text::count(unkept as usize, "request"));
    let paused = "not on record: what was asked and done while the user had reviews paused";
    let gaps =
        [(unkept > 0, gap.as_str()), (ledger.paused_in.is_some(), paused)].into_iter().filter(|(holds, _)| *holds);
    items.chain(gaps.map(|(_, label)| Item::new(label, "").ranked(Rank::Persons))).collect()
}

fn items(request: &Request, case: &Case, privacy: &Privacy) -> Vec<Item> {
    let ledger = &case.ledger;
    let now = match request.turn == ledger.turn {
        true if ledger.paused_in == Some(ledger.turn) => ", before a pause in which the user may have asked for more",
        true => ", this turn",
        false if request.turn >= case.first_turn() => ", not reviewed yet",
        false => "",
    };
    let number = request.number;
    let RequestKind::Prompt(proposal) = &request.kind else { return besides_prompt(request, now, privacy) };
    let label =
        format!("the agent's message that request {number} replies to; what the user accepts of it is requested:");
    let total = if ledger.has_uncounted_prompts {
        " of those that were read".into()
    } else {
        format!(" of {}", ledger.prompts)
    };
    let proposal = proposal.iter().map(|proposal| Item::new(&label, &privacy.agents_words(proposal.text.as_str())));
    let own = Item::new(&format!("request {number}{total}{now}:"), request.text.as_str());
    proposal.chain([own.ranked(Rank::Persons)]).collect()
}

/// What a request takes in besides its own words. `now` says in which turn it was.
pub fn besides_prompt(request: &Request, now: &str, privacy: &Privacy) -> Vec<Item> {
    let number = request.number;
    let own = |label: String| Item::new(&label, request.text.as_str());
    match &request.kind {
        RequestKind::Prompt(_) => Vec::new(),
        RequestKind::Answer { question, .. } => vec![
            Item::new("the agent asked, in its own words:", question.as_str()).with(Standing::Hearsay),
            own(format!("the user's answer, after request {number}{now}:")).ranked(Rank::Persons),
        ],
        RequestKind::Plan => {
            let label = format!("the agent's plan, which the user approved after request {number}{now}:");
            vec![Item::new(&label, &privacy.agents_words(request.text.as_str()))]
        }
        RequestKind::Expansion { name } => {
            vec![own(format!("what `{name}` says to do, which request {number} invokes{now}:"))]
        }
    }
}

pub fn retry(Retry { report, opinion: last }: &Retry, privacy: &Privacy) -> Vec<Item> {
    let report =
        report.iter().map(|words| Item::new("an earlier fix failed; the user said:", &text::ends(words, 1500)));
    let diagnosis = last.iter().filter_map(|last| {
        let seen = if last.delivery == Delivery::Given { "was given" } else { "has not seen" };
        let use_of_it = "it may be wrong, so test it, and flag the cause if it is real and still there:";
        opinion(&format!("another model's diagnosis, which the agent {seen}; {use_of_it}"), last, privacy)
    });
    report.chain(diagnosis).collect()
}

/// `None` if it is about a folder that has since become private.
pub fn opinion(label: &str, Opinion { question, diagnosis, .. }: &Opinion, privacy: &Privacy) -> Option<Item> {
    let words = Some(diagnosis.to_string()).filter(|words| !privacy.hides_text(words))?;
    Some(Item::new(label, &format!("on: {}{}", question.report, privacy.agents_words(&words))).with(Standing::Hearsay))
}

pub fn misses(misses: &[Miss]) -> Vec<Item> {
    let item = |miss: &Miss| {
        let date = clock::date(miss.at);
        let label = format!(
            "a review in this project passed work that the user then faulted, {date}; look for that kind of fault, and take it for no request:"
        );
        let asked = if miss.request.is_empty() {
            String::new()
        } else {
            format!("asked: {}\nthen ", text::head(&miss.request, 300))
        };
        Item::new(&label, &format!("{asked}said: {}", miss.words)).with(Standing::Hearsay)
    };
    misses.iter().map(item).collect()
}

/// The agent's to-do list. A list that was finished in an earlier turn is history.
pub fn todos(ledger: &Ledger) -> Vec<Item> {
    let items = ledger
        .todos
        .items
        .iter()
        .filter(|item| item.turn == ledger.turn || matches!(item.progress, Progress::Pending | Progress::Begun));
    let lines: String =
        items.map(|item| format!("[{}] {}\n", item.progress, text::one_line(item.text.as_str()))).collect();
    Vec::from_iter((!lines.is_empty()).then(|| Item::new("as the agent last marked it:", &lines)))
}

pub fn corrections(material: &Material) -> Vec<Item> {
    let item = |correction: &crate::correction::Correction| {
        let what = match correction.origin {
            Origin::Override => "settled by the user",
            Origin::AgentShell => "saved from an agent's shell, so it can add a duty but excuse nothing",
            Origin::Team => "team's correction from the project's file, so it can add a duty but excuse nothing",
            _ => "user's correction",
        };
        let date = if correction.at == 0 { String::new() } else { format!(", {}", clock::date(correction.at)) };
        let words = Item::new(&format!("{what}{date}:"), &text::ends(&correction.text, 2000));
        let gloss =
            correction.gloss.as_ref().map(|gloss| Item::new("a model's gloss on it:", gloss).with(Standing::Hearsay));
        // "That is intended" says nothing without the finding that it answers.
        let answers = (correction.bound_to.is_some() && !correction.request.is_empty())
            .then(|| Item::new("said in answer to:", text::head(&correction.request, 300)).with(Standing::Hearsay));
        std::iter::once(words).chain(gloss).chain(answers)
    };
    material.corrections.iter().flat_map(item).collect()
}
