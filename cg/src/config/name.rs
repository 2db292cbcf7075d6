//! What a line of a settings file can name.

use super::table::{Key, PER_REVIEWER, Reviewer, Setting, Tier};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Name {
    Shared(Key),
    /// As in `codex.model`.
    Own(Reviewer, Key),
    /// As in `tiers.claude.small`.
    Tier(Reviewer, Tier),
}

impl Name {
    pub fn parse(dotted: &str) -> Option<Name> {
        match dotted.split('.').collect::<Vec<_>>()[..] {
            [key] => Some(Name::Shared(key.parse().ok()?)),
            [reviewer, key] => {
                let key = key.parse().ok().filter(|key| PER_REVIEWER.contains(key))?;
                Some(Name::Own(reviewer.parse().ok()?, key))
            }
            ["tiers", reviewer, tier] => Some(Name::Tier(reviewer.parse().ok()?, tier.parse().ok()?)),
            _ => None,
        }
    }

    /// The row that governs it.
    pub fn row(self) -> Setting {
        match self {
            Name::Shared(key) | Name::Own(_, key) => key.row(),
            Name::Tier(..) => Key::Model.row(),
        }
    }
}

impl From<Key> for Name {
    fn from(key: Key) -> Name {
        Name::Shared(key)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Name::Shared(key) => write!(f, "{key}"),
            Name::Own(reviewer, key) => write!(f, "{reviewer}.{key}"),
            Name::Tier(reviewer, tier) => write!(f, "tiers.{reviewer}.{tier}"),
        }
    }
}
