//! Rules in a form from which a hook picks the few that a call may meet, having read little else.
//!
//! It is two blocks, each after its length and its checksum: every rule's cues, and then the rules.

use super::{Cues, On, Rule};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_bytes::Bytes;
use std::hash::BuildHasher;
use std::io::Read;

/// No index is so large, so a length past this is damage.
const LARGEST_BLOCK: u64 = 1 << 28;

#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    /// By which its correction is found.
    pub id: i64,
    pub is_global: bool,
    pub rule: Rule,
    /// The rule as it is matched: see [`Rule::with_twins`].
    pub whole: Rule,
}

/// Picks rules by their kind and their cues.
pub type Filter<'a> = &'a dyn Fn(On, &Cues) -> bool;

impl Entry {
    /// `said` are the words of the correction.
    pub fn new(id: i64, is_global: bool, rule: &Rule, said: &str) -> Entry {
        Entry { id, is_global, rule: rule.clone(), whole: rule.with_twins(said) }
    }
}

pub fn write(entries: &[Entry]) -> Result<Vec<u8>> {
    let cues: Vec<_> = entries.iter().map(|entry| (entry.rule.on, Cues::of(&entry.whole))).collect();
    let rules = entries.iter().map(serde_json::to_string).collect::<Result<Vec<_>, _>>()?;
    let framed =
        |block: Vec<u8>| [&(block.len() as u64).to_le_bytes()[..], &checksum(&block).to_le_bytes(), &block].concat();
    Ok([framed(postcard::to_stdvec(&cues)?), framed(postcard::to_stdvec(&rules)?)].concat())
}

/// `None` if the index is damaged.
pub fn pick(mut index: impl Read, filter: Filter) -> Option<Vec<Entry>> {
    let block = next_block(&mut index)?;
    let (count, mut rest): (usize, _) = postcard::take_from_bytes(&block).ok()?;
    let mut places = Vec::new();
    for place in 0..count {
        let ((on, cues), after): ((On, Cues), _) = postcard::take_from_bytes(rest).ok()?;
        places.extend(filter(on, &cues).then_some(place));
        rest = after;
    }
    if places.is_empty() {
        return Some(Vec::new());
    }
    let block = next_block(&mut index)?;
    let rules: Vec<&Bytes> = postcard::from_bytes(&block).ok()?;
    places.into_iter().map(|place| serde_json::from_slice(rules.get(place)?).ok()).collect()
}

fn next_block(index: &mut impl Read) -> Option<Vec<u8>> {
    let mut frame = [[0; 8]; 2];
    index.read_exact(frame.as_flattened_mut()).ok()?;
    let [length, sum] = frame.map(u64::from_le_bytes);
    let mut block = vec![0; usize::try_from(length).ok().filter(|_| length <= LARGEST_BLOCK)?];
    index.read_exact(&mut block).ok()?;
    (checksum(&block) == sum).then_some(block)
}

/// Another build may give another, and then makes the index anew.
fn checksum(block: &[u8]) -> u64 {
    foldhash::quality::FixedState::default().hash_one(block)
}
