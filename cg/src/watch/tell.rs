//! Adds to a reply what the user has yet to hear. A fault is told, and never becomes a block.

use super::{Watch, headline, health};
use crate::host::table::{Notices, Waking};
use crate::host::{Audience, Kind, Reply, Status, ToAgent};
use crate::notices;
use anyhow::Error;

pub(super) fn reply(watch: &mut Watch, mut to_agent: ToAgent, fault: Option<Error>) -> Reply {
    let fault = fault.map(|error| fault_notice(watch, &error));
    let mut lines = from_session(watch, fault);
    if can_tell(watch) && is_turning_point(watch) {
        lines.extend(notices::take(&watch.home, &watch.state.project));
    }
    let needs_relay = !watch.event.host.spec().has_user_channel() && !lines.is_empty();
    if needs_relay && let ToAgent::Context(context) = &mut to_agent {
        let lines = std::mem::take(&mut lines).join("\n");
        context.add(&format!("Pass this on to the user in your next reply; it asks no work of you:\n{lines}"));
    }
    Reply { to_agent, to_user: lines.iter().map(|line| signed(line)).collect(), status: status(watch) }
}

/// For our own modules, which show it where a person is there.
fn status(Watch { home, event, session, state, .. }: &Watch) -> Option<Status> {
    let has_place = event.host.spec().waking == Waking::ByModule && event.audience == Audience::Person;
    (has_place && event.subagent.is_none() && !matches!(event.kind, Kind::Call(_))).then(|| Status {
        line: headline::now(home, session, state, false).map(|line| signed(&line)).unwrap_or_default(),
        is_pending: state.reviews.underway.is_some()
            || state.findings.have_awaited_block()
            || state.opinions.are_awaited(),
    })
}

/// A line as the user sees it.
pub fn signed(line: &str) -> String {
    format!("Correction Guy: {line}")
}

fn fault_notice(watch: &Watch, error: &Error) -> String {
    tracing::error!("{error:#}");
    let is_stop = matches!(watch.event.kind, Kind::Stop(_));
    let lost = if is_stop { health::STOP_NOT_REVIEWED } else { "Something went wrong" };
    health::fault_notice(lost, &format!("{error:#}"))
}

/// Notes this event's fault and the settings' problems, and takes all that waits if it can be shown now.
fn from_session(watch: &mut Watch, fault: Option<String>) -> Vec<String> {
    let can_tell = can_tell(watch);
    let mut news = if is_turning_point(watch) { watch.config.problems.clone() } else { Vec::new() };
    news.extend(fault.clone());
    let has_lines_to_show = can_tell && !watch.state.notices.is_empty();
    if news.is_empty() && !has_lines_to_show && watch.untold.is_empty() {
        return Vec::new();
    }
    let taken = watch.update(|state| {
        for line in &news {
            state.notices.tell_once(line, line.clone());
        }
        if can_tell { state.notices.take() } else { Vec::new() }
    });
    // With nowhere to note that it was told, a fault is told at each turning point.
    taken.unwrap_or_else(|_| Vec::from_iter(fault.filter(|_| can_tell && is_turning_point(watch))))
}

/// Whether this reply can reach the user. With no channel to them, the agent passes lines on when it answers a prompt.
fn can_tell(watch: &Watch) -> bool {
    let spec = watch.event.host.spec();
    match spec.replies.notices {
        _ if matches!(watch.event.kind, Kind::End) => false,
        // The host drops all that a hook in the background prints for the user.
        _ if matches!(watch.event.kind, Kind::Wake(_)) => spec.waking == Waking::ByModule,
        Notices::InReply(_) => watch.event.subagent.is_none(),
        Notices::OnOwnLine(_) => is_turning_point(watch),
        Notices::ThroughAgent => matches!(watch.event.kind, Kind::Prompt(_)),
    }
}

fn is_turning_point(watch: &Watch) -> bool {
    matches!(watch.event.kind, Kind::Start { .. } | Kind::Prompt(_) | Kind::Stop(_))
}
