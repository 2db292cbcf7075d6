//! The files as an earlier snapshot found them.

use super::{Content, Mode, Snapshots};
use crate::workspace::name::{self, Name};
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// A file that has changed since, as it was then.
#[derive(Debug, PartialEq)]
pub struct Laid {
    pub path: PathBuf,
    /// `None` if it was not there.
    pub content: Option<(Mode, Vec<u8>)>,
}

impl Snapshots {
    /// What to put over the workspace so that it is as at the snapshot `mark`. It fails if any of that is not known.
    pub fn lay_out(&self, mark: usize) -> Result<Vec<Laid>> {
        let mut then: BTreeMap<&Name, Option<Content>> = BTreeMap::new();
        for event in self.events.iter().filter(|event| event.mark > mark && name::within(&event.name, b"").is_some()) {
            ensure!(
                !event.is_blurred || then.contains_key(&event.name),
                "{} changed before its snapshot was taken",
                event.name
            );
            then.entry(&event.name).or_insert(event.old);
        }
        // A store of secrets is never copied, and is left as it is.
        then.retain(|name, _| !crate::redact::is_secret_file(&name.to_string()));
        let bytes = self.read(then.iter().filter_map(|(name, old)| old.map(|old| (*name, old.id, old.kept))));
        let lay = |(name, old): (&Name, Option<Content>)| {
            let read = |old: Content| Some((old.mode, bytes.get(&old.id)?.clone()));
            let content =
                old.map(|old| read(old).with_context(|| format!("the earlier content of {name} is not on record")));
            Ok(Laid { path: name::path(name, &self.root), content: content.transpose()? })
        };
        then.into_iter().map(lay).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    use crate::workspace::snapshot::{Mark, Occasion, Witness};
    use crate::{facts::Ledger, project::Project};

    #[test]
    fn each_snapshot_can_be_laid_out_again() {
        let folder = tempfile::tempdir().unwrap();
        let project = Project::of(folder.path());
        let own = project.root.join("own");
        let ledger = Ledger::default();
        let witness = Witness {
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
            snapshots.take(Mark { occasion: Occasion::Stop, ..Mark::default() }, &witness).unwrap();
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
        let laid = |name, bytes: Option<&[u8]>| Laid {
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
