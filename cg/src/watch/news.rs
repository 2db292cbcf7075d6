//! What the user is told of a stop's findings.

use super::Watch;
use super::receipt::Timing;
use crate::finding::{self, Finding};
use crate::host::skill::ACTUALLY;
use crate::host::table::{PLUGIN, Spec};
use crate::session::Tracked;
use crate::store::history::Fate;
use crate::text;

/// What the user can do about a finding.
pub(super) fn ways_out(watch: &Watch) -> String {
    format!("To overrule it, type `{} <why>`; to pause, `{} pause`.", watch.skill(ACTUALLY), watch.skill(PLUGIN))
}

/// `is_shown` is whether the host itself shows the user what the agent was told.
pub(super) fn of_sent_back<'a>(sent: impl IntoIterator<Item = &'a Tracked>, is_shown: bool, ways_out: &str) -> String {
    let list = finding::list(sent.into_iter().map(|tracked| &tracked.finding));
    if is_shown {
        format!("Sent the agent back. {ways_out}")
    } else {
        format!("Sent the agent back.{list}\n{ways_out}")
    }
}

/// The line on proved findings whose files have changed before the agent could hear of them.
pub(super) fn of_doubtful<'a>(findings: impl IntoIterator<Item = &'a Tracked>) -> Option<String> {
    let list = finding::list(findings.into_iter().map(|tracked| &tracked.finding));
    (!list.is_empty()).then(|| {
        format!("This failed at the last stop. The files have changed since, so the next stop runs it again.{list}")
    })
}

/// The lines on a worker's findings. A block that waits is told when the agent gets it.
pub(super) fn of_late_findings(
    fates: &[(Tracked, Fate)],
    timing: Timing,
    max_blocks: u64,
    host: &Spec,
    ways_out: &str,
) -> Vec<String> {
    let with = |wanted: Fate| fates.iter().filter(move |(_, fate)| *fate == wanted).map(|(tracked, _)| tracked);
    let mut lines = if with(Fate::Waiting).any(Tracked::is_block) {
        Vec::new()
    } else if timing == Timing::InTime || with(Fate::Capped).next().is_some() {
        of_findings(fates, false, max_blocks, host, ways_out)
    } else {
        let list = finding::list(with(Fate::Waiting).map(|tracked| &tracked.finding));
        let nudges = (!list.is_empty() && timing.is_shown_at_once(host))
            .then(|| format!("Worth a look; the agent hears of it with your next prompt.{list}"));
        nudges.into_iter().chain(with(Fate::Declined).map(|left| of_declined(&left.finding, ways_out))).collect()
    };
    lines.extend(of_doubtful(with(Fate::RunAgain)));
    lines
}

/// The lines on a stop's findings. `max_blocks` is 0 if the agent could not have been sent back.
pub(super) fn of_findings(
    fates: &[(Tracked, Fate)],
    is_sent_back: bool,
    max_blocks: u64,
    host: &Spec,
    ways_out: &str,
) -> Vec<String> {
    let with = |wanted: &'static [Fate]| {
        fates.iter().filter(move |(_, fate)| wanted.contains(fate)).map(|(tracked, _)| tracked)
    };
    let told = || with(&[Fate::Delivered, Fate::Waiting, Fate::Capped]);
    let list = finding::list(told().map(|tracked| &tracked.finding));
    let news = match told().map(|tracked| tracked.finding.severity).min() {
        None => None,
        Some(_) if is_sent_back => Some(of_sent_back(told(), host.replies.shows_block, ways_out)),
        Some(finding::Severity::Block) if max_blocks == 0 => {
            Some(format!("The agent was not sent back, and hears of it with your next prompt. Still open:{list}"))
        }
        Some(finding::Severity::Block) => {
            Some(format!("Let the agent stop after {}. Still open:{list}", text::count(max_blocks as usize, "block")))
        }
        // With no channel to the user, the notice of a nudge would reach the agent beside the nudge itself.
        Some(_) => {
            host.has_user_channel().then(|| format!("Worth a look; the agent hears of it with your next prompt.{list}"))
        }
    };
    let declined = with(&[Fate::Declined]).filter(|_| !is_sent_back).map(|left| of_declined(&left.finding, ways_out));
    news.into_iter().chain(declined).collect()
}

fn of_declined(finding: &Finding, ways_out: &str) -> String {
    let what = match &finding.proof {
        Some(proof) if finding.category == finding::Category::Regression && finding.file.is_none() => format!(
            "`{}` passed before its work, and now fails with «{}».",
            text::label(&proof.command, 80),
            text::label(&finding.quote, 200)
        ),
        _ => finding.to_string(),
    };
    format!("✗ The agent was told of this and has left it broken: {what} {ways_out}")
}
