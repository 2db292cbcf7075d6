//! Whether the agent may have destroyed what a file held, and by what means. A file's author goes by its last write
//! alone, and the harm may have come before that.

use crate::shell::Reach;
use crate::workspace::author::{Author, Calls, Write};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Blame {
    pub suspicion: Suspicion,
    pub manner: Manner,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Suspicion {
    #[default]
    None,
    /// It has gone in a command that moves files, perhaps to a place that is not known.
    Moved,
    Possible,
    Certain,
}

/// How the file was written. The later ones may do more harm.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Manner {
    /// Only an edit tool can have changed it, and only in part.
    Edits,
    /// An edit tool wrote it last, and a command may have before.
    EditLast,
    /// By a command that does not name it, such as a formatter or a generator.
    #[default]
    Unnamed,
    /// By a command that names it, such as `sed` or `cp`.
    Named,
    /// In any of those ways, and git may have thrown its changes away before.
    AfterDiscard,
    /// An edit tool wrote all of it anew.
    Rewritten,
    /// A command replaced all of it, or a call deleted it.
    Whole,
}

impl Blame {
    pub fn of(calls: &Calls, write: &Write) -> Blame {
        let [during, before] = calls.reach(&write.time);
        let (is_named, is_edit) = (calls.names(write.path), !write.is_deletion && calls.edit_tool_made(write));
        let manner = match () {
            () if calls.deletes(write.path) || calls.patches(write.path).any(|patch| patch.whole && patch.by_shell) => {
                Manner::Whole
            }
            () if calls.patches(write.path).any(|patch| patch.whole) => Manner::Rewritten,
            () if before == Some(Reach::Discards) => Manner::AfterDiscard,
            () if is_edit && !is_named && before <= Some(Reach::Named) => Manner::Edits,
            () if is_edit => Manner::EditLast,
            () if is_named => Manner::Named,
            () => Manner::Unnamed,
        };
        let suspicion = match (write.is_deletion, during) {
            (true, _) if calls.deletes(write.path) => Suspicion::Certain,
            (_, Some(Reach::Discards)) => Suspicion::Certain,
            (false, _) if is_edit && manner >= Manner::AfterDiscard => Suspicion::Certain,
            (false, Some(_)) if calls.at(&write.time) == Author::Agent => Suspicion::Certain,
            _ if before == Some(Reach::Discards) => Suspicion::Possible,
            (true, Some(Reach::Moves)) => Suspicion::Moved,
            (true, _) if is_named && before == Some(Reach::Moves) => Suspicion::Moved,
            (true, _) if before > Some(Reach::Named) => Suspicion::Possible,
            (false, _) if is_edit || manner >= Manner::Rewritten || calls.at(&write.time) != Author::Other => {
                Suspicion::Possible
            }
            _ => Suspicion::None,
        };
        Blame { suspicion, manner }
    }

    /// Where another session has worked in the folder too. `author` is whose the write then is.
    pub fn shared_with(self, author: Author) -> Blame {
        let most = if author == Author::Other { Suspicion::None } else { Suspicion::Possible };
        Blame { suspicion: self.suspicion.min(most), ..self }
    }
}
