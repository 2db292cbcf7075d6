//! Reading corrections from JSON Lines: our own export, and Off the Wall's store.

use super::Saved;
use crate::correction::{Correction, GLOBAL, Origin, mark};
use crate::host::speaker;
use crate::rule::{Rule, Sanction};
use crate::{clock, env, files, host::Host, json, paths, project::Project, redact, store::Store, text};
use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, Value};
use std::collections::{BTreeSet, HashSet};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

const LONGEST_LINE: u64 = 1 << 20;
const LARGEST_ARRAY: u64 = 64 << 20;
/// Lines in one transaction. Hooks get their turn to write between two.
const BATCH: usize = 2048;
const MOST_TIMES: f64 = 1e6;
const MOST_PROBLEMS_KEPT: usize = 20;

type Record = Map<String, Value>;

#[derive(Default)]
pub struct Tally {
    pub added: usize,
    /// Already there, and given situations or a request that it lacked.
    pub completed: usize,
    pub known: usize,
    /// Of those added: the ones from other folders, and the ones that can never be used.
    pub elsewhere: usize,
    pub unused: usize,
    pub bad: usize,
    /// The first bad lines: number and cause.
    pub problems: Vec<(usize, String)>,
}

/// Saves each good line of `source`, and counts the bad ones.
pub fn run(store: &Store, project: &Project, source: impl Read, origin: Origin) -> Result<Tally> {
    let mut source = BufReader::new(crate::decode::stream(source));
    let mut importer = Importer { project, origin, subfolders: None, identities: BTreeSet::new() };
    let mut tally = Tally::default();
    let mut batch = Vec::new();
    let mut line = Vec::new();
    for number in 1.. {
        line.clear();
        if source.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).context("cannot read it")? == 0 {
            break;
        }
        if batch.is_empty() && tally.added + tally.bad == 0 && opens_array(&line) {
            source.by_ref().take(LARGEST_ARRAY + 1).read_to_end(&mut line).context("cannot read it")?;
            ensure!(line.len() as u64 <= LARGEST_ARRAY, "a JSON array may hold 64 MiB; write one object on each line");
            let all = json::parse::<Value>(&line).context("it starts as a JSON array, and is not one")?;
            for (place, item) in (1..).zip(json::items(&all)) {
                batch.extend(tally.accept(
                    number,
                    importer.correction(record(item.clone())).with_context(|| format!("item {place}")),
                ));
            }
            break;
        }
        if line.len() as u64 == LONGEST_LINE && !line.ends_with(b"\n") {
            source.skip_until(b'\n')?;
            tally.refuse(number, "the line is over the limit of 1 MiB".into());
            continue;
        }
        batch.extend(records(&line).into_iter().filter_map(|record| tally.accept(number, importer.correction(record))));
        if batch.len() >= BATCH {
            tally.save(store, project, &std::mem::take(&mut batch))?;
        }
    }
    tally.save(store, project, &batch)?;
    store.add_identities(&importer.identities)?;
    Ok(tally)
}

/// One that goes on past this line.
fn opens_array(line: &[u8]) -> bool {
    line.trim_ascii_start().starts_with(b"[")
        && json::parse::<serde::de::IgnoredAny>(line).is_err_and(|error| error.is_eof())
}

pub fn off_the_wall_file() -> Result<PathBuf> {
    let folders = match env::variable("OTW_HOME") {
        Some(folder) => vec![folder.into()],
        None => vec![paths::user_home().join(".otw"), paths::user_home().join(".ownwords")],
    };
    let files: Vec<_> = folders.iter().map(|folder: &PathBuf| folder.join("corrections.jsonl")).collect();
    let found = files.iter().find(|file| file.exists()).cloned();
    found.with_context(|| format!("Off the Wall has no store at {}; set OTW_HOME to its folder", files[0].display()))
}

impl Tally {
    /// The correction on a line, or nothing once its fault is noted.
    fn accept(&mut self, line: usize, read: Result<Correction>) -> Option<Correction> {
        read.map_err(|error| self.refuse(line, format!("{error:#}"))).ok()
    }

    fn refuse(&mut self, line: usize, cause: String) {
        self.bad += 1;
        if self.problems.len() < MOST_PROBLEMS_KEPT {
            self.problems.push((line, cause));
        }
    }

