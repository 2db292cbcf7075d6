//! Every command that a line may start, wherever it stands and whatever wraps it.

use super::options::{self, Part};
use super::parse::Output;
use super::syntax::{self, unquoted};
use super::wrappers::{self, program_name};
use brush_parser::ast::{self, CommandPrefixOrSuffixItem as Item, CompoundCommand as Compound};

const SHELLS: &[&str] = &["sh", "bash", "zsh", "dash"];
/// Of lines inside lines, and of wrappers inside wrappers.
const MAX_DEPTH: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct Started {
    /// The program and its arguments, without quotes. Empty where there is only a redirection.
    pub words: Vec<String>,
    /// The `cd`s that lead to its folder from the line's.
    pub moves: Vec<String>,
    pub writes: Vec<Output>,
    /// What it reads, where the line spells that out.
    pub input: Option<String>,
}

/// A program and its arguments, as a wrapper hands them on.
#[derive(Clone)]
pub struct Layer<'a> {
    /// As it was typed.
    pub path: &'a str,
    /// With no folder.
    pub name: String,
    pub args: &'a [String],
}

/// None for a line that does not parse.
pub fn all(line: &str) -> Vec<Started> {
    let mut walk = Walk::default();
    walk.line(line);
    walk.found
}

impl Started {
    /// The command as typed, and then each that it wraps.
    pub fn layers(&self) -> impl Iterator<Item = Layer<'_>> {
        let inner = |outer: &Layer<'_>| wrappers::inner(&outer.name, outer.args).map(<[_]>::len);
        std::iter::successors(Layer::of(&self.words), move |outer| {
            Layer::of(&self.words[self.words.len() - inner(outer)?..])
        })
        .take(MAX_DEPTH)
    }

    /// What it prints, where the line spells that out.
    pub fn prints(&self) -> Option<String> {
        let layer = self.layers().last()?;
        match layer.name.as_str() {
            "echo" | "printf" => Some(layer.args.join(" ")),
            "cat" | "tee" => self.input.clone(),
            _ => None,
        }
    }

    /// The shell line that it is given to run.
    fn script(&self) -> Option<String> {
        self.layers().find_map(|layer| {
            let is_line_flag = |arg: &String| options::bundled(&layer.name, arg).contains('c');
            match layer.name.as_str() {
                "eval" => Some(layer.args.join(" ")),
                name if !SHELLS.contains(&name) => None,
                _ if layer.operands().is_empty() => self.input.clone(),
                _ => layer.args.iter().skip_while(|arg| !is_line_flag(arg)).nth(1).cloned(),
            }
        })
    }

    fn redirect(&mut self, redirect: &ast::IoRedirect) {
        match redirect {
            ast::IoRedirect::HereDocument(_, heredoc) => self.input = Some(heredoc.doc.value.clone()),
            ast::IoRedirect::HereString(_, word) => self.input = Some(unquoted(word)),
            other => self.writes.extend(Output::of(other)),
        }
    }
}

impl<'a> Layer<'a> {
    fn of(words: &'a [String]) -> Option<Layer<'a>> {
        let (path, args) = words.split_first()?;
        Some(Layer { path, name: program_name(path), args })
    }

    pub fn operands(&self) -> Vec<&'a str> {
        options::operands(&self.name, self.args)
    }

    /// Its own way to change folder, as in `git -C x`.
    pub fn folder(&self) -> Option<&'a str> {
        let parts = options::parts(&self.name, self.args);
        let leading = parts.iter().take_while(|(_, part)| *part != Part::Operand);
        leading
            .skip_while(|(word, _)| *word != "-C")
            .nth(1)
            .filter(|(_, part)| *part == Part::Value)
            .map(|(word, _)| *word)
    }
}

#[derive(Default)]
struct Walk {
    found: Vec<Started>,
    moves: Vec<String>,
    depth: usize,
}

impl Walk {
    fn line(&mut self, line: &str) {
        if self.depth < MAX_DEPTH {
            self.depth += 1;
            self.apart(&syntax::items(line).unwrap_or_default());
            self.depth -= 1;
        }
    }

    /// A subshell's `cd` ends with it.
    fn apart(&mut self, items: &[ast::CompoundListItem]) {
        let outer = self.moves.clone();
        self.list(items);
        self.moves = outer;
    }

