//! What a call means without saying it, by the table: `git push origin +main` forces, and `po` is `pod`.

use super::flags::Known;
use super::{Form, Operand, reader};
use crate::glob::Glob;
use crate::shell::programs::{Mark, Program};

impl Form {
    pub(super) fn add_implied(&mut self) {
        let Some(program) = self.program else { return };
        if self.is_marked(Mark::Kinds) {
            self.spell_kinds(program);
        } else if self.is_marked(Mark::Packages) {
            self.operands.iter_mut().for_each(|package| package.spellings.extend(without_version(package.typed())));
        }
        let command = self.command.clone();
        let implications = program.implications(&command);
        let holding = implications.filter(|one| one.conditions.split_whitespace().all(|word| self.meets(word)));
        for effect in holding.collect::<Vec<_>>().iter().flat_map(|one| one.effects.split_whitespace()) {
            if effect.starts_with('-') {
                let commands = self.entry.into_iter().chain([program.root()]).collect();
                self.flags.extend(Known { root: None, commands }.read(effect));
            } else if let Some(other) = program.commands().find(|other| effect != "." && other.has_path(&[effect])) {
                self.paths.extend(reader::paths(other, self));
            } else {
                self.operands.push(Operand::of(effect));
            }
        }
    }

    fn meets(&self, condition: &str) -> bool {
        match (condition.strip_prefix('!'), condition.split_once('=')) {
            _ if condition == "$" => self.operands.is_empty(),
            (Some(absent), _) => !self.has(absent),
            (_, Some((name, glob))) => {
                let mut values = self.flags.iter().filter(|flag| flag.is(name)).flat_map(|flag| &flag.value);
                values.any(|value| Glob::of_word(glob).matches(value))
            }
            _ if condition.starts_with('-') => self.has(condition),
            _ => self
                .operands()
                .iter()
                .any(|word| Glob::of_word(condition).matches(word.trim_end_matches('/')) || *word == condition),
        }
    }

    /// `pod/web` is `pod web`, and `po,svc` is each of them.
    fn spell_kinds(&mut self, program: Program) {
        let Some(at) = self.operands.iter().position(|operand| !operand.is_doubtful) else { return };
        let typed = self.operands[at].typed().to_owned();
        let (kinds, name) = typed.split_once('/').map_or((&typed[..], None), |(kinds, name)| (kinds, Some(name)));
        for kind in kinds.split(',').map(str::to_lowercase) {
            let names: Vec<_> = program.kind(&kind).unwrap_or(&kind).split('|').collect();
            let with_name = names.iter().filter_map(|kind| Some(format!("{kind}/{}", name?)));
            self.operands[at].spellings.extend(names.iter().map(|&kind| kind.to_owned()).chain(with_name));
        }
        self.operands.splice(at + 1..at + 1, name.map(Operand::of));
    }
}

/// `@types/node` for `@types/node@22`, and `httpx` for `httpx[cli]>=0.27`.
fn without_version(package: &str) -> Option<String> {
    let (end, _) = package.char_indices().skip(1).find(|(_, c)| "@=<>~![".contains(*c))?;
    Some(package[..end].to_owned())
}
