//! The variables that a line sets itself, so that `dir=../notes; cd "$dir"` is known to lead there.

use super::syntax::unquoted;
use brush_parser::ast;

/// Past this a value is not kept, so that a line cannot double it again and again.
const LONGEST_VALUE: usize = 1000;

#[derive(Clone, Default)]
pub struct Variables {
    named: Vec<(String, String)>,
    /// Those of the function that is running.
    pub arguments: Vec<String>,
}

impl Variables {
    /// Notes a command that only assigns, or exports.
    pub fn note(&mut self, assignments: &[String], words: &[String]) {
        let set = match words.split_first() {
            None => assignments,
            Some((name, rest)) if matches!(name.as_str(), "export" | "local" | "readonly" | "declare") => rest,
            Some((name, rest)) if matches!(name.as_str(), "read" | "unset") => {
                return rest.iter().for_each(|name| self.forget(name));
            }
            Some(_) => &[],
        };
        for (name, value) in set.iter().filter_map(|word| word.split_once('=')) {
            self.set(name, value);
        }
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.forget(name.trim_end_matches('+'));
        if value.len() <= LONGEST_VALUE && !value.starts_with('(') {
            self.named.push((name.to_owned(), value.to_owned()));
        }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        let argument = || self.arguments.get(name.parse::<usize>().ok()?.checked_sub(1)?);
        self.named.iter().find(|(own, _)| own == name).map(|(_, value)| value).or_else(argument).map(String::as_str)
    }

    pub fn forget(&mut self, name: &str) {
        self.named.retain(|(own, _)| own != name);
    }

    /// What the shell makes of a word, as far as the line tells.
    pub fn words(&self, word: &ast::Word) -> Vec<String> {
        let typed = unquoted(word);
        if matches!(word.value.as_str(), "$@" | "\"$@\"") && !self.arguments.is_empty() {
            return self.arguments.clone();
        }
        let is_literal = word.value.contains(['\'', '\\']);
        let expanded = if is_literal { typed.clone() } else { self.expand(&typed) };
        let is_split = expanded != typed && !word.value.contains('"') && !expanded.contains(['$', '`']);
        if is_split { expanded.split_whitespace().map(str::to_owned).collect() } else { vec![expanded] }
    }

    pub fn expand(&self, text: &str) -> String {
        let mut pieces = text.split('$');
        let mut expanded = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let bare = || piece.split_at(piece.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(piece.len()));
            let (name, rest) = piece.strip_prefix('{').and_then(|braced| braced.split_once('}')).unwrap_or_else(bare);
            match self.get(name) {
                Some(value) => expanded.extend([value, rest]),
                None => expanded.extend(["$", piece]),
            }
        }
        expanded
    }
}
