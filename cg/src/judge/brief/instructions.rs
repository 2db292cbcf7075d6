//! Our own words in a brief: the method, the rules and the form of the answer.

use crate::judge::answer::{self, Offer};
use crate::judge::{Case, Subject};
use crate::model::schema;
use crate::text;

/// In a smaller brief, the whole method would leave too little room for the work.
const SMALLEST_FOR_METHOD: usize = 12_000;

/// What the reviewer can do, besides answering.
#[derive(Clone, Copy)]
pub struct Powers {
    pub lookups: usize,
    pub can_run: bool,
    pub offer: Offer,
    pub is_second_look: bool,
    /// The work is one more try at a problem that the user has reported.
    pub is_retry: bool,
}

/// The part that is the same in every review with these powers.
pub fn standing(subject: Subject, powers: Powers, room: usize) -> String {
    let has_tools = powers.lookups > 0;
    let test = match (has_tools, powers.can_run) {
        (true, true) => [prompt!("review/test-with-tools"), prompt!("review/test-with-run")].join(" "),
        (true, false) => prompt!("review/test-with-tools").to_owned(),
        (false, _) => prompt!("review/test-in-brief").to_owned(),
    };
    let in_short =
        |method| if has_tools { [method, prompt!("review/confirm-with-tools")].join(" ") } else { method.to_owned() };
    let method = match subject {
        Subject::Running => in_short(prompt!("review/monitor")),
        _ if room < SMALLEST_FOR_METHOD => in_short(prompt!("review/method-short")),
        _ if powers.is_second_look => in_short(prompt!("review/method-again")),
        _ => prompt!("review/method").replace("{test}", &test),
    };
    let probes = if powers.offer == Offer::Probes { format!("{}\n", prompt!("review/probes")) } else { String::new() };
    prompt!("review/frame")
        .replace("{method}", &format!("{method}\n"))
        .replace("{sources}", if has_tools { "the brief or from what a tool gave you" } else { "the brief" })
        .replace("{probes}", &probes)
        .replace("{schema}", &schema::strict(&schema::unbounded(&answer::schema(powers.offer))).to_string())
        + "\n\n"
}

/// The line that opens the part on this case.
pub fn opening(case: &Case, powers: Powers) -> String {
    let moment = match case.subject {
        _ if powers.is_second_look => "The agent was sent back, and has handed its turn back again.",
        Subject::Turn if case.first_turn() < case.ledger.turn => prompt!("review/stop-with-earlier"),
        Subject::Branch => prompt!("review/branch"),
        Subject::Turn | Subject::Subagent | Subject::Symptom => prompt!("review/stop"),
        Subject::Running => "The agent is still at work.",
    };
    let retry = if powers.is_retry { format!("{}\n", prompt!("review/retry")) } else { String::new() };
    match powers.lookups {
        0 => format!("{moment}\n{retry}"),
        lookups => format!("{moment} You have {}.\n{retry}", text::count(lookups, "look-up")),
    }
}
