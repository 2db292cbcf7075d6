//! Every command that a line may start, wherever it stands and whatever wraps it.

use super::form::Form;
use super::parse::Output;
use super::syntax::{self, unquoted};
use super::variables::Variables;
use brush_parser::ast::{self, CommandPrefixOrSuffixItem as Item, CompoundCommand as Compound};
use std::rc::Rc;

/// Of lines inside lines.
const MAX_DEPTH: usize = 8;
/// Past this many commands a loop's body is read once, and a function's no more.
const MOST_REPEATED: usize = 256;

#[derive(Clone, Default)]
pub struct Started {
    /// The program and its arguments, without quotes. Empty where there is only a redirection.
    pub words: Vec<String>,
    /// The command as typed, and then each that it wraps.
    pub forms: Vec<Form>,
    /// The `cd`s that lead to its folder from the line's.
    pub moves: Vec<String>,
    pub writes: Vec<Output>,
    /// What it reads, where the line spells that out.
    pub input: Option<String>,
    /// The outermost first.
    pub conditions: Vec<Condition>,
}

/// It runs only if an earlier command has ended so, as after `&&` or `||`.
#[derive(Clone, Copy)]
pub struct Condition {
    /// That command's place among those of the line.
    pub of: usize,
    pub has_succeeded: bool,
}

/// None for a line that does not parse.
pub fn all(line: &str) -> Vec<Started> {
    let mut walk = Walk::default();
    walk.line(line);
    walk.found
}

impl Started {
    /// The steps to the folder in which it acts: its `cd`s, and then its own, as in `git -C x`.
    pub fn folder(&self) -> Vec<String> {
        self.moves.iter().cloned().chain(self.forms.iter().flat_map(Form::folders).map(str::to_owned)).collect()
    }

    /// What it prints, where the line spells that out.
    pub fn prints(&self) -> Option<String> {
        let form = self.forms.last()?;
        match form.name.as_str() {
            "echo" | "printf" => Some(form.args.join(" ")),
            "cat" | "tee" => self.input.clone(),
            _ => None,
        }
    }

    /// The shell line that it is given to run.
    fn script(&self) -> Option<String> {
        let runs = |form: &&Form| !form.has("--help");
        self.forms
            .iter()
            .filter(runs)
            .find_map(|form| form.line.clone().or(self.input.clone().filter(|_| form.runs_input)))
    }

    fn redirect(&mut self, redirect: &ast::IoRedirect) {
        match redirect {
            ast::IoRedirect::HereDocument(_, heredoc) => self.input = Some(heredoc.doc.value.clone()),
            ast::IoRedirect::HereString(_, word) => self.input = Some(unquoted(word)),
            other => self.writes.extend(Output::of(other)),
        }
    }
}

#[derive(Default)]
struct Walk {
    found: Vec<Started>,
    shell: Shell,
    conditions: Vec<Condition>,
    depth: usize,
}

/// What ends with a subshell.
#[derive(Clone, Default)]
struct Shell {
    moves: Vec<String>,
    /// Where `cd -` leads.
    previous: Vec<String>,
    /// Where each `popd` leads.
    pushed: Vec<Vec<String>>,
    variables: Variables,
    functions: Vec<Rc<ast::FunctionDefinition>>,
}

impl Shell {
    fn change_folder(&mut self, form: &Form) {
        let mut moves = self.moves.clone();
        match (form.name.as_str(), form.operands().last().copied()) {
            ("cd", Some("-")) => moves.clone_from(&self.previous),
            ("cd", folder) => moves.push(folder.unwrap_or("~/").into()),
            ("pushd", Some(folder)) => {
                self.pushed.push(moves.clone());
                moves.push(folder.into());
            }
            ("popd", _) => moves = self.pushed.pop().unwrap_or(moves),
            _ => return,
        }
        self.previous = std::mem::replace(&mut self.moves, moves);
    }
}

impl Walk {
    fn line(&mut self, line: &str) {
        if self.depth < MAX_DEPTH {
            self.depth += 1;
            self.apart(|walk| walk.list(&syntax::items(line).unwrap_or_default()));
            self.depth -= 1;
        }
    }

    /// In a subshell.
    fn apart(&mut self, work: impl FnOnce(&mut Walk)) {
        let outer = self.shell.clone();
        work(self);
        self.shell = outer;
    }

    fn list(&mut self, items: &[ast::CompoundListItem]) {
        for ast::CompoundListItem(chain, separator) in items {
            match separator {
                ast::SeparatorOperator::Sequence => self.chain(chain),
                ast::SeparatorOperator::Async => self.apart(|walk| walk.chain(chain)),
            }
        }
    }

    fn chain(&mut self, chain: &ast::AndOrList) {
        let outer = self.conditions.len();
        let mut last = self.pipeline(&chain.first);
        for link @ (ast::AndOr::And(pipeline) | ast::AndOr::Or(pipeline)) in &chain.additional {
            let has_succeeded = matches!(link, ast::AndOr::And(_));
            self.conditions.extend(last.map(|of| Condition { of, has_succeeded }));
            last = self.pipeline(pipeline);
            self.conditions.truncate(outer);
        }
    }

