//! The table of programs: their commands, flags and equivalent forms. It is text, so that a hook reads only the lines
//! of the program at hand. `cg/tests/programs` holds it to the real programs.
//!
//! `[git]` opens a program's part, and `[docker|docker-compose=compose]` gives it a second name that starts at one of
//! its commands. An indented line goes on from the last. The lines are of two kinds.
//!
//! **A command:** `container rm|remove, rm: -f|--force -t|--time=`. Its paths come first: `.` alone is the program,
//! and at a path's end `.` stands for no operand and `*` for one that is no command. Its [`Mark`]s and flags follow.
//! A flag's spellings end in what it [`Takes`]. A switch with one long spelling is listed only where it can be
//! abbreviated.
//!
//! **An implication:** `push: +?* => --force`. It holds for that command and those below it. A condition is a flag,
//! with a glob for its value after `=`; `!` and a flag that is absent; a glob for an operand; or `$` for no operand.
//! What it adds is a flag, an operand, or another command that the call then counts as.

use std::sync::LazyLock;
use strum::EnumString;

const PARTS: [&str; 13] = [
    include_str!("others.txt"),
    include_str!("git.txt"),
    include_str!("npm.txt"),
    include_str!("rm.txt"),
    include_str!("pnpm.txt"),
    include_str!("yarn.txt"),
    include_str!("bun.txt"),
    include_str!("pip.txt"),
    include_str!("uv.txt"),
    include_str!("cargo.txt"),
    include_str!("gh.txt"),
    include_str!("docker.txt"),
    include_str!("kubectl.txt"),
];

/// Each part's names and text.
static PROGRAMS: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
    let parts = PARTS.iter().flat_map(|file| file.split("\n["));
    parts
        .filter(|part| !part.starts_with('#'))
        .filter_map(|part| part.trim_start_matches('[').split_once(']'))
        .collect()
});

#[derive(Clone, Copy)]
pub struct Program {
    text: &'static str,
    /// The command that this name of it starts at.
    pub start: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Command {
    paths: &'static str,
    words: &'static str,
}

#[derive(Clone, Copy, PartialEq, EnumString)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Mark {
    /// Of a program: a long flag may be cut short.
    Abbreviates,
    AbbreviatesCommands,
    /// Of a program: `--no-x` undoes `--x`.
    Negates,
    /// Of a program: it hands nothing on after `--`, so no flag stands there.
    EndsFlags,
    /// Of a program: its long flags have one dash, so `-name` is no bundle of four.
    OneDash,
    /// Of a program: `+nightly` is no operand.
    Toolchain,
    /// Of a program: it runs the line after `-c`, or its input.
    Shell,
    /// Its flags stand only before the next command or operand.
    Before,
    /// One operand of its own comes before what the next four marks are about.
    Word,
    /// The rest is a command.
    Command,
    /// The rest is a shell line.
    Line,
    /// The rest is a new call of the same program.
    Again,
    /// The rest is handed on, so its flags are not this command's.
    Rest,
    /// It gives the command that it starts more operands, from its input.
    Appends,
    /// Its operands are a list, in which none has a fixed place.
    List,
    /// Its operands are packages, whose names a version may follow.
    Packages,
    /// Its operands are a remote and git's refspecs.
    Refspecs,
    /// Its first operand is a kind of resource, whose names the line `KINDS` has.
    Kinds,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Flag {
    /// With `|` between them.
    spellings: &'static str,
    pub takes: Takes,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Takes {
    Nothing,
    /// `?`: a value only if it is attached.
    Attached,
    /// `=`
    Value,
    /// `=OPERAND`: a value that stands where the first operand would, as the branch of `git switch -c` does.
    Operand,
    /// `=DIR`: the folder in which the command acts.
    Folder,
    /// `=LINE`: a shell line.
    Line,
    /// `=COMMAND`: all the rest, as a command.
    Command,
}

pub struct Implication {
    pub conditions: &'static str,
    pub effects: &'static str,
}

impl Program {
    pub fn named(name: &str) -> Option<Program> {
        PROGRAMS.iter().find_map(|(names, text)| {
            let mut names = names.split('|').map(|one| one.split_once('=').map_or((one, None), |(a, b)| (a, Some(b))));
            names.find(|(one, _)| *one == name).map(|(_, start)| Program { text, start })
        })
    }

    /// The program's own first, with the path `.`.
    pub fn commands(self) -> impl Iterator<Item = Command> {
        self.lines().filter(|line| !line.words.contains("=>") && line.paths != "KINDS")
    }

    pub fn root(self) -> Command {
        self.commands().next().filter(|first| first.paths == ".").unwrap_or(Command { paths: ".", words: "" })
    }

    /// Those for a command with this path.
    pub fn implications(self, path: &[&str]) -> impl Iterator<Item = Implication> {
        let own = self.lines().filter(move |line| line.paths == "." || line.paths.split(' ').eq(path.iter().copied()));
        own.filter_map(|line| line.words.split_once("=>"))
            .map(|(conditions, effects)| Implication { conditions, effects })
    }

    /// The names of a kind of resource, with `|` between them.
    pub fn kind(self, name: &str) -> Option<&'static str> {
        self.lines().find(|line| line.paths == "KINDS")?.words.split_whitespace().find(|names| is_one_of(name, names))
    }

    /// Whether a call can get this text from the table, and so need not hold it.
    pub fn mentions(self, text: &str) -> bool {
        self.text.contains(text)
    }

    fn lines(self) -> impl Iterator<Item = Command> {
        let mut rest = self.text;
        let entries = std::iter::from_fn(move || {
            let mut ends = rest.match_indices('\n').map(|(at, _)| at + 1);
            let (entry, after) = rest.split_at(ends.find(|at| !rest[*at..].starts_with(' ')).unwrap_or(rest.len()));
            rest = after;
            (!entry.is_empty()).then_some(entry)
        });
        let entries = entries.filter(|entry| !entry.starts_with('#'));
        entries.filter_map(|entry| entry.split_once(':')).map(|(paths, words)| Command { paths, words })
    }
}

impl Command {
    /// Each is its words, and a word is its aliases with `|` between them.
    pub fn paths(self) -> impl Iterator<Item = impl Iterator<Item = &'static str> + Clone> {
        self.paths.split(", ").map(move |path| path.split(' ').filter(move |_| path != "." || self.paths != "."))
    }

