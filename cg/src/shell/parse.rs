//! A shell line as the commands in it, and what its exit code says about each.

use super::syntax::{self, unquoted};
use brush_parser::ast::{
    self, CommandPrefixOrSuffixItem as Item, CompoundCommand as Compound, IoFileRedirectKind as Redirect,
};

#[derive(Clone, Default, Debug)]
pub struct Command {
    pub form: Form,
    /// The variables that are set for it alone, each as `NAME=value`.
    pub assignments: Vec<String>,
    /// Files that its output goes to.
    pub writes: Vec<Output>,
    pub heredoc: Option<String>,
    /// Its output goes through another command, which may drop some of it.
    pub piped: bool,
    /// It is in the closing `&&` chain: exit code 0 means that it succeeded, and another may be its own.
    pub decides: bool,
    pub looped: bool,
}

#[derive(Clone, Default, Debug)]
pub enum Form {
    /// A program and its arguments, without quotes.
    Simple(Vec<String>),
    /// `[[ … ]]`
    Condition,
    /// Anything could be in here.
    #[default]
    Unread,
}

#[derive(Clone, Debug)]
pub struct Output {
    pub path: String,
    pub appends: bool,
}

impl Command {
    /// How many lines a `head` or `tail` at the end of a pipeline shows.
    pub fn kept_lines(&self) -> Option<usize> {
        let Form::Simple(words) = &self.form else { return None };
        let (name, args) = words.split_first().filter(|_| !self.piped && self.writes.is_empty())?;
        let count = args.concat();
        // `tail -n +5` drops lines instead.
        let digits = count.strip_prefix("-n").or(count.strip_prefix('-')).filter(|digits| !digits.starts_with('+'))?;
        digits.parse().ok().filter(|_| matches!(name.as_str(), "head" | "tail"))
    }

    fn redirect(&mut self, redirect: &ast::IoRedirect) {
        match redirect {
            ast::IoRedirect::HereDocument(_, heredoc) => self.heredoc = Some(heredoc.doc.value.clone()),
            other => self.writes.extend(Output::of(other)),
        }
    }
}

#[derive(Default)]
pub struct Line {
    pub commands: Vec<Command>,
    /// It ends in `echo $?`, so the code that counts is in the output.
    pub echoes_code: bool,
    options: Options,
}

/// What `set` has switched on at this point of the line.
#[derive(Clone, Copy, Default)]
struct Options {
    pipefail: bool,
    errexit: bool,
}

impl Options {
    /// A flag with `-` switches an option on, and one with `+` off.
    fn set(&mut self, args: &[&str]) {
        let mut args = args.iter();
        while let Some(flags) = args.next().filter(|arg| arg.starts_with(['-', '+']) && **arg != "--") {
            let on = flags.starts_with('-');
            let named = if flags.contains('o') { args.next().copied() } else { None };
            if flags.contains('e') || named == Some("errexit") {
                self.errexit = on;
            }
            if named == Some("pipefail") {
                self.pipefail = on;
            }
        }
    }
}

/// `None` for a line that is not shell, or is beyond the limits.
pub fn parse(line: &str) -> Option<Line> {
    let mut items = syntax::items(line)?;
    let last = items.last().map(|item| item.0.to_string()).unwrap_or_default();
    let echoes_code = items.len() > 1 && last.starts_with("echo ") && last.contains("$?");
    let mut parsed = Line { echoes_code, ..Line::default() };
    if parsed.echoes_code {
        items.pop();
    }
    parsed.list(&items, &Command { decides: true, ..Command::default() });
    Some(parsed)
}

impl Line {
    /// Stands for a line that could not be parsed.
    pub fn unread() -> Line {
        Line { commands: vec![Command::default()], ..Line::default() }
    }

    /// `around` holds what the enclosing command passes down.
    fn list(&mut self, items: &[ast::CompoundListItem], around: &Command) {
        for (index, ast::CompoundListItem(chain, separator)) in items.iter().enumerate() {
            let can_end_list = index + 1 == items.len() || self.options.errexit;
            let is_awaited = matches!(separator, ast::SeparatorOperator::Sequence);
            self.chain(chain, &Command { decides: around.decides && can_end_list && is_awaited, ..around.clone() });
        }
    }

    fn chain(&mut self, chain: &ast::AndOrList, around: &Command) {
        let rest = chain.additional.iter().map(|(ast::AndOr::And(pipeline) | ast::AndOr::Or(pipeline))| pipeline);
        let last_or = chain.additional.iter().rposition(|link| matches!(link, ast::AndOr::Or(_)));
        for (place, pipeline) in std::iter::once(&chain.first).chain(rest).enumerate() {
            let is_past_alternatives = last_or.is_none_or(|or| place > or + 1);
            let pipeline_decides = around.decides && !pipeline.bang && is_past_alternatives;
            for (stage, command) in pipeline.seq.iter().enumerate() {
                let has_next_stage = stage + 1 < pipeline.seq.len();
                let decides = pipeline_decides && (!has_next_stage || self.options.pipefail);
                let piped = has_next_stage || around.piped;
                self.command(command, Command { decides, piped, looped: around.looped, ..Command::default() });
            }
        }
    }

