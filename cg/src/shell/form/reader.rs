//! Reads a program's arguments as it would: its command, its flags and their values, its operands, and what it starts.

use super::flags::{self, Known};
use super::{Flag, Form, Operand, unknown};
use crate::shell::programs::{self, Command, Mark, Program, Takes, is_one_of};

/// What a wrapper starts.
pub(super) enum Inner<'a> {
    Command(&'a [String]),
    /// The same program, with these arguments.
    Again(&'a [String]),
}

/// A word that names a command.
struct Step<'a> {
    word: &'a str,
    command: Command,
    /// Its place among the arguments. `None` if the program's name implies it.
    at: Option<usize>,
}

struct Reader<'a, 's> {
    form: Form,
    args: &'a [String],
    root: Option<Command>,
    steps: &'s [Step<'a>],
    /// What it does when no word names a command, as `yarn` installs.
    default: Option<Command>,
    is_after_dashes: bool,
    /// The words from here on are another program's.
    is_handing_on: bool,
    /// The last word was a flag that may take this one.
    follows_unknown_flag: bool,
    inner: Option<Inner<'a>>,
}

pub(super) fn read(bare: Form, args: &[String]) -> (Form, Option<Inner<'_>>) {
    let start = bare.program.and_then(|program| step(program, &[], program.start?, None));
    let mut steps = Vec::from_iter(start);
    let mut default = None;
    // A flag may stand before the command that has it, so each new word of the command starts the reading anew.
    loop {
        let mut reader = Reader::new(bare.clone(), args, &steps, default);
        if let Some(next) = reader.read_until_command() {
            steps.push(next);
        } else if let Some(found) = reader.default_command().filter(|_| default.is_none()) {
            default = Some(found);
        } else {
            return reader.finish();
        }
    }
}

/// The command that `word` names after these steps.
fn step<'a>(program: Program, steps: &[Step<'a>], word: &'a str, at: Option<usize>) -> Option<Step<'a>> {
    let named = |word: &'a str| {
        let typed: Vec<_> = steps.iter().map(|step| step.word).chain([word]).collect();
        program.commands().find(|command| command.has_path(&typed)).map(|command| Step { word, command, at })
    };
    let abbreviated = || {
        let names = program.commands().filter_map(|command| command.paths().next()?.next()?.split('|').next());
        let mut fitting = names.filter(|name| name.starts_with(word));
        fitting.next().filter(|_| fitting.next().is_none())
    };
    let may_abbreviate = steps.is_empty() && program.root().is(Mark::AbbreviatesCommands);
    if matches!(word, "." | "*" | "") {
        None
    } else {
        named(word).or_else(|| named(may_abbreviate.then(abbreviated)??))
    }
}

impl<'a, 's> Reader<'a, 's> {
    fn new(form: Form, args: &'a [String], steps: &'s [Step<'a>], default: Option<Command>) -> Self {
        let root = form.program.map(Program::root);
        let (is_after_dashes, is_handing_on, follows_unknown_flag) = (false, false, false);
        Reader { form, args, root, steps, default, is_after_dashes, is_handing_on, follows_unknown_flag, inner: None }
    }

    /// Reads all the arguments, unless one is a further word of the command.
    fn read_until_command(&mut self) -> Option<Step<'a>> {
        let mut at = 0;
        while let Some(word) = self.args.get(at) {
            let is_doubtful = std::mem::take(&mut self.follows_unknown_flag);
            if self.steps.iter().any(|step| step.at == Some(at)) {
                self.form.operands.clear();
            } else if self.is_flag(word) {
                at += self.flag(at);
            } else if let Some(next) = self.next_step(at) {
                return Some(next);
            } else {
                self.operand(at, is_doubtful && (self.root.is_none() || self.is_handing_on || looks_like_value(word)));
            }
            at += 1;
        }
        None
    }

