//! Runs the project's checks and a reviewer's probes, on the workspace as it is now and as it was before the work.

mod catalogue;
mod due;
mod probe;
mod stage;
mod trial;

pub use catalogue::{Catalogue, Check, Origin};
pub use due::{Due, relay};
pub use probe::Showing;
pub use stage::Stages;
pub use trial::{KnownBreak, Trial, TrialResult};
