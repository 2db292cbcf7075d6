//! One command as a program and its arguments, with wrappers taken off.

use super::parse::Form;
use super::tools::{self, Tool};
use super::wrappers;
use std::fmt;

/// Flags whose value picks tests by name.
pub(super) const NAME_FLAGS: &[&str] = &[
    "-k", "-m", "-t", "-g", "-e", "-n", "-R", "-E", "-run", "--run", "--grep", "--filter", "--tests", "--example",
    "--name", "--testNamePattern", "--test-name-pattern", "--gtest_filter", "-Dtest",
];
/// Other flags that take a value.
const VALUE_FLAGS: &[&str] = &[
    "-c", "-o", "-j", "-W", "-C", "-F", "-f", "-timeout", "-count", "-tags", "-parallel", "--config", "--reporter",
    "--tb", "--maxfail", "--features", "--target", "--profile", "--manifest-path", "--cov", "--ignore", "--deselect",
    "--rootdir", "--timeout", "--test-dir", "--configuration", "--require", "--exclude", "--skip", "--color",
    "--prefix", "--cwd", "--dir", "--directory", "--project",
];
/// Maven's `-o` and `-e` take no value and make's `-j` need not, and CMake's target `test` is a task.
const BEFORE_TEST_TASK: &[&str] = &["-o", "-e", "-j", "--target"];

pub struct Invocation<'a> {
    pub program: Program,
    pub args: Args<'a>,
}

#[derive(Debug, PartialEq)]
pub enum Program {
    /// Its plain name, with no folder or version.
    Named(String),
    /// There are only assignments or redirections.
    Nothing,
    /// A wrapper that was given no command, such as `env`.
    BareWrapper,
    /// `[[ … ]]`
    Condition,
    /// Shell that we cannot read, which could run anything.
    Unread,
}

/// The arguments of a command, or a run of them.
#[derive(Clone, Copy, Default)]
pub struct Args<'a>(pub &'a [String]);

impl<'a> Invocation<'a> {
    pub fn of(form: &'a Form) -> Invocation<'a> {
        match form {
            Form::Simple(words) => Invocation::of_words(words),
            Form::Condition => Invocation::bare(Program::Condition),
            Form::Unread => Invocation::bare(Program::Unread),
        }
    }

    pub fn of_words(words: &'a [String]) -> Invocation<'a> {
        wrappers::unwrap(words)
    }

    pub(super) fn bare(program: Program) -> Invocation<'a> {
        Invocation { program, args: Args::default() }
    }

    /// Empty unless the program is named.
    pub fn name(&self) -> &str {
        if let Program::Named(name) = &self.program { name } else { "" }
    }

    pub fn is(&self, names: &[&str]) -> bool {
        names.contains(&self.name())
    }

    pub fn tool(&self) -> Option<&'static Tool> {
        tools::started_by(self.name())
    }
}

/// As a finding names it.
impl fmt::Display for Invocation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.program == Program::Unread { "script" } else { self.name() })?;
        self.args.iter().try_for_each(|arg| write!(f, " {arg}"))
    }
}

impl<'a> Args<'a> {
    pub fn iter(self) -> impl DoubleEndedIterator<Item = &'a str> {
        self.0.iter().map(String::as_str)
    }

    pub fn first(self) -> Option<&'a str> {
        self.iter().next()
    }

    pub fn has(self, words: &[&str]) -> bool {
        self.iter().any(|arg| words.contains(&arg))
    }

    pub fn has_pair(self, flag: &str, value: &str) -> bool {
        self.0.windows(2).any(|pair| pair == [flag, value])
    }

    /// The words that are neither flags nor their values.
    pub fn operands(self) -> Vec<&'a str> {
        let is_plain =
            |word: &str| !word.starts_with(['-', '+']) && !word.contains('=') && word.parse::<u32>().is_err();
        let is_value = |flag: &str, word: &str| {
            let is_task = word == "test" && BEFORE_TEST_TASK.contains(&flag);
            !is_task && (NAME_FLAGS.contains(&flag) || VALUE_FLAGS.contains(&flag))
        };
        let with_previous = std::iter::once("").chain(self.iter()).zip(self.iter());
        with_previous.filter(|(flag, word)| is_plain(word) && !is_value(flag, word)).map(|(_, word)| word).collect()
    }

    /// The first operand, or nothing.
    pub fn subcommand(self) -> &'a str {
        self.operands().first().copied().unwrap_or_default()
    }

    /// Those after `word`, or all if it is not there.
    pub fn after(self, word: &str) -> Args<'a> {
        Args(&self.0[self.iter().position(|arg| arg == word).map_or(0, |at| at + 1)..])
    }

    /// Those before `--`, which hands the rest to another program.
    pub fn own(self) -> Args<'a> {
        Args(self.0.split(|arg| arg == "--").next().unwrap_or_default())
    }
}

/// The letters of a cluster such as `-pi`. One of `with_value` ends it, since the rest is that flag's value.
pub fn short_flags<'a>(arg: &'a str, with_value: &[char]) -> &'a str {
    let Some(cluster) = arg.strip_prefix('-').filter(|cluster| !cluster.starts_with('-')) else { return "" };
    cluster.split_inclusive(with_value).next().unwrap_or_default()
}
