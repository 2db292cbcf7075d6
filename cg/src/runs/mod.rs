//! Runs the project's checks and a reviewer's probes, on the workspace as it is now and as it was before the work.

mod by_agent;
mod catalogue;
mod check;
pub mod compare;
mod failures;
pub mod found;
mod probe;
mod relay;
mod series;
mod stage;
mod trial;
mod widen;

pub use by_agent::AgentsRuns;
pub use catalogue::Catalogue;
pub use check::{Check, Conditions, Origin};
pub use probe::Showing;
pub use relay::relay;
pub use series::Series;
pub use stage::{Side, Stages, Staging, Surroundings, is_build_folder, is_dependency_folder};
pub use trial::{Trial, TrialResult};
