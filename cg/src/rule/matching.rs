//! Whether a rule is about a call, or about a stop.

use super::read::regex;
use super::{On, Rule, written};
use crate::glob::Glob;
use crate::shell::shape::Shape;
use crate::shell::started::{self, Layer, Started};
use crate::step::{Action, FileEdit};
use std::cell::OnceCell;

/// What a rule may need to know of the world. Each is asked only once the rest of the rule has matched.
pub trait RuleContext {
    /// `moves` are the folders that were entered on the way from the call's own.
    fn locate(&self, moves: &[String], path: &str) -> Location;
    /// Whether the branch there is known, and fits.
    fn is_on_branch(&self, moves: &[String], fits: &dyn Fn(&str) -> bool) -> bool;
    /// What a file holds before the call.
    fn text_of(&self, file: &Location) -> String;
    /// The commands that have passed since the last edit.
    fn passed(&self) -> &[Started];
    /// The files that the agent has changed.
    fn changed(&self) -> &[Location];
}

#[derive(Clone, Default)]
pub struct Location {
    /// From the project's root, if it is inside.
    pub inside: Option<String>,
    /// Its other names: from the system's root, and from `~`.
    pub whole: Vec<String>,
}

/// A call that an agent means to make.
pub struct Attempt<'a> {
    tool: &'a str,
    action: &'a Action,
    /// As JSON.
    input: &'a str,
    commands: OnceCell<Vec<Started>>,
}

impl<'a> Attempt<'a> {
    pub fn new(tool: &'a str, action: &'a Action, input: &'a str) -> Attempt<'a> {
        Attempt { tool, action, input, commands: OnceCell::new() }
    }

    /// Whether a rule of this kind looks at it.
    pub fn is_seen_by(&self, on: On) -> bool {
        matches!(
            (on, self.action),
            (On::Tool, _) | (On::Run | On::Write, Action::Shell(_)) | (On::Write, Action::Edit(_))
        )
    }

    fn commands(&self) -> &[Started] {
        self.commands
            .get_or_init(|| if let Action::Shell(line) = self.action { started::all(line) } else { Vec::new() })
    }
}

impl Rule {
    pub fn matches(&self, attempt: &Attempt, context: &dyn RuleContext) -> bool {
        let tool = attempt.tool.to_lowercase();
        if !self.tool.is_empty() && !any_word(&self.tool, &|glob| Glob::of_word(&glob.to_lowercase()).matches(&tool)) {
            return false;
        }
        let fits_context = |moves: &[String], earlier: &[Started]| self.fits_context(moves, earlier, context);
        match (self.on, attempt.action) {
            (On::Run | On::Write, Action::Shell(_)) => attempt.commands().iter().enumerate().any(|(at, command)| {
                self.command_fits(command, context) && fits_context(&folder_of(command), &attempt.commands()[..at])
            }),
            (On::Write, Action::Edit(edits)) if self.run.is_empty() => {
                edits.iter().any(|edit| self.edit_fits(edit, &[], context)) && fits_context(&[], &[])
            }
            (On::Tool, _) => self.input_fits(attempt, context) && fits_context(&[], &[]),
            _ => false,
        }
    }

