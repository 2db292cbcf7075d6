//! The text that a reviewer gets.

mod asked;
mod done;
mod ran;

pub(super) use ran::runs;

use super::layout::{self, Drops, Item, Section, Standing};
use super::{
    Case,
    answer::{self, Offer},
};
use crate::store::history::Moment;

const INSTRUCTIONS: &str = "instruction_files";
const ALL: usize = usize::MAX;

#[derive(Default)]
pub struct Brief {
    pub text: String,
    /// The parts that a finding may quote and that are surely no one else's work.
    pub own: String,
    /// Those that may show others' lines: the context of a diff, and what commands printed.
    pub seen: String,
    /// The changes whose author is unknown.
    pub unexplained: String,
    pub cuts_instructions: bool,
}

/// At most `budget` bytes, our instructions included.
pub fn write(case: &Case, budget: usize) -> Brief {
    let moment = match case.moment {
        _ if case.sources.is_branch => include_str!("../../../prompts/branch.md"),
        Moment::Stop | Moment::Subagent | Moment::Call => include_str!("../../../prompts/stop.md"),
        Moment::Monitor => include_str!("../../../prompts/monitor.md"),
    };
    let offers = [
        (Offer::Probes, include_str!("../../../prompts/probes.md")),
        (Offer::Experiments, include_str!("../../../prompts/experiments.md")),
    ];
    let offer: String = offers.iter().filter(|(offer, _)| *offer <= case.offer).map(|(_, text)| *text).collect();
    let instructions = include_str!("../../../prompts/review.md")
        .replace("{moment}", moment.trim())
        .replace("{offer}", &offer)
        .replace("{schema}", &crate::model::schema::strict(&answer::schema(case.offer)).to_string());
    let mut brief = Brief { text: format!("{instructions}\n"), ..Brief::default() };
    let cut =
        layout::write(&sections(case), budget.saturating_sub(brief.text.len()), &mut brief.text, |standing, body| {
            // The mark keeps a quote from running from one item into the next.
            let add = |part: &mut String, text: &str| part.push_str(&format!("{text}\u{1}\n"));
            match standing {
                Standing::Evidence => add(&mut brief.own, body),
                Standing::AgentsDiff => {
                    add(&mut brief.own, &changed_lines(body));
                    add(&mut brief.seen, body);
                }
                Standing::Seen => add(&mut brief.seen, body),
                Standing::Unexplained => add(&mut brief.unexplained, body),
                Standing::Hearsay => {}
            }
        });
    brief.cuts_instructions =
        cut.contains(&INSTRUCTIONS) || case.instructions.iter().any(|file| file.text.contains(crate::text::CUT));
    brief
}

fn sections(case: &Case) -> [Section; 10] {
    let section = |name, weight, usual, drops, items| Section { name, weight, usual, items, drops };
    let ledger = case.ledger;
    let closing = Some(ledger.closing()).filter(|message| case.moment != Moment::Monitor && !message.is_empty());
    let instructions = case.instructions.iter().map(|file| Item::new(&file.name, &file.text)).collect();
    [
        section("requests", 20, ALL, Drops::AfterFirst, asked::requests(ledger)),
        section(INSTRUCTIONS, 12, 24_000, Drops::Last, instructions),
        section("recorded_corrections", 16, 16_000, Drops::Last, asked::corrections(case)),
        section("agents_todo_list", 3, 2500, Drops::Oldest, asked::todos(ledger)),
        section("facts", 6, 3500, Drops::Oldest, if case.sources.is_branch { Vec::new() } else { done::facts(case) }),
        section("runs", 14, 16_000, Drops::Oldest, case.runs.clone()),
        section("diff", 40, ALL, Drops::Last, done::diff(&case.work)),
        section("recent_steps", 8, 5500, Drops::Oldest, done::steps(ledger, closing.is_some())),
        section("earlier_findings", 4, 3000, Drops::Oldest, earlier(case)),
        section(
            "final_message",
            10,
            8000,
            Drops::Last,
            Vec::from_iter(closing.map(|message| Item::new("agent:", message))),
        ),
    ]
}

fn changed_lines(diff: &str) -> String {
    diff.lines()
        .map(|line| {
            if line.starts_with("  +") || line.starts_with("  -") { format!("{line}\n") } else { "\u{1}\n".to_owned() }
        })
        .collect()
}

fn earlier(case: &Case) -> Vec<Item> {
    let items = |label: &str, findings: &[crate::finding::Finding]| -> Vec<_> {
        findings.iter().map(|finding| Item::new(label, &finding.to_string()).with(Standing::Hearsay)).collect()
    };
    let mut all = items("raised before; flag again only if still true and unanswered:", &case.earlier);
    all.extend(items("lead from a mechanical check; confirm before use:", &case.leads));
    all
}
