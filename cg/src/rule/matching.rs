//! Whether a rule is about a call, or about a stop.

use super::attempt::{Attempt, Site};
use super::context::{Head, Location, RuleContext};
use super::read::regex;
use super::{On, Rule, targets, written};
use crate::glob::Glob;
use crate::shell::form::Form;
use crate::shell::shape::Shape;
use crate::shell::started::Started;
use crate::step::{Action, FileEdit};
use std::borrow::Cow;
use std::path::Path;

impl Rule {
    /// Where the call breaks it, if it does. Of several places, the nearest to the project.
    pub fn site_of_breach(&self, attempt: &Attempt) -> Option<Site> {
        let context = attempt.context;
        let tool = attempt.tool.to_lowercase();
        if !self.tool.is_empty() && !any_word(&self.tool, &|glob| Glob::of_word(&glob.to_lowercase()).matches(&tool)) {
            return None;
        }
        let site = match (self.on, attempt.action) {
            (On::Run | On::Write, Action::Shell(_)) => {
                let commands = attempt.commands();
                let is_unexcused = |at: &usize| !self.is_excused_by_runs(&commands[..*at], context);
                let site = |at| self.site_of_command(attempt, at).filter(|_| is_unexcused(&at));
                return (0..commands.len()).filter_map(site).max().filter(|_| !self.is_excused_by_changes(context));
            }
            (On::Write, Action::Edit(edits)) if self.run.is_empty() => {
                edits.iter().any(|edit| self.is_broken_by(edit, context)).then_some(Site::Project)
            }
            (On::Tool, _) => {
                let is_on_branch = || self.is_on_branch_at(&context.resolve(&[], "."), context);
                let site = if self.path.is_empty() { Site::Outside } else { Site::Project };
                (self.input_fits(attempt) && is_on_branch()).then_some(site)
            }
            _ => None,
        };
        site.filter(|_| !self.is_excused(context))
    }

