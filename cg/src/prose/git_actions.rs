//! Finds the statements that the agent has committed or pushed.

use super::mood::{clause_start, is_report};
use super::sentences::{Sentence, sentences};
use super::tokens::{Span, Token, Words};
use serde::{Deserialize, Serialize};

/// All that may stand before the verb in its clause. Anything else makes it another's deed, or an adjective.
const LEAD_WORDS: Words = &[
    "i", "i've", "have", "has", "is", "are", "was", "were", "been", "it", "it's", "its", "the", "all", "both",
    "changes", "change", "fix", "everything", "now", "then", "also", "successfully", "done", "branch", "work",
    "commit",
];
/// What may follow the verb when it is git's.
const OBJECTS: Words = &["as", "to", "and", "it", "them", "in", "on", "with", "everything", "successfully", "locally"];
const THINGS: Words = &["change", "changes", "fix", "fixes", "branch", "commit", "commits", "work"];
/// Where a push goes when it is git's.
const REMOTES: Words =
    &["origin", "remote", "main", "master", "branch", "github", "gitlab", "upstream", "pr", "fork", "develop"];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum GitVerb {
    Commit,
    Push,
}

pub struct DeedClaim {
    pub verb: GitVerb,
    pub sentence: String,
    pub commit_id: Option<String>,
    /// "It is committed" may tell of what the agent found, and not of what it did.
    pub is_state: bool,
}

pub fn claims(message: &str) -> Vec<DeedClaim> {
    let sentences = sentences(message);
    let reports = sentences.iter().filter(|sentence| super::claims::may_report(sentence));
    reports.flat_map(|sentence| (0..sentence.tokens.len()).filter_map(|at| claim_at(sentence, at))).collect()
}

pub fn is_commit_id(word: &str) -> bool {
    (7..=64).contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn claim_at(sentence: &Sentence, at: usize) -> Option<DeedClaim> {
    let tokens = &sentence.tokens[..];
    let verb = match &tokens[at] {
        token if token.is(&["committed"]) => GitVerb::Commit,
        token if token.is(&["pushed"]) => GitVerb::Push,
        _ => return None,
    };
    let before = &tokens[..at];
    let after = &tokens[at + 1..];
    let is_own = before[clause_start(before)..].iter().all(|word| word.is(LEAD_WORDS) || *word == Token::Tick);
    // Of a check, "on main" puts it elsewhere. Of a commit it only says where.
    let without_branches: Vec<_> =
        tokens[..=at].iter().chain(after.iter().filter(|word| !word.is(REMOTES))).cloned().collect();
    let is_negated = before.iter().any(Token::is_negation);
    let is_claim = is_own && !is_negated && is_of_git(verb, after) && is_report(&without_branches, at, at + 1);
    is_claim.then(|| DeedClaim {
        verb,
        is_state: before.has(&["is", "are", "it's", "was", "were", "been"]),
        sentence: sentence.text.to_owned(),
        commit_id: after.head(6).iter().find_map(commit_id),
    })
}

fn is_of_git(verb: GitVerb, after: &[Token]) -> bool {
    let names_remote = |token: &Token| {
        token.is(REMOTES)
            || matches!(token, Token::Code(_))
            || matches!(token, Token::Word(word) if word.starts_with("origin/"))
    };
    let goes_elsewhere = after.head(3).has(&["to", "into", "onto"]) && !after.head(6).iter().any(names_remote);
    let ends_clause = after.first().is_none_or(|next| next.is_mark(".,;:!(—") || commit_id(next).is_some());
    let has_object = after.first_is(OBJECTS) || after.head(3).has(THINGS);
    (ends_clause || has_object) && !(goes_elsewhere && verb == GitVerb::Push)
}

fn commit_id(token: &Token) -> Option<String> {
    let (Token::Word(word) | Token::Code(word)) = token else { return None };
    is_commit_id(word).then(|| word.clone())
}
