use super::Here;
use crate::{rule::Rule, store::Store};
use anyhow::{Context, Result};
use serde::Serialize;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

/// Print this project's and the global corrections as JSON Lines, for `cg import`
#[derive(clap::Args)]
#[command(after_help = "Example:\n  cg export > corrections.jsonl")]
pub struct Args {}

#[derive(Serialize)]
struct Line<'a> {
    request: &'a str,
    correction: &'a str,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    situations: &'a [String],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    rules: &'a [Rule],
    lasting: bool,
    global: bool,
    at: i64,
    times: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    gloss: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bound_to: Option<&'a [String]>,
}

pub fn run(here: &Here) -> Result<ExitCode> {
    let corrections = Store::read(&here.home)?.map(|store| store.corrections(&here.project)).transpose()?;
    let mut out = BufWriter::new(io::stdout().lock());
    let written = corrections.iter().flatten().filter(|saved| saved.is_used()).try_for_each(|saved| {
        let line = Line {
            request: &saved.request,
            correction: &saved.text,
            situations: &saved.situations,
            rules: &saved.rules,
            lasting: saved.lasting,
            global: saved.is_global(),
            at: saved.at,
            times: saved.times,
            gloss: saved.gloss.as_deref(),
            bound_to: saved.bound_to.as_deref(),
        };
        writeln!(out, "{}", serde_json::to_string(&line)?)
    });
    // An export may be a backup, so one that is cut short must not look complete.
    match written.and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error).context("the export is incomplete"),
        _ => Ok(ExitCode::SUCCESS),
    }
}
