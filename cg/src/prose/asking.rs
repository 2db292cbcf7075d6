//! Whether a request asks for work, and whether an answer says that work was done.

use super::sentences::{Sentence, sentences};
use super::tokens::{Span, Token, Words};
use crate::words::Phrases;

const CHANGING: Words = &[
    "fix", "add", "implement", "change", "update", "make", "write", "create", "remove", "delete", "refactor", "rename",
    "replace", "move", "edit", "build", "convert", "migrate", "rewrite", "extract", "split", "apply", "address",
    "resolve", "revert", "undo", "improve", "clean", "drop", "use", "set", "switch", "handle", "support", "generate",
    "document", "bump", "upgrade", "finish", "continue", "proceed", "port", "wire", "put", "adjust", "correct",
    "simplify",
];
/// What one does with git, or to find something out.
const CHORES: Words = &[
    "commit", "push", "pull", "rebase", "merge", "fetch", "stage", "checkout", "squash", "amend", "tag", "open", "run",
    "rerun", "re-run", "check", "verify", "look", "review", "read", "show", "list", "find", "search", "investigate",
    "analyze", "analyse", "compare", "evaluate", "eval", "explain", "describe", "tell", "summarise", "summarize",
    "give", "think", "suggest", "recommend", "stash", "ship", "reply", "answer", "recheck", "plan", "sketch", "map",
    "note",
];
/// After a word of change, these make it git's.
const GITS: Words = &[
    "pr", "prs", "pull", "commit", "commits", "branch", "branches", "tag", "issue", "ticket", "worktree", "draft",
    "main", "master",
];
const OPENERS: Words = &[
    "ok", "okay", "yes", "yeah", "yep", "great", "good", "nice", "cool", "thanks", "now", "please", "pls", "just",
    "also", "so", "and", "then", "first", "next", "let", "let's", "lets", "us", "can", "could", "would", "will", "you",
    "we", "i", "want", "need", "to", "like", "should", "no", "but", "oh", "hmm", "git", "go", "ahead", "try",
];

/// How plainly a request asks for a change to the files.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Demand {
    /// It asks for an answer, a look or routine git work, or is a remark.
    None,
    /// A complaint, a wish or a suggestion.
    Implied,
    /// An order, a go-ahead, or words that we cannot read.
    Plain,
}

pub fn demand(request: &str) -> Demand {
    let sentences = sentences(request);
    let opens_review = sentences.first().is_some_and(|first| words(first).first_is(&["review"]));
    let asks_something = sentences.iter().any(|sentence| is_question(sentence) || is_chore(sentence));
    let is_unreadable = !sentences.iter().any(is_english) && !asks_something && !is_choice(request);
    if asks_no_work(request) || opens_review {
        Demand::None
    } else if orders_change(request) || only_agrees(request) || is_unreadable {
        Demand::Plain
    } else if suggests(request)
        || !asks_something && (implies_work(request) || !sentences.first().is_some_and(is_remark))
    {
        Demand::Implied
    } else {
        Demand::None
    }
}

/// "2", "B." or "1 and 3" picks among options, which may be those of a design that is still being talked over.
fn is_choice(request: &str) -> bool {
    let mut words = request.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).peekable();
    words.peek().is_some() && words.all(|word| word.len() == 1 || word == "and")
}

fn suggests(request: &str) -> bool {
    const SUGGESTING: Phrases = Phrases(&["how about", "what about", "should we", "could we", "we could", "we should"]);
    SUGGESTING.occur_in(request)
}

/// The middle of a long request is most likely a paste.
fn orders_change(request: &str) -> bool {
    let sentences = sentences(request);
    sentences.iter().take(3).chain(sentences.iter().rev().take(2)).any(asks_for_change)
}

/// Whether a command's name says that it only looks, or is git's.
pub fn names_chore(command: &str) -> bool {
    let parts: Vec<_> = command.split([':', '-', '_']).map(str::to_lowercase).collect();
    let has = |list: Words| parts.iter().any(|part| list.contains(&part.as_str()));
    has(CHORES) && !has(CHANGING)
}

