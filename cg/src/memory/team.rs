//! The corrections in a project's file. They are read each time, and never stored.

use crate::config::{Settings, TeamEntry};
use crate::correction::{Correction, LONGEST_TEXT, Origin};
use crate::rule::{MOST_RULES, Rule};
use crate::{clock, redact, text};
use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

const FIELDS: [&str; 3] = ["text", "rules", "date"];

/// Those that can be read, each with its rules that can.
pub fn all(settings: &Settings) -> Vec<Correction> {
    settings.team.iter().filter_map(|entry| read(entry).ok()).collect()
}

/// Each with its place.
pub fn problems(settings: &Settings) -> Vec<String> {
    let of_entry = |entry: &TeamEntry| {
        let bad_rules = (1..).zip(written_rules(entry)).filter_map(|(number, rule)| {
            let error = if number > MOST_RULES {
                format!("a correction may have {MOST_RULES} rules")
            } else {
                Rule::read(rule).err()?.to_string()
            };
            Some(format!("rule {number} of this correction is not enforced: {error}"))
        });
        let unknown = entry
            .table
            .as_object()
            .into_iter()
            .flat_map(|table| table.keys())
            .filter(|name| !FIELDS.contains(&name.as_str()));
        let unknown = unknown.map(|name| format!("`{name}` is ignored: a correction has {}", FIELDS.join(", ")));
        let unread = read(entry).err().map(|error| format!("this correction is ignored: {error}"));
        let causes = unread.into_iter().chain(unknown).chain(bad_rules);
        causes.map(|cause| redact::redact(&text::label(&format!("{}: {cause}.", entry.place), 600))).collect::<Vec<_>>()
    };
    settings.team.iter().flat_map(of_entry).collect()
}

/// Not yet checked, which only a rule that matches is worth.
pub(super) fn rules(entry: &TeamEntry) -> impl Iterator<Item = Rule> {
    written_rules(entry).iter().take(MOST_RULES).filter_map(|rule| Rule::read_form(rule).ok())
}

pub(super) fn read(entry: &TeamEntry) -> Result<Correction> {
    let Value::Object(table) = &entry.table else { bail!("it must be a table with `text`") };
    let words = table.get("text").and_then(Value::as_str).map(str::trim).filter(|words| !words.is_empty());
    let words = words.context("it has no `text`")?;
    ensure!(words.len() <= LONGEST_TEXT, "its `text` is over the limit of {LONGEST_TEXT} bytes");
    Ok(Correction {
        text: redact::redact(&text::printable(words)),
        at: table.get("date").and_then(Value::as_str).and_then(clock::parse_date).unwrap_or(0),
        times: 1,
        lasting: true,
        origin: Origin::Team,
        rules: rules(entry).collect(),
        project: entry.place.clone(),
        ..Correction::default()
    })
}

fn written_rules(entry: &TeamEntry) -> &[Value] {
    crate::json::items(&entry.table["rules"])
}
