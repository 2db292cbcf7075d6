//! What a command line does, and what its output says. Nothing here does IO.

mod cues;
mod effect;
pub mod form;
mod invocation;
pub mod parse;
pub mod paths;
pub mod programs;
mod role;
mod scope;
pub mod shape;
pub mod started;
pub mod summary;
mod syntax;
mod tasks;
pub mod tools;
mod twins;
mod variables;
mod wrappers;

pub use effect::{Effect, Reach};
pub use invocation::{Invocation, short_flags};
pub use role::{Imports, Role, Style};
pub use scope::Scope;

use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

/// A kind of check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, VariantArray)]
pub enum Kind {
    #[strum(to_string = "tests")]
    Test,
    #[strum(to_string = "build")]
    Build,
    #[strum(to_string = "lint")]
    Lint,
    #[strum(to_string = "type check")]
    Types,
}
