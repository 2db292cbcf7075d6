//! BM25 over stems, letter runs and subjects, scaled so that one bar serves every store and query.

use crate::store::index::{CHUNK, Reader};
use crate::store::terms::Terms;
use anyhow::Result;
use std::collections::BTreeMap;

const K1: f32 = 1.2;
const B: f32 = 0.75;
const STEM_WEIGHT: f32 = 0.5;
const GRAM_WEIGHT: f32 = 0.25;
/// As much as a shared stem, without the letter runs that the same word would add.
const SUBJECT_WEIGHT: f32 = 0.5;
/// A smaller store is treated as this large. A word in two of three corrections is not a common word.
const FEWEST_DOCUMENTS: f32 = 30.0;

/// Scores by chunk, and in each by offset.
type Scores = BTreeMap<i64, Vec<f32>>;

/// The corrections that reach `bar` for any of the queries: number and best score, best first, newest on a tie.
pub fn rank(index: &Reader, queries: &[&str], bar: f32) -> Result<Vec<(i64, f32)>> {
    let mut ranked = Vec::new();
    for query in queries.iter().filter(|_| index.documents > 0) {
        let terms = Terms::of(query);
        let mut scores = Scores::new();
        let stems = (terms.stems.len() as f32).sqrt();
        let grams = (terms.grams.len() as f32).sqrt();
        add(index, &terms.stems, STEM_WEIGHT / stems, &mut scores)?;
        add(index, &terms.grams, GRAM_WEIGHT / grams, &mut scores)?;
        add(index, &terms.subjects, SUBJECT_WEIGHT / stems, &mut scores)?;
        for (chunk, scores) in scores {
            ranked.extend((chunk * CHUNK..).zip(scores).filter(|(_, score)| *score >= bar));
        }
        ranked.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        ranked.dedup_by_key(|(id, _)| *id);
    }
    ranked.sort_unstable_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
    Ok(ranked)
}

fn add(index: &Reader, terms: &BTreeMap<i64, usize>, weight: f32, scores: &mut Scores) -> Result<()> {
    let documents = (index.documents as f32).max(FEWEST_DOCUMENTS);
    let average_length = (index.length as f32 / index.documents as f32).max(1.0);
    let idf = |holders: usize| ((documents + 1.0) / (holders as f32 + 0.5)).ln();
    let scale = weight / idf(1);
    for term in terms.keys() {
        let postings = index.postings(*term)?;
        let worth = scale * idf(postings.documents()) * (K1 + 1.0);
        for (chunk, postings) in postings.chunks() {
            let scores = scores.entry(chunk).or_insert_with(|| vec![0.0; CHUNK as usize]);
            for posting in postings {
                let count = f32::from(posting.count);
                let length = f32::from(posting.length);
                let damping = K1 * (1.0 - B + B * length / average_length);
                scores[posting.id.rem_euclid(CHUNK) as usize] += worth * count / (count + damping);
            }
        }
    }
    Ok(())
}