    fn save(&mut self, store: &Store, project: &Project, batch: &[Correction]) -> Result<()> {
        store.edit(|editor| {
            editor.enter(project)?;
            for new in batch {
                match super::save_record(editor, new)? {
                    Saved::New(_) => {
                        self.added += 1;
                        self.unused += usize::from(new.project.is_empty());
                        self.elsewhere +=
                            usize::from(!new.project.is_empty() && !new.is_global() && new.project != project.key);
                    }
                    Saved::Again(_) => self.completed += 1,
                    Saved::Unchanged(_) => self.known += 1,
                }
            }
            Ok(())
        })
    }
}

/// The records on a line. A lost newline leaves two on one, and a torn write leaves a whole one after a part.
fn records(line: &[u8]) -> Vec<Result<Record>> {
    let (line, false) = crate::decode::checked(line) else {
        return vec![Err(anyhow::anyhow!("the line is not UTF-8; save the file as UTF-8 or UTF-16"))];
    };
    let mut rest = line.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{1a}' | '\0'));
    let mut records = Vec::new();
    while !rest.is_empty() {
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<serde::de::IgnoredAny>();
        if let Some(Err(error)) = values.next() {
            let cause = if error.is_eof() { "it ends too early" } else { "it is not JSON" };
            records
                .push(Err(anyhow::anyhow!("{cause} (column {}); each line must be one JSON object", error.column())));
            let whole = rest.rmatch_indices("{\"").take(4).find_map(|(at, _)| json::parse(&rest.as_bytes()[at..]).ok());
            records.extend(whole.map(record));
            break;
        }
        let (value, after) = rest.split_at(values.byte_offset());
        rest = after.trim_start_matches(|c: char| c.is_whitespace() || c == ',');
        match json::parse(value.as_bytes()) {
            Ok(Value::Array(list)) => records.extend(list.into_iter().map(record)),
            other => records.push(other.map_err(Into::into).and_then(record)),
        }
    }
    records
}

fn record(value: Value) -> Result<Record> {
    let Value::Object(fields) = value else { bail!("it is not a JSON object") };
    Ok(fields.into_iter().map(|(name, value)| (name.trim().to_lowercase(), value)).collect())
}

struct Importer<'a> {
    project: &'a Project,
    origin: Origin,
    /// The marks of this project's folders, once a record of Off the Wall's needs them.
    subfolders: Option<HashSet<String>>,
    /// What an export of every project says that each is known by, with its key.
    identities: BTreeSet<(String, String)>,
}

impl Importer<'_> {
    fn correction(&mut self, record: Result<Record>) -> Result<Correction> {
        let record = &record?;
        if !record.contains_key("correction") && record.contains_key("quote") {
            return self.off_the_wall(record);
        }
        ensure!(record.contains_key("correction"), "it has no \"correction\"");
        let (words, request) = (field(record, "correction")?, field(record, "request")?);
        let mut new = match field(record, "saved_in")? {
            "" => Correction::new(self.project, words, request, self.origin)?,
            key if Path::new(key).is_absolute() && Path::new(key).is_dir() => {
                Correction::new(&Project::of(key.as_ref()), words, request, self.origin)?
            }
            // It may have moved. If not, `cg list --all` shows it and `cg edit` can move it.
            gone => Correction {
                project: gone.to_owned(),
                folders: Vec::from_iter(gone.starts_with("cwd:").then(|| gone.to_owned())),
                ..Correction::new(self.project, words, request, self.origin)?
            },
        };
        let situations = match record.get("situations").cloned().unwrap_or_default() {
            Value::Null => Vec::new(),
            Value::String(one) => vec![one],
            list => serde_json::from_value(list).ok().context("\"situations\" must be a list of texts")?,
        };
        new.add_situations(&situations);
        new.rules = Rule::read_all(record.get("rules").unwrap_or(&Value::Null)).context("\"rules\"")?;
        new.lasting = switch(record, "lasting")?.unwrap_or(true);
        new.times = times(record)?;
        new.gloss =
            Some(text::label(&redact::excerpt(field(record, "gloss")?, 600), 200)).filter(|gloss| !gloss.is_empty());
        if switch(record, "global")? == Some(true) {
            new.project = GLOBAL.into();
        }
        let is_for_people =
            new.project != self.project.key || new.rules.iter().any(|rule| rule.action == Sanction::Forbid);
        let is_by_agent = self.origin == Origin::AgentShell;
        ensure!(
            !(is_for_people && is_by_agent),
            "only the user may import a global correction, another project's or a `forbid`"
        );
        if let Some(evidence) = record.get("bound_to").filter(|_| !is_by_agent) {
            new.origin = Origin::Override;
            let quotes = json::items(evidence).iter().filter_map(Value::as_str).filter(|quote| !quote.is_empty());
            new.bound_to = Some(quotes.map(|quote| redact::excerpt(quote, 2000)).collect());
        }
        if let Some(known_by) = record
            .get("known_by")
            .filter(|_| !is_by_agent && field(record, "saved_in").is_ok_and(|key| key == new.project))
        {
            let identities = json::items(known_by).iter().filter_map(Value::as_str);
            self.identities.extend(identities.map(|identity| (identity.to_owned(), new.project.clone())));
        }
        Ok(Correction { at: date(record)?, ..new })
    }

    fn off_the_wall(&mut self, record: &Record) -> Result<Correction> {
        let mut new = Correction::new(self.project, field(record, "quote")?, field(record, "about")?, self.origin)?;
        new.at =
            record.get("at").and_then(number).map_or_else(|| date(record), |millis| Ok((millis / 1000.0) as i64))?;
        new.host = record.get("host").and_then(|name| name.as_str()).and_then(Host::named);
        let folder = field(record, "project")?.trim().to_lowercase();
        let is_typed = matches!(field(record, "origin")?.trim(), "interactive-user" | "history-user");
        let usable = folder.starts_with("cwd:") && is_typed && speaker::is_person(&new.text);
        if !usable {
            return Ok(Correction { project: String::new(), folders: Vec::new(), ..new });
        }
        if !self.subfolders.get_or_insert_with(|| subfolders(self.project)).contains(&folder) {
            new.project.clone_from(&folder);
        }
        Ok(Correction { folders: vec![folder], ..new })
    }
}

