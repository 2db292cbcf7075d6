//! Other commands that do the same as a shape's, such as `git switch -c` for `git checkout -b`.

use super::shape::{Shape, Word, is_flag, split_at_flag};

/// A shape that has all of a line's left side also stands for its right side. `_` is any operand, which is kept.
const TWINS: &str = include_str!("programs/twins.txt");

impl Shape {
    /// `said` are the user's words. A twin that they name is left out, since it may be the very thing that they ask for.
    pub fn twins(&self, said: &str) -> Vec<String> {
        let is_of_program = |line: &&str| self.words[0].iter().any(|program| line.starts_with(program));
        let twin = |line: &str| {
            let (own, other) = line.split_once(" ~> ")?;
            let rest = self.without(&Shape::parse(own.trim_end_matches(" _")).ok()?)?;
            if own.ends_with(" _") && rest.first().is_none_or(is_flag) {
                return None;
            }
            let other = Shape::parse(other).ok()?.words;
            let (name, flags) = split_at_flag(&other);
            let (operands, rest) = split_at_flag(&rest);
            let command: Vec<_> = name.iter().flatten().map(String::as_str).filter(|word| *word != ".").collect();
            let words = [name, operands, flags, rest].concat().iter().map(|word| word.join("|")).collect::<Vec<_>>();
            (!is_named_in(said, &command)).then(|| shlex::try_join(words.iter().map(String::as_str)).ok())?
        };
        TWINS.lines().filter(is_of_program).filter_map(twin).collect()
    }

    /// Its other words, if it has all of `part`'s: the program and the command in their places, and the rest anywhere.
    fn without(&self, part: &Shape) -> Option<Vec<Word>> {
        let mut rest = self.words.clone();
        for (at, wanted) in part.words.iter().enumerate() {
            let found = rest.iter().position(|word| word.iter().any(|choice| wanted.contains(choice)));
            rest.remove(found.filter(|found| *found == 0 || at > 1)?);
        }
        Some(rest)
    }
}

fn is_named_in(said: &str, command: &[&str]) -> bool {
    let said = said.to_lowercase();
    let said: Vec<_> = said.split(|c: char| !c.is_alphanumeric() && c != '-').filter(|word| !word.is_empty()).collect();
    said.windows(command.len()).any(|words| words == command)
}
