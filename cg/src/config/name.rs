//! What a line of a settings file can name.

use super::table::{Key, PER_REVIEWER, Reviewer, Setting, Tier};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, derive_more::Display, derive_more::From)]
pub enum Name {
    #[from]
    Shared(Key),
    /// As in `codex.model`.
    #[display("{_0}.{_1}")]
    Own(Reviewer, Key),
    /// As in `tiers.claude.small`.
    #[display("tiers.{_0}.{_1}")]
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
