//! The files as they were before the agent's changes.

use super::{Content, Event, Occasion, Snapshots};
use crate::sandbox::OverlayFile;
use crate::workspace::author::Author;
use crate::workspace::name::{self, Name};
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;

impl Snapshots {
    /// The snapshot from before the work that has not been handed back yet, which takes in turns that were cut short.
    pub fn start_of_turn(&self) -> usize {
        let prompts = self.marks.last().map_or(0, |mark| mark.prompts);
        self.marks.iter().rposition(|mark| mark.occasion == Occasion::Stop && mark.prompts < prompts).unwrap_or(0)
    }

    /// The changes since the snapshot `mark` that are the agent's for certain.
    pub fn agents_events_after(&self, mark: usize) -> impl Iterator<Item = &Event> {
        self.events.iter().filter(move |event| event.mark > mark && event.is_agents())
    }

    /// The same for two sets in which the files that the agent has changed hold the same.
    pub fn agents_fingerprint(&self) -> u64 {
        let mut files = BTreeMap::new();
        for event in self.agents_events_after(0) {
            let id = |content: Option<Content>| content.map(|content| content.id);
            files.entry(&event.name).or_insert((id(event.old), None)).1 = id(event.new);
        }
        files.retain(|_, (first, last)| first != last);
        crate::text::fingerprint(&format!("{files:?}"))
    }

    /// What to put over the workspace to take the agent's changes since `mark` out of it. Files that only others have
    /// changed stay as they are, so that their faults show on both sides. It fails if that cannot be done exactly.
    pub fn lay_out(&self, mark: usize) -> Result<Vec<OverlayFile>> {
        let mut then: BTreeMap<&Name, Option<Content>> = BTreeMap::new();
        for event in self.events.iter().filter(|event| event.mark > mark) {
            if event.is_agents() {
                then.entry(&event.name).or_insert(event.old);
            }
            let is_mixed = event.is_blurred || event.rest == Author::Other || !event.incoming.is_empty();
            ensure!(!is_mixed || !then.contains_key(&event.name), "{} may hold the work of others too", event.name);
        }
        // A store of secrets is never copied.
        then.retain(|name, _| !crate::redact::is_secret_file(&name.to_string()));
        let bytes = self.read(then.iter().filter_map(|(name, old)| old.map(|old| (*name, old.id, old.kept))));
        let lay = |(name, old): (&Name, Option<Content>)| {
            let read = |old: Content| Some((old.mode, bytes.get(&old.id)?.clone()));
            let content =
                old.map(|old| read(old).with_context(|| format!("the earlier content of {name} is not on record")));
            Ok(OverlayFile { path: name::path(name, &self.root), content: content.transpose()? })
        };
        then.into_iter().map(lay).collect()
    }
}

impl Event {
    fn is_agents(&self) -> bool {
        self.rest == Author::Agent || self.is_recorded()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    use crate::sandbox::Mode;
    use crate::step::{Action, Status, Step};
    use crate::workspace::snapshot::{AttributionInput, Mark};
    use crate::{ledger::Ledger, project::Project};

    #[test]
    fn each_snapshot_can_be_laid_out_again() {
        let folder = tempfile::tempdir().unwrap();
        let project = Project::of(folder.path());
        let own = project.root.join("own");
        let mut ledger = Ledger::default();
        // One command of the agent's, which lasts for the whole test.
        let call = Step::Call { id: "a".into(), action: Action::Shell("./edit".into()) };
        let result = Step::Result { id: "a".into(), output: String::new(), status: Status::Exit(0) };
        [Step::Time(0), call, Step::Time(i64::MAX / 2), result].into_iter().for_each(|step| ledger.apply(step));
        let input = AttributionInput {
            ledger: &ledger,
            project: &project,
            is_followed: true,
            last_active: 0,
            neighbours: &|_| Vec::new(),
            also: Vec::new(),
            own_folder: &own,
        };
        let path = |name: &str| project.root.join(name);
        let snapshot = || {
            let mut snapshots = Snapshots::open(&own, &project.root);
            snapshots.take(Mark { occasion: Occasion::Stop, ..Mark::default() }, &input).unwrap();
            snapshots.save().unwrap();
            Snapshots::open(&own, &project.root)
        };
        for name in ["changed", "deleted", "same"] {
            std::fs::write(path(name), b"first\0").unwrap();
        }
        snapshot();
        std::fs::write(path("changed"), "second").unwrap();
        std::fs::rename(path("deleted"), path("new")).unwrap();
        snapshot();
        std::fs::write(path("changed"), "third").unwrap();
        let snapshots = snapshot();
        let laid = |name, bytes: Option<&[u8]>| OverlayFile {
            path: path(name),
            content: bytes.map(|bytes| (Mode::Plain, bytes.to_vec())),
        };
        assert_eq!(
            snapshots.lay_out(0).unwrap(),
            [laid("changed", Some(b"first\0")), laid("deleted", Some(b"first\0")), laid("new", None)]
        );
        assert_eq!(snapshots.lay_out(1).unwrap(), [laid("changed", Some(b"second"))]);
        assert_eq!(snapshots.lay_out(2).unwrap(), []);
    }
}
