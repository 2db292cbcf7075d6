//! A search's pattern. It matches on redacted text, where a hidden value is one character that only a wildcard or
//! the word `REDACTED` matches.
//!
//! To redact every file would be slow, so a looser pattern first picks the text that may match. That one runs on
//! unredacted text. It must pick all that the pattern would match, whatever the hidden values are: if it did not, the
//! presence of a match would tell what they are.

use crate::redact::MASK;
use crate::text;
use anyhow::{Result, anyhow, ensure};
use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{Searcher, sinks};
use regex_syntax::hir::{Capture, Class, Dot, Hir, HirKind, Look, Repetition};

/// Unicode's stand-in for an object. It is no letter, digit or space.
const HIDDEN: &str = "\u{fffc}";
const LONGEST_PATTERN: usize = 2000;

#[derive(Clone)]
pub struct Pattern {
    exact: RegexMatcher,
    loose: RegexMatcher,
}

impl Pattern {
    pub fn new(pattern: &str) -> Result<Pattern> {
        ensure!(!pattern.is_empty(), "`pattern` is empty. To see the files, use `list`.");
        ensure!(pattern.len() <= LONGEST_PATTERN, "`pattern` is over {LONGEST_PATTERN} bytes. Search for a part.");
        let word = MASK.trim_matches(['[', ']']);
        let pattern =
            pattern.replace(&regex_syntax::escape(MASK), HIDDEN).replace(word, &format!("(?:{word}|{HIDDEN})"));
        let syntax = regex_syntax::ParserBuilder::new().multi_line(true).build().parse(&pattern);
        let syntax = syntax.map_err(|error| refusal(&error))?;
        let matcher = |syntax: &Hir| {
            let mut builder = RegexMatcherBuilder::new();
            builder.multi_line(true).line_terminator(Some(b'\n')).size_limit(50 << 20);
            builder.build(&syntax.to_string()).map_err(|error| refusal(&error))
        };
        Ok(Pattern { exact: matcher(&syntax)?, loose: matcher(&loosened(&syntax))? })
    }

    /// Whether this text could have a match once it is redacted.
    pub fn may_match(&self, searcher: &mut Searcher, unredacted: &str) -> bool {
        let mut has_line = false;
        let note = sinks::Bytes(|_, _| Ok(std::mem::replace(&mut has_line, true)));
        searcher.search_slice(&self.loose, unredacted.as_bytes(), note).is_err() || has_line
    }

    /// Where the first match in a redacted line starts.
    pub fn find(&self, redacted: &str) -> Option<usize> {
        let line = redacted.replace(MASK, HIDDEN);
        let start = self.exact.find(line.as_bytes()).ok()??.start();
        let masks = line[..line.floor_char_boundary(start)].matches(HIDDEN).count();
        Some(start + masks * (MASK.len() - HIDDEN.len()))
    }
}

fn refusal(error: &dyn std::fmt::Display) -> anyhow::Error {
    let cause = text::label(error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: "), 200);
    anyhow!(
        "`pattern` is no regular expression that can be used: {cause}. Put a backslash before ( [ {{ . * + ? to match \
         it as text. There is no look-around, and a match stays within one line."
    )
}

/// Each part that can match a hidden value matches any text, and only the start and the end of a line are asserted.
fn loosened(syntax: &Hir) -> Hir {
    let anything =
        || Hir::repetition(Repetition { min: 0, max: None, greedy: true, sub: Hir::dot(Dot::AnyCharExceptLF).into() });
    let takes_hidden = |class: &Class| match class {
        Class::Unicode(class) => {
            class.iter().any(|range| HIDDEN.contains(|c| (range.start()..=range.end()).contains(&c)))
        }
        // Only ASCII can stand in a class of bytes.
        Class::Bytes(_) => false,
    };
    match syntax.kind() {
        HirKind::Literal(literal) => {
            let pieces = bstr::ByteSlice::split_str(&*literal.0, HIDDEN).map(|piece| Hir::literal(piece.to_vec()));
            pieces.reduce(|start, next| Hir::concat(vec![start, anything(), next])).unwrap_or_else(Hir::empty)
        }
        HirKind::Class(class) if takes_hidden(class) => anything(),
        HirKind::Empty | HirKind::Class(_) | HirKind::Look(Look::StartLF | Look::EndLF) => syntax.clone(),
        HirKind::Look(_) => Hir::empty(),
        HirKind::Repetition(repetition) => match loosened(&repetition.sub) {
            sub if sub == anything() => sub,
            sub => Hir::repetition(repetition.with(sub)),
        },
        HirKind::Capture(Capture { sub, .. }) => loosened(sub),
        HirKind::Concat(parts) => Hir::concat(parts.iter().map(loosened).collect()),
        HirKind::Alternation(choices) => Hir::alternation(choices.iter().map(loosened).collect()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    const PIECES: &[&str] = &[
        "a", "b", "=", " ", "R", ".", ".*", ".{2}", r"\w", r"\w+", r"\W", r"\S+", r"\d", "[^a]", "[A-Z]+", r"\b",
        r"\B", "^", "$", r"\A", r"\z", "|", "(a|.)", "(?i)red", "REDACTED", r"\[REDACTED\]", "(b.)?", r"\[",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn no_hidden_value_keeps_a_matching_line_from_being_picked(
            pieces in prop::collection::vec(prop::sample::select(PIECES), 1..5),
            (start, end) in ("[ab= ]{0,3}", "[ab= ]{0,3}"),
            secret in "[abR1= é]{1,6}",
        ) {
            let pattern = Pattern::new(&pieces.concat()).unwrap();
            if pattern.find(&format!("{start}{MASK}{end}")).is_some() {
                let text = format!("-\n{start}{secret}{end}\n-\n");
                prop_assert!(pattern.may_match(&mut Searcher::new(), &text));
            }
        }
    }
}
