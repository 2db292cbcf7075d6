//! `cg restore`.

use super::Here;
use crate::cli::style::say;
use crate::{memory, text};
use anyhow::{Context, Result};

pub fn run(id: i64, here: &Here) -> Result<()> {
    let old = super::open(here)?.edit(|editor| memory::restore(editor, id))?;
    let old = old.with_context(|| super::missing(id))?;
    let words = text::label(&old.text, 200);
    match old.retired_by {
        Some(by) => {
            say!("Restored #{id}: \"{words}\". #{by}, which reversed it, is still saved.");
            super::announce(here, &format!("restored correction #{id}: \"{words}\"."));
        }
        None => say!("#{id} has not been replaced, so there is nothing to restore."),
    }
    Ok(())
}
