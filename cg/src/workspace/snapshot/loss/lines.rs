//! Whether most of a file's uncommitted lines are gone. One that was edited, laid out anew or moved is not gone.

use super::Manner;
use bstr::ByteSlice;
use std::collections::{HashMap, HashSet};
use std::hash::BuildHasher;

/// So many of the missing lines are looked for in another form, and each beside so many of the new ones.
const SAMPLE: usize = 40;
const WINDOW: usize = 20;
/// Fewer letters than this turn up in a text by chance.
const DISTINCTIVE: usize = 12;
const LONGEST_COMPARED: usize = 200;
/// The share of its characters that a line keeps, if it counts as edited in a file that was written anew.
const CLOSE: f64 = 0.75;
/// Of so few lines it is not asked, since one new word takes more than that from a short one.
const FEW: usize = 2;

/// A line that says something.
#[derive(Clone, Copy)]
pub struct Line<'a> {
    text: &'a [u8],
    /// A fingerprint of it without white space.
    bare: u64,
    /// One of its letters and digits alone, which no formatter changes.
    pub letters: u64,
}

/// A file's uncommitted work, and what is known of what was done to it.
pub struct Work<'a> {
    old: Vec<Line<'a>>,
    committed: Vec<Line<'a>>,
    uncommitted: Vec<Line<'a>>,
    manner: Manner,
    /// The letters of what the agent's edit calls took out, and of what they put in. Each may be a part of a line.
    edited: [Vec<Vec<u8>>; 2],
}

/// The lines of `text` that are in none of `others`. Repeats count.
pub fn only_in<'a>(text: &'a [u8], others: &[&[u8]]) -> Vec<Line<'a>> {
    others.iter().fold(lines(text), |left, other| without(&left, &lines(other)))
}

/// Whether `text` has every line that `work` adds to `base`, if it adds any.
pub fn holds_lines(text: &[u8], work: &[u8], base: &[u8]) -> bool {
    let added = only_in(work, &[base]);
    !added.is_empty() && without(&added, &only_in(text, &[base])).is_empty()
}

pub fn differ_in_layout_only(one: &[u8], other: &[u8]) -> bool {
    letters(one).next().is_some() && letters(one).eq(letters(other))
}

impl<'a> Work<'a> {
    /// `diffs` are those that the agent's calls recorded.
    pub fn new(old: &'a [u8], committed: &'a [u8], manner: Manner, diffs: &str) -> Work<'a> {
        let side = |marker: char| {
            let parts =
                diffs.lines().filter(|_| manner < Manner::Rewritten).filter_map(|line| line.strip_prefix(marker));
            parts.map(|part| Vec::from_iter(letters(part.as_bytes()))).filter(|part| part.len() > 1).collect()
        };
        let (old, committed) = (lines(old), lines(committed));
        Work { uncommitted: without(&old, &committed), old, committed, manner, edited: ['-', '+'].map(side) }
    }

    /// As where the work only removes lines.
    pub fn has_no_lines(&self) -> bool {
        self.uncommitted.is_empty()
    }

    /// Whether most of the committed lines that it had taken out are in `new` again.
    pub fn are_removed_lines_back(&self, new: &[u8]) -> bool {
        let removed = without(&self.committed, &self.old);
        without(&removed, &without(&lines(new), &self.old)).len() * 2 < removed.len()
    }

    /// Whether these texts together have all of its lines.
    pub fn is_all_in(&self, texts: &[impl AsRef<[u8]>]) -> bool {
        let held: HashSet<_> = texts.iter().flat_map(|text| lines(text.as_ref())).map(|line| line.bare).collect();
        let is_conflict_marker =
            |line: &Line| [b"<<<<<<< ", b">>>>>>> ", b"||||||| "].iter().any(|marker| line.text.starts_with(*marker));
        !texts.is_empty() && self.uncommitted.iter().all(|line| held.contains(&line.bare) || is_conflict_marker(line))
    }

    /// Whether the agent's edits added lines, none of which is in `new`. Then something else has written it last.
    pub fn has_lost_its_edits(&self, new: &[u8]) -> bool {
        let (added, flow) = (&self.edited[1], Vec::from_iter(letters(new)));
        !added.is_empty() && !added.iter().any(|part| flow.contains_str(part))
    }

    /// Whether most of it is neither in `new` nor among the lines whose letters have come to other files.
    pub fn is_mostly_gone(&self, new: &[u8], elsewhere: &HashSet<u64>) -> bool {
        let new = lines(new);
        let kept = without(&new, &self.committed);
        let (mut missing, mut fresh) = (without(&self.uncommitted, &kept), without(&kept, &self.uncommitted));
        let is_most = |gone: usize| gone * 2 > self.uncommitted.len();
        let laid_out_anew: HashSet<_> = fresh.iter().map(|line| line.letters).collect();
        missing.retain(|line| !laid_out_anew.contains(&line.letters) && !elsewhere.contains(&line.letters));
        if !is_most(missing.len()) {
            return false;
        }
        let flow = Vec::from_iter(fresh.iter().flat_map(|line| letters(line.text)));
        for (lines, parts) in [&mut missing, &mut fresh].into_iter().zip(&self.edited) {
            let parts = aho_corasick::AhoCorasick::new(parts).ok().filter(|_| !parts.is_empty());
            lines
                .retain(|line| parts.as_ref().is_none_or(|parts| !parts.is_match(&Vec::from_iter(letters(line.text)))));
        }
        let still_there: HashSet<_> = new.iter().map(|line| line.letters).collect();
        let is_same_file =
            self.old.iter().filter(|line| still_there.contains(&line.letters)).count() * 2 >= self.old.len();
        let must_be_close = self.manner >= Manner::Rewritten && !is_same_file && missing.len() > FEW;
        let replaced = match self.manner < Manner::AfterDiscard && is_same_file {
            // A command has changed it in place, so each new line stands for an old one.
            true => fresh.len(),
            false => estimate(missing.len(), |at| has_likeness(&missing, at, &fresh, must_be_close)),
        };
        let rewrapped = estimate(missing.len(), |at| flows_in(&missing[at..], &flow));
        is_most(missing.len().saturating_sub(replaced.min(fresh.len()).max(rewrapped)))
    }
}

