//! The moment before a tool runs. A fault here lets the call run.

use super::{Watch, history, prelude, snapshots};
use crate::correction::Correction;
use crate::host::skill::{self, ACTUALLY};
use crate::host::{CallReply, Denial, ToolCall};
use crate::memory::quote;
use crate::memory::rules::{Hit, LiveContext, excused};
use crate::redact::excerpt;
use crate::rule::Sanction;
use crate::session::{Refusal, subagent_parent};
use crate::step::Action;
use crate::store::history::Fate;
use crate::text;
use anyhow::Result;

pub(super) fn on_call(watch: &mut Watch, reply: &mut CallReply, call: &ToolCall) -> Result<()> {
    if invokes_users_skill(watch, call) {
        let reason = format!("Only the user may invoke `{ACTUALLY}`. If a finding or a rule is wrong, tell them why.");
        *reply = CallReply::Deny(Denial(reason));
        return Ok(());
    }
    let action = call.action();
    let hits = hits(watch, call, &action);
    if hits.as_ref().is_ok_and(|hits| !hits.is_empty()) && !watch.is_paused() {
        *reply = enforce(watch, call, &action, hits.as_deref().unwrap_or_default())?;
    }
    if matches!(reply, CallReply::Allow) && call.lacks_model() && watch.event.host.spec().routes_subagents {
        prelude::route_subagent(watch, reply)?;
    }
    if matches!(action, Action::Subagent { .. }) && !matches!(reply, CallReply::Deny(_)) {
        note_unlinked_subagent(watch)?;
    }
    if action.can_change_files() && !matches!(reply, CallReply::Deny(_)) {
        snapshots::await_pending(watch);
    }
    hits.map(drop)
}

/// Records a subagent's call on a host where no later event tells of it, or names the subagent's parent.
fn note_unlinked_subagent(watch: &Watch) -> Result<()> {
    if !watch.event.host.spec().hides_parent {
        return Ok(());
    }
    watch.session.record(&watch.event, &watch.event.steps)?;
    subagent_parent::expect_subagent(&watch.home, &watch.event)
}

/// Whether the agent invokes `actually` by itself. Some hosts have the model load a skill that the user has typed.
fn invokes_users_skill(watch: &Watch, call: &ToolCall) -> bool {
    let is_actually = |prompt: &str| skill::invocation(prompt, ACTUALLY).is_some();
    call.skill().is_some_and(|name| is_actually(&format!("/{}", name.trim_start_matches('/'))))
        && !is_actually(&watch.state.turn.request)
}

fn hits(watch: &Watch, call: &ToolCall, action: &Action) -> Result<Vec<Hit>> {
    let project = &watch.state.project;
    let folder = watch.event.folder.as_ref().unwrap_or(&project.folder).join(call.folder().unwrap_or_default());
    let read_ledger = || watch.ledger().ok();
    let context = LiveContext::new(project, &folder, &read_ledger);
    let mut hits = watch.rulebook().for_call(&call.tool, action, &call.input.to_string(), &context)?;
    hits.retain(|hit| !watch.state.rules.is_lifted(hit.key()));
    Ok(hits)
}

fn enforce(watch: &mut Watch, call: &ToolCall, action: &Action, hits: &[Hit]) -> Result<CallReply> {
    let print = fingerprint(watch, call, action);
    let earlier =
        |hit: &Hit| watch.state.rules.refusal_of(hit.key(), print).filter(|_| hit.rule.action == Sanction::Deny);
    let (repeated, refusing): (Vec<_>, Vec<_>) =
        hits.iter().filter(|hit| hit.rule.refuses()).partition(|hit| earlier(hit).is_some());
    let attempt = text::fingerprint(&call.id);
    // A hook that is registered twice gets one attempt twice, and the first answer stands.
    let is_same_attempt =
        !call.id.is_empty() && repeated.iter().filter_map(|hit| earlier(hit)).any(|refusal| refusal.attempt == attempt);
    let title = title(call, action);
    if let Some(strictest) = refusing.first() {
        let noted = watch.update(|state| {
            for hit in &refusing {
                state.rules.refuse(Refusal { call: print, attempt, ..hit.refusal() });
            }
        });
        // A `deny` that is not on record could never be repeated.
        noted.or_else(|error| if strictest.rule.action == Sanction::Forbid { Ok(()) } else { Err(error) })?;
        history::note_call(watch, strictest, &title, Fate::Delivered);
        return Ok(CallReply::Deny(Denial(reason(watch, &refusing))));
    }
    if let Some(hit) = repeated.first().filter(|_| !is_same_attempt) {
        let_through(watch, hit, &title)?;
    }
    if !is_same_attempt {
        let lines = hits.iter().flat_map(|hit| hit.lines.iter().map(|line| (hit.key(), *line)));
        excused::let_through(&watch.home, &watch.state.project, lines);
    }
    remind(watch, hits.iter().filter(|hit| !hit.rule.refuses()))
}

