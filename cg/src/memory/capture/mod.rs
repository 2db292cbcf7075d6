//! Saving the corrections that the user types.

pub mod filter;

pub use filter::{is_person, worth_asking};

use super::{Correction, Origin, forget};
use crate::{host::Host, paths::Home, project::Project, store::Store, text};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

/// A message of the user's and what came before it.
#[derive(Serialize, Deserialize)]
pub struct Turn {
    pub message: String,
    /// What the user had asked before.
    pub request: String,
    /// What the agent last said.
    pub reply: String,
    pub host: Host,
    /// [`forget::generation`] when the message was typed.
    pub generation: String,
}

/// Saves what the user said with the `actually` skill, and returns the line for them.
pub fn save_override(home: &Home, project: &Project, turn: &Turn) -> Result<String> {
    let message = filter::own_words(&turn.message);
    let (first, rest) = message.split_once(char::is_whitespace).unwrap_or((message, ""));
    let words = if first.starts_with(['/', '$']) && first.ends_with("actually") { rest } else { message };
    let mut new = Correction::new(project, words, &turn.request, Origin::Override).context("nothing was saved")?;
    new.host = Some(turn.host);
    let id = Store::open(home)?.edit(|editor| super::save(editor, &new))?.id();
    Ok(format!("Override saved as #{id}: \"{}\". Undo: {}", text::label(&new.text, 80), forget::command(id)))
}
