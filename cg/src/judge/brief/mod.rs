//! The text that a reviewer gets.

mod asked;
mod done;
mod ran;

pub(super) use ran::runs;

use super::Subject;
use super::answer::{self, Offer};
use super::layout::{self, Drops, Item, Section, Standing};
use super::reviewer::Material;
use crate::session::Tracked;

const INSTRUCTIONS: &str = "instruction_files";
const FINDINGS: &str = "earlier_findings";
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
    pub cuts_findings: bool,
}

/// Writes the brief in at most `budget` bytes, our instructions included.
pub fn write(material: &Material, budget: usize) -> Brief {
    let moment = match material.case.subject {
        Subject::Branch => include_str!("../../../prompts/branch.md"),
        Subject::Turn | Subject::Subagent => include_str!("../../../prompts/stop.md"),
        Subject::Running => include_str!("../../../prompts/monitor.md"),
    };
    let offers = [
        (Offer::Probes, include_str!("../../../prompts/probes.md")),
        (Offer::Experiments, include_str!("../../../prompts/experiments.md")),
    ];
    let offer: String = offers.iter().filter(|(offer, _)| *offer <= material.offer).map(|(_, text)| *text).collect();
    let instructions = include_str!("../../../prompts/review.md")
        .replace("{moment}", moment.trim())
        .replace("{offer}", &offer)
        .replace("{schema}", &crate::model::schema::strict(&answer::schema(material.offer)).to_string());
    let mut brief = Brief { text: format!("{instructions}\n"), ..Brief::default() };
    let cut = layout::write(
        &sections(material),
        budget.saturating_sub(brief.text.len()),
        &mut brief.text,
        |standing, body| {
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
        },
    );
    brief.cuts_instructions =
        cut.contains(&INSTRUCTIONS) || material.instructions.iter().any(|file| file.text.contains(crate::text::CUT));
    brief.cuts_findings = cut.contains(&FINDINGS);
    brief
}

fn sections(material: &Material) -> [Section; 10] {
    let section = |name, weight, usual, drops, items| Section { name, weight, usual, items, drops };
    let (subject, ledger) = (material.case.subject, &material.case.ledger);
    let closing = Some(ledger.closing()).filter(|message| subject != Subject::Running && !message.is_empty());
    let instructions = material.instructions.iter().map(|file| Item::new(&file.name, &file.text)).collect();
    [
        section("requests", 20, ALL, Drops::AfterFirst, asked::requests(ledger)),
        section(INSTRUCTIONS, 12, 24_000, Drops::Last, instructions),
        section("recorded_corrections", 16, 16_000, Drops::Last, asked::corrections(material)),
        section("agents_todo_list", 3, 2500, Drops::Oldest, asked::todos(ledger)),
        section(
            "facts",
            6,
            3500,
            Drops::Oldest,
            if subject == Subject::Branch { Vec::new() } else { done::facts(material) },
        ),
        section("runs", 14, 16_000, Drops::Oldest, material.runs.clone()),
        section("diff", 40, ALL, Drops::Last, done::diff(&material.work)),
        section("recent_steps", 8, 5500, Drops::Oldest, done::steps(ledger, closing.is_some())),
        section(FINDINGS, 4, 3000, Drops::Oldest, earlier(material)),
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

fn earlier(material: &Material) -> Vec<Item> {
    let item = |label, tracked: &Tracked| Item::new(label, &tracked.finding.to_string()).with(Standing::Hearsay);
    let earlier =
        material.earlier.iter().map(|open| item("raised before; flag again only if still true and unanswered:", open));
    earlier
        .chain(
            material
                .leads
                .iter()
                .map(|lead| item("lead from a mechanical check; dropped unless you confirm it and flag it:", lead)),
        )
        .collect()
}
