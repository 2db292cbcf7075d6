//! Whose each line of one change is, where a file holds the work of several.

use super::author::Author;
use crate::redact::MASK;
use std::collections::{HashMap, HashSet};

/// A shorter line could be a part of a recorded one by chance.
const SHORTEST_PART: usize = 6;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Removed,
    Added,
}

/// What is known of one change.
pub struct Evidence {
    /// For each line, how many more of it there are after the commits that came in.
    incoming: HashMap<String, i64>,
    own: [Recorded; 2],
    others: [Recorded; 2],
    was_rewritten: bool,
    rest: Author,
}

/// One side of the diffs that edit calls recorded, without white space.
#[derive(Default)]
struct Recorded {
    lines: HashSet<String>,
    joined: String,
    /// Recorded lines that no line of the file equals: an edit may replace a few words, and a secret is masked.
    parts: Vec<String>,
}

impl Evidence {
    /// `files` are the old text and the new. `diffs` are the agent's and those of other sessions.
    pub fn new(files: [&str; 2], diffs: &[String; 2], was_rewritten: bool, rest: Author) -> Evidence {
        let sides = |diff: &String| [Recorded::new(diff, '-', files[0]), Recorded::new(diff, '+', files[1])];
        Evidence { incoming: HashMap::new(), own: sides(&diffs[0]), others: sides(&diffs[1]), was_rewritten, rest }
    }

    pub fn add_incoming(&mut self, old: &str, new: &str) {
        for (text, change) in [(old, -1), (new, 1)] {
            text.lines().for_each(|line| *self.incoming.entry(line.to_owned()).or_default() += change);
        }
    }

    /// The authors of the lines that one hunk removes, and of those that it adds.
    pub fn authors(&mut self, removed: &[&str], added: &[&str]) -> [Vec<Author>; 2] {
        let mut old: Vec<_> = removed.iter().map(|line| self.known(line, Side::Removed)).collect();
        let mut new: Vec<_> = added.iter().map(|line| self.known(line, Side::Added)).collect();
        // An edit that only takes words out of a line, or only puts some in, records nothing of its other side.
        if old.len() == new.len() {
            for (old, new) in old.iter_mut().zip(&mut new) {
                *old = old.or(*new);
                *new = new.or(*old);
            }
        }
        [self.settle(removed, &old), self.settle(added, &new)]
    }

    fn known(&mut self, line: &str, side: Side) -> Option<Author> {
        let direction = if side == Side::Added { 1 } else { -1 };
        if let Some(count) = self.incoming.get_mut(line).filter(|count| count.signum() == direction) {
            *count -= direction;
            return Some(Author::Other);
        }
        let line = squeezed(line);
        let [own, others] = [&self.own[side as usize], &self.others[side as usize]];
        if own.lines.contains(&line) || (side == Side::Removed && self.was_rewritten) {
            Some(Author::Agent)
        } else if others.lines.contains(&line) || others.resembles(&line) {
            Some(Author::Other)
        } else {
            own.resembles(&line).then_some(Author::Agent)
        }
    }

    /// A blank line or a lone brace could be anybody's, so it goes with the line before it.
    fn settle(&self, lines: &[&str], known: &[Option<Author>]) -> Vec<Author> {
        let is_telling = |line: &str| line.contains(char::is_alphanumeric);
        let mut last = lines.iter().position(|line| is_telling(line)).map(|first| known[first].unwrap_or(self.rest));
        let author = |(line, known): (&&str, &Option<Author>)| {
            let own = known.unwrap_or(self.rest);
            if is_telling(line) {
                last = Some(own);
            }
            last.unwrap_or(own)
        };
        lines.iter().zip(known).map(author).collect()
    }
}

impl Recorded {
    fn new(diff: &str, marker: char, file: &str) -> Recorded {
        let lines: Vec<_> = diff.lines().filter_map(|line| line.strip_prefix(marker)).map(squeezed).collect();
        if lines.is_empty() {
            return Recorded::default();
        }
        let in_file: HashSet<_> = file.lines().map(squeezed).collect();
        let is_part =
            |line: &&String| !in_file.contains(*line) && line.chars().filter(|c| c.is_alphanumeric()).count() >= 2;
        Recorded {
            joined: lines.concat(),
            parts: lines.iter().filter(is_part).take(200).cloned().collect(),
            lines: lines.into_iter().collect(),
        }
    }

    /// Whether the line holds a recorded part, or is a piece of a recorded line that a formatter has broken up.
    fn resembles(&self, line: &str) -> bool {
        let piece = line.trim_end_matches([',', ';']);
        let holds = |part: &String| part.split(MASK).all(|words| line.contains(words));
        (piece.len() >= SHORTEST_PART && self.joined.contains(piece)) || self.parts.iter().any(holds)
    }
}

fn squeezed(line: &str) -> String {
    line.split_whitespace().collect()
}