    /// The file, among the agent's changes, for which this rule holds the stop.
    pub fn holds_stop<'e>(&self, changes: &'e [FileEdit], context: &dyn RuleContext) -> Option<&'e FileEdit> {
        let fitting = changes.iter().filter(|_| self.on == On::Stop).find(|edit| self.edit_fits(edit, &[], context));
        fitting.filter(|_| self.fits_context(&[], &[], context))
    }

    fn command_fits(&self, command: &Started, context: &dyn RuleContext) -> bool {
        let mut layers = command.layers().filter(|layer| self.run.is_empty() || is_any_shape(&self.run, layer));
        let fits = match self.on {
            On::Write if !self.run.is_empty() && layers.next().is_none() => false,
            On::Write => written::by(command).iter().any(|edit| self.edit_fits(edit, &folder_of(command), context)),
            _ => layers.any(|layer| self.arguments_fit(&layer, command, context)),
        };
        fits && !command.layers().any(|layer| is_any_shape(&self.unless.run, &layer))
    }

    fn arguments_fit(&self, layer: &Layer, command: &Started, context: &dyn RuleContext) -> bool {
        let is_at_path = |operand: &&str| covers(&self.path, &context.locate(&folder_of(command), operand));
        // With no shape to name the program, the text may.
        let words = if self.run.is_empty() { &command.words } else { layer.args };
        (self.path.is_empty() || layer.operands().iter().any(is_at_path))
            && self.text_fits(&format!("{}\n{}", words.join(" "), command.input.as_deref().unwrap_or_default()))
    }

    fn input_fits(&self, attempt: &Attempt, context: &dyn RuleContext) -> bool {
        let paths: Vec<_> = match attempt.action {
            Action::Read(path) => vec![path],
            Action::Edit(edits) => edits.iter().map(|edit| &edit.path).collect(),
            _ => Vec::new(),
        };
        (self.path.is_empty() || paths.iter().any(|path| covers(&self.path, &context.locate(&[], path))))
            && self.text_fits(attempt.input)
    }

    fn text_fits(&self, text: &str) -> bool {
        self.text.as_ref().is_none_or(|pattern| count(pattern, text) > 0) && !self.is_excused_by(text)
    }

    fn is_excused_by(&self, text: &str) -> bool {
        self.unless.text.as_ref().is_some_and(|pattern| count(pattern, text) > 0)
    }

    fn edit_fits(&self, edit: &FileEdit, moves: &[String], context: &dyn RuleContext) -> bool {
        let file = context.locate(moves, &edit.path);
        // What a file already holds is not the agent's doing.
        let adds = |pattern: &String| {
            let before = || count(pattern, &if edit.whole { context.text_of(&file) } else { edit.old.clone() });
            let after = count(pattern, &edit.new);
            after > 0 && after > before()
        };
        covers(&self.path, &file) && self.text.as_ref().is_none_or(adds) && !self.is_excused_by(&edit.new)
    }

    /// `earlier` are the commands before it on its line.
    fn fits_context(&self, moves: &[String], earlier: &[Started], context: &dyn RuleContext) -> bool {
        let is_named = |branch: &str| any_word(&self.branch, &|glob| Glob::of_word(glob).matches(branch));
        let is_on_branch = || match earlier.iter().rev().find_map(branch_entered) {
            Some(branch) => is_named(branch),
            None => context.is_on_branch(moves, &is_named),
        };
        let is_wanted_run = |command: &Started| command.layers().any(|layer| is_any_shape(&self.unless.ran, &layer));
        let has_run = || earlier.iter().any(is_wanted_run) || context.passed().iter().any(is_wanted_run);
        let has_changed = || context.changed().iter().any(|file| covers(&self.unless.changed, file));
        (self.branch.is_empty() || is_on_branch())
            && (self.unless.ran.is_empty() || !has_run())
            && (self.unless.changed.is_empty() || !has_changed())
    }
}

fn folder_of(command: &Started) -> Vec<String> {
    command
        .moves
        .iter()
        .cloned()
        .chain(command.layers().filter_map(|layer| layer.folder()).map(str::to_owned))
        .collect()
}

fn branch_entered(command: &Started) -> Option<&str> {
    let git = command.layers().find(|layer| layer.name == "git" && !layer.args.iter().any(|arg| arg == "--"))?;
    match git.operands()[..] {
        ["switch"] => git.args.last().map(String::as_str),
        ["checkout" | "switch", branch, ..] => Some(branch),
        _ => None,
    }
}

fn is_any_shape(shapes: &[String], layer: &Layer) -> bool {
    shapes.iter().any(|shape| Shape::parse(shape).is_ok_and(|shape| shape.matches(layer)))
}

fn count(pattern: &str, text: &str) -> usize {
    /// Each search starts anew, so counting them all would not be linear.
    const ENOUGH: usize = 200;
    regex(pattern).map_or(0, |regex| regex.find_iter(text).take(ENOUGH).count())
}

/// Whether one glob takes it in and none with `!` leaves it out. With only the latter, all else is in.
fn any_word(globs: &[String], fits: &dyn Fn(&str) -> bool) -> bool {
    let mut included = globs.iter().filter(|glob| !glob.starts_with('!')).peekable();
    let is_included = included.peek().is_none() || included.any(|glob| fits(glob));
    is_included && !globs.iter().filter_map(|glob| glob.strip_prefix('!')).any(fits)
}

/// A file outside the project is covered only by a glob that starts outside it.
fn covers(globs: &[String], file: &Location) -> bool {
    let is_all_exclusions = globs.iter().all(|glob| glob.starts_with('!'));
    let fits = |glob: &str| {
        let from_root = glob.trim_start_matches("./").trim_start_matches('/');
        let starts_outside = glob.starts_with(['/', '~']) || glob.get(1..2) == Some(":");
        file.inside.iter().any(|path| takes_in(from_root, path))
            || (starts_outside && file.whole.iter().any(|path| takes_in(glob, path)))
    };
    (file.inside.is_some() || !is_all_exclusions) && any_word(globs, &fits)
}

/// A folder's name stands for all that is in it, and `a/**` for the folder too.
fn takes_in(glob: &str, path: &str) -> bool {
    let named = glob.trim_end_matches("/**").trim_end_matches('/');
    let is_folder = named != glob || Glob::of_path(crate::text::file_name(glob)).is_plain();
    let folders = path.match_indices('/').map(|(at, _)| &path[..at]).filter(|_| is_folder);
    folders.chain([path]).any(|path| Glob::of_path(named).matches(path))
}
