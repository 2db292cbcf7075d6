//! A settings file as a flat list of dotted names.

use super::table::{BlockOn, Key, Reviewer, Runs, Scope, Tier};
use super::value::{OFF, ON, Written};
use crate::files;
use anyhow::{Result, anyhow};
use std::path::Path;
use strum::VariantNames;
use toml::de::{DeTable, DeValue};

pub const MAX_BYTES: u64 = 4 * 1024 * 1024;

/// The name of the tables that hold a team's corrections.
pub const CORRECTION: &str = "correction";

#[derive(Default)]
pub struct Content {
    pub entries: Vec<Entry>,
    /// Each `[[correction]]`, with its line.
    pub corrections: Vec<(usize, serde_json::Value)>,
}

#[derive(serde::Serialize, serde::Deserialize)]
pub struct Entry {
    pub name: String,
    pub value: Written,
    pub line: usize,
}

/// A missing file has no text.
pub fn read(path: &Path) -> Result<String> {
    let absent = |error: std::io::Error| {
        matches!(error.kind(), std::io::ErrorKind::NotFound | std::io::ErrorKind::NotADirectory)
    };
    if path.symlink_metadata().is_err_and(absent) {
        return Ok(String::new());
    }
    files::read_text(path, MAX_BYTES)
}

pub fn content(path: &Path) -> Result<Content> {
    let text = read(path)?;
    if text.is_empty() { Ok(Content::default()) } else { parse(&text, path) }
}

pub fn parse(text: &str, path: &Path) -> Result<Content> {
    let text = text.replace('\r', "\n").replace('\u{a0}', " ");
    let text = text.lines().map(quote_bare_word).collect::<Vec<_>>().join("\n");
    let newlines: Vec<_> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let line_of = |offset: usize| newlines.partition_point(|newline| *newline < offset) + 1;
    // The parser's own report shows the line, which may hold a key.
    let table = DeTable::parse(&text).map_err(|error| {
        let line = line_of(error.span().map_or(0, |span| span.start));
        anyhow!("{}:{line}: {}", path.display(), error.message())
    })?;
    let mut table = table.into_inner();
    let mut tables = table.remove(CORRECTION).map_or_else(Vec::new, |tables| match tables.get_ref() {
        DeValue::Array(tables) => tables.to_vec(),
        _ => vec![tables],
    });
    let mut entries = Vec::new();
    flatten(&table, "", &line_of, &mut entries);
    tables.iter_mut().for_each(|table| take_settings(table.get_mut(), &line_of, &mut entries));
    let corrections = tables.iter().map(|table| (line_of(table.span().start), as_json(table.get_ref()))).collect();
    Ok(Content { entries, corrections })
}

/// Moves the settings out of a correction. To TOML, a line that is added at a file's end is a part of its last table.
fn take_settings(value: &mut DeValue, line_of: &dyn Fn(usize) -> usize, entries: &mut Vec<Entry>) {
    match value {
        DeValue::Array(items) => items.iter_mut().for_each(|item| take_settings(item.get_mut(), line_of, entries)),
        DeValue::Table(table) => {
            let is_setting = |name: &str| name.parse::<Key>().is_ok() || resembles_reviewer(name);
            let (settings, own): (DeTable, DeTable) =
                std::mem::take(table).into_iter().partition(|(key, _)| is_setting(&name_of(key.get_ref())));
            *table = own;
            flatten(&settings, "", line_of, entries);
            table.iter_mut().for_each(|(_, inner)| take_settings(inner.get_mut(), line_of, entries));
        }
        _ => {}
    }
}

/// A slip of the keys, or the right key below a table's heading.
pub fn resembles_reviewer(dotted: &str) -> bool {
    dotted.split('.').any(|name| strsim::damerau_levenshtein(name, "reviewer") <= 2)
}

fn name_of(key: &str) -> String {
    key.trim().to_lowercase().replace('-', "_").trim_start_matches("correctionguy_").to_owned()
}

fn as_json(value: &DeValue) -> serde_json::Value {
    match value {
        DeValue::Array(items) => items.iter().map(|item| as_json(item.get_ref())).collect(),
        DeValue::Table(table) => {
            table.iter().map(|(key, value)| (key.get_ref().to_string(), as_json(value.get_ref()))).collect()
        }
        DeValue::Datetime(date) => date.to_string().into(),
        value => plain(value).into(),
    }
}

/// TOML refuses `capture = Off` and `reviewer = codex`, but there is no doubt what they mean.
fn quote_bare_word(line: &str) -> String {
    let is_bare_name = |name: &str| name.trim().chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
    let Some((name, value)) = line.split_once('=').filter(|(name, _)| is_bare_name(name)) else {
        return line.to_owned();
    };
    let word = value.split('#').next().unwrap_or_default().trim().to_lowercase();
    let lists: [&[&str]; 7] =
        [&ON, &OFF, Runs::VARIANTS, BlockOn::VARIANTS, Scope::VARIANTS, Tier::VARIANTS, Reviewer::NAMES];
    if lists.iter().any(|list| list.contains(&word.as_str())) { format!("{name}= \"{word}\"") } else { line.to_owned() }
}

fn flatten(table: &DeTable, prefix: &str, line_of: &dyn Fn(usize) -> usize, entries: &mut Vec<Entry>) {
    for (key, value) in table {
        let name = format!("{prefix}{}", name_of(key.get_ref()));
        match value.get_ref() {
            DeValue::Table(inner) => flatten(inner, &format!("{name}."), line_of, entries),
            value => entries.push(Entry { name, value: written(value), line: line_of(key.span().start) }),
        }
    }
}

fn written(value: &DeValue) -> Written {
    match value {
        DeValue::Array(items) => Written::List(items.iter().map(|item| plain(item.get_ref())).collect()),
        value => Written::One(plain(value)),
    }
}

fn plain(value: &DeValue) -> String {
    match value {
        DeValue::String(text) => text.to_string(),
        DeValue::Integer(number) => number.to_string(),
        DeValue::Float(number) => number.to_string(),
        DeValue::Boolean(switch) => switch.to_string(),
        other => other.type_str().to_owned(),
    }
}
