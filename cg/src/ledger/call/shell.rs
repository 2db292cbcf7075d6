//! A shell call, as the parts of its line.

use super::place::Place;
use super::{Call, CallKind, RerunnableCheck, Signature, Unseen};
use crate::ledger::git_actions::GitAction;
use crate::ledger::outcome::Part;
use crate::redact::{Excerpt, excerpt, is_secret_file};
use crate::shell::parse::{self, Command};
use crate::shell::{Effect, Invocation, Role, Scope};
use crate::step::Hidden;

const MOST_COMMANDS: usize = 200;
/// Their last argument may be another call's log.
const VIEWERS: &[&str] = &["cat", "tail", "head", "grep", "rg", "sed"];

const CMDS_DRIVE_FLAG: &str = "/d";

impl Call {
    pub(super) fn shell(line: &str, mut place: Place, stashed: &mut bool) -> Call {
        let mut call = Call { title: Excerpt::new(line, 500), kind: CallKind::Shell, ..Call::default() };
        let mut parsed = parse::parse(line).unwrap_or_else(parse::Line::unread);
        if parsed.commands.len() > MOST_COMMANDS {
            // One command that could be anything stands for the middle of the line.
            let middle = MOST_COMMANDS / 2..parsed.commands.len() - MOST_COMMANDS / 2;
            parsed.commands.splice(middle, [Command::default()]);
        }
        let began_in = place.clone();
        let (mut environment, mut exported) = (None, Vec::new());
        call.echoes_code = parsed.echoes_code;

        for (at, command) in parsed.commands.iter().enumerate() {
            let invocation = Invocation::of(&command.form);
            let role = redacted(invocation.role());
            if invocation.is(&["cd", "pushd", "Set-Location", "Push-Location"])
                && let Some(to) = invocation.args.operands().into_iter().find(|word| *word != CMDS_DRIVE_FLAG)
            {
                place = place.after_cd(to);
            } else if invocation.name() == "popd" || (invocation.name() == "cd" && invocation.args.has(&["-"])) {
                place = began_in.clone();
            }
            *stashed = role == Role::Stash || (*stashed && role != Role::Unstash);
            call.note_writes(command, &invocation, &role, &place);
            call.git_actions.extend(GitAction::of(&invocation, command.decides, line));
            call.effect = call.effect.max(invocation.effect(&role));
            call.reach = call.reach.max(invocation.reach(&role));
            call.imports = call.imports.max(invocation.imports());
            if invocation.is(&["source", "."]) {
                environment = invocation.args.first().and_then(|script| script.strip_suffix("/activate"));
            }
            let signature = Signature::of(command, &invocation, &role, line, &exported);
            if invocation.name() == "export" {
                exported.extend(invocation.args.iter());
            }
            call.rerunnables.extend(RerunnableCheck::of(command, &invocation, &role, signature, &place, environment));
            call.note_output(command, &invocation, &role);
            if role != Role::Quiet {
                let part = part(command, parsed.commands.get(at + 1), &invocation, role);
                let folder = Excerpt::new(&place.resolve("."), 200);
                call.parts.push(Part { baseline: *stashed, away: place.is_beside(), folder, signature, ..part });
            }
        }

        let gives_content =
            parsed.commands.iter().any(|command| !command.writes.is_empty() || command.heredoc.is_some());
        if let Some(edit) = call.edits.iter().find(|edit| gives_content && !edit.deleted && is_secret_file(&edit.path))
        {
            call.title = Excerpt::new(&format!("(left out: it writes to {}, which may hold secrets)", edit.path), 500);
        }
        if call.may_write() {
            call.looks_at.clear();
        }
        call.swaps_code &= !call.checks_after_its_last_change();
        call
    }

    pub(super) fn hidden(why: Hidden, stashed: bool) -> Call {
        let title = Excerpt::new(&why.to_string(), 160);
        let part =
            Part { role: Role::Opaque, command: title.clone(), decides: true, baseline: stashed, ..Part::default() };
        Call {
            title,
            kind: CallKind::Shell,
            parts: vec![part],
            effect: Effect::Works,
            unseen: Unseen::Anything,
            writes_widely: true,
            ..Call::default()
        }
    }

    /// Notes what a command may do out of sight, which logs it writes, and which files it shows.
    fn note_output(&mut self, command: &Command, invocation: &Invocation, role: &Role) {
        match role {
            Role::Opaque => self.unseen = Unseen::Anything,
            Role::Probe if self.unseen == Unseen::Nothing => self.unseen = Unseen::Probe,
            _ if invocation.is(VIEWERS) => {
                self.looks_at.extend(invocation.args.0.last().cloned());
                // The first operand of a search is its pattern.
                let patterns = usize::from(invocation.is(&["grep", "rg", "sed"]));
                self.shows_secrets |= invocation.args.operands().into_iter().skip(patterns).any(is_secret_file);
            }
            _ => {}
        }
        if matches!(role, Role::Check { .. } | Role::Opaque) {
            self.logs.extend(command.writes.iter().map(|output| output.path.clone()));
        }
        if invocation.name() == "tee" && self.may_write() {
            self.logs.extend(invocation.args.operands().into_iter().map(str::to_owned));
        }
    }

    /// Edits that a check on the same line follows are not edits since that check.
    fn checks_after_its_last_change(&self) -> bool {
        let last_check = self.parts.iter().rposition(|part| matches!(part.role, Role::Check { .. }));
        let last_change = self.parts.iter().rposition(|part| matches!(part.role, Role::Writes | Role::Moves));
        last_check > last_change
    }
}

fn redacted(mut role: Role) -> Role {
    if let Role::Check { scope: Scope::AllBut(words) | Scope::Places(words) | Scope::Names(words), .. } = &mut role {
        *words = excerpt(words, 200);
    }
    role
}

fn part(command: &Command, next: Option<&Command>, invocation: &Invocation, role: Role) -> Part {
    // No finding names these, and their arguments can be long.
    let words = if matches!(role, Role::Inert | Role::Writes) { String::new() } else { invocation.to_string() };
    Part {
        works: invocation.effect(&role) == Effect::Works,
        is_gate: invocation.is_gate(&role),
        decides: command.decides,
        filtered: command.piped || !command.writes.is_empty(),
        kept_lines: next.filter(|_| command.piped).and_then(Command::kept_lines),
        looped: command.looped,
        role,
        command: Excerpt::new(words.trim(), 160),
        ..Part::default()
    }
}
