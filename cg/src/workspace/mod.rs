//! The files that the agent works on: how they stood, what has changed and by whom, and its instructions.

pub mod added;
pub mod author;
mod blame;
mod damage;
mod history;
pub mod instructions;
mod lines;
pub mod name;
mod note;
mod recorded;
pub mod recovery;
pub mod snapshot;
mod weave;
mod work;

pub use damage::list_of_lost;
pub use history::without_agents_lines;
pub use work::{Change, Coverage, Work};