/// A complaint, a wish or a choice asks for work without a word of change.
fn implies_work(request: &str) -> bool {
    const IMPLYING: Phrases = Phrases(&[
        "broke*", "bug*", "crash*", "error*", "fail*", "wrong", "still", "missing", "doesn't", "does not", "isn't",
        "not working", "too", "want*", "need*", "should", "must", "would like", "i'd like", "i'd suggest", "let's",
        "lets", "please", "instead", "option", "do it", "do this", "do that", "go ahead", "go with", "try", "can you",
        "could you", "no", "don't", "never",
    ]);
    IMPLYING.occur_in(request)
}

/// A word of agreement, which takes its meaning from what the agent had offered.
pub fn only_agrees(request: &str) -> bool {
    const AGREEING: Words = &["y", "sure", "do", "it", "that", "this", "sounds"];
    let sentences = sentences(request);
    !sentences.is_empty() && sentences.iter().flat_map(words).all(|word| word.is(OPENERS) || word.is(AGREEING))
}

/// Whether the last thing that a message offers is a change to the files.
pub fn offers_change(message: &str) -> bool {
    let is_offer = |last: &Sentence| is_question(last) || speaks_of_git(last.text);
    sentences(message).last().is_none_or(|last| !is_offer(last) || names_change(&words(last), |_| true))
}

pub fn says_files_were_changed(message: &str) -> bool {
    const CHANGED: Words = &[
        "fixed", "added", "implemented", "changed", "updated", "wrote", "written", "created", "removed", "deleted",
        "refactored", "renamed", "replaced", "moved", "edited",
    ];
    let opens_with_change = |sentence: &Sentence| {
        let words = words(sentence);
        let at =
            words.iter().position(|word| !word.is(&["i", "i've", "have", "also", "now", "just", "done"])).unwrap_or(0);
        words.has_at(at, CHANGED) && !words.iter().skip(at).take(4).any(|word| word.is(GITS))
    };
    let is_bare_done = |sentence: &Sentence| words(sentence).iter().all(|word| word.is(&["all", "done"]));
    let sentences = sentences(message);
    sentences.first().is_some_and(is_bare_done) || sentences.iter().take(2).any(opens_with_change)
}

pub fn speaks_of_git(text: &str) -> bool {
    const GIT: Phrases =
        Phrases(&["git", "commit*", "push*", "branch*", "rebas*", "stash*", "merg*", "pr", "prs", "pull request*"]);
    GIT.occur_in(text)
}

pub fn rules_on_git(line: &str) -> bool {
    const BINDING: Phrases = Phrases(&["never", "always", "must", "don't", "do not", "before", "only"]);
    speaks_of_git(line) && BINDING.occur_in(line)
}

fn words(sentence: &Sentence) -> Vec<Token> {
    sentence.tokens.iter().filter(|token| matches!(token, Token::Word(_))).cloned().collect()
}

fn is_question(sentence: &Sentence) -> bool {
    // Too short to show its language, as in "Status?" or "or #12?"
    let is_fragment = sentence.text.is_ascii() && words(sentence).len() <= 2;
    sentence.text.trim_end().ends_with('?') && (is_english(sentence) || is_fragment)
}

fn is_english(sentence: &Sentence) -> bool {
    const COMMON: Words = &[
        "the", "is", "are", "was", "does", "did", "we", "you", "it", "it's", "this", "that", "to", "of", "what", "how",
        "why", "can", "should", "any", "i", "i'm", "with", "and",
    ];
    words(sentence).iter().any(|word| word.is(COMMON))
}

fn is_chore(sentence: &Sentence) -> bool {
    let words = words(sentence);
    let at = words.iter().position(|word| !word.is(OPENERS)).unwrap_or(0);
    words.has_at(at, CHORES) || (words.has_at(at, CHANGING) && !names_change(&words, |verb| verb == at))
}

/// It has a subject of its own. A bare phrase such as "dark mode for the page" is an order.
fn is_remark(sentence: &Sentence) -> bool {
    const SUBJECTS: Words = &["i", "i'm", "i've", "we", "we're", "it's", "that's", "is", "was", "are", "were", "has"];
    const APPROVING: Phrases = Phrases(&["that works", "it works", "that fixed", "that worked", "looks good"]);
    words(sentence).iter().take(6).any(|word| word.is(SUBJECTS)) || APPROVING.occur_in(sentence.text)
}

