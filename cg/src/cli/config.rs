//! `cg config`: each setting, and where its value came from.

use super::Here;
use super::style::{self, BOLD, DIM, say};
use crate::config::Source;
use crate::text::{label, printable};

pub fn run(here: &Here) {
    let rows: Vec<_> = here
        .config
        .shown()
        .into_iter()
        .map(|(name, value, source)| (name, if value.is_empty() { "-".into() } else { label(&value, 200) }, source))
        .collect();
    let names = rows.iter().map(|(name, ..)| name.len()).max().unwrap_or(0);
    for (name, value, source) in rows {
        let weight = if *source == Source::Default { anstyle::Style::new() } else { BOLD };
        say!("{name:names$}  {weight}{value:12}{weight:#}  {DIM}{}{DIM:#}", printable(&source.to_string()));
    }
    say!("\nYour file: {}\nState:     {}", here.home.config_file().display(), here.home.root().display());
    here.config.problems.iter().for_each(|problem| style::warning(problem));
}