    fn command(&mut self, command: &ast::Command, own: Command) {
        let hidden = |looped| Command { decides: false, looped, ..own.clone() };
        match command {
            ast::Command::Simple(simple) => self.simple(simple, own),
            ast::Command::Compound(Compound::BraceGroup(group), _) => self.list(&group.list.0, &own),
            ast::Command::Compound(Compound::Subshell(subshell), _) => {
                let outer = self.options;
                self.list(&subshell.list.0, &own);
                self.options = outer;
            }
            ast::Command::Compound(Compound::ForClause(clause), _) => self.list(&clause.body.list.0, &hidden(true)),
            ast::Command::Compound(Compound::WhileClause(clause) | Compound::UntilClause(clause), _) => {
                self.list(&clause.0.0, &hidden(true));
                self.list(&clause.1.list.0, &hidden(true));
            }
            ast::Command::Compound(Compound::IfClause(clause), _) => {
                let others =
                    clause.elses.iter().flatten().flat_map(|other| other.condition.iter().chain([&other.body]));
                for list in [&clause.condition, &clause.then].into_iter().chain(others) {
                    self.list(&list.0, &hidden(own.looped));
                }
            }
            ast::Command::ExtendedTest(..) => self.commands.push(Command { form: Form::Condition, ..own }),
            _ => self.commands.push(Command { form: Form::Unread, ..own }),
        }
    }

    fn simple(&mut self, simple: &ast::SimpleCommand, mut command: Command) {
        for item in simple.prefix.iter().flat_map(|prefix| &prefix.0) {
            match item {
                // `out=$(pytest)` runs a command too, with its output held back.
                Item::AssignmentWord(_, word) => {
                    command.assignments.push(unquoted(word));
                    self.inner(substituted(&word.value), &Command { piped: true, ..Command::default() });
                }
                Item::IoRedirect(redirect) => command.redirect(redirect),
                Item::Word(_) | Item::ProcessSubstitution(..) => {}
            }
        }
        let mut words = Vec::from_iter(simple.word_or_name.as_ref().map(unquoted));
        for item in simple.suffix.iter().flat_map(|suffix| &suffix.0) {
            match item {
                Item::Word(word) | Item::AssignmentWord(_, word) => words.push(unquoted(word)),
                Item::IoRedirect(redirect) => command.redirect(redirect),
                Item::ProcessSubstitution(..) => {}
            }
        }
        match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["set", ref args @ ..] => self.options.set(args),
            [.., "sh" | "bash" | "zsh" | "/bin/sh" | "/bin/bash" | "/bin/zsh", "-c" | "-lc" | "-ec", line]
                if self.inner(Some(line), &command) => {}
            _ => self.commands.push(Command { form: Form::Simple(words), ..command }),
        }
    }

    /// Adds the commands of a line that is nested in a word.
    fn inner(&mut self, line: Option<&str>, around: &Command) -> bool {
        let Some(inner) = line.and_then(parse) else { return false };
        self.commands.extend(inner.commands.into_iter().map(|command| Command {
            decides: command.decides && around.decides && !inner.echoes_code,
            piped: command.piped || around.piped,
            looped: command.looped || around.looped,
            ..command
        }));
        true
    }
}

impl Output {
    /// The file that a redirection writes.
    pub(super) fn of(redirect: &ast::IoRedirect) -> Option<Output> {
        let (word, appends) = match redirect {
            ast::IoRedirect::File(
                _,
                kind @ (Redirect::Write | Redirect::Append | Redirect::Clobber),
                ast::IoFileRedirectTarget::Filename(word),
            ) => (word, matches!(kind, Redirect::Append)),
            ast::IoRedirect::OutputAndError(word, appends) => (word, *appends),
            _ => return None,
        };
        Some(Output { path: unquoted(word), appends }).filter(|output| !is_device(&output.path))
    }
}

/// The line inside `$(…)`.
fn substituted(word: &str) -> Option<&str> {
    Some(word.split_once("$(")?.1.rsplit_once(')')?.0)
}

fn is_device(path: &str) -> bool {
    path.starts_with("/dev/") || ["nul", "$null"].iter().any(|name| path.eq_ignore_ascii_case(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether exit code 0 of the line means that its `pytest` succeeded.
    fn pytest_decides(line: &str) -> bool {
        let is_pytest = |command: &Command| matches!(&command.form, Form::Simple(words) if words[0] == "pytest");
        parse(line).unwrap().commands.into_iter().find(is_pytest).unwrap().decides
    }

    #[test]
    fn set_switches_options_on() {
        for line in [
            "set -e; pytest; ls", "set -o errexit; pytest; ls", "set -euo pipefail; pytest | tail",
            "{ set -e; }; pytest; ls",
        ] {
            assert!(pytest_decides(line), "{line}");
        }
    }

    #[test]
    fn set_switches_options_off_and_a_subshell_keeps_its_own() {
        for line in [
            "set -e; set +e; pytest; ls",
            "set -e; set +o errexit; pytest; ls",
            "set +o pipefail; pytest | tail",
            "set -o pipefail; set +o pipefail; pytest | tail",
            "(set -e; ls); pytest; ls",
            "set -- -e; pytest; ls",
        ] {
            assert!(!pytest_decides(line), "{line}");
        }
    }
}
