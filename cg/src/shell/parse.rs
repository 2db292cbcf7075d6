//! A shell line as the commands in it, and what its exit code says about each.

use brush_parser::ast::{
    self, CommandPrefixOrSuffixItem as Item, CompoundCommand as Compound, IoFileRedirectKind as Redirect,
};

const MAX_BYTES: usize = 64 * 1024;
/// The parser recurses, and backtracks at every level.
const MAX_NESTING: usize = 10;

#[derive(Clone, Default, Debug)]
pub struct Command {
    pub words: Vec<String>,
    /// Files that its output goes to, and whether each is appended to.
    pub writes: Vec<(String, bool)>,
    pub heredoc: Option<String>,
    /// Its output goes through another command, which may drop some of it.
    pub piped: bool,
    /// It is in the closing `&&` chain: exit code 0 means that it succeeded, and another may be its own.
    pub decides: bool,
    pub looped: bool,
}

impl Command {
    /// How many lines a `head` or `tail` at the end of a pipeline shows.
    pub fn kept_lines(&self) -> Option<usize> {
        let (name, args) = self.words.split_first().filter(|_| !self.piped && self.writes.is_empty())?;
        let count = args.concat();
        // `tail -n +5` drops lines instead.
        let digits = count.strip_prefix("-n").or(count.strip_prefix('-')).filter(|digits| !digits.starts_with('+'))?;
        digits.parse().ok().filter(|_| matches!(name.as_str(), "head" | "tail"))
    }
}

#[derive(Default)]
pub struct Line {
    pub commands: Vec<Command>,
    /// It ends in `echo $?`, so the code that counts is in the output.
    pub echoes_code: bool,
    pipefail: bool,
    errexit: bool,
}

/// `None` for a line that is not shell, or is beyond the limits.
pub fn parse(line: &str) -> Option<Line> {
    // The parser panics on a file descriptor that overflows, as in `99999999999>x`.
    let overflows = |before: &str| before.bytes().rev().take_while(u8::is_ascii_digit).count() > 9;
    if line.len() > MAX_BYTES || nesting(line) > MAX_NESTING || line.split(['<', '>']).rev().skip(1).any(overflows) {
        return None;
    }
    let parse = || brush_parser::Parser::new(line.as_bytes(), &brush_parser::ParserOptions::default()).parse_program();
    let program = std::panic::catch_unwind(parse).ok()?.ok()?;
    let mut items: Vec<_> = program.complete_commands.into_iter().flat_map(|list| list.0).collect();
    let last = items.last().map(|item| item.0.to_string()).unwrap_or_default();
    let mut parsed =
        Line { echoes_code: items.len() > 1 && last.starts_with("echo ") && last.contains("$?"), ..Line::default() };
    if parsed.echoes_code {
        items.pop();
    }
    parsed.list(&items, &Command { decides: true, ..Command::default() });
    Some(parsed)
}

fn nesting(line: &str) -> usize {
    let (mut depth, mut deepest) = (0usize, 0);
    for word in line.split_inclusive(|c: char| !c.is_ascii_alphabetic()) {
        let keyword = word.trim_end_matches(|c: char| !c.is_ascii_alphabetic());
        let opens =
            usize::from(word.ends_with(['(', '{', '['])) + usize::from(matches!(keyword, "then" | "do" | "case"));
        let closes =
            usize::from(word.ends_with([')', '}', ']'])) + usize::from(matches!(keyword, "fi" | "done" | "esac"));
        depth = (depth + opens).saturating_sub(closes);
        deepest = deepest.max(depth);
    }
    deepest
}