    fn list(&mut self, items: &[ast::CompoundListItem]) {
        for ast::CompoundListItem(chain, _) in items {
            let rest = chain.additional.iter().map(|(ast::AndOr::And(pipeline) | ast::AndOr::Or(pipeline))| pipeline);
            for pipeline in std::iter::once(&chain.first).chain(rest) {
                let mut piped = None;
                for command in &pipeline.seq {
                    self.command(command, piped);
                    piped = self.found.last().and_then(Started::prints);
                }
            }
        }
    }

    fn command(&mut self, command: &ast::Command, input: Option<String>) {
        match command {
            ast::Command::Simple(simple) => self.simple(simple, input),
            ast::Command::Compound(compound, redirects) => {
                let start = self.found.len();
                self.compound(compound);
                let printed: Vec<_> = self.found[start..].iter().filter_map(Started::prints).collect();
                let mut whole = Started { moves: self.moves.clone(), ..Started::default() };
                redirects.iter().flat_map(|list| &list.0).for_each(|redirect| whole.redirect(redirect));
                if !whole.writes.is_empty() {
                    self.found.push(Started { input: Some(printed.join("\n")), ..whole });
                }
            }
            ast::Command::Function(function) => self.compound(&function.body.0),
            ast::Command::ExtendedTest(..) => {}
        }
    }

    fn compound(&mut self, compound: &Compound) {
        match compound {
            Compound::BraceGroup(group) => self.list(&group.list.0),
            Compound::Subshell(subshell) => self.apart(&subshell.list.0),
            Compound::ForClause(clause) => {
                clause.values.iter().flatten().for_each(|word| self.substitute(word));
                self.list(&clause.body.list.0);
            }
            Compound::ArithmeticForClause(clause) => self.list(&clause.body.list.0),
            Compound::WhileClause(clause) | Compound::UntilClause(clause) => {
                self.list(&clause.0.0);
                self.list(&clause.1.list.0);
            }
            Compound::CaseClause(clause) => {
                clause.cases.iter().flat_map(|case| &case.cmd).for_each(|list| self.list(&list.0));
            }
            Compound::IfClause(clause) => {
                let others =
                    clause.elses.iter().flatten().flat_map(|other| other.condition.iter().chain([&other.body]));
                [&clause.condition, &clause.then].into_iter().chain(others).for_each(|list| self.list(&list.0));
            }
            Compound::Arithmetic(_) | Compound::Coprocess(_) => {}
        }
    }

    fn simple(&mut self, simple: &ast::SimpleCommand, input: Option<String>) {
        let mut started = Started { moves: self.moves.clone(), input, ..Started::default() };
        simple.prefix.iter().flat_map(|prefix| &prefix.0).for_each(|item| drop(self.item(item, &mut started)));
        simple.word_or_name.iter().for_each(|word| self.substitute(word));
        started.words.extend(simple.word_or_name.as_ref().map(unquoted));
        for item in simple.suffix.iter().flat_map(|suffix| &suffix.0) {
            let word = self.item(item, &mut started);
            started.words.extend(word);
        }
        self.change_folder(&started.words);
        let script = started.script();
        self.found.push(started);
        script.iter().for_each(|line| self.line(line));
    }

    fn change_folder(&mut self, words: &[String]) {
        match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["cd", "-"] | ["popd", ..] => drop(self.moves.pop()),
            ["cd"] => self.moves.push("~/".into()),
            ["cd" | "pushd", .., folder] => self.moves.push(folder.into()),
            _ => {}
        }
    }

    /// Returns the item's word, if it is one.
    fn item(&mut self, item: &Item, started: &mut Started) -> Option<String> {
        match item {
            Item::Word(word) | Item::AssignmentWord(_, word) => {
                self.substitute(word);
                return Some(unquoted(word));
            }
            Item::IoRedirect(redirect) => started.redirect(redirect),
            Item::ProcessSubstitution(_, subshell) => self.apart(&subshell.list.0),
        }
        None
    }

    fn substitute(&mut self, word: &ast::Word) {
        syntax::substitutions(&word.value).iter().for_each(|line| self.line(line));
    }
}
