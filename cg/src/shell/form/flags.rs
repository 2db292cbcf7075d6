//! Reads one word that starts with a dash as the flags that it stands for.

use super::Flag;
use crate::shell::programs::{self, Command, Mark, Takes};

/// The flags that a word may be at one place of a call.
pub(super) struct Known {
    pub root: Option<Command>,
    /// The nearest first. None where the word is handed on to another program.
    pub commands: Vec<Command>,
}

impl Known {
    /// The last one has no value yet if it takes the next word.
    pub fn read(&self, word: &str) -> Vec<Flag> {
        let (name, value) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        let is_long = name.starts_with("--") || self.is(Mark::OneDash) || self.exact(name).is_some();
        if is_long { vec![self.long(word, name, value)] } else { self.bundle(word) }
    }

    /// The flag that this one undoes.
    pub fn opposite(&self, flag: &Flag) -> Option<String> {
        let long = flag.spellings.iter().find_map(|spelling| spelling.strip_prefix("--"));
        let name = long.filter(|name| self.is(Mark::Negates) && !name.is_empty())?;
        Some(name.strip_prefix("no-").map_or_else(|| format!("--no-{name}"), |name| format!("--{name}")))
    }

    fn long(&self, word: &str, name: &str, value: Option<&str>) -> Flag {
        let name = &self.spelled_out(name).unwrap_or_else(|| name.to_owned());
        let flag = flag(word, name, self.exact(name), value);
        let is_switched_off =
            value == Some("false") && matches!(flag.takes, None | Some(Takes::Nothing | Takes::Attached));
        match name.strip_prefix("--").filter(|_| is_switched_off && !self.commands.is_empty()) {
            Some(name) => Flag { spellings: vec![format!("--no-{name}")], value: None, ..flag },
            None => flag,
        }
    }

    /// `-am text` or `-mtext`. A letter that takes a value takes the rest.
    fn bundle(&self, word: &str) -> Vec<Flag> {
        let mut flags = Vec::new();
        for (at, letter) in word.char_indices().skip(1) {
            let name = format!("-{letter}");
            let known = self.exact(&name);
            if known.is_none() && !letter.is_ascii_alphabetic() {
                break;
            }
            let rest = &word[at + letter.len_utf8()..];
            let takes_rest = rest.starts_with('=') || known.is_some_and(|known| known.takes != Takes::Nothing);
            let value = (takes_rest && !rest.is_empty()).then(|| rest.strip_prefix('=').unwrap_or(rest));
            flags.push(flag(word, &name, known, value));
            if takes_rest {
                break;
            }
        }
        if flags.is_empty() { vec![flag(word, word, None, None)] } else { flags }
    }

    fn exact(&self, spelling: &str) -> Option<programs::Flag> {
        self.commands.iter().find_map(|command| command.flag(spelling))
    }

    /// The one long flag that starts with these letters.
    fn spelled_out(&self, start: &str) -> Option<String> {
        if !self.is(Mark::Abbreviates) || start.len() < 3 || self.exact(start).is_some() {
            return None;
        }
        let flags = self.commands.iter().flat_map(|command| command.flags());
        let negated = |spelling: &str| Some(format!("--no-{}", spelling.strip_prefix("--")?));
        let mut fitting: Vec<_> = flags
            .filter_map(|flag| {
                let negations = flag.spellings().filter(|_| self.is(Mark::Negates)).filter_map(negated);
                flag.spellings().map(str::to_owned).chain(negations).find(|spelling| spelling.starts_with(start))
            })
            .collect();
        fitting.sort();
        fitting.dedup();
        fitting.pop().filter(|_| fitting.is_empty())
    }

    fn is(&self, mark: Mark) -> bool {
        self.root.is_some_and(|root| root.is(mark))
    }
}

pub(super) fn flag(typed: &str, name: &str, known: Option<programs::Flag>, value: Option<&str>) -> Flag {
    Flag {
        typed: typed.to_owned(),
        spellings: known.map_or_else(|| vec![name.to_owned()], |known| known.spellings().map(Into::into).collect()),
        value: value.map(str::to_owned),
        takes: known.map(|known| known.takes),
        is_handed_on: false,
        hidden_after: None,
    }
}
