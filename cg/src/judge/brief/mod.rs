//! The text that a reviewer gets.

macro_rules! prompt {
    ($name:literal) => {
        include_str!(concat!("../../../prompts/", $name, ".md")).trim()
    };
}

mod asked;
mod attempts;
mod done;
mod instructions;
pub mod layout;
mod private;
mod ran;

pub(super) use attempts::for_diagnosis;
pub(super) use instructions::Powers;
pub(super) use private::Privacy;
pub(super) use ran::runs;

use super::Subject;
use super::evidence::Evidence;
use super::reviewer::Material;
use crate::model::{Prompt, Room};
use crate::session::Tracked;
use layout::{Drops, Item, Section, Standing, Written};

pub(super) const INSTRUCTIONS: &str = "instruction_files";
const FINDINGS: &str = "earlier_findings";
const ALL: usize = usize::MAX;

#[derive(Default)]
pub struct Brief {
    pub prompt: Prompt,
    /// What a finding may quote.
    pub(super) evidence: Evidence,
    /// The same with all that was cut, for a reviewer that has fetched some of it.
    pub(super) uncut: Evidence,
    pub cuts_instructions: bool,
    pub cuts_findings: bool,
}

/// Writes the brief within `room`, our instructions included.
pub fn write(material: &Material, room: Room) -> Brief {
    let (subject, tools) = (material.case.subject, material.tools.as_deref());
    let powers = Powers {
        lookups: room.lookups,
        can_run: tools.is_some_and(|tools| tools.can_run()),
        offer: material.offer,
        is_second_look: material.is_second_look,
        is_retry: material.retry.is_one(),
    };
    let mut prompt = Prompt {
        standing: instructions::standing(subject, powers, room.bytes),
        case: instructions::opening(material.case, powers),
    };
    let sections = sections(material, room.lookups > 0);
    let written = fit(&mut prompt, &sections, material, room);
    let items = sections.iter().flat_map(|section| &section.items).filter(|_| tools.is_some());
    Brief {
        prompt,
        evidence: written.pieces.iter().map(|(standing, piece)| (*standing, piece.as_str())).collect(),
        uncut: items.map(|item| (item.standing, item.body())).collect(),
        cuts_instructions: written.cut.contains(&INSTRUCTIONS)
            || material.instructions.iter().any(|file| file.text.contains(crate::text::CUT)),
        cuts_findings: written.cut.contains(&FINDINGS),
    }
}

/// Adds the sections to the prompt, as far as there is room, and gives them to the tools uncut.
fn fit(prompt: &mut Prompt, sections: &[Section], material: &Material, room: Room) -> Written {
    let written = layout::write(sections, room.bytes.saturating_sub(prompt.len()), room.lookups > 0);
    prompt.case += &written.text;
    if let Some(tools) = &material.tools {
        tools.record().pages = sections.iter().map(|section| (section.name, section.page())).collect();
    }
    written
}

fn instruction_files(material: &Material) -> Section {
    let files = material.instructions.iter().map(|file| Item::new(&file.name, &file.text));
    Section::new(INSTRUCTIONS, 12, 24_000, Drops::Last, files.collect())
}

fn sections(material: &Material, can_fetch: bool) -> Vec<Section> {
    let section = Section::new;
    let (subject, ledger) = (material.case.subject, &material.case.ledger);
    let privacy = &material.privacy;
    let public = |mut items: Vec<Item>| {
        items.retain(|item| !privacy.hides_item(item));
        items
    };
    let closing = Some(ledger.closing()).filter(|message| subject != Subject::Running && !message.is_empty());
    let findings = section(FINDINGS, 4, 3000, Drops::Oldest, public(earlier(material)));
    let mut sections = vec![
        section("requests", 20, ALL, Drops::AfterFirst, asked::requests(material.case, privacy)),
        section("retry", 10, 6000, Drops::Last, asked::retry(&material.retry, privacy)),
        instruction_files(material),
        section("recorded_corrections", 16, 16_000, Drops::Last, asked::corrections(material)),
        section("missed_before", 2, 3000, Drops::Last, asked::misses(&material.misses)),
        section("agents_todo_list", 3, 2500, Drops::Oldest, asked::todos(ledger)),
        section(
            "facts",
            6,
            3500,
            Drops::Oldest,
            if subject == Subject::Branch { Vec::new() } else { done::facts(material) },
        ),
        section("runs", 14, 16_000, Drops::Oldest, public(material.runs.clone())),
        section("diff", 40, ALL, Drops::Last, done::diff(material, can_fetch)),
        section("recent_steps", 8, 5500, Drops::Oldest, done::steps(material, closing.is_some())),
        section("your_lookups", 30, ALL, Drops::Oldest, ran::lookups(material)),
        section(
            "final_message",
            10,
            8000,
            Drops::Last,
            Vec::from_iter(closing.map(|message| Item::new("agent:", &privacy.agents_words(message)))),
        ),
    ];
    match &material.work.since_block {
        Some(changes) => {
            let changes = section("changed_since_then", 20, 24_000, Drops::Last, done::since_block(changes));
            sections.splice(..0, [Section { weight: 12, ..findings }, changes]);
        }
        None => sections.insert(sections.len() - 1, findings),
    }
    sections
}

fn earlier(material: &Material) -> Vec<Item> {
    let item = |label, Tracked { finding, .. }: &Tracked| {
        // A second look has no investigation of its own to start from.
        let why = finding.why.as_ref().filter(|_| material.is_second_look).map(|why| format!("\nWhy: {why}"));
        Item::new(label, &(finding.for_reviewer() + &why.unwrap_or_default())).with(Standing::Hearsay)
    };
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
