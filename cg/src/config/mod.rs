//! Settings: defaults, then the user's file, the project's file and the environment.

mod file;
#[expect(dead_code, reason = "xtask uses the rest")]
pub mod table;

use crate::{paths, paths::Home, project::Project, redact, text};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use table::{InProject, PER_REVIEWER, Reviewer, SETTINGS, Setting, TIERS, Type};

const PROJECT_FILE: &str = ".correctionguy.toml";

#[derive(Clone, PartialEq)]
pub enum Source {
    Default,
    User(PathBuf),
    Project(PathBuf),
    Environment(String),
    CommandLine,
    /// Switched off because this file could not be read.
    Unreadable(PathBuf),
    /// Kept from before the agent edited a settings file.
    Held,
}

#[derive(Clone)]
pub struct Config {
    values: BTreeMap<String, (String, Source)>,
    /// What was wrong, each with its place and what is used instead.
    pub problems: Vec<String>,
}

impl Config {
    pub fn load(home: &Home, project: &Project) -> Config {
        let values = SETTINGS.iter().map(|row| (row.name.to_owned(), (row.default.to_owned(), Source::Default)));
        let mut config = Config { values: values.collect(), problems: Vec::new() };
        let user = home.config_file();
        let mut unreadable = config.read_file(&user, Source::User(user.clone()));
        for path in project.folders().iter().map(|folder| folder.join(PROJECT_FILE)) {
            unreadable = config.read_file(&path, Source::Project(path.clone())).or(unreadable);
        }
        for row in SETTINGS {
            let variable = format!("CORRECTIONGUY_{}", row.name.to_uppercase());
            if let Some(value) = paths::variable(&variable) {
                config.apply(row.name, &value, Source::Environment(variable.clone()), &variable);
            }
        }
        // The file may have been what switched these off.
        if let Some(path) = unreadable {
            for (name, off) in [("reviewer", "none"), ("capture", "false"), ("recall", "false"), ("routing", "false")] {
                config.values.insert(name.into(), (off.into(), Source::Unreadable(path.clone())));
            }
        }
        redact::also_hide(config.text("api_key").unwrap_or_default());
        config
    }

    /// Returns the path if the file is there and cannot be read.
    fn read_file(&mut self, path: &Path, source: Source) -> Option<PathBuf> {
        match file::read(path) {
            Ok(entries) => {
                for entry in entries {
                    self.apply(
                        &entry.name,
                        &entry.value,
                        source.clone(),
                        &format!("{}:{}", path.display(), entry.line),
                    );
                }
                None
            }
            Err(error) => {
                self.problem(format!("{error:#}. Model calls, capture, recall and routing are off until it is fixed."));
                Some(path.to_owned())
            }
        }
    }

    fn apply(&mut self, name: &str, raw: &str, source: Source, place: &str) {
        let Some(row) = setting(name) else {
            return self.problem(format!("{place}: `{}` is not a setting and is ignored.", text::label(name, 60)));
        };
        let in_project = matches!(source, Source::Project(_));
        match normalise(row.kind, raw) {
            Ok(value) if in_project && !self.project_may(name, row, &value) => self.problem(format!(
                "{place}: a project's file may not set `{name}` to that, so it is ignored. Set it in your own config.toml."
            )),
            Ok(value) => drop(self.values.insert(name.to_owned(), (value, source))),
            // Falling back to the default would let a project's typo undo the user's own choice.
            Err(wanted) if in_project => self.problem(format!("{place}: `{name}` must be {wanted}, so it is ignored.")),
            Err(wanted) => {
                let default = if row.default.is_empty() { "none" } else { row.default };
                let raw = text::label(&redact::redact(raw), 40);
                self.problem(format!("{place}: `{name}` must be {wanted}, not `{raw}`. Using the default ({default})."));
                self.values.insert(name.to_owned(), (row.default.to_owned(), Source::Default));
            }
        }
    }

    fn project_may(&self, name: &str, row: &Setting, value: &str) -> bool {
        let Some((current, source)) = self.values.get(name).filter(|_| name == row.name) else { return false };
        let (new, old) = (value.parse::<u64>().unwrap_or(0), current.parse::<u64>().unwrap_or(0));
        match row.in_project {
            InProject::Never => false,
            _ if value == current => true,
            InProject::TurnOff => value == "false",
            InProject::Lower => new < old,
            InProject::Rarer => new == 0 || (old != 0 && new > old),
            InProject::IfUnset => !matches!(source, Source::User(_)),
        }
    }

    fn problem(&mut self, message: String) {
        self.problems.push(redact::redact(&text::printable(&message)));
    }

    pub fn set(&mut self, name: &str, raw: &str, source: Source) -> anyhow::Result<()> {
        let kind = setting(name).map_or(Type::Text, |row| row.kind);
        let value = normalise(kind, raw).map_err(|wanted| anyhow::anyhow!("{name} must be {wanted}, not `{raw}`"))?;
        self.values.insert(name.to_owned(), (value, source));
        Ok(())
    }

