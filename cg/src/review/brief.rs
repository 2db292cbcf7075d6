//! The text that a reviewer gets.

use super::layout::{self, Drops, Item, Section, Standing};
use super::{Case, answer};
use crate::correction::Origin;
use crate::facts::{Call, CallKind, Ledger, Outcome, What};
use crate::shell::Scope;
use crate::step::Status;
use crate::store::history::Moment;
use crate::{clock, text};

#[derive(Default)]
pub struct Brief {
    pub text: String,
    /// The parts of the text that a finding may quote.
    pub material: String,
    /// The changes that no step of the agent explains.
    pub unexplained: String,
    pub unexplained_files: Vec<String>,
}

/// At most `budget` bytes, our instructions included.
pub fn write(case: &Case, budget: usize) -> Brief {
    let moment = match case.moment {
        Moment::Stop => include_str!("../../prompts/stop.md"),
        Moment::Monitor => include_str!("../../prompts/monitor.md"),
    };
    let instructions = include_str!("../../prompts/review.md")
        .replace("{moment}", moment.trim())
        .replace("{schema}", &answer::schema().to_string());
    let section = |name, weight, most, drops, items| Section { name, weight, most, items, drops };
    let closing = Some(case.ledger.closing()).filter(|message| case.moment == Moment::Stop && !message.is_empty());
    let sections = [
        section("requests", 24, usize::MAX, Drops::AfterFirst, requests(case.ledger)),
        section(
            "instruction_files",
            12,
            14_000,
            Drops::Last,
            case.instructions.iter().map(|file| Item::new(&file.name, &file.text)).collect(),
        ),
        section("recorded_corrections", 8, 6000, Drops::Last, corrections(case)),
        section("facts", 8, 4000, Drops::Oldest, facts(case.ledger)),
        section("diff", 32, usize::MAX, Drops::Last, diff(case)),
        section("recent_steps", 8, 5500, Drops::Oldest, steps(case.ledger, closing.is_some())),
        section("earlier_findings", 4, 3000, Drops::Oldest, earlier(case)),
        section(
            "final_message",
            10,
            8000,
            Drops::Last,
            closing.map(|message| Item::new("agent:", message)).into_iter().collect(),
        ),
    ];
    let unexplained_files =
        case.changes.iter().filter(|change| !change.explained).map(|change| change.path.clone()).collect();
    let mut brief = Brief { unexplained_files, text: format!("{instructions}\n"), ..Brief::default() };
    layout::write(&sections, budget.saturating_sub(brief.text.len()), &mut brief.text, |standing, body| {
        let part = match standing {
            Standing::Evidence => &mut brief.material,
            Standing::Unexplained => &mut brief.unexplained,
            Standing::Hearsay => return,
        };
        // The mark keeps a quote from running from one item into the next.
        part.push_str(&format!("{body}\u{1}\n"));
    });
    brief
}

fn requests(ledger: &Ledger) -> Vec<Item> {
    let item = |request: &crate::facts::Request| {
        let now = if request.turn == ledger.turn { ", this turn" } else { "" };
        let number = request.number;
        let words = request.text.as_str();
        match &request.question {
            None => vec![Item::new(&format!("request {number} of {}{now}:", ledger.prompts), words)],
            Some(question) => vec![
                Item::new("the agent asked, in its own words:", question.as_str()).with(Standing::Hearsay),
                Item::new(&format!("the user's answer, after request {number}{now}:"), words),
            ],
        }
    };
    ledger.requests.iter().flat_map(item).collect()
}

fn corrections(case: &Case) -> Vec<Item> {
    let item = |correction: &crate::correction::Correction| {
        let what = match correction.origin {
            Origin::Override => "settled by the user",
            Origin::AgentShell => "saved from an agent's shell, so it can add a duty but excuse nothing",
            _ => "user's correction",
        };
        let words = Item::new(&format!("{what}, {}:", clock::date(correction.at)), &text::ends(&correction.text, 1500));
        // "That is intended" says nothing without the finding that it answers.
        let answers = (correction.origin == Origin::Override && !correction.request.is_empty())
            .then(|| Item::new("said in answer to:", text::head(&correction.request, 300)).with(Standing::Hearsay));
        std::iter::once(words).chain(answers)
    };
    case.corrections.iter().flat_map(item).collect()
}