    fn next_step(&self, at: usize) -> Option<Step<'a>> {
        let is_past_steps = self.steps.iter().all(|step| step.at.is_none_or(|place| place < at));
        let may_be = is_past_steps && self.default.is_none() && !self.is_after_dashes && self.own_operands() == 0;
        step(self.form.program.filter(|_| may_be && !self.is_handing_on)?, self.steps, &self.args[at], Some(at))
    }

    fn default_command(&self) -> Option<Command> {
        let end = if self.own_operands() == 0 || self.is_after_dashes && !self.steps.is_empty() { "." } else { "*" };
        let only_asks = self.form.operands.is_empty() && self.form.has("--version");
        let typed: Vec<_> = self.steps.iter().map(|step| step.word).chain([end]).collect();
        self.form.program.filter(|_| !only_asks)?.commands().find(|command| command.has_path(&typed))
    }

    fn is_flag(&self, word: &str) -> bool {
        let name = word.split('=').next().unwrap_or(word);
        let is_shaped = name.len() > 1 && name.starts_with('-');
        // `-m"two words"` is a flag and its value, but `'--no-verify is banned'` is only text.
        let is_text = name.contains(char::is_whitespace)
            && !name.get(..2).is_some_and(|short| self.commands().any(|command| command.flag(short).is_some()));
        let is_toolchain = word.starts_with('+') && self.is(self.root, Mark::Toolchain) && self.form.flags.is_empty();
        (is_toolchain || (is_shaped && !is_text)) && !(self.is_after_dashes && self.is(self.root, Mark::EndsFlags))
    }

    /// Returns how many more words it has taken.
    fn flag(&mut self, at: usize) -> usize {
        let word = &self.args[at];
        let known = self.known(at);
        let mut flags =
            if word.starts_with('+') { vec![flags::flag(word, word, None, None)] } else { known.read(word) };
        let (mut taken, is_handed_on) = (0, self.is_handing_on || self.is_after_dashes);
        if let Some(last) = flags.last_mut() {
            match last.takes {
                Some(Takes::Command) if last.value.is_none() => self.hand_on(Inner::Command(&self.args[at + 1..])),
                Some(Takes::Value | Takes::Operand | Takes::Folder | Takes::Line) if last.value.is_none() => {
                    last.value = self.args.get(at + 1).cloned();
                    taken = 1;
                }
                None => self.follows_unknown_flag = !word.contains('=') && word != "--" && !word.starts_with('+'),
                _ => {}
            }
            match (last.takes, &last.value) {
                (Some(Takes::Line), line) => self.form.line.clone_from(line),
                (Some(Takes::Operand), Some(word)) => self.form.operands.insert(0, Operand::of(word)),
                _ => {}
            }
        }
        self.is_after_dashes |= word == "--";
        for flag in flags {
            let undone = known.opposite(&flag);
            self.form.flags.retain(|earlier| undone.as_ref().is_none_or(|undone| !earlier.is(undone)));
            self.form.flags.push(Flag { is_handed_on, hidden_after: self.hidden_after(&flag, at), ..flag });
        }
        taken
    }

    fn known(&self, at: usize) -> Known {
        if self.is_handing_on || self.is_after_dashes {
            return Known { root: self.root, commands: Vec::new() };
        }
        let (passed, ahead) = self.steps.split_at(self.steps_before(at));
        let passed = self.root.into_iter().chain(passed.iter().map(|step| step.command)).rev().enumerate();
        let is_in_force = |(distance, command): &(usize, Command)| {
            !command.is(Mark::Before) || (*distance == 0 && self.own_operands() == 0)
        };
        let passed = passed.filter(is_in_force).map(|(_, command)| command);
        let commands = passed.chain(ahead.iter().map(|step| step.command)).chain(self.default).collect();
        Known { root: self.root, commands }
    }

    /// `git -c` is not `git switch -c`.
    fn hidden_after(&self, flag: &Flag, at: usize) -> Option<usize> {
        let passed = self.steps_before(at);
        let is_other = |own: programs::Flag| !own.spellings().eq(flag.spellings.iter().map(String::as_str));
        let has_other = |step: &Step| flag.spellings.iter().filter_map(|one| step.command.flag(one)).any(is_other);
        let typed = self.steps[..passed].iter().filter(|step| step.at.is_some()).count();
        self.steps[passed..].iter().any(has_other).then_some(typed)
    }

    fn operand(&mut self, at: usize, is_doubtful: bool) {
        let word = &self.args[at];
        let own = self.entry().filter(|_| !self.is_handing_on && self.steps_before(at) == self.steps.len());
        let own_words = usize::from(self.is(own, Mark::Word));
        // As in `env A=1 CMD` and `nice --unknown 5 CMD`.
        let is_setting = self.is(own, Mark::Command)
            && (word.contains('=') || (is_doubtful && word.starts_with(|c: char| c.is_ascii_digit())));
        let starts = |mark| self.is(own, mark) && self.own_operands() == own_words;
        // `yarn prisma` runs the script of that name, or else the program.
        let may_name_program = self.default.is_some() && self.is(own, Mark::Rest) && !is_doubtful;
        if self.is(own, Mark::Shell) && self.form.has("-c") {
            self.hand_on_line(word.clone());
        } else if starts(Mark::Line) {
            self.hand_on_line(self.args[at..].join(" "));
        } else if starts(Mark::Again) {
            self.hand_on(Inner::Again(&self.args[at..]));
        } else if may_name_program || (starts(Mark::Command) && !is_setting) {
            self.hand_on(Inner::Command(&self.args[at..]));
        }
        let is_doubtful = is_doubtful || (is_setting && !self.is_handing_on);
        self.form.operands.push(Operand { is_doubtful, ..Operand::of(word) });
        self.is_handing_on |= self.is(own, Mark::Rest) && self.own_operands() >= own_words;
    }

    fn hand_on_line(&mut self, line: String) {
        self.form.line = Some(line);
        self.is_handing_on = true;
    }

    fn hand_on(&mut self, inner: Inner<'a>) {
        self.inner = Some(inner);
        self.is_handing_on = true;
    }

    fn finish(self) -> (Form, Option<Inner<'a>>) {
        let entry = self.entry();
        let runs_input = self.is(entry, Mark::Shell) && self.form.operands.is_empty() && !self.form.has("--help");
        let Reader { mut form, inner, args, .. } = self;
        let inner = if form.program.is_some() { inner } else { unknown::inner(&form, args).map(Inner::Command) };
        form.entry = entry;
        form.runs_input = runs_input;
        form.command = entry.map(Command::name).unwrap_or_default();
        form.paths = entry.map_or_else(|| vec![Vec::new()], |entry| paths(entry, &form));
        (form, inner)
    }

    fn entry(&self) -> Option<Command> {
        self.default.or(self.steps.last().map(|step| step.command)).or(self.root)
    }

    fn commands(&self) -> impl Iterator<Item = Command> {
        self.root.into_iter().chain(self.steps.iter().map(|step| step.command))
    }

    fn steps_before(&self, at: usize) -> usize {
        self.steps.iter().take_while(|step| step.at.is_none_or(|place| place < at)).count()
    }

    fn own_operands(&self) -> usize {
        self.form.operands.iter().filter(|operand| !operand.is_doubtful).count()
    }

    fn is(&self, command: Option<Command>, mark: Mark) -> bool {
        command.is_some_and(|command| command.is(mark))
    }
}

/// The ways in which this call's command could have been named.
pub(super) fn paths(entry: Command, form: &Form) -> Vec<Vec<&'static str>> {
    let Some(program) = form.program else { return Vec::new() };
    // `bun run test` is not `bun test`.
    let is_command = |word: &&str| program.commands().any(|command| command.has_path(&[word]));
    let usable = |mut path: Vec<&'static str>| match path.last().copied() {
        Some(".") => None,
        Some("*") if form.operands().first().is_none_or(is_command) => None,
        Some("*") => path.pop().map(|_| path),
        _ => match program.start {
            Some(start) => path.first().is_some_and(|first| is_one_of(start, first)).then(|| path.split_off(1)),
            None => Some(path),
        },
    };
    entry.paths().filter_map(|path| usable(path.collect())).collect()
}

fn looks_like_value(word: &str) -> bool {
    word.contains(['/', '.', '=', '@']) || word.starts_with(|c: char| c.is_ascii_digit())
}
