//! The files that a shell command changes.

use super::Call;
use super::place::{Place, is_scratch};
use crate::ledger::edits::Edit;
use crate::shell::parse::{Command, Output};
use crate::shell::paths::is_source_path;
use crate::shell::{Invocation, Role};
use crate::step::FileEdit;
use crate::text;

/// In an inline script, these write a file.
const WRITING_CALLS: &[&str] = &[".write(", "write_text(", "writeFile"];
const MOST_SCRIPTED_FILES: usize = 20;

impl Call {
    pub(super) fn note_writes(&mut self, command: &Command, invocation: &Invocation, role: &Role, place: &Place) {
        if !matches!(role, Role::Quiet | Role::Inert | Role::Check { .. }) {
            self.wrote_in.extend(place.outside().map(str::to_owned));
        }
        let mut edits = Vec::new();
        if matches!(role, Role::Quiet | Role::Inert | Role::Writes) {
            edits.extend(redirected(command, invocation, self.may_write()));
        }
        match role {
            Role::Writes => {
                edits.extend(named(invocation));
                self.swaps_code |= invocation.is(&["cp", "mv"]);
            }
            Role::Probe => {
                let script = command.heredoc.clone().unwrap_or_else(|| invocation.args.0.join(" "));
                if text::contains_any(&script, WRITING_CALLS) {
                    edits.extend(quoted_sources(&script).map(FileEdit::at));
                    self.writes_widely = true;
                }
            }
            Role::Moves => {
                self.swaps_code = true;
                self.writes_widely = true;
            }
            Role::Tidies | Role::Opaque | Role::Unstash => self.writes_widely = true,
            Role::Check { .. } => self.writes_widely |= invocation.asks_for_fixes(),
            Role::Quiet | Role::Inert | Role::Commits | Role::Stash => {}
        }
        for edit in edits {
            self.add_edit(edit, place);
        }
    }

    fn add_edit(&mut self, mut edit: FileEdit, place: &Place) {
        let is_vague = edit.path.is_empty() || edit.path.contains(['*', '$', '{', '?']);
        let may_be_folder = !edit.path.contains('.');
        self.writes_widely |= is_vague || may_be_folder;
        let resolved = place.resolve(&edit.path);
        if resolved.starts_with('$') {
            return;
        }
        if is_vague && !is_scratch(&resolved) {
            edit.path.clear();
        } else if edit.path.is_empty() {
            return;
        }
        let pattern = (edit.path.is_empty() && resolved.contains('*')).then(|| crate::redact::excerpt(&resolved, 400));
        self.edits.push(Edit { pattern, ..place.locate(&edit) });
    }
}

/// The files that get a command's output. A here-document tells their content. After a check, `tee` keeps a log.
fn redirected(command: &Command, invocation: &Invocation, follows_check: bool) -> Vec<FileEdit> {
    let mut outputs = command.writes.clone();
    if invocation.name() == "tee" && !command.piped && (command.heredoc.is_some() || !follows_check) {
        let appends = invocation.args.has(&["-a"]);
        outputs.extend(non_flags(invocation).into_iter().map(|path| Output { path: path.to_owned(), appends }));
    }
    let content = command.heredoc.clone().filter(|_| invocation.is(&["cat", "tee"])).unwrap_or_default();
    let edit = |output: Output| FileEdit { new: content.clone(), whole: !output.appends, ..FileEdit::at(&output.path) };
    outputs.into_iter().map(edit).collect()
}

/// The files that a command which writes has among its arguments.
fn named(invocation: &Invocation) -> Vec<FileEdit> {
    // The scripts of sed and perl hold characters that paths do not.
    let is_path = |word: &&str| !word.contains([' ', '\\', '|', ';']) && !word.starts_with("s/");
    match (invocation.name(), &non_flags(invocation)[..]) {
        ("rm", paths) | ("git", ["rm", paths @ ..]) => {
            paths.iter().map(|path| FileEdit { deleted: true, ..FileEdit::at(*path) }).collect()
        }
        ("mv", paths) | ("git", ["mv", paths @ ..]) | ("cp", [_, paths @ ..] | paths) => {
            paths.iter().copied().map(FileEdit::at).collect()
        }
        ("sed" | "perl", [_script, rest @ ..]) if !rest.is_empty() => {
            rest.iter().copied().filter(is_path).map(FileEdit::at).collect()
        }
        _ => vec![FileEdit::default()],
    }
}

/// A script that edits names its files in quotes.
fn quoted_sources(script: &str) -> impl Iterator<Item = &str> {
    let is_source = |word: &&str| is_source_path(word) && !word.contains([' ', '\n', '(']);
    script.split(['"', '\'']).filter(is_source).take(MOST_SCRIPTED_FILES)
}

fn non_flags<'a>(invocation: &Invocation<'a>) -> Vec<&'a str> {
    invocation.args.iter().filter(|arg| !arg.starts_with('-') && !arg.is_empty()).collect()
}
