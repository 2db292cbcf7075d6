//! A command in one form, however it was spelled: each of its words and flags has all the spellings that it could have.

mod flags;
mod implied;
mod reader;
mod unknown;

use super::programs::{Command, Mark, Program, Takes};
use super::wrappers::program_name;

/// Of wrappers inside wrappers.
const MAX_DEPTH: usize = 8;
/// For the operands that `xargs` adds.
const UNKNOWN_WORD: &str = "$@";

#[derive(Clone, Default)]
pub struct Form {
    /// The program as it was typed.
    pub path: String,
    /// With no folder.
    pub name: String,
    /// As they were typed.
    pub args: Vec<String>,
    /// The words that name its command, as the table has them first: `container rm` for `docker rm`.
    pub command: Vec<&'static str>,
    /// Each way to name that command. A word is its aliases, with `|` between them.
    pub(super) paths: Vec<Vec<&'static str>>,
    pub operands: Vec<Operand>,
    pub flags: Vec<Flag>,
    /// The shell line that it is given to run.
    pub(super) line: Option<String>,
    /// It runs what it reads, as a shell with no script does.
    pub(super) runs_input: bool,
    program: Option<Program>,
    entry: Option<Command>,
}

#[derive(Clone)]
pub struct Operand {
    /// As it was typed first.
    pub spellings: Vec<String>,
    /// It follows a flag that the table lacks, and may be its value.
    pub is_doubtful: bool,
}

#[derive(Clone)]
pub struct Flag {
    /// The word that it stood in, which may be a bundle or an abbreviation.
    pub typed: String,
    pub spellings: Vec<String>,
    pub value: Option<String>,
    /// `None` if the table lacks it.
    pub takes: Option<Takes>,
    /// It is for the program that this one starts.
    pub is_handed_on: bool,
    /// How many of the command's words stood before it, if a later one has another flag of this spelling.
    pub(super) hidden_after: Option<usize>,
}

impl Form {
    /// The command as typed, and then each that it wraps. A wrapper also has the words of what it starts.
    pub fn all(words: &[String]) -> Vec<Form> {
        let Some((path, args)) = words.split_first() else { return Vec::new() };
        Form::nested(path, args, MAX_DEPTH)
    }

    fn nested(path: &str, args: &[String], depth: usize) -> Vec<Form> {
        // As in `$PYTHON -m pip`.
        let is_python = path.starts_with('$') && args.first().is_some_and(|first| first == "-m");
        let name = program_name(if is_python { "python" } else { path });
        let program = Program::named(&name).or_else(|| Program::named(without_version(&name)));
        let bare = Form { path: path.to_owned(), name, args: args.to_vec(), program, ..Form::default() };
        let (mut form, inner) = reader::read(bare, args);
        form.add_implied();
        let inner = match inner.filter(|_| depth > 0 && !form.has("--help")) {
            Some(reader::Inner::Command([path, args @ ..])) if form.is_marked(Mark::Appends) && !form.has("-I") => {
                Form::nested(path, &[args, &[UNKNOWN_WORD.into()]].concat(), depth - 1)
            }
            Some(reader::Inner::Command([path, args @ ..])) => Form::nested(path, args, depth - 1),
            Some(reader::Inner::Again(args)) => Form::nested(path, args, depth - 1),
            _ => Vec::new(),
        };
        if let Some(first) = inner.first() {
            form.take_in(first);
        }
        std::iter::once(form).chain(inner).collect()
    }

    /// Whether it is this program and command, as in `["git", "worktree", "add"]`.
    pub fn is(&self, words: &[&str]) -> bool {
        words.split_first().is_some_and(|(name, command)| self.name == *name && self.command == command)
    }

    /// Whether it has this flag as its own.
    pub fn has(&self, spelling: &str) -> bool {
        self.flags.iter().any(|flag| flag.is(spelling) && !flag.is_handed_on)
    }

    /// The last that one of these flags of its command was given.
    pub fn value(&self, spellings: &[&str]) -> Option<&str> {
        let is_it = |flag: &&Flag| {
            flag.takes.is_some() && flag.hidden_after.is_none() && spellings.iter().any(|spelling| flag.is(spelling))
        };
        self.flags.iter().rfind(is_it)?.value.as_deref()
    }

    /// As they were typed.
    pub fn operands(&self) -> Vec<&str> {
        self.operands.iter().map(Operand::typed).collect()
    }

    /// Its own ways to change folder, as in `git -C x`.
    pub fn folders(&self) -> impl Iterator<Item = &str> {
        self.flags.iter().filter(|flag| flag.takes == Some(Takes::Folder)).filter_map(|flag| flag.value.as_deref())
    }

    pub fn has_refspecs(&self) -> bool {
        self.is_marked(Mark::Refspecs)
    }

    /// Its operands, and the values of its flags that could be paths, as in `kubectl apply -f FILE`.
    pub fn paths_named(&self) -> Vec<&str> {
        let values =
            self.flags.iter().filter(|flag| flag.takes == Some(Takes::Value)).filter_map(|flag| flag.value.as_deref());
        self.operands()
            .into_iter()
            .chain(values.filter(|value| value.contains(['/', '.']) && !value.contains(' ')))
            .collect()
    }

    /// Says what it leaves to be understood.
    pub fn add_switch(&mut self, spelling: &str) {
        self.flags.push(flags::flag(spelling, spelling, None, None));
    }

    /// Whether an operand means the same wherever it stands among them.
    pub(super) fn has_list(&self) -> bool {
        self.is_marked(Mark::List)
            || (self.has("--") && self.program.is_some_and(|program| program.root().is(Mark::EndsFlags)))
    }

    fn is_marked(&self, mark: Mark) -> bool {
        self.entry.is_some_and(|entry| entry.is(mark))
    }

    /// Whether its command has a flag that is spelled as this one.
    pub(super) fn knows(&self, flag: &Flag) -> bool {
        self.entry.is_some_and(|entry| flag.spellings.iter().any(|spelling| entry.flag(spelling).is_some()))
    }

    /// Whether `-ab` is two flags to it.
    pub(super) fn has_bundles(&self) -> bool {
        !self.program.is_some_and(|program| program.root().is(Mark::OneDash))
    }

    /// Gives the inner command's spellings to the words that this one hands on, so that `sudo rm -rf` is a form too.
    fn take_in(&mut self, inner: &Form) {
        let own = inner.paths.first().into_iter().flatten().map(|aliases| aliases.split('|').collect::<Vec<_>>());
        for aliases in own {
            let typed = self.operands.iter_mut().find(|operand| aliases.contains(&operand.typed()));
            typed.into_iter().for_each(|operand| operand.spellings.extend(aliases.iter().map(|&alias| alias.into())));
        }
        let known = inner.flags.iter().filter(|flag| flag.takes.is_some());
        self.flags.extend(known.map(|flag| Flag {
            takes: None,
            is_handed_on: true,
            hidden_after: None,
            ..flag.clone()
        }));
    }
}

impl Operand {
    pub fn of(word: &str) -> Operand {
        Operand { spellings: vec![word.to_owned()], is_doubtful: false }
    }

    pub fn typed(&self) -> &str {
        self.spellings.first().map_or("", String::as_str)
    }
}

impl Flag {
    pub fn is(&self, spelling: &str) -> bool {
        self.spellings.iter().any(|own| own == spelling)
    }
}

/// `pip` for `pip3.12`.
pub(super) fn without_version(name: &str) -> &str {
    name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
}
