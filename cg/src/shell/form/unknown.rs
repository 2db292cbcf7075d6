//! Wrappers that the table lacks, known by how they are called: `op run -- CMD`, `volta run CMD`, `with-env -- CMD`.

use super::{Form, without_version};
use crate::shell::invocation::Invocation;
use crate::shell::programs::Program;
use crate::shell::role::Role;
use crate::shell::tools;
use crate::shell::wrappers::{is_known, program_name};

const STARTING: [&str; 2] = ["run", "exec"];

/// The command that a program of which we know nothing starts, if its words say so plainly.
pub(super) fn inner<'a>(form: &Form, args: &'a [String]) -> Option<&'a [String]> {
    let own = args.split(|arg| arg == "--").next().unwrap_or_default();
    let after_dashes = args.get(own.len() + 1..);
    let operands = || form.operands.iter().take(own.iter().filter(|arg| !arg.starts_with('-')).count());
    let verb = operands().find(|operand| !operand.is_doubtful || STARTING.contains(&operand.typed()));
    let inner = match verb {
        None => after_dashes,
        Some(verb) if STARTING.contains(&verb.typed()) => {
            let rest = &args[args.iter().position(|arg| arg == verb.typed())? + 1..];
            rest.first().filter(|word| is_program(word)).map(|_| rest).or(after_dashes)
        }
        Some(_) => None,
    };
    let is_stranger =
        || !is_known(&form.name) && Invocation::of_words(std::slice::from_ref(&form.name)).role() == Role::Opaque;
    inner.filter(|_| is_stranger())
}

fn is_program(word: &str) -> bool {
    let name = program_name(word);
    Program::named(without_version(&name)).is_some() || tools::started_by(&name).is_some()
}
