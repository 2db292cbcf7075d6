//! `cg share`.

use super::Here;
use crate::cli::{only_for_user, style::say};
use crate::memory::share;
use crate::{store::Store, text};
use anyhow::{Context, Result, ensure};

pub fn run(id: i64, here: &Here) -> Result<()> {
    only_for_user("share a correction")?;
    let store = Store::read(&here.home)?.with_context(|| super::missing(id))?;
    let correction = store.correction(id)?.with_context(|| super::missing(id))?;
    ensure!(correction.retired_by.is_none(), "#{id} was replaced by a later correction; restore it first");
    ensure!(store.reach(&here.project)?.has(&correction), "#{id} belongs to another project; share it from there");
    let shared = share::run(&here.project, &correction)?;
    let file = text::printable(&shared.file.to_string_lossy()).into_owned();
    match shared.written {
        Some(table) => say!(
            "Wrote to {file}:\n\n{table}\nCommit the file, and it holds for everyone who uses Correction Guy here."
        ),
        None => say!("#{id} is already in {file}."),
    }
    Ok(())
}
