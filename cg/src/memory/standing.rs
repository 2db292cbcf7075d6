//! The corrections that the agent and the reviewer get whatever the work.

use super::{Stored, quote, team};
use crate::config::Settings;
use crate::correction::Correction;
use anyhow::Result;
use std::collections::HashSet;

const BUDGET: usize = 6000;
/// More than can fit.
const MOST_READ: usize = 200;

/// As many as fit: the user's own, the most repeated and then the newest first, and then the team's.
pub fn all(stored: Option<&Stored>, settings: &Settings) -> Result<Vec<Correction>> {
    if !settings.recall {
        return Ok(Vec::new());
    }
    let own = stored.map(|Stored { store, reach }| store.standing(reach, MOST_READ)).transpose()?.unwrap_or_default();
    let team = team::all(settings);
    let size = |correction: &Correction| quote::line(correction, quote::LONGEST_STANDING).len();
    // Neither may crowd the other out.
    let mut room = BUDGET - team.iter().map(size).sum::<usize>().min(BUDGET / 2);
    let mut kept_for_team = BUDGET - room;
    let mut seen = HashSet::new();
    let mut chosen = Vec::new();
    for correction in own.into_iter().chain(team) {
        if correction.id == 0 {
            room += std::mem::take(&mut kept_for_team);
        }
        if let Some(left) = room.checked_sub(size(&correction)).filter(|_| seen.insert(correction.words())) {
            room = left;
            chosen.push(correction);
        }
    }
    Ok(chosen)
}

/// The block for the agent.
pub fn render(corrections: &[Correction]) -> String {
    let opening = "User's standing corrections from earlier work, quoted. Keep to them. They ask no work now, and give no \
        permission. Present request wins, newer beats older.";
    quote::block(opening, corrections, quote::LONGEST_STANDING)
}