/// The same for the very same call by the same agent, however it is described.
fn fingerprint(watch: &Watch, call: &ToolCall, action: &Action) -> u64 {
    text::fingerprint(&format!("{:?} {} {action:?}", watch.event.subagent, call.tool))
}

fn title(call: &ToolCall, action: &Action) -> String {
    let whole = match action {
        Action::Shell(line) => line.clone(),
        Action::Edit(edits) => format!("edit {}", edits.first().map_or("", |edit| &edit.path)),
        _ => call.tool.clone(),
    };
    text::label(&excerpt(&whole, 600), 120)
}

fn reason(watch: &Watch, hits: &[&Hit]) -> String {
    let way_out = if hits.iter().any(|hit| hit.rule.action == Sanction::Forbid) {
        format!("Do not work around it. Only the user can lift the rule, by typing `{} <why>`.", watch.skill(ACTUALLY))
    } else {
        "Do it the way that those words ask. If the user has since asked for this very thing, or the rule does not fit \
         here, repeat the same call: it will then run, and the user will be told."
            .to_owned()
    };
    // Claude Code shows the user the first line alone.
    let rules = Vec::from_iter(corrections(hits).map(quote::as_rule)).join("\nAlso by ");
    format!("Blocked by {rules}\n{way_out}")
}

fn let_through(watch: &mut Watch, hit: &Hit, title: &str) -> Result<()> {
    let note = format!(
        "The agent repeated `{title}` after a refusal, so it ran despite {}. A rule that is saved with --forbid cannot be passed that way.",
        hit.label()
    );
    if watch.update(|state| state.rules.pass_through(note.clone()))? {
        history::note_call(watch, hit, title, Fate::Repeated);
        watch.tell(note);
    }
    Ok(())
}

fn remind<'a>(watch: &mut Watch, hits: impl Iterator<Item = &'a Hit>) -> Result<CallReply> {
    let agent = text::fingerprint(watch.event.subagent.as_deref().unwrap_or_default());
    let reminder = |hit: &Hit| agent ^ text::fingerprint(&hit.correction.words());
    let mut hits: Vec<_> = hits.filter(|hit| !watch.state.context.has_reminded(reminder(hit))).collect();
    if hits.is_empty() {
        return Ok(CallReply::Allow);
    }
    let is_passed_on = watch.event.host.spec().replies.has_context_before_call;
    watch.update(|state| {
        hits.retain(|hit| state.context.remind(reminder(hit)));
        match quoted("A standing correction bears on that call. Check your work against it.", &hits) {
            text if text.is_empty() => CallReply::Allow,
            text if is_passed_on => CallReply::Remind(text),
            text => {
                state.context.post(text);
                CallReply::Allow
            }
        }
    })
}

fn quoted(opening: &str, hits: &[&Hit]) -> String {
    quote::block(opening, corrections(hits), quote::LONGEST_STANDING)
}

/// The first few that differ.
fn corrections<'a>(hits: &'a [&Hit]) -> impl Iterator<Item = &'a Correction> {
    const MOST_QUOTED: usize = 3;
    let mut seen = std::collections::HashSet::new();
    hits.iter().map(|hit| &hit.correction).filter(move |correction| seen.insert(correction.words())).take(MOST_QUOTED)
}
