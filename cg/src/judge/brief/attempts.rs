//! The brief for a diagnosis: what the user has reported, and what the agent has tried.

use super::layout::{Drops, Item, Rank, Section};
use super::{ALL, asked, done, fit, instruction_files, ran};
use crate::host::skill::OwnCommand;
use crate::judge::reviewer::Material;
use crate::ledger::{Request, RequestKind, Round};
use crate::model::{Prompt, Room, schema};
use crate::session::{Reaction, State};
use crate::text;

/// So many turns from before the first attempt are shown too. Nothing tells for sure where a problem began.
const EARLIER_TURNS: u32 = 6;

pub fn for_diagnosis(material: &Material, state: &State, schema: &serde_json::Value, room: Room) -> Prompt {
    let can_fetch = room.lookups > 0;
    let test = match material.tools.as_ref().filter(|_| can_fetch) {
        Some(tools) if tools.can_run() => {
            [prompt!("diagnosis/test-with-tools"), prompt!("review/test-with-run")].join(" ")
        }
        Some(_) => prompt!("diagnosis/test-with-tools").to_owned(),
        None => prompt!("diagnosis/test-in-brief").to_owned(),
    };
    let standing =
        prompt!("diagnosis/method").replace("{test}", &test).replace("{schema}", &schema::strict(schema).to_string());
    let files =
        "The files are as they were at the last report, and `before` gives them as they were before the failed fixes.";
    let lookups = format!("{files} You have {}.\n", text::count(room.lookups, "look-up"));
    let mut prompt = Prompt { standing: standing + "\n\n", case: if can_fetch { lookups } else { String::new() } };
    let label = "it may be wrong, or not have been followed:";
    let earlier = state.opinions.last.iter().filter_map(|last| asked::opinion(label, last, &material.privacy));
    // The history has the same changes, turn by turn.
    let rank = if can_fetch { Rank::Named } else { Rank::Background };
    let whole = material
        .work
        .changes
        .iter()
        .map(|change| done::change(change).ranked(rank))
        .chain(done::limit_of_diff(material));
    let sections = [
        Section::new("history", 60, ALL, Drops::AfterFirst, history(material, state)),
        Section::new("earlier_second_opinion", 4, 3000, Drops::Last, earlier.collect()),
        instruction_files(material),
        Section::new("recorded_corrections", 4, 4000, Drops::Last, asked::corrections(material)),
        Section::new("facts", 6, 3500, Drops::Oldest, done::facts(material)),
        Section::new("recent_steps", 16, 12_000, Drops::Oldest, done::steps(material, false)),
        Section::new("diff", 10, ALL, Drops::Last, whole.collect()),
        Section::new("your_lookups", 30, ALL, Drops::Oldest, ran::lookups(material)),
    ];
    fit(&mut prompt, &sections, material, room);
    prompt
}

fn history(material: &Material, state: &State) -> Vec<Item> {
    let (ledger, first) = (&material.case.ledger, material.case.first_turn());
    let rounds = ledger.rounds();
    let mut items = Vec::new();
    for said in ledger.requests.chunk_by(|one, other| one.number == other.number) {
        let Request { number, turn, ref text, .. } = said[0];
        let reports = said.iter().flat_map(|request| report(request, material, state));
        items.extend(reports.map(|item| if turn + 1 >= first { item } else { item.ranked(Rank::Background) }));
        let attempt = match rounds.iter().find(|round| round.request == number && turn + EARLIER_TURNS >= first) {
            Some(round) if !round.has_worked && OwnCommand::parse(text.as_str()).is_some() => Vec::new(),
            Some(round) => attempt(round, material),
            None => vec![Item::new("(the agent's answer is left out)", "")],
        };
        items.extend(attempt.into_iter().map(|item| item.in_background_unless(turn >= first)));
    }
    let paused = ledger.paused_in.map(|_| Item::new("not on record: what was asked and done during a pause", ""));
    items.into_iter().chain(paused).collect()
}

fn report(request: &Request, material: &Material, state: &State) -> Vec<Item> {
    let words = request.text.as_str();
    let label = match (OwnCommand::parse(words), state.readings.reaction_to(request)) {
        _ if !matches!(request.kind, RequestKind::Prompt(_)) => {
            return asked::besides_prompt(request, "", &material.privacy);
        }
        (Some(OwnCommand::Why("")), _) => return vec![Item::new("user asks why the last problem is still there", "")],
        (Some(OwnCommand::Why(symptom)), _) => {
            return vec![Item::new("user asks for the cause of this:", symptom).ranked(Rank::Persons)];
        }
        (Some(_), _) => return Vec::new(),
        (_, Some(Reaction::StillBroken)) => ", saying that a fix has not worked",
        (_, Some(Reaction::Complaint)) => ", saying that the work is wrong",
        _ => "",
    };
    vec![Item::new(&format!("user's message {}{label}:", request.number), words).ranked(Rank::Persons)]
}

fn attempt(round: &Round, material: &Material) -> Vec<Item> {
    let Material { work, privacy, case, .. } = material;
    let mut changes = work.of_calls(&round.calls, &case.ledger, &case.project);
    changes.retain(|change| !privacy.hides_file(&change.path));
    let heading = format!("agent's work after message {}: ", round.request);
    let changed = changes.iter().map(|change| done::change_under(&heading, change, false));
    let label = if round.has_stopped { "agent's final message:" } else { "agent's last words, with no final message:" };
    let explained = round.explanation.iter().map(|words| Item::new(label, &privacy.agents_words(words.as_str())));
    changed.chain(explained).collect()
}
