//! `cg export`.

use super::Here;
use crate::{rule::Rule, store::Store};
use anyhow::{Context, Result};
use serde::Serialize;
use std::collections::{BTreeMap, btree_map::Entry};
use std::io::{self, BufWriter, Write};

#[serde_with::skip_serializing_none]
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
    gloss: Option<&'a str>,
    bound_to: Option<&'a [String]>,
    /// The project's key, by which an import puts it back there.
    saved_in: Option<&'a str>,
    /// By these it is also found if it has moved, or in another clone.
    known_by: Option<&'a [String]>,
}

pub fn run(all: bool, here: &Here) -> Result<()> {
    let Some(store) = Store::read(&here.home)? else { return Ok(()) };
    let corrections = if all { store.all_corrections() } else { store.corrections(&here.project) }?;
    let mut identities = BTreeMap::new();
    for saved in corrections.iter().filter(|saved| all && !saved.is_global()) {
        if let Entry::Vacant(place) = identities.entry(&saved.project) {
            place.insert(store.identities(&saved.project)?);
        }
    }
    let mut out = BufWriter::new(io::stdout().lock());
    let written = corrections.iter().filter(|saved| saved.is_used()).try_for_each(|saved| {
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
            saved_in: (all && !saved.is_global()).then_some(&saved.project),
            known_by: identities.get(&saved.project).map(Vec::as_slice),
        };
        writeln!(out, "{}", serde_json::to_string(&line)?)
    });
    // An export may be a backup, so one that is cut short must not look complete.
    match written.and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error).context("the export is incomplete"),
        _ => Ok(()),
    }
}