    /// The words by which an implication names it.
    pub fn name(self) -> Vec<&'static str> {
        self.paths().next().into_iter().flatten().filter_map(|word| word.split('|').next()).collect()
    }

    pub fn has_path(self, typed: &[&str]) -> bool {
        self.paths().any(|path| {
            path.clone().count() == typed.len() && path.zip(typed).all(|(aliases, word)| is_one_of(word, aliases))
        })
    }

    pub fn is(self, mark: Mark) -> bool {
        self.words.split_whitespace().map_while(|word| word.parse().ok()).any(|own: Mark| own == mark)
    }

    pub fn flags(self) -> impl Iterator<Item = Flag> {
        self.words.split_ascii_whitespace().filter(|word| word.starts_with('-')).map(Flag::read)
    }

    pub fn flag(self, spelling: &str) -> Option<Flag> {
        self.words.contains(spelling).then(|| self.flags().find(|flag| is_one_of(spelling, flag.spellings)))?
    }
}

impl Flag {
    fn read(word: &'static str) -> Flag {
        let (spellings, takes) = match word.split_once('=') {
            None => word.strip_suffix('?').map_or((word, Takes::Nothing), |spellings| (spellings, Takes::Attached)),
            Some((spellings, "OPERAND")) => (spellings, Takes::Operand),
            Some((spellings, "DIR")) => (spellings, Takes::Folder),
            Some((spellings, "LINE")) => (spellings, Takes::Line),
            Some((spellings, "COMMAND")) => (spellings, Takes::Command),
            Some((spellings, _)) => (spellings, Takes::Value),
        };
        Flag { spellings, takes }
    }

    pub fn spellings(self) -> impl Iterator<Item = &'static str> {
        self.spellings.split('|')
    }
}

pub fn is_one_of(word: &str, aliases: &str) -> bool {
    aliases.split('|').any(|alias| alias == word)
}