    /// The file, among the agent's changes, for which this rule holds the stop.
    pub fn holds_stop<'e>(&self, changes: &'e [FileEdit], context: &dyn RuleContext) -> Option<&'e FileEdit> {
        let fitting = changes.iter().filter(|_| self.on == On::Stop).find(|edit| self.is_broken_by(edit, context));
        fitting.filter(|_| !self.is_excused(context))
    }

    fn site_of_command(&self, attempt: &Attempt, at: usize) -> Option<Site> {
        let (command, context) = (&attempt.commands()[at], attempt.context);
        let folder = || context.resolve(&command.folder(), ".");
        let checkout = || attempt.checkout_of_folder(at, &folder());
        let whole = |form| match targets::may_be_incomplete(form).then(checkout).flatten() {
            Some(checkout) => Cow::Owned(targets::completed(form, &folder(), &checkout, context)),
            None => Cow::Borrowed(form),
        };
        let forms: Vec<_> = command.forms.iter().map(whole).collect();
        let mut named = forms.iter().filter(|form| self.run.is_empty() || is_any_shape(&self.run, form));
        let fits = match self.on {
            On::Write if !self.run.is_empty() && named.next().is_none() => false,
            On::Write => written::by(command).iter().any(|edit| {
                let file = context.resolve(&command.folder(), &edit.path);
                self.edit_fits(edit, &file, context)
                    && self.is_on(|| Vec::from_iter(attempt.checkout(at, &file).map(|there| there.head)))
            }),
            _ => {
                let acted_on = || Some(targets::branches(command.forms.last()?, &checkout()?, context));
                named.any(|form| self.arguments_fit(form, command, context))
                    && self.is_on(|| acted_on().unwrap_or_default())
            }
        };
        // A path says by itself whose file it is.
        let site = || {
            if self.on == On::Write || !self.path.is_empty() { Site::Project } else { Site::of(checkout().as_ref()) }
        };
        (fits && !forms.iter().any(|form| is_any_shape(&self.unless.run, form))).then(site)
    }

    fn arguments_fit(&self, form: &Form, command: &Started, context: &dyn RuleContext) -> bool {
        let is_at_path = |operand: &&str| self.covers(&context.locate(&context.resolve(&command.folder(), operand)));
        // With no shape to name the program, the text may.
        let words = if self.run.is_empty() { &command.words } else { &form.args };
        (self.path.is_empty() || form.paths_named().iter().any(is_at_path))
            && self.text_fits(&format!("{}\n{}", words.join(" "), command.input.as_deref().unwrap_or_default()))
    }

    fn input_fits(&self, Attempt { action, input, context, .. }: &Attempt) -> bool {
        let paths: Vec<_> = match action {
            Action::Read(path) => vec![path],
            Action::Edit(edits) => edits.iter().map(|edit| &edit.path).collect(),
            _ => Vec::new(),
        };
        (self.path.is_empty() || paths.iter().any(|path| self.covers(&context.locate(&context.resolve(&[], path)))))
            && self.text_fits(input)
    }

    fn text_fits(&self, text: &str) -> bool {
        self.text.as_ref().is_none_or(|pattern| count(pattern, text) > 0) && !self.is_excused_by(text)
    }

    pub(super) fn is_excused_by(&self, text: &str) -> bool {
        self.unless.text.as_ref().is_some_and(|pattern| count(pattern, text) > 0)
    }

    fn is_broken_by(&self, edit: &FileEdit, context: &dyn RuleContext) -> bool {
        let file = context.resolve(&[], &edit.path);
        self.edit_fits(edit, &file, context) && self.is_on_branch_at(&file, context)
    }

    pub(super) fn edit_fits(&self, edit: &FileEdit, file: &Path, context: &dyn RuleContext) -> bool {
        // What a file already holds is not the agent's doing.
        let adds = |pattern: &String| {
            let before = || count(pattern, &if edit.whole { context.text_of(file) } else { edit.old.clone() });
            let after = count(pattern, &edit.new);
            after > 0 && after > before()
        };
        self.covers(&context.locate(file)) && self.text.as_ref().is_none_or(adds) && !self.is_excused_by(&edit.new)
    }

    pub(super) fn covers(&self, file: &Location) -> bool {
        covers(&self.path, file)
    }

    pub(super) fn is_on_branch_at(&self, path: &Path, context: &dyn RuleContext) -> bool {
        self.is_on(|| Vec::from_iter(context.checkout(path).map(|checkout| checkout.head)))
    }

    /// Whether one of these is a branch that it names, if it names any.
    fn is_on(&self, heads: impl FnOnce() -> Vec<Head>) -> bool {
        let is_named = |head: &Head| match head {
            Head::On(branch) => any_word(&self.branch, &|glob| Glob::of_word(glob).matches(branch)),
            Head::Unknown => false,
            Head::Any => true,
        };
        self.branch.is_empty() || heads().iter().any(is_named)
    }

    pub fn is_excused(&self, context: &dyn RuleContext) -> bool {
        self.is_excused_by_runs(&[], context) || self.is_excused_by_changes(context)
    }

    /// `earlier` are the commands before it on its line.
    fn is_excused_by_runs(&self, earlier: &[Started], context: &dyn RuleContext) -> bool {
        let is_wanted = |command: &Started| command.forms.iter().any(|form| is_any_shape(&self.unless.ran, form));
        !self.unless.ran.is_empty() && (earlier.iter().any(is_wanted) || context.passed().iter().any(is_wanted))
    }

    fn is_excused_by_changes(&self, context: &dyn RuleContext) -> bool {
        !self.unless.changed.is_empty() && context.changed().iter().any(|file| covers(&self.unless.changed, file))
    }
}

fn is_any_shape(shapes: &[String], form: &Form) -> bool {
    shapes.iter().any(|shape| Shape::parse(shape).is_ok_and(|shape| shape.matches(form)))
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