    /// Returns the place of the command whose status it has, if it has one's.
    fn pipeline(&mut self, pipeline: &ast::Pipeline) -> Option<usize> {
        let start = self.found.len();
        if let [command] = &pipeline.seq[..] {
            self.command(command, None);
        } else {
            let mut piped = None;
            for command in &pipeline.seq {
                self.apart(|walk| walk.command(command, piped));
                piped = self.found.last().and_then(Started::prints);
            }
        }
        (!pipeline.bang && self.found.len() > start).then(|| self.found.len() - 1)
    }

    fn here(&self) -> Started {
        Started { moves: self.shell.moves.clone(), conditions: self.conditions.clone(), ..Started::default() }
    }

    fn command(&mut self, command: &ast::Command, input: Option<String>) {
        match command {
            ast::Command::Simple(simple) => self.simple(simple, input),
            ast::Command::Compound(compound, redirects) => {
                let start = self.found.len();
                self.compound(compound);
                let printed: Vec<_> = self.found[start..].iter().filter_map(Started::prints).collect();
                let mut whole = self.here();
                redirects.iter().flat_map(|list| &list.0).for_each(|redirect| whole.redirect(redirect));
                if !whole.writes.is_empty() {
                    self.found.push(Started { input: Some(printed.join("\n")), ..whole });
                }
            }
            ast::Command::Function(function) => self.shell.functions.push(Rc::new(function.clone())),
            ast::Command::ExtendedTest(..) => {}
        }
    }

    fn compound(&mut self, compound: &Compound) {
        match compound {
            Compound::BraceGroup(group) => self.list(&group.list.0),
            Compound::Subshell(subshell) => self.apart(|walk| walk.list(&subshell.list.0)),
            Compound::ForClause(clause) => self.for_each(clause),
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

    fn for_each(&mut self, clause: &ast::ForClauseCommand) {
        let values: Vec<_> = clause.values.iter().flatten().flat_map(|word| self.words(word)).collect();
        let mut is_all_read = !values.is_empty();
        for value in &values {
            is_all_read = self.found.len() < MOST_REPEATED;
            if !is_all_read {
                break;
            }
            self.shell.variables.set(&clause.variable_name, value);
            self.list(&clause.body.list.0);
        }
        self.shell.variables.forget(&clause.variable_name);
        if !is_all_read {
            self.list(&clause.body.list.0);
        }
    }

    /// Runs the function that a command calls, or hands to another, as in `trap clean_up EXIT`.
    fn call_function(&mut self, words: &[String]) {
        let function = self.shell.functions.iter().rev().find_map(|function| {
            Some((
                words
                    .iter()
                    .take(if words[0] == "trap" { 2 } else { 1 })
                    .position(|word| *word == function.fname.value)?,
                function.clone(),
            ))
        });
        let Some((at, function)) = function.filter(|_| self.depth < MAX_DEPTH && self.found.len() < MOST_REPEATED)
        else {
            return;
        };
        let outer = std::mem::replace(&mut self.shell.variables.arguments, words[at + 1..].to_vec());
        self.depth += 1;
        self.compound(&function.body.0);
        self.depth -= 1;
        self.shell.variables.arguments = outer;
    }

    fn simple(&mut self, simple: &ast::SimpleCommand, input: Option<String>) {
        let mut started = Started { input, ..self.here() };
        let prefix = simple.prefix.iter().flat_map(|prefix| &prefix.0);
        let assignments: Vec<_> = prefix.flat_map(|item| self.item(item, &mut started)).collect();
        started.words = simple.word_or_name.iter().flat_map(|word| self.words(word)).collect();
        for item in simple.suffix.iter().flat_map(|suffix| &suffix.0) {
            let words = self.item(item, &mut started);
            started.words.extend(words);
        }
        started.writes.iter_mut().for_each(|output| output.path = self.shell.variables.expand(&output.path));
        started.forms = Form::all(&started.words);
        if started.forms.last().is_some_and(|form| form.name == "git") {
            let named = assignments.iter().chain(&started.words).find_map(|word| word.strip_prefix("GIT_DIR="));
            started.moves.extend(named.or(self.shell.variables.get("GIT_DIR")).map(str::to_owned));
        }
        self.shell.variables.note(&assignments, &started.words);
        started.forms.last().into_iter().for_each(|form| self.shell.change_folder(form));
        let script = started.script().map(|line| (line, started.folder()));
        let words = started.words.clone();
        self.found.push(started);
        if !words.is_empty() {
            self.call_function(&words);
        }
        if let Some((line, folder)) = script {
            self.apart(|walk| {
                walk.shell.moves = folder;
                walk.line(&line);
            });
        }
    }

    /// Returns the item's words, if it is one.
    fn item(&mut self, item: &Item, started: &mut Started) -> Vec<String> {
        match item {
            Item::Word(word) => return self.words(word),
            Item::AssignmentWord(_, word) => return vec![self.words(word).join(" ")],
            Item::IoRedirect(redirect) => started.redirect(redirect),
            Item::ProcessSubstitution(_, subshell) => self.apart(|walk| walk.list(&subshell.list.0)),
        }
        Vec::new()
    }

    fn words(&mut self, word: &ast::Word) -> Vec<String> {
        self.substitute(word);
        self.shell.variables.words(word)
    }

    fn substitute(&mut self, word: &ast::Word) {
        syntax::substitutions(&word.value).iter().for_each(|line| self.line(line));
    }
}
