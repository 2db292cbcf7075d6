//! Texts that a line must hold for a shape to match it. What the table of programs can supply, a line need not hold.

use super::form::without_version;
use super::programs::{Command, Mark, Program, is_one_of};
use super::shape::{Shape, Word, in_home, is_short};
use crate::glob::Glob;
use crate::text;

impl Shape {
    /// For each word that has some, texts of which a matching line holds one. One in spaces is a whole word there.
    pub fn cues(&self) -> Vec<Vec<String>> {
        let named = |choice: &String| Program::named(without_version(text::file_name(choice)));
        // Of a wrapper, a later word names the program.
        let programs: Vec<_> = self.words.iter().flatten().filter_map(named).collect();
        let is_of_any_program = self.words[0].iter().any(|name| !Glob::of_word(name).is_plain());
        let implies_operands = programs.iter().any(|program| self.may_push(*program));
        let of_choice = |at: usize, choice: &String| {
            let cue = cue(choice);
            let is_supplied = programs.iter().any(|program| program.mentions(cue.trim_start_matches("--no-")));
            match &self.words[0][..] {
                _ if cue.is_empty() => None,
                // It may be a variable.
                _ if at == 0 && cue == "python" => Some(vec![cue.to_owned(), "-m".to_owned()]),
                _ if at == 0 => Some(vec![cue.to_owned()]),
                _ if is_of_any_program => None,
                [program] if at == 1 && is_supplied => names_of(named(program)?, choice),
                _ if is_supplied || (implies_operands && !choice.starts_with('-')) => None,
                _ => Some(vec![cue.to_owned()]),
            }
        };
        let of_word = |(at, word): (usize, &Word)| {
            word.iter().map(|choice| of_choice(at, choice)).collect::<Option<Vec<_>>>().map(|choices| choices.concat())
        };
        self.words.iter().enumerate().filter_map(of_word).collect()
    }

    /// A bare `git push` names no remote and no branch.
    fn may_push(&self, program: Program) -> bool {
        let is_named = |name: &str| self.words.iter().flatten().any(|choice| Glob::of_word(choice).matches(name));
        program.mentions("REFSPECS")
            && program.commands().any(|command| command.is(Mark::Refspecs) && is_named(&command.name().join(" ")))
    }
}

/// A short flag may hide in a bundle, and has none.
fn cue(choice: &str) -> &str {
    let choice = in_home(choice).unwrap_or(choice);
    let name = choice.split('=').next().unwrap_or(choice).rsplit('/').next().unwrap_or(choice);
    let is_whole = !choice.contains(['{', '[']) || name == choice;
    let longest = Glob::of_word(name).plain_parts().max_by_key(|part| part.len());
    longest.filter(|_| !is_short(choice) && is_whole).unwrap_or_default()
}

/// The words that start a call which counts as this command. `None` if no word need, or it is no command.
fn names_of(program: Program, word: &str) -> Option<Vec<String>> {
    let first_words = |command: Command| command.paths().filter_map(|mut path| path.next());
    let is_it = |command: &Command| first_words(*command).any(|aliases| is_one_of(word, aliases));
    let implies_it = |command: &Command| {
        let effects =
            program.implications(&command.name()).flat_map(|one| one.effects.split_whitespace()).collect::<Vec<_>>();
        effects.iter().any(|effect| program.commands().any(|other| other.has_path(&[effect]) && is_it(&other)))
    };
    let has_implied_commands = program.mentions("* => ");
    let commands = program.commands().filter(|command| is_it(command) || (has_implied_commands && implies_it(command)));
    let mut names: Vec<_> = commands.flat_map(first_words).flat_map(|aliases| aliases.split('|')).collect();
    if program.root().is(Mark::AbbreviatesCommands) {
        names = names.iter().flat_map(|name| (1..=name.len()).map(|length| &name[..length])).collect();
    }
    let is_sure = program.start.is_none() && !names.is_empty() && !names.iter().any(|name| matches!(*name, "." | "*"));
    is_sure.then(|| names.iter().map(|name| format!(" {name} ")).collect())
}