impl Line {
    /// `around` holds what the enclosing command passes down.
    fn list(&mut self, items: &[ast::CompoundListItem], around: &Command) {
        for (index, ast::CompoundListItem(chain, separator)) in items.iter().enumerate() {
            let counts =
                (index + 1 == items.len() || self.errexit) && matches!(separator, ast::SeparatorOperator::Sequence);
            let rest = chain.additional.iter().map(|link| match link {
                ast::AndOr::And(pipeline) | ast::AndOr::Or(pipeline) => pipeline,
            });
            let last_or = chain.additional.iter().rposition(|link| matches!(link, ast::AndOr::Or(_)));
            for (place, pipeline) in std::iter::once(&chain.first).chain(rest).enumerate() {
                let decides = around.decides && counts && !pipeline.bang && last_or.is_none_or(|or| place > or + 1);
                for (stage, command) in pipeline.seq.iter().enumerate() {
                    let piped = stage + 1 < pipeline.seq.len();
                    let decides = decides && (!piped || self.pipefail);
                    self.command(
                        command,
                        Command { decides, piped: piped || around.piped, looped: around.looped, ..Command::default() },
                    );
                }
            }
        }
    }

    fn command(&mut self, command: &ast::Command, mut own: Command) {
        let hidden = |looped| Command { decides: false, looped, ..own.clone() };
        match command {
            ast::Command::Simple(simple) => {
                let before = simple
                    .prefix
                    .iter()
                    .flat_map(|prefix| &prefix.0)
                    .filter(|item| matches!(item, Item::IoRedirect(_)));
                own.words.extend(simple.word_or_name.as_ref().map(unquoted));
                for item in before.chain(simple.suffix.iter().flat_map(|suffix| &suffix.0)) {
                    match item {
                        Item::Word(word) | Item::AssignmentWord(_, word) => own.words.push(unquoted(word)),
                        Item::IoRedirect(redirect) => own.redirect(redirect),
                        Item::ProcessSubstitution(..) => {}
                    }
                }
                // `out=$(pytest)` runs a command too, with its output held back.
                for item in simple.prefix.iter().flat_map(|prefix| &prefix.0) {
                    if let Item::AssignmentWord(_, word) = item {
                        self.inner(
                            word.value
                                .split_once("$(")
                                .and_then(|(_, rest)| rest.rsplit_once(')'))
                                .map(|(line, _)| line),
                            &Command { piped: true, ..Command::default() },
                        );
                    }
                }
                self.simple(own);
            }
            ast::Command::Compound(
                Compound::Subshell(ast::SubshellCommand { list, .. })
                | Compound::BraceGroup(ast::BraceGroupCommand { list, .. }),
                _,
            ) => {
                self.list(&list.0, &own);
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
            ast::Command::ExtendedTest(..) => self.commands.push(Command { words: vec!["test".into()], ..own }),
            // Anything could be in here.
            _ => self.commands.push(Command { words: vec!["script".into()], ..own }),
        }
    }

    fn simple(&mut self, command: Command) {
        match command.words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["set", ref options @ ..] => {
                self.pipefail |= options.contains(&"pipefail");
                self.errexit |= options.iter().any(|option| option.starts_with('-') && option.contains('e'));
            }
            [.., "sh" | "bash" | "zsh" | "/bin/sh" | "/bin/bash" | "/bin/zsh", "-c" | "-lc" | "-ec", line]
                if self.inner(Some(line), &command) => {}
            _ => self.commands.push(command),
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

impl Command {
    fn redirect(&mut self, redirect: &ast::IoRedirect) {
        match redirect {
            ast::IoRedirect::File(
                _,
                kind @ (Redirect::Write | Redirect::Append | Redirect::Clobber),
                ast::IoFileRedirectTarget::Filename(word),
            ) => {
                self.writes.push((unquoted(word), matches!(kind, Redirect::Append)));
            }
            ast::IoRedirect::OutputAndError(word, append) => self.writes.push((unquoted(word), *append)),
            ast::IoRedirect::HereDocument(_, heredoc) => self.heredoc = Some(heredoc.doc.value.clone()),
            _ => {}
        }
        self.writes.retain(|(path, _)| !path.starts_with("/dev/"));
    }
}

fn unquoted(word: &ast::Word) -> String {
    shlex::split(&word.value)
        .filter(|parts| parts.len() == 1)
        .and_then(|mut parts| parts.pop())
        .unwrap_or_else(|| word.value.clone())
}
