//! Whether a finding that came after its stop still holds for the files as they are now.

use super::{Case, Extent, Files, Judgement, News, evidence, outcomes};
use crate::ledger::Ledger;
use crate::session::{Findings, Late, Status, Tracked, Unchecked};
use crate::workspace::snapshot::Snapshots;

#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    Holds,
    Gone,
    /// A run has proved it on other files than those on disk, so only another run can tell.
    Unknown,
}

impl Standing {
    /// `now` ends with a snapshot of the files as they are.
    pub fn of(tracked: &Tracked, late: Late, ledger: &Ledger, now: Option<&Snapshots>) -> Standing {
        let files = now.zip(late.work).filter(|(all, (_, stop))| *stop < all.marks.len());
        if tracked.proved_since().is_some() {
            return match files {
                Some((all, (_, stop))) if all.fingerprint_after(stop) == late.proved_on => Standing::Holds,
                Some((all, (since, _))) if all.fingerprint_after(since) == 0 => Standing::Gone,
                // With no snapshot of its stop, it was proved on the disk, and no later run could say more.
                None if late.work.is_none() => Standing::Holds,
                _ => Standing::Unknown,
            };
        }
        let is_undone = files.is_some_and(|(all, (since, stop))| all.is_undone(since, stop));
        let holds = match &tracked.file {
            _ if outcomes::has_since_passed(tracked, ledger) => false,
            Some(file) if evidence::still_stands_in(file, tracked) => !is_undone,
            // The lines may have been moved to another file.
            Some(_) => {
                let changed = files.into_iter().flat_map(|(all, (_, stop))| all.paths_changed_after(stop));
                changed.take(evidence::MOST_SEARCHED).any(|path| evidence::still_stands_in(&path, tracked))
            }
            None => !is_undone && !outcomes::is_mended(tracked, ledger),
        };
        if holds { Standing::Holds } else { Standing::Gone }
    }

    /// What the runs of [`Case::to_prove_again`] have shown.
    pub fn after(again: &Judgement, tracked: &Tracked) -> Standing {
        let is_fixed = |(id, news): &(u64, News)| *id == tracked.id && matches!(news, News::Status(Status::Fixed));
        if again.findings.iter().any(|found| found.id == tracked.id) {
            Standing::Holds
        } else if again.news.iter().any(is_fixed) {
            Standing::Gone
        } else {
            Standing::Unknown
        }
    }
}

impl Case {
    /// The case that runs only what has proved these findings, on the files as they are now.
    pub fn to_prove_again(&self, proved: &[&Tracked], ledger: Ledger) -> Case {
        let mut findings = Findings::default();
        proved.iter().for_each(|tracked| findings.put(Tracked { status: Status::Delivered, ..(*tracked).clone() }));
        let since = proved.iter().filter_map(|tracked| tracked.proved_since()).min();
        Case {
            ledger,
            findings,
            files: Files::Live,
            unchecked: Unchecked { since, keys: Vec::new(), aside: self.unchecked.aside.clone() },
            extent: Extent::Proofs,
            has_agent: false,
            ..self.clone()
        }
    }
}
