//! What the user is told of a stop's findings.

use super::Watch;
use super::receipt::Timing;
use crate::finding::{self, Finding};
use crate::host::skill::ACTUALLY;
use crate::host::table::{PLUGIN, Spec};
use crate::session::Tracked;
use crate::store::history::Fate;
use crate::text;

const WARNING: &str = "Worth a look, but no reason to send the agent back. It is told with your next prompt.";

/// What the user can do about a finding.
pub(super) fn ways_out(watch: &Watch) -> String {
    format!(
        "If this is wrong, type `{} <why>`. To pause all checks and rules, type `{} pause`.",
        watch.skill(ACTUALLY),
        watch.skill(PLUGIN)
    )
}

/// `is_shown` is whether the host itself shows the user what the agent was told.
pub(super) fn of_sent_back<'a>(sent: impl IntoIterator<Item = &'a Tracked>, is_shown: bool, ways_out: &str) -> String {
    let list = finding::list(sent.into_iter().map(|tracked| &tracked.finding));
    if is_shown {
        format!("Sent the agent back to fix a fault. {ways_out}")
    } else {
        format!("Sent the agent back, and told it:{list}\n{ways_out}")
    }
}

/// The line on proved findings whose files have changed before the agent could hear of them.
pub(super) fn of_doubtful<'a>(findings: impl IntoIterator<Item = &'a Tracked>) -> Option<String> {
    let list = finding::list(findings.into_iter().map(|tracked| &tracked.finding));
    (!list.is_empty()).then(|| {
        format!("This failed at the end of the last turn. The files have changed since, so it is run again when the agent next finishes.{list}")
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
        let nudges = (!list.is_empty() && timing.is_shown_at_once(host)).then(|| format!("{WARNING}{list}"));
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
        Some(finding::Severity::Block) if max_blocks == 0 => Some(format!(
            "A fault was found, but the agent was not sent back. It is told with your next prompt. Still open:{list}"
        )),
        Some(finding::Severity::Block) => {
            let times = text::count(max_blocks as usize, "time");
            Some(format!(
                "The agent has been sent back {times}, which is the limit for one turn (`max_blocks`). Still open:{list}"
            ))
        }
        // With no channel to the user, the notice of a nudge would reach the agent beside the nudge itself.
        Some(_) => host.has_user_channel().then(|| format!("{WARNING}{list}")),
    };
    let declined = with(&[Fate::Declined]).filter(|_| !is_sent_back).map(|left| of_declined(&left.finding, ways_out));
    news.into_iter().chain(declined).collect()
}

fn of_declined(finding: &Finding, ways_out: &str) -> String {
    let what = match &finding.proof {
        Some(proof) if finding.category == finding::Category::Regression && finding.file.is_none() => format!(
            "`{}` passed before its change, and now fails with «{}».",
            text::label(&proof.command, 80),
            text::label(&finding.quote, 200)
        ),
        _ => finding.to_string(),
    };
    format!("✗ The agent was told of this and has left it broken: {what} {ways_out}")
}
