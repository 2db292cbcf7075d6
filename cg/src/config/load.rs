//! Reads the layers in order: defaults, the user's file, the project's files and the environment.

use super::file::resembles_reviewer;
use super::table::{InProject, Key, Type};
use super::team::Tables;
use super::value::{Reviewers, Value, Written};
use super::{Name, Source, Team, Values, file};
use crate::{env, paths::Home, project::Project, redact, text};
use std::path::{Path, PathBuf};

pub const PROJECT_FILE: &str = ".correctionguy.toml";

const PREFIX: &str = "CORRECTIONGUY_";

pub struct Loaded {
    pub values: Values,
    pub problems: Vec<String>,
    pub team: Team,
    /// Where `reviewer` could not be understood.
    doubts_reviewer: Option<Source>,
}

/// Gives the settings and the corrections of a file in the project.
type ReadProjects<'a> = &'a dyn Fn(&Path) -> anyhow::Result<(Vec<file::Entry>, Tables)>;

pub fn load(home: &Home, project: &Project, read_projects: ReadProjects) -> Loaded {
    let mut loaded = Loaded::defaults();
    let user = home.config_file();
    let in_project = project.folders().into_iter().map(|folder| project_file(project, folder));
    let files = std::iter::once((user.clone(), Source::User(user)))
        .chain(in_project.map(|path| (path.clone(), Source::Project(path))));
    let mut unreadable = None;
    for (path, source) in files {
        let read = if matches!(source, Source::Project(_)) {
            read_projects(&path).map(|(entries, tables)| {
                loaded.team.add(&path, tables);
                loaded.apply_all(entries, &path, &source);
            })
        } else {
            loaded.read_users(&path, &source)
        };
        if let Err(error) = read {
            loaded.problem(&format!(
                "{error:#}. Until it is fixed, no model is called, no check is run, and no correction is saved or shown."
            ));
            unreadable = Some(path);
        }
    }
    loaded.read_environment();
    if let Some(source) = loaded.doubts_reviewer.take() {
        loaded.values.set(Key::Reviewer, Value::Reviewers(Reviewers::None), source);
    }
    if let Some(path) = unreadable {
        loaded.switch_off(&Source::Unreadable(path));
    }
    loaded
}

/// Whether a project's file says `reviewer = "none"`, or may mean that.
pub fn forbids_models(path: &Path) -> bool {
    let Ok(file::Content { entries, .. }) = file::content(path) else { return true };
    if entries.is_empty() {
        return false;
    }
    let mut loaded = Loaded::defaults();
    loaded.apply_all(entries, path, &Source::Project(path.to_owned()));
    loaded.doubts_reviewer.is_some() || loaded.values.get(Key::Reviewer) == Some(&Value::Reviewers(Reviewers::None))
}

/// A file that is not committed is missing from a new worktree, where the main one's then holds.
pub fn project_file(project: &Project, folder: &Path) -> PathBuf {
    let own = folder.join(PROJECT_FILE);
    let main = Path::new(&project.key);
    match own.strip_prefix(&project.root) {
        Ok(name) if main != project.root && main.is_absolute() && own.symlink_metadata().is_err() => main.join(name),
        _ => own,
    }
}

/// Every place where a setting may stand, the user's own first.
pub fn files(home: &Home, project: &Project) -> Vec<PathBuf> {
    let in_project =
        project.folders().into_iter().flat_map(|folder| [folder.join(PROJECT_FILE), project_file(project, folder)]);
    std::iter::once(home.config_file()).chain(in_project).collect()
}

impl Loaded {
    fn defaults() -> Loaded {
        Loaded { values: Values::defaults(), problems: Vec::new(), team: Team::default(), doubts_reviewer: None }
    }

    fn read_users(&mut self, path: &Path, source: &Source) -> anyhow::Result<()> {
        let content = file::content(path)?;
        for (line, _) in content.corrections {
            self.problem(&format!(
                "{}:{line}: `[[correction]]` counts only in a project's file. For every project, use `cg remember --global`.",
                path.display()
            ));
        }
        self.apply_all(content.entries, path, source);
        Ok(())
    }

    fn apply_all(&mut self, entries: Vec<file::Entry>, path: &Path, source: &Source) {
        for entry in entries {
            let place = format!("{}:{}", path.display(), entry.line);
            let unknown = || format!("{place}: `{}` is not a setting", text::label(&entry.name, 60));
            match (Name::parse(&entry.name), source) {
                (Some(name), Source::Project(_)) => self.apply_projects(name, &entry.value, source, &place),
                (Some(name), _) => self.apply_users(name, &entry.value, source, &place),
                (None, _) if resembles_reviewer(&entry.name) => {
                    self.doubt_reviewer(&format!("{}, and may mean `reviewer`", unknown()), source)
                }
                (None, _) => self.problem(&format!("{} and is ignored.", unknown())),
            }
        }
    }

