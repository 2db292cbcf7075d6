//! Settings: defaults, then the user's file, the project's file and the environment.

mod file;
mod load;
mod name;
mod private;
mod settings;
#[expect(dead_code, reason = "xtask uses the rest")]
pub mod table;
mod team;
mod value;
mod values;

pub use file::{CORRECTION, MAX_BYTES};
pub use load::{PROJECT_FILE, files};
pub use private::PrivateFolders;
pub use settings::{Settings, Wait};
pub use team::{Team, TeamEntry};
pub use value::Reviewers;
pub use values::Source;

use crate::{paths::Home, project::Project, redact};
use anyhow::anyhow;
use name::Name;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use table::{Key, Type};
use value::{Value, Written};
use values::Values;

/// The settings by name, in a form that may be stored.
pub type Snapshot = BTreeMap<String, String>;

#[derive(Clone)]
pub struct Config {
    pub settings: Settings,
    /// What was wrong, each with its place and what is used instead.
    pub problems: Vec<String>,
    values: Values,
}

/// The `[[correction]]` tables that a file's text would give.
pub fn corrections_in(text: &str, path: &Path) -> anyhow::Result<Vec<serde_json::Value>> {
    Ok(file::parse(text, path)?.corrections.into_iter().map(|(_, table)| table).collect())
}

/// A setting as the user may see it.
pub struct Shown<'a> {
    pub name: String,
    pub value: String,
    pub source: &'a Source,
}

impl Config {
    pub fn load(home: &Home, project: &Project) -> Config {
        Config::of(load::load(home, project, &|path| team::read(home, path)))
    }

    /// With the project's files as `text_of` gives them.
    pub fn with_files(home: &Home, project: &Project, text_of: &dyn Fn(&Path) -> anyhow::Result<String>) -> Config {
        Config::of(load::load(home, project, &|path| {
            let content = file::parse(&text_of(path)?, path)?;
            Ok((content.entries, team::Tables::Read(content.corrections)))
        }))
    }

    fn of(load::Loaded { values, problems, team, .. }: load::Loaded) -> Config {
        let settings = Settings::of(&values, team);
        redact::Redactor::of_key(settings.api_key.as_deref().unwrap_or_default()).install();
        Config { settings, problems, values }
    }

    pub fn set_by_flag(&mut self, key: Key, text: &str) -> anyhow::Result<()> {
        let value = Value::parse(key.row().kind, &Written::one(text));
        let value = value.map_err(|wanted| anyhow!("{key} must be {wanted}, not `{text}`"))?;
        self.values.set(key, value, Source::CommandLine);
        self.settings = Settings::of(&self.values, std::mem::take(&mut self.settings.team));
        Ok(())
    }

    pub fn source(&self, key: Key) -> &Source {
        self.values.source(key)
    }

    /// Where a new value would take effect.
    pub fn place_to_change(&self, key: Key, home: &Home) -> String {
        match self.source(key) {
            source @ (Source::Project(_) | Source::Environment(_)) => source.to_string(),
            _ => home.config_file().display().to_string(),
        }
    }

    /// For [`Config::revert_to`].
    pub fn snapshot(&self) -> Snapshot {
        let storable = |value: &Value| {
            let text = value.to_string();
            // Most values are too plain to be worth a search for secrets.
            if text.contains([' ', ':']) { redact::redact(&text) } else { text }
        };
        let public = self.values.iter().filter(|(name, _)| name.row().kind != Type::Secret);
        let team = self.settings.team.fingerprint().map(|print| (CORRECTION.to_owned(), print.to_string()));
        public.map(|(name, value)| (name.to_string(), storable(value))).chain(team).collect()
    }

    /// Undoes what the files have changed since `earlier`, and returns the names of those settings.
    pub fn revert_to(&mut self, earlier: &Snapshot, earlier_team: impl FnOnce() -> Vec<TeamEntry>) -> Vec<String> {
        let now = self.snapshot();
        let all: BTreeSet<_> = now.keys().chain(earlier.keys()).collect();
        let changed = all.into_iter().filter(|dotted| now.get(*dotted) != earlier.get(*dotted));
        let mut held = Vec::new();
        if now.get(CORRECTION) != earlier.get(CORRECTION) {
            self.settings.team = Team::of(if earlier.contains_key(CORRECTION) { earlier_team() } else { Vec::new() });
            held.push(format!("[[{CORRECTION}]]"));
        }
        for (dotted, name) in changed.filter_map(|dotted| Some((dotted, Name::parse(dotted)?))) {
            if matches!(self.values.source(name), Source::Environment(_)) {
                continue;
            }
            match earlier.get(dotted).and_then(|text| Value::parse(name.row().kind, &Written::one(text)).ok()) {
                Some(value) => self.values.set(name, value, Source::Reverted),
                None if matches!(name, Name::Shared(_)) => {
                    self.values.set(name, Value::default_of(&name.row()), Source::Default)
                }
                None => self.values.remove(name),
            }
            held.push(dotted.clone());
        }
        self.settings = Settings::of(&self.values, std::mem::take(&mut self.settings.team));
        held
    }

    /// Every setting in the table's order, then the reviewers' own, with secrets hidden.
    pub fn shown(&self) -> Vec<Shown<'_>> {
        let show = |(name, value): (Name, &Value)| {
            let is_hidden = name.row().kind == Type::Secret && !value.is_unset();
            let value = if is_hidden { "(set, hidden)".to_owned() } else { redact::redact(&value.to_string()) };
            Shown { name: name.to_string(), value, source: self.values.source(name) }
        };
        let mut shown: Vec<_> = self.values.iter().map(show).collect();
        shown[Key::ALL.len()..].sort_by(|a, b| a.name.cmp(&b.name));
        shown
    }
}