/// A word of change counts where an order stands, and not in "why did you change that?"
fn asks_for_change(sentence: &Sentence) -> bool {
    let tokens = &sentence.tokens;
    let is_about_the_past = tokens.first_is(&["why", "what", "did", "when", "where"])
        && !tokens.iter().any(|word| word.is(&["don't", "not", "about"]));
    let is_musing = |at: usize| {
        let has = |list: Words| tokens[at.saturating_sub(2)..at].iter().any(|word| word.is(list));
        has(&["should", "could", "would", "if", "do"]) && has(&["we", "i"])
    };
    let is_order = |at: usize| match at.checked_sub(1).map(|before| &tokens[before]) {
        Some(word @ Token::Word(_)) => {
            word.is(&["and", "then"]) || (word.is(OPENERS) && !is_about_the_past && !is_musing(at))
        }
        _ => true,
    };
    names_change(tokens, is_order)
}

fn names_change(tokens: &[Token], counts_at: impl Fn(usize) -> bool) -> bool {
    let is_gits = |at: usize| tokens[at + 1..].iter().take(3).any(|word| word.is(GITS));
    (0..tokens.len()).any(|at| tokens[at].is(CHANGING) && counts_at(at) && !is_gits(at))
}

/// True only for a plain question or a word of thanks.
fn asks_no_work(request: &str) -> bool {
    let sentences = sentences(request);
    !sentences.is_empty() && sentences.iter().all(is_talk)
}

fn is_talk(sentence: &Sentence) -> bool {
    const THANKS: Words = &[
        "thanks", "thank", "you", "thx", "ty", "great", "nice", "cool", "perfect", "good", "job", "work", "hi",
        "hello", "bye", "gracias", "고마워", "감사합니다", "谢谢", "ありがとう",
    ];
    const QUESTIONS: Words = &[
        "what", "what's", "which", "why", "where", "when", "who", "how", "is", "are", "does", "did", "was", "were",
        "has", "qué", "cuál", "cómo", "dónde", "explica",
    ];
    const EXPLAINING: Words = &["explain", "describe", "tell", "summarise", "summarize"];
    const CJK_QUESTIONS: Phrases = Phrases(&["什么", "为什么", "哪", "뭐", "왜", "무엇", "어디", "なぜ", "何", "どこ"]);

    let words = words(sentence);
    let only_thanks = words.iter().all(|word| word.is(THANKS));
    let asks_politely = words.first_is(&["can", "could"]) && words.has_at(2, EXPLAINING);
    let asks = words.first_is(QUESTIONS) || words.first_is(EXPLAINING) || asks_politely;
    let asks_in_cjk = CJK_QUESTIONS.occur_in(sentence.text) && sentence.text.ends_with(['?', '？']);
    only_thanks || asks_in_cjk || (asks && !goes_on_to_work(&words))
}

/// "Explain it and add a test", "How about a retry?", but not "Why did you change that?"
fn goes_on_to_work(words: &[Token]) -> bool {
    const WORK: Words = &[
        "fix", "add", "implement", "change", "update", "make", "write", "create", "remove", "delete", "refactor",
        "rename", "run", "commit", "push", "about", "please",
    ];
    let asks_about_the_past = words.first_is(&["why", "what", "how", "did", "when", "where"]);
    let leads_on =
        |word: &Token| word.is(&["and", "then", "how", "what"]) || (word.is(&["you"]) && !asks_about_the_past);
    words.windows(2).any(|pair| leads_on(&pair[0]) && pair[1].is(WORK))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_talk_and_chores_ask_no_change() {
        for talk in [
            "What does total() do?",
            "thanks!",
            "thanks, that fixed it",
            "looks good to me",
            "Can you explain the cache?",
            "Why did you change that?",
            "commit and push",
            "I think that was the cause",
            "Looks good. Now create a PR please",
            "do we still need the lock?",
            "Status?",
            "review the diff and tell me what you think",
        ] {
            assert!(super::demand(talk) == super::Demand::None, "{talk}");
        }
        for work in [
            "Can you fix the crash?", "continue", "ok", "Why does it crash? Fix it.", "Explain it and then add a test",
            "How about a retry?", "", "The button is broken", "Fix the typo, then commit",
            "¿Puedes arreglar el botón?", "Check the parser and update it", "could we rename it?",
            "Dark mode for the settings page", "The header should be blue",
        ] {
            assert!(super::demand(work) > super::Demand::None, "{work}");
        }
    }
}