    fn read_environment(&mut self) {
        for (variable, value) in env::starting_with(PREFIX) {
            let name = variable[PREFIX.len()..].to_lowercase();
            let source = Source::Environment(variable.clone());
            match name.parse::<Key>() {
                Ok(key) => self.apply_users(key.into(), &Written::One(value), &source, &variable),
                Err(_) if resembles_reviewer(&name) => {
                    self.doubt_reviewer(
                        &format!("{variable} is not a setting, and may mean {PREFIX}REVIEWER"),
                        &source,
                    );
                }
                Err(_) => {}
            }
        }
    }

    /// Turns off model calls, runs, capture, recall and routing. The file that could not be read may have done so.
    fn switch_off(&mut self, source: &Source) {
        self.values.set(Key::Reviewer, Value::Reviewers(Reviewers::None), source.clone());
        self.values.set(Key::Runs, Value::Text("none".into()), source.clone());
        for key in [Key::Capture, Key::Recall, Key::Routing] {
            if self.values.get(key).is_some_and(Value::is_on) {
                self.values.set(key, Value::Switch(false), source.clone());
            }
        }
    }

    fn apply_users(&mut self, name: Name, written: &Written, source: &Source, place: &str) {
        let row = name.row();
        match Value::parse(row.kind, written) {
            Ok(value) => self.values.set(name, value, source.clone()),
            Err(wanted) if name == Key::Reviewer.into() => {
                let written = text::label(&written.to_string(), 40);
                self.doubt_reviewer(&format!("{place}: `{name}` must be {wanted}, not `{written}`"), source);
            }
            Err(wanted) => {
                let default = if row.default.is_empty() { "none" } else { row.default };
                let written = if row.kind == Type::Secret {
                    "a list".to_owned()
                } else {
                    format!("`{}`", text::label(&redact::redact(&written.to_string()), 40))
                };
                self.problem(&format!(
                    "{place}: `{name}` must be {wanted}, not {written}. Using the default ({default})."
                ));
                self.values.set(name, Value::default_of(&row), Source::Default);
            }
        }
    }

    fn apply_projects(&mut self, name: Name, written: &Written, source: &Source, place: &str) {
        match Value::parse(name.row().kind, written) {
            // To repeat a default is no choice of the user's.
            Ok(value) if self.values.get(name) == Some(&value) && value.is_on() => {}
            Ok(value) if self.project_may(name, &value) => self.values.set(name, value, source.clone()),
            Ok(_) => self.problem(&format!(
                "{place}: a project's file may not set `{name}` to that, so it is ignored. Set it in your own config.toml."
            )),
            Err(_) if name == Key::Reviewer.into() => self.doubt_reviewer(&format!("{place}: `{name}` can only be `none` here"), source),
            // Falling back to the default would let a project's typo undo the user's own choice.
            Err(wanted) => self.problem(&format!("{place}: `{name}` must be {wanted}, so it is ignored.")),
        }
    }

    /// Notes a `reviewer` that cannot be understood. The user may have meant that nothing is to leave the machine.
    fn doubt_reviewer(&mut self, cause: &str, source: &Source) {
        self.problem(&format!("{cause}. Nothing is sent to a model until it is fixed."));
        self.doubts_reviewer = Some(source.clone());
    }

    fn project_may(&self, name: Name, value: &Value) -> bool {
        let (Name::Shared(key), Some(current)) = (name, self.values.get(name)) else { return false };
        // Where a stop has to be held, `auto` holds it the longest.
        let [new, old] = [value, current].map(|value| match key.row().kind {
            Type::AutoOrNumber(most) if value.text().is_some() => most,
            _ => value.number(),
        });
        match key.row().in_project {
            InProject::Never => false,
            _ if value == current => true,
            InProject::Always => true,
            InProject::Narrow(choices) => {
                let place = |value: &Value| choices.iter().position(|choice| value.to_string() == *choice);
                place(value) > place(current)
            }
            InProject::TurnOff => !value.is_on(),
            InProject::Lower => new <= old,
            InProject::Rarer => new == 0 || (old != 0 && new > old),
            InProject::IfUnset => !matches!(self.values.source(key), Source::User(_)),
        }
    }

    fn problem(&mut self, message: &str) {
        self.problems.push(redact::redact(&text::printable(message)));
    }
}
