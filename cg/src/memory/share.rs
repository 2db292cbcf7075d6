//! Writes a correction into the project's file, which is the one thing that `cg` ever writes in a project.

use crate::config::{self, CORRECTION, PROJECT_FILE};
use crate::correction::Correction;
use crate::{clock, files, project::Project, redact};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::path::{Path, PathBuf};
use toml_edit::{Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table};

pub struct Shared {
    pub file: PathBuf,
    /// The table as it now stands there. `None` if it already did.
    pub written: Option<String>,
}

pub fn run(project: &Project, correction: &Correction) -> Result<Shared> {
    let holds_secret = correction.text.contains(redact::MASK) || redact::redact(&correction.text) != correction.text;
    ensure!(
        !holds_secret,
        "#{0} holds a secret, or did when it was saved, so it is not shared. Reword it with `edit {0} TEXT`",
        correction.id
    );
    let file = project.root.join(PROJECT_FILE);
    let exists = file.symlink_metadata().is_ok();
    ensure!(
        !exists || files::inside(&project.root, PROJECT_FILE).is_some(),
        "{} is a link that leads out of the project",
        file.display()
    );
    let old = if exists { files::read_bytes(&file, config::MAX_BYTES)? } else { Vec::new() };
    let table = table_of(correction)?;
    let tables = config::corrections_in(&crate::decode::lines(&old), &file).context("fix the file first")?;
    let place = tables.iter().position(|table| table["text"].as_str().map(str::trim) == Some(&correction.text));
    let new = match place {
        Some(at) if crate::rule::Rule::read_all(&tables[at]["rules"]).is_ok_and(|rules| rules == correction.rules) => {
            return Ok(Shared { file, written: None });
        }
        Some(at) => with_rules_replaced(&old, at, &table)?,
        None => with_table_added(&old, &table),
    };
    config::corrections_in(&crate::decode::lines(&new), &file)
        .context("nothing was written, since the file would no longer parse")?;
    write_in_place(&file, &new)?;
    Ok(Shared { file, written: Some(render(&table)) })
}

fn table_of(correction: &Correction) -> Result<Table> {
    let mut table = Table::new();
    table["text"] = toml_edit::value(&correction.text);
    table["date"] = toml_edit::value(clock::date(correction.at).to_string().parse::<toml_edit::Datetime>()?);
    if !correction.rules.is_empty() {
        let mut rules = Array::new();
        for rule in &correction.rules {
            rules.push_formatted(inline(&serde_json::to_value(rule)?).decorated("\n  ", ""));
        }
        rules.set_trailing_comma(true);
        rules.set_trailing("\n");
        table["rules"] = toml_edit::value(rules);
    }
    Ok(table)
}

fn inline(value: &Value) -> toml_edit::Value {
    match value {
        Value::Array(items) => items.iter().map(inline).collect::<Array>().into(),
        Value::Object(members) => {
            members.iter().map(|(name, value)| (name, inline(value))).collect::<InlineTable>().into()
        }
        other => other.as_str().unwrap_or_default().into(),
    }
}

fn render(table: &Table) -> String {
    let mut document = DocumentMut::new();
    document[CORRECTION] = Item::ArrayOfTables(ArrayOfTables::from_iter([table.clone()]));
    document.to_string()
}

/// At the end, so that no byte of the rest has to be understood.
fn with_table_added(old: &[u8], table: &Table) -> Vec<u8> {
    let gap = match old.last() {
        None => "",
        Some(b'\n') => "\n",
        Some(_) => "\n\n",
    };
    [old, &with_newlines_of(old, &format!("{gap}{}", render(table)))].concat()
}

fn with_rules_replaced(old: &[u8], at: usize, table: &Table) -> Result<Vec<u8>> {
    let by_hand = "the file has these words with other rules, in a form that cg cannot rewrite; edit it by hand";
    let mut document: DocumentMut = crate::decode::lines(old).parse().ok().context(by_hand)?;
    let shared =
        document[CORRECTION].as_array_of_tables_mut().and_then(|tables| tables.get_mut(at)).context(by_hand)?;
    shared["rules"] = table.get("rules").cloned().unwrap_or_default();
    Ok(with_newlines_of(old, &document.to_string()))
}

fn with_newlines_of(old: &[u8], text: &str) -> Vec<u8> {
    if memchr::memmem::find(old, b"\r\n").is_some() { text.replace('\n', "\r\n").into() } else { text.into() }
}

/// Whole or not at all, and with the mode that the file has or that any new one would get.
fn write_in_place(file: &Path, bytes: &[u8]) -> Result<()> {
    let cannot = || format!("cannot write {}", file.display());
    let mode = std::fs::File::options()
        .append(true)
        .create(true)
        .open(file)
        .and_then(|file| file.metadata())
        .with_context(cannot)?
        .permissions();
    files::replace(&files::real(file), bytes)?;
    std::fs::set_permissions(file, mode).with_context(cannot)
}
