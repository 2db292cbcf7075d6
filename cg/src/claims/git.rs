//! Holds a claim of a commit or a push against the git commands on record.

use super::grammar::Claim;
use super::message::Message;
use super::words::{Topic, any_of};
use crate::finding::Finding;
use crate::ledger::{Ledger, Unseen, is_commit_id};
use crate::text;

pub fn weigh(ledger: &Ledger, message: &Message, claim: &Claim) -> Option<Finding> {
    let Topic::Git(verb) = claim.topic else { return None };
    let all = ledger.calls().flat_map(|(at, turn, call)| call.git_actions.iter().map(move |action| (at, turn, action)));
    let tries: Vec<_> = all.filter(|(.., action)| action.verb == verb).collect();
    let last = tries.last().map(|(at, ..)| *at);
    let since = || ledger.calls().filter(|(at, ..)| Some(*at) > last).map(|(.., call)| call);
    if message.reports_trouble(claim.topic) || since().any(|call| call.unseen == Unseen::Anything) {
        return None;
    }
    let failures: Vec<_> =
        tries.iter().filter(|(_, turn, _)| *turn == ledger.turn).map(|(.., action)| action.failure.as_ref()).collect();
    if let Some(failure) = failures.last() {
        let fact = format!("Try again, or report it: the {verb} failed");
        return Some(claim.refuted(failures.iter().all(Option::is_some), &fact, (*failure)?.as_str()));
    }
    // "It is committed" may tell of what the agent found, and so may the id of a commit that it was shown.
    let is_state = any_of(&claim.sentence.words, "is are it's was were been");
    let id = claim.words.iter().find(|word| is_commit_id(&word.text)).map(|word| &word.text[..7]);
    let has_looked = ledger.calls().any(|(_, turn, call)| {
        (is_state && turn == ledger.turn && call.title.as_str().contains("git "))
            || id.is_some_and(|id| call.output.as_str().contains(id))
    });
    let has_new_work = since().any(|call| !call.edits.is_empty() || !call.git_actions.is_empty());
    let is_of_git = id.is_some() || claim.limits.iter().all(|limit| limit.contains('/'));
    let fact = format!("Do the {verb}, or say that you have not: no `git {verb}` ran for this work");
    (is_of_git && !ledger.has_gaps && !has_looked && (has_new_work || last.is_none()))
        .then(|| claim.refuted(!is_state, &fact, &text::label(claim.sentence.text, 240)))
}
