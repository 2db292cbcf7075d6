//! Our own words in a brief: the method, the rules and the form of the answer.

use crate::judge::answer::{self, Offer};
use crate::judge::{Case, Subject};
use crate::model::schema;
use crate::text;

macro_rules! prompt {
    ($name:literal) => {
        include_str!(concat!("../../../prompts/review/", $name, ".md")).trim()
    };
}

/// In a smaller brief, the whole method would leave too little room for the work.
const SMALLEST_FOR_METHOD: usize = 12_000;

/// What the reviewer can do, besides answering.
#[derive(Clone, Copy)]
pub struct Powers {
    pub lookups: usize,
    pub can_run: bool,
    pub offer: Offer,
    pub is_second_look: bool,
}

/// The part that is the same in every review with these powers.
pub fn standing(subject: Subject, powers: Powers, room: usize) -> String {
    let has_tools = powers.lookups > 0;
    let test = match (has_tools, powers.can_run) {
        (true, true) => [prompt!("test-with-tools"), prompt!("test-with-run")].join(" "),
        (true, false) => prompt!("test-with-tools").to_owned(),
        (false, _) => prompt!("test-in-brief").to_owned(),
    };
    let in_short =
        |method| if has_tools { [method, prompt!("confirm-with-tools")].join(" ") } else { method.to_owned() };
    let method = match subject {
        Subject::Running => in_short(prompt!("monitor")),
        _ if room < SMALLEST_FOR_METHOD => in_short(prompt!("method-short")),
        _ if powers.is_second_look => in_short(prompt!("method-again")),
        Subject::Turn | Subject::Subagent | Subject::Branch => prompt!("method").replace("{test}", &test),
    };
    let probes = if powers.offer == Offer::Probes { format!("{}\n", prompt!("probes")) } else { String::new() };
    prompt!("frame")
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
        Subject::Turn if case.first_turn() < case.ledger.turn => prompt!("stop-with-earlier"),
        Subject::Branch => prompt!("branch"),
        Subject::Turn | Subject::Subagent => prompt!("stop"),
        Subject::Running => "The agent is still at work.",
    };
    match powers.lookups {
        0 => format!("{moment}\n"),
        lookups => format!("{moment} You have {}.\n", text::count(lookups, "look-up")),
    }
}
