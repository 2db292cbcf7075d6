//! What the agent is told at the start, and the routing of subagents to the tiers that it names.

use super::{Watch, recall, settings, unheard, worker};
use crate::config::Reviewers;
use crate::host::{CallReply, Context, Denial};
use crate::memory::{rules, succession};
use crate::model::{self, Purpose, tiers};
use crate::session::Activity;
use anyhow::Result;

pub(super) fn on_start(watch: &mut Watch, context: &mut Context, after_compaction: bool) -> Result<()> {
    // First, so that no later fault can cost the prelude.
    context.add(&text(watch));
    let settled =
        succession::settle(&watch.home, &watch.state.project).inspect_err(|error| tracing::warn!("{error:#}"));
    settled.into_iter().flatten().for_each(|line| watch.tell(line));
    let notice = reviewer_notice(watch);
    let settings = (!after_compaction).then(|| settings::snapshot(watch));
    watch.update(|state| {
        state.close_breaker();
        state.context.prelude_due = false;
        match settings {
            Some(settings) => {
                state.started = true;
                state.turn.activity = Activity::Working;
                state.turn.settings = settings;
            }
            None => state.context.compact(),
        }
        state.notices.tell_once("reviewer", notice);
    })?;
    watch.session.record_history(&watch.event)?;
    rules::discard_indexes(&watch.home);
    let is_paused = watch.is_paused();
    if !is_paused && !after_compaction {
        unheard::tell(watch);
    }
    let recalled = if is_paused || !watch.event.host.spec().replies.has_context_at_start {
        context.clear();
        watch.update(|state| state.context.lose_start())
    } else {
        recall::at_start(watch, context)
    };
    worker::start(watch, worker::Task::Start).and(recalled)
}

/// Notes a compaction, on a host where no start event follows it.
pub(super) fn on_compaction(watch: &mut Watch) -> Result<()> {
    let lost = !watch.event.host.spec().keeps_prelude;
    watch.update(|state| {
        state.close_breaker();
        state.context.compact();
        if lost {
            state.context.lose_start();
        }
    })
}

/// Sends back a call that starts a subagent with no model.
pub(super) fn route_subagent(watch: &mut Watch, reply: &mut CallReply) -> Result<()> {
    let Some(tiers) = named_tiers(watch).filter(|_| watch.settings().routing) else { return Ok(()) };
    let reason =
        format!("It starts a subagent and names no model. To save cost, send it again with `model` set: {tiers}");
    if watch.is_paused() {
        return Ok(());
    }
    if watch.update(|state| state.turn.spend_routing())? {
        *reply = CallReply::Deny(Denial(reason));
    }
    Ok(())
}

pub(super) fn text(watch: &Watch) -> String {
    let routes = watch.settings().routing && watch.event.host.spec().routes_subagents;
    let routing = routes.then(|| {
        format!(
            "Give each helper agent a `model`: {}",
            named_tiers(watch).unwrap_or_else(|| uses(["small", "middle", "large"]))
        )
    });
    format!("{}{}", include_str!("../../prompts/prelude.md"), routing.unwrap_or_default()).trim_end().to_owned()
}

fn named_tiers(watch: &Watch) -> Option<String> {
    let tiers = tiers::known(&watch.home, watch.settings(), watch.event.host.spec().own_reviewer?);
    let middle = tiers.middle?;
    Some(uses([tiers.small.as_ref().unwrap_or(&middle), &middle, tiers.large.as_ref().unwrap_or(&middle)]))
}

fn uses([small, middle, large]: [&str; 3]) -> String {
    format!("{small} for search, {middle} for building and review, {large} for root causes and design.")
}

pub(super) fn reviewer_notice(watch: &Watch) -> String {
    let settings = watch.settings();
    let chain = model::chain(settings, Some(watch.event.host), Purpose::Stop);
    let Some((first, others)) = chain.split_first() else {
        return match settings.reviewers {
            Reviewers::None => "No model reviews this session, since `reviewer` is `none`. The agent's claims are still checked against what it ran.".into(),
            Reviewers::Auto | Reviewers::Listed(_) => format!(
                "No model reviews this session: install codex, claude or pi, or set `reviewer` in {}. The agent's claims are still checked against what it ran.",
                watch.home.config_file().display()
            ),
        };
    };
    let others: Vec<_> = others.iter().map(ToString::to_string).collect();
    let fallback = if others.is_empty() {
        String::new()
    } else {
        format!(" If it fails, {} takes over.", others.join(" or else "))
    };
    format!("This session is reviewed by {}.{fallback}", first.describe(settings))
}
