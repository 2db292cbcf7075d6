//! `cg config`: each setting, and where its value came from.

use super::Here;
use super::style::{self, BOLD, DIM, say};
use crate::config::{Shown, Source};
use crate::text::{label, printable};

pub fn run(here: &Here) {
    let rows = here.config.shown();
    let width = rows.iter().map(|row| row.name.len()).max().unwrap_or(0);
    for Shown { name, value, source } in rows {
        let value = if value.is_empty() { "-".into() } else { label(&value, 200) };
        let weight = if *source == Source::Default { anstyle::Style::new() } else { BOLD };
        say!("{name:width$}  {weight}{value:12}{weight:#}  {DIM}{}{DIM:#}", printable(&source.to_string()));
    }
    say!("\nYour settings: {}\nSaved data:    {}", here.home.config_file().display(), here.home.root().display());
    here.config.problems.iter().for_each(|problem| style::warning(problem));
}