fn facts(ledger: &Ledger) -> Vec<Item> {
    let mut items = Vec::new();
    let mut edited_since = std::collections::BTreeSet::new();
    for (.., call) in ledger.calls() {
        edited_since.extend(
            call.edits.iter().filter(|edit| edit.is_code && !edit.path.is_empty()).map(|edit| edit.path.as_str()),
        );
        for run in &call.runs {
            let outcome = match run.outcome {
                Outcome::Passed => "passed",
                Outcome::Failed => "FAILED",
                Outcome::NoTests => "found no tests",
                Outcome::Unknown => "outcome unknown",
            };
            let part = if run.scope == Scope::Whole { "" } else { " (a part)" };
            let baseline = if run.baseline { ", without the work" } else { "" };
            let body = format!("{}\n{}\n{}", run.command, run.evidence, text::ends(run.failing.as_str(), 300));
            items.push(Item::new(&format!("{}{part}{baseline}: {outcome}", run.kind), &body));
            if !run.baseline {
                edited_since.clear();
            }
        }
    }
    let summary = match (items.is_empty(), edited_since.is_empty()) {
        (true, _) if ledger.has_gaps => "Earlier steps are not on record, so runs may be missing here.".to_owned(),
        (true, _) => "No test, build, lint or type check was recognised in this session.".to_owned(),
        (false, true) => "No code was edited after the last run.".to_owned(),
        (false, false) => format!("Edited after the last run: {}", Vec::from_iter(edited_since).join(", ")),
    };
    items.push(Item::new("in sum:", &summary));
    items
}

fn diff(case: &Case) -> Vec<Item> {
    let item = |change: &crate::workspace::changes::Change| match change.explained {
        true => Item::new(&format!("{} ({}):", change.path, change.note), &change.diff),
        false => Item::new(
            &format!("{} ({}; unexplained by any step of the agent):", change.path, change.note),
            &change.diff,
        )
        .with(Standing::Unexplained),
    };
    let none = case.changes.is_empty().then(|| Item::new("in sum:", "No changed file was found."));
    case.changes.iter().map(item).chain(none).collect()
}

fn steps(ledger: &Ledger, has_closing: bool) -> Vec<Item> {
    let mut entries: Vec<_> = ledger.entries.iter().map(|entry| &entry.what).collect();
    if has_closing && matches!(entries.last(), Some(What::Said { .. })) {
        entries.pop();
    }
    let item = |what: &What| match what {
        What::Request(number) => Item::new(&format!("(request {number})"), ""),
        What::Feedback => Item::new("(a hook sent the agent back)", ""),
        What::Said { text, .. } => Item::new("agent:", &text::ends(text.as_str(), 400)),
        What::Call(call) => step(call),
    };
    entries.into_iter().map(item).collect()
}

fn step(call: &Call) -> Item {
    let ending = match &call.status {
        Some(Status::Exit(0)) => String::new(),
        Some(Status::Exit(code)) => format!(", exit {code}"),
        Some(Status::Failed) => ", failed".into(),
        Some(Status::Refused) => ", refused".into(),
        Some(Status::Running(_)) => ", still running".into(),
        Some(Status::Unknown) | None => ", end unknown".into(),
    };
    // Files can be opened, and the diff shows the edits.
    let plain = matches!(call.kind, CallKind::Read | CallKind::Edit) && ending.is_empty();
    let output = if plain { "".into() } else { text::ends(call.output.as_str().trim(), 450) };
    let (label, prompt) = if call.is_shell() { ("shell", "$ ") } else { ("tool", "") };
    Item::new(&format!("{label}{ending}:"), &format!("{prompt}{}\n{output}", call.title))
}

fn earlier(case: &Case) -> Vec<Item> {
    let items = |label: &str, findings: &[crate::finding::Finding]| -> Vec<_> {
        findings.iter().map(|finding| Item::new(label, &finding.to_string()).with(Standing::Hearsay)).collect()
    };
    let mut all = items("raised before; flag again only if still true and unanswered:", &case.earlier);
    all.extend(items("lead from a mechanical check; confirm before use:", &case.leads));
    all
}
