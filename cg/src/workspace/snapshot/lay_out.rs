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