    /// The value, unless it is empty.
    pub fn text(&self, name: &str) -> Option<&str> {
        debug_assert!(setting(name).is_some(), "{name} is not a setting");
        self.values.get(name).map(|(value, _)| value.as_str()).filter(|value| !value.is_empty())
    }

    pub fn on(&self, name: &str) -> bool {
        self.text(name) == Some("true")
    }

    pub fn number(&self, name: &str) -> u64 {
        self.text(name).and_then(|value| value.parse().ok()).unwrap_or(0)
    }

    pub fn source(&self, name: &str) -> &Source {
        self.values.get(name).map_or(&Source::Default, |(_, source)| source)
    }

    /// The values as they may be stored, for [`Config::hold`]. Most are too plain to be worth a search for secrets.
    pub fn snapshot(&self) -> BTreeMap<String, String> {
        let stored = self.values.iter().filter(|(name, _)| *name != "api_key");
        stored
            .map(|(name, (value, _))| {
                (name.clone(), if value.contains([' ', ':']) { redact::redact(value) } else { value.clone() })
            })
            .collect()
    }

    /// Undoes what the files have changed since `earlier`, and returns the names of those settings.
    pub fn hold(&mut self, earlier: &BTreeMap<String, String>) -> Vec<String> {
        let now = self.snapshot();
        let names: BTreeSet<_> = now.keys().chain(earlier.keys()).collect();
        let changed = |name: &&String| {
            now.get(*name) != earlier.get(*name) && !matches!(self.source(name), Source::Environment(_))
        };
        let names: Vec<_> = names.into_iter().filter(changed).cloned().collect();
        for name in &names {
            self.values.insert(name.clone(), (earlier.get(name).cloned().unwrap_or_default(), Source::Held));
        }
        names
    }

    /// Every setting in the table's order, then the reviewers' own, with secrets hidden.
    pub fn shown(&self) -> Vec<(&str, String, &Source)> {
        let dotted = self.values.keys().map(String::as_str).filter(|name| name.contains('.'));
        let show = |name| match self.text(name) {
            Some(_) if setting(name).is_some_and(|row| row.kind == Type::Secret) => "(set, hidden)".to_owned(),
            value => redact::redact(value.unwrap_or_default()),
        };
        SETTINGS.iter().map(|row| row.name).chain(dotted).map(|name| (name, show(name), self.source(name))).collect()
    }
}

/// The row that governs `name`, which may also be `codex.model` or `tiers.claude.small`.
fn setting(name: &str) -> Option<&'static Setting> {
    let base = match name.split('.').collect::<Vec<_>>()[..] {
        [name] => name,
        [reviewer, name] if Reviewer::NAMES.contains(&reviewer) && PER_REVIEWER.contains(&name) => name,
        ["tiers", reviewer, tier] if Reviewer::NAMES.contains(&reviewer) && TIERS.contains(&tier) => "model",
        _ => return None,
    };
    SETTINGS.iter().find(|row| row.name == base)
}

/// The value's one spelling, or a description of what would have been right.
fn normalise(kind: Type, raw: &str) -> Result<String, String> {
    let raw = raw.trim();
    let lower = raw.to_lowercase();
    match kind {
        Type::Text | Type::Secret => Ok(raw.to_owned()),
        Type::Url if raw.is_empty() || text::opens_with(&lower, "http://|https://") => Ok(raw.to_owned()),
        Type::Url => Err("a URL that starts with http:// or https://".into()),
        Type::Switch if text::among(&lower, "true 1 on yes") => Ok("true".into()),
        Type::Switch if text::among(&lower, "false 0 off no") => Ok("false".into()),
        Type::Switch => Err("true or false".into()),
        Type::Number(least, most) => match raw.parse::<u64>() {
            Ok(number) if (least..=most).contains(&number) => Ok(number.to_string()),
            _ => Err(format!("a whole number from {least} to {most}")),
        },
        Type::Choice(choices) if choices.contains(&lower.as_str()) => Ok(lower),
        Type::Choice(choices) => Err(choices.join(" or ")),
        Type::Reviewers => match &lower.split([',', ' ']).filter(|name| !name.is_empty()).collect::<Vec<_>>()[..] {
            [one @ ("auto" | "none")] => Ok((*one).to_owned()),
            names if !names.is_empty() && names.iter().all(|name| Reviewer::NAMES.contains(name)) => {
                Ok(names.join(","))
            }
            _ => Err(format!("auto, none or a list of {}", Reviewer::NAMES.join(", "))),
        },
    }
}

impl std::fmt::Display for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Source::Default => write!(f, "default"),
            Source::User(path) | Source::Project(path) => write!(f, "{}", path.display()),
            Source::Environment(name) => write!(f, "environment ({name})"),
            Source::CommandLine => write!(f, "command line"),
            Source::Unreadable(path) => write!(f, "off: {} is unreadable", path.display()),
            Source::Held => write!(f, "before the agent's edit"),
        }
    }
}
