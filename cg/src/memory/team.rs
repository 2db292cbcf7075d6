//! The corrections in a project's file. They never enter the store.

use crate::config::{Settings, TeamEntry};
use crate::correction::{Correction, LONGEST_TEXT, Origin};
use crate::rule::index::{self, Entry, Filter};
use crate::rule::{MOST_RULES, Rule};
use crate::{clock, files, paths::Home, redact, text};
use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use std::collections::HashMap;

const FIELDS: [&str; 3] = ["text", "rules", "date"];

/// Those that can be read, each with its rules that can.
pub fn all(settings: &Settings) -> Vec<Correction> {
    settings.team.entries().iter().filter_map(|entry| read(entry).ok()).collect()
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
    settings.team.entries().iter().flat_map(of_entry).collect()
}

/// The rules that pass the filter. They are not yet checked, which only a rule that matches is worth.
pub(super) fn pick_rules(home: &Home, settings: &Settings, filter: Filter) -> Vec<Entry> {
    let Some(file) = settings.team.index_file(home) else { return Vec::new() };
    if let Some(picked) = files::open_at_once(&file).ok().and_then(|index| index::pick(index, filter)) {
        return picked;
    }
    let of_entry = |entry| rules(entry).map(move |rule| Entry::new(id(entry), false, &rule, words(entry)));
    let entries: Vec<_> = settings.team.entries().iter().flat_map(of_entry).collect();
    let bytes = index::write(&entries).unwrap_or_default();
    let written: String =
        entries.iter().map(|entry| entry.rule.texts().collect::<Vec<_>>().join("\n") + "\n").collect();
    if settings.team.is_current() && redact::redact(&written) == written {
        let _ = files::swap(&file, &bytes);
    }
    index::pick(&bytes[..], filter).unwrap_or_default()
}

/// Each picked rule that can be used, with its correction.
pub(super) fn with_corrections(settings: &Settings, picked: Vec<Entry>) -> Vec<(Correction, Rule)> {
    if picked.is_empty() {
        return Vec::new();
    }
    let mut by_id: HashMap<_, Vec<_>> = HashMap::new();
    settings.team.entries().iter().for_each(|entry| by_id.entry(id(entry)).or_default().push(entry));
    let whole = |Entry { id, rule, .. }| {
        let entry = by_id.get(&id)?.iter().find(|entry| rules(entry).any(|own| own == rule))?;
        rule.check().ok().and_then(|()| read(entry).ok()).map(|correction| (correction, rule))
    };
    picked.into_iter().filter_map(whole).collect()
}

fn id(entry: &TeamEntry) -> i64 {
    text::fingerprint(words(entry)).cast_signed()
}

fn words(entry: &TeamEntry) -> &str {
    entry.table["text"].as_str().unwrap_or_default()
}

fn rules(entry: &TeamEntry) -> impl Iterator<Item = Rule> {
    written_rules(entry).iter().take(MOST_RULES).filter_map(|rule| Rule::read_form(rule).ok())
}

fn read(entry: &TeamEntry) -> Result<Correction> {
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
