//! Texts that a call must hold for a rule to match it. They rule out nearly every rule with no parsing or compiling.

use super::{On, Rule};
use crate::glob::Glob;
use crate::shell::shape::Shape;
use crate::step::Action;
use regex_syntax::hir::literal::Extractor;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

const NEXT_CLAUSE: char = '\u{1}';
const NEXT_CHOICE: char = '\u{2}';
/// The shell takes these out of a word, and JSON adds them.
const QUOTING: [char; 5] = ['"', '\'', '\\', NEXT_CLAUSE, NEXT_CHOICE];

/// Clauses, each of which needs one of its choices. They are one text, so that a file of them is read in place.
#[derive(Serialize, Deserialize)]
pub struct Cues<'a>(#[serde(borrow, with = "serde_bytes")] Cow<'a, [u8]>);

/// All of a call that a rule can look at.
pub struct Haystack {
    text: String,
    /// A bit for each run of three bytes that it has, which rules out most cues with no search.
    runs: [u64; 256],
}

impl Cues<'_> {
    pub fn of(rule: &Rule) -> Cues<'static> {
        let shapes: Vec<_> = rule.run.iter().filter_map(|shape| Some(Shape::parse(shape).ok()?.cues())).collect();
        // Of each shape, the word at this place among those that have cues, or else its last.
        let of_shapes = |place: usize| {
            let of_shape =
                |words: &Vec<Vec<String>>| words.get(place).or(words.last()).cloned().unwrap_or(vec![String::new()]);
            shapes.iter().flat_map(of_shape).collect()
        };
        let of_text = rule.text.as_deref().map(openings).unwrap_or_default();
        // A command's arguments are joined anew, and a tool's input is written anew.
        let of_text = of_text.iter().map(|text| longest(text.split(|c: char| c.is_whitespace() || c == ':'))).collect();
        let of_tools = if rule.on == On::Tool { of_globs(&rule.tool) } else { Vec::new() };
        let mut clauses =
            vec![of_shapes(usize::MAX), of_shapes(1), of_shapes(0), of_globs(&rule.path), of_tools, of_text];
        clauses.dedup();
        let telling = clauses.iter().filter_map(|choices: &Vec<String>| {
            let mut choices: Vec<_> = choices.iter().map(|choice| plain(choice)).collect();
            choices.sort();
            choices.dedup();
            choices.first().is_some_and(|shortest| !shortest.is_empty()).then(|| choices.join(&NEXT_CHOICE.to_string()))
        });
        Cues(telling.collect::<Vec<_>>().join(&NEXT_CLAUSE.to_string()).into_bytes().into())
    }

    pub fn are_in(&self, haystack: &Haystack) -> bool {
        let mut clauses = self.0.split(|byte| char::from(*byte) == NEXT_CLAUSE);
        clauses.all(|clause| clause.split(|byte| char::from(*byte) == NEXT_CHOICE).any(|choice| haystack.has(choice)))
    }
}

impl Haystack {
    /// `folders` are the spellings of the one that the call starts in.
    pub fn of(tool: &str, action: &Action, input: &str, folders: &[&str]) -> Haystack {
        let mut all = format!("{tool}\n{}\n", folders.join("\n"));
        match action {
            Action::Shell(line) => {
                let line = line.replace("\\\n", "");
                let words = line.replace(|c: char| c.is_whitespace() || ";&|()<>=`".contains(c), " ");
                all.extend([&line, "\n ", &words, " \n"]);
            }
            Action::Edit(edits) => all.extend(edits.iter().flat_map(|edit| [&edit.path, "\n", &edit.new, "\n"])),
            _ => {}
        }
        let (text, mut runs) = (plain(&(all + input)), [0; 256]);
        text.as_bytes().windows(3).map(bit_of).for_each(|(word, bit)| runs[word] |= bit);
        Haystack { text, runs }
    }

    fn has(&self, cue: &[u8]) -> bool {
        cue.windows(3).rev().map(bit_of).all(|(word, bit)| self.runs[word] & bit != 0)
            && memchr::memmem::find(self.text.as_bytes(), cue).is_some()
    }
}

fn bit_of(run: &[u8]) -> (usize, u64) {
    let hash = run.iter().fold(0, |hash, byte| hash * 61 + usize::from(*byte));
    (hash / 64 % 256, 1 << (hash % 64))
}

fn of_globs(globs: &[String]) -> Vec<String> {
    let included = globs.iter().filter(|glob| !glob.starts_with('!'));
    included.map(|glob| longest(Glob::of_path(glob).plain_parts().filter(|part| !matches!(*part, "~" | ".")))).collect()
}

/// What a match may start with. None if that is unknown.
fn openings(regex: &str) -> Vec<String> {
    let syntax = regex_syntax::ParserBuilder::new().unicode(false).utf8(false).build().parse(regex);
    let Ok(syntax) = syntax else { return Vec::new() };
    let found = Extractor::new().limit_total(64).extract(&syntax);
    let whole_characters = |bytes: &[u8]| bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid()).to_owned();
    found.literals().unwrap_or_default().iter().map(|literal| whole_characters(literal.as_bytes())).collect()
}

fn longest<'a>(parts: impl Iterator<Item = &'a str>) -> String {
    parts.max_by_key(|part| part.len()).unwrap_or_default().to_owned()
}

fn plain(text: &str) -> String {
    text.replace(QUOTING, "").to_ascii_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::shell::programs::{Command, Program, Takes};
    use crate::shell::started;

    fn holds(shape: &str, line: &str) -> bool {
        let rule = Rule { run: vec![shape.to_owned()], ..Rule::default() };
        let (shape, haystack) = (Shape::parse(shape).unwrap(), Haystack::of("", &Action::Shell(line.into()), "", &[]));
        Cues::of(&rule).are_in(&haystack) && started::all(line)[0].forms.iter().any(|form| shape.matches(form))
    }

    /// Each path of the command, with the first and with the last alias of its words.
    fn spellings(program: &str, command: Command) -> Vec<String> {
        let paths = command.paths().map(Vec::from_iter).filter(|path| !matches!(path.last(), Some(&"." | &"*")));
        let spelled = |path: &[&str], is_first: bool| {
            let words =
                path.iter().filter_map(|word| if is_first { word.split('|').next() } else { word.rsplit('|').next() });
            [program].into_iter().chain(words).collect::<Vec<_>>().join(" ")
        };
        paths.flat_map(|path| [spelled(&path, true), spelled(&path, false)]).collect()
    }

    #[test]
    fn a_rule_in_any_spelling_of_the_table_meets_a_call_in_any_other() {
        for program in ["git", "gh", "npm", "pnpm", "yarn", "bun", "pip", "uv", "cargo", "docker", "kubectl", "rm"] {
            for command in Program::named(program).unwrap().commands() {
                let names = spellings(program, command);
                for (rule, call) in names.iter().flat_map(|rule| names.iter().map(move |call| (rule, call))) {
                    assert!(holds(rule, call), "{rule}: {call}");
                }
                for flag in command.flags().filter(|flag| flag.spellings().count() > 1) {
                    let value = if matches!(flag.takes, Takes::Nothing | Takes::Attached) { "" } else { "x" };
                    let [first, last] = [flag.spellings().next(), flag.spellings().last()].map(Option::unwrap);
                    for (own, other) in [(first, last), (last, first)] {
                        let (rule, call) =
                            (format!("{} {own}", names[0]), format!("{} {other} {value}", names[names.len() - 1]));
                        assert!(holds(&rule, &call), "{rule}: {call}");
                    }
                }
            }
        }
    }
}
