//! A stop that a worker judges while the hook waits for it, for a time.

use serde::{Deserialize, Serialize};

/// Both sides change it under the state's lock, so exactly one of them decides whether the verdict came in time.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Handover {
    /// With the stop's ticket.
    Awaited(u64),
    /// The worker has claimed it, and is writing the verdict down.
    Settling(u64),
    /// With the reason, if the agent is to be sent back.
    Settled(u64, Option<String>),
}