fn field<'a>(record: &'a Record, name: &str) -> Result<&'a str> {
    match record.get(name) {
        None | Some(Value::Null) => Ok(""),
        Some(value) => value.as_str().with_context(|| format!("\"{name}\" must be text")),
    }
}

fn switch(record: &Record, name: &str) -> Result<Option<bool>> {
    let value = record.get(name).filter(|value| !value.is_null());
    value.map(|value| value.as_bool().with_context(|| format!("\"{name}\" must be true or false"))).transpose()
}

/// A spreadsheet may write 2 as `2.0` or `"2"`.
fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|number| number.is_finite())
}

fn times(record: &Record) -> Result<i64> {
    let Some(value) = record.get("times").filter(|value| !value.is_null() && *value != "") else { return Ok(1) };
    let times = number(value).filter(|times| times.fract() == 0.0 && (1.0..=MOST_TIMES).contains(times));
    Ok(times.with_context(|| format!("\"times\" must be a whole number from 1 to {MOST_TIMES}"))? as i64)
}

/// 0 if it has none.
fn date(record: &Record) -> Result<i64> {
    let at = match record.get("at").or(record.get("date")) {
        None | Some(Value::Null) => return Ok(0),
        // No date in seconds is so far off. A short text such as "20260331" is no count of seconds.
        Some(value) if let Some(at) = number(value).filter(|at| value.is_number() || *at >= 1e8) => {
            Some(if at > 1e11 { at / 1000.0 } else { at } as i64)
        }
        Some(value) => value.as_str().and_then(|date| clock::parse_date(date.trim())),
    };
    Ok(at.context("\"at\" must be seconds since 1970, or a date such as 2026-03-31")?.clamp(0, clock::now()))
}

/// The marks of the folders in a repository where someone may have started an agent.
pub(super) fn subfolders(project: &Project) -> HashSet<String> {
    const MOST: usize = 5_000;
    let mut folders = vec![project.root.clone()];
    let mut next = 0;
    while project.is_git() && next < folders.len() && folders.len() < MOST {
        folders.extend(files::list(&folders[next]).into_iter().filter(|path| is_own_folder(path)));
        next += 1;
    }
    folders.extend(project.folders().into_iter().chain([Path::new(&project.key)]).map(Path::to_owned));
    folders.iter().map(|folder| mark(folder)).collect()
}

fn is_own_folder(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_skipped = name.starts_with('.') || matches!(&*name, "node_modules" | "target" | "vendor");
    let is_other_repository = || path.join(".git").exists();
    !is_skipped && path.is_dir() && !path.is_symlink() && !is_other_repository()
}