/// For how many of the places up to `count` something holds, going by a sample.
fn estimate(count: usize, holds: impl Fn(usize) -> bool) -> usize {
    let sample = count.min(SAMPLE);
    ((0..sample).filter(|place| holds(place * count / sample)).count() * count).div_ceil(sample.max(1))
}

/// Whether the first of these lines is in `flow`, however that is broken into lines. A short one needs the next too.
fn flows_in(lines: &[Line], flow: &[u8]) -> bool {
    let length = letters(lines[0].text).count().clamp(DISTINCTIVE, LONGEST_COMPARED);
    let needle = Vec::from_iter(lines.iter().flat_map(|line| letters(line.text)).take(length));
    needle.len() * 2 >= DISTINCTIVE && flow.contains_str(needle)
}

/// Whether a new line at about the same place shares half of its words with the missing line number `at`.
fn has_likeness(missing: &[Line], at: usize, fresh: &[Line], must_be_close: bool) -> bool {
    let start =
        |line: &Line| line.text[..line.text.len().min(LONGEST_COMPARED)].trim_ascii().to_str_lossy().into_owned();
    let words = |text: &str| -> HashSet<String> {
        text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
    };
    let (own, middle) = (start(&missing[at]), at * fresh.len() / missing.len());
    let own_words = words(&own);
    fresh.iter().skip(middle.saturating_sub(WINDOW)).take(2 * WINDOW).map(start).any(|other| {
        let other_words = words(&other);
        own_words.intersection(&other_words).count() * 4 >= own_words.len() + other_words.len()
            && (!must_be_close || strsim::normalized_levenshtein(&own, &other) >= CLOSE)
    })
}

/// A file in which no line has a letter, as a small binary one may be, counts as one line.
fn lines(text: &[u8]) -> Vec<Line<'_>> {
    let hasher = foldhash::quality::FixedState::default();
    let mut part = Vec::new();
    let mut print = |bytes: &mut dyn Iterator<Item = u8>| {
        part.clear();
        part.extend(bytes);
        hasher.hash_one(&part)
    };
    let mut line = |text| {
        let bare = print(&mut <[u8]>::iter(text).copied().filter(|byte| !byte.is_ascii_whitespace()));
        Line { text, bare, letters: if letters(text).next().is_some() { print(&mut letters(text)) } else { bare } }
    };
    let telling = Vec::from_iter(text.lines().filter(|text| letters(text).next().is_some()).map(&mut line));
    if telling.is_empty() && !text.trim_ascii().is_empty() { vec![line(text)] } else { telling }
}

fn letters(text: &[u8]) -> impl Iterator<Item = u8> {
    text.iter().filter(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii()).map(u8::to_ascii_lowercase)
}

/// `lines` in their order, less one for each of `others` that is the same.
fn without<'a>(lines: &[Line<'a>], others: &[Line]) -> Vec<Line<'a>> {
    let mut counts: HashMap<u64, usize, foldhash::fast::FixedState> = HashMap::default();
    others.iter().for_each(|line| *counts.entry(line.bare).or_default() += 1);
    let is_left =
        |line: &Line| counts.get_mut(&line.bare).filter(|count| **count > 0).map(|count| *count -= 1).is_none();
    lines.iter().copied().filter(is_left).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const COMMITTED: &str = "import os\n\ndef total(items):\n    net = sum(items)\n    return net\n";

    fn is_gone(work: &str, manner: Manner, new: &str) -> bool {
        let old = format!("{COMMITTED}{work}");
        Work::new(old.as_bytes(), COMMITTED.as_bytes(), manner, "").is_mostly_gone(new.as_bytes(), &HashSet::new())
    }

    #[test]
    fn an_edit_or_a_new_layout_is_no_loss() {
        for (work, manner, new) in [
            ("getTotal()\n", Manner::Named, "fetchSum()\n"),
            ("rate = 0.5\n", Manner::Whole, "rate = 0.25\n"),
            (
                "log('net', net,\n  'gross', gross,\n  'tax', tax)\n",
                Manner::Whole,
                "log(\"net\", net, \"gross\", gross, \"tax\", tax);\n",
            ),
            (
                "sizes = [10,\n20,\n30,\n40,\n50,\n60,\n70,\n80]\n",
                Manner::Unnamed,
                "sizes = [10, 20, 30, 40, 50, 60, 70, 80]\n",
            ),
        ] {
            assert!(!is_gone(work, manner, &format!("{COMMITTED}{new}")), "{work}");
        }
    }

    #[test]
    fn lines_that_are_cut_or_written_over_are_gone() {
        let work = "def tax(net):\n    rate = lookup(region)\n    return net * rate\n";
        for (manner, new) in [
            (Manner::Named, format!("{COMMITTED}def tax(net):\n")),
            (Manner::Whole, format!("{COMMITTED}class Cart:\n    size = 0\n    owner = None\n")),
            (Manner::Unnamed, "print('hello')\nexit(0)\nwait()\nagain()\n".into()),
            (Manner::Whole, String::new()),
        ] {
            assert!(is_gone(work, manner, &new), "{new}");
        }
    }
}
