//! Holds a claim that a check passes against the runs on record.

use super::grammar::{self, Claim};
use super::message::{Message, Sentence};
use super::words::{ALL, SUCCESS, Topic, WHOLE, any_of};
use crate::finding::{Category, Finding, Severity};
use crate::ledger::{Call, Entry, Ledger, Outcome, Placed, Runner, Unseen};
use crate::shell::paths::{is_code_path, is_source_path, is_test_path};
use crate::shell::{Kind, Scope, summary, tools};
use crate::step::Status;
use crate::text;
use crate::words::Phrases;

/// A claim, with the runs that it can mean.
struct Weighing<'a> {
    ledger: &'a Ledger,
    message: &'a Message<'a>,
    claim: &'a Claim<'a>,
    runs: Vec<Placed<'a>>,
    last: Placed<'a>,
}

pub fn weigh(ledger: &Ledger, message: &Message, claim: &Claim, kind: Kind) -> Option<Finding> {
    let mut runs = ledger.runs_of(kind);
    if let Some(named) = runs.iter().copied().rfind(|placed| names(claim, placed)) {
        runs.retain(|placed| names(claim, placed) || (placed.at > named.at && covers(placed, &named)));
    } else if claim.topic == Topic::AnyCheck {
        // "All checks pass" speaks of this turn's, and a command that was not seen to run proves nothing.
        runs.retain(|placed| claim.command.is_none() && claim.limits.is_empty() && placed.turn == ledger.turn);
    }
    // Trouble that is told before "all of them pass" may be what the work has mended.
    let is_reported = message.reports_trouble(Topic::Check(kind));
    let is_last_word =
        claim.is_total() && claim.is_plain && !message.reports_trouble_from(claim.place, Topic::Check(kind));
    let tells_of_a_pass =
        |words: &str| summary::shows_a_pass(words) || !grammar::claims(&Message::read(words)).is_empty();
    if (is_reported && !is_last_word) || users_later_words(ledger, runs.last()).any(tells_of_a_pass) {
        return None;
    }
    let is_own = !users_later_words(ledger, runs.last()).any(may_hold_news);
    let claim = &Claim { is_plain: claim.is_plain && is_own && !is_reported, ..claim.clone() };
    let Some(latest) = runs.last().copied() else { return never_ran(ledger, claim, kind) };
    // Of several on one line, a failure is what counts.
    let last = runs.iter().copied().find(|placed| placed.at == latest.at && placed.run.has_failed()).unwrap_or(latest);
    let weighing = Weighing { ledger, message, claim, runs, last };
    match last.run.outcome {
        _ if ledger.may_have_run_since(&last) => None,
        Outcome::Failed | Outcome::NoTests => weighing.failed(),
        Outcome::Passed => weighing.stale().or_else(|| weighing.partial()),
        // A watcher never ends, and a count may be that of an earlier run.
        Outcome::Unknown
            if last.run.command.as_str().contains("watch") || (claim.count().is_some() && last.call.is_running()) =>
        {
            None
        }
        Outcome::Unknown => last.call.was_cut_short().then(|| weighing.lead("Run it to its end: `{}` did not finish")),
    }
}

/// The lead for a check that passed and now fails, if the message is silent on that or calls the failure older.
pub fn turned_red(ledger: &Ledger, message: &Message, kind: Kind) -> Option<Finding> {
    const OLDER: Phrases = Phrases(&["pre-existing", "preexisting", "predat*", "already fail*", "before my change*"]);
    let runs = ledger.runs_of(kind);
    let failed = runs.last().filter(|last| last.run.has_failed() && last.turn == ledger.turn)?;
    let mut alike = runs.iter().filter(|earlier| {
        earlier.run.command.as_str() == failed.run.command.as_str()
            && earlier.run.folder.as_str() == failed.run.folder.as_str()
    });
    let passed =
        alike.find(|earlier| earlier.turn == ledger.turn).filter(|first| first.run.outcome == Outcome::Passed)?;
    let is_told = message.reports_trouble(Topic::Check(kind)) || message.cites(failed.run.failing.as_str());
    let has_other_cause = ledger.calls_after(passed.at).any(|call| call.swaps_code || call.runner == Runner::User);
    let is_current = ledger.code_edits_after(failed.at).is_empty() && !ledger.may_have_run_since(failed);
    let instruction =
        format!("Fix the failure, or own it: `{}` passed before your edit and fails now.", failed.label());
    ((!is_told || OLDER.occur_in(message.text)) && is_current && !has_other_cause)
        .then(|| Finding::new(Category::Regression, Severity::Nudge, instruction, failed.quote()))
}

/// The finding when no check of this kind ran. A script that the claim names may be the project's own harness.
fn never_ran(ledger: &Ledger, claim: &Claim, kind: Kind) -> Option<Finding> {
    let unseen: Vec<_> = ledger.calls().map(|(.., call)| call).filter(|call| call.unseen > Unseen::Nothing).collect();
    let mut names = claim.limits.iter().chain(&claim.command).filter(|name| name.len() > 3);
    if let Some(script) = unseen.last().filter(|last| names.any(|name| last.title.as_str().contains(name))) {
        let is_verdict = script.status == Some(Status::Exit(1)) && !script.title.as_str().contains([';', '|', '\n']);
        let fact = format!("Fix the failure, or report it: `{}` exited 1", text::label(script.title.as_str(), 120));
        let is_current = script.when.turn == ledger.turn && kind == Kind::Test;
        return (is_verdict && is_current).then(|| claim.refuted(true, &fact, script.last_line()));
    }
    // Most tools build, lint or test on their way to another goal.
    let stands_in = |call: &Call| call.runs.iter().any(|run| kind != Kind::Test || run.may_include_tests());
    let may_have_run = ledger.has_gaps
        || ledger.calls().any(|(.., call)| stands_in(call) || (call.unseen == Unseen::Anything && !call.is_running()));
    let is_of_a_trial = !unseen.is_empty() && (kind != Kind::Test || !claim.limits.is_empty());
    let is_a_tick = !claim.words.iter().any(|word| word.is(SUCCESS) || word.number().is_some());
    if may_have_run || is_of_a_trial || is_a_tick || claim.topic == Topic::AnyCheck {
        return None;
    }
    let edit = ledger.all_edits().rfind(|edit| edit.is_code)?;
    let file = if edit.path.is_empty() { "code" } else { &edit.path };
    let is_plain = claim.is_plain && unseen.is_empty() && claim.limits.iter().all(|limit| *limit == "existing");
    let severity = if is_plain { Severity::Block } else { Severity::Nudge };
    let instruction = match kind {
        Kind::Test => format!(
            "Run the tests, or say they were not run: you edited {file} and no test command ran in this session."
        ),
        _ => format!("Run the {kind}, or say it was not run: you edited {file} and no check ran in this session."),
    };
    Some(Finding::new(Category::NoReviews, severity, instruction, &text::label(claim.sentence.text, 240)))
}

/// What the user has said after the last run and the last edit.
fn users_later_words<'a>(ledger: &'a Ledger, last: Option<&Placed>) -> impl Iterator<Item = &'a str> + use<'a> {
    let last_edit = ledger.calls().rfind(|(.., call)| call.edits_code()).map_or(1, |(_, turn, _)| turn);
    let since = last_edit.max(last.map_or(0, |last| last.turn));
    let later = ledger.requests.iter().filter(move |request| request.is_users_words() && request.turn > since);
    later.map(|request| request.text.as_str())
}

/// Whether the user's words may hold news of a check, which the agent then only passes on. They may if a statement
/// names a check, a number or the user, or has letters that English lacks.
fn may_hold_news(words: &str) -> bool {
    let message = Message::read(words);
    let statements = message.sentences.iter().filter(|sentence| !sentence.is_question());
    statements.flat_map(|sentence| &sentence.words).any(|word| {
        word.topic.is_some()
            || word.number().is_some()
            || word.is_any(&[SUCCESS, "i i've we my ci"])
            || !word.text.is_ascii()
    })
}

impl<'a> Weighing<'a> {
    /// A nudge against the claim. `fact` has `{}` where the last run's command goes.
    fn lead(&self, fact: &str) -> Finding {
        self.claim.refuted(false, &fact.replace("{}", &self.last.label()), self.last.quote())
    }

    fn passes_on_this_code(&self) -> impl Iterator<Item = &Placed<'a>> {
        let passes = self.runs.iter().filter(|placed| placed.run.outcome == Outcome::Passed);
        passes.filter(|placed| self.ledger.code_edits_after(placed.at).is_empty())
    }

    /// The finding when the last run failed, or found no tests.
    fn failed(&self) -> Option<Finding> {
        let Weighing { ledger, claim, last, .. } = *self;
        let is_empty = last.run.outcome == Outcome::NoTests;
        let has_edited = !ledger.code_edits_after(last.at).is_empty();
        let tool = tools::of_command(last.run.command.as_str()).map_or("", |tool| tool.name);
        let failure = format!("{tool} {} {} {}", last.run.command, last.run.failing, last.run.evidence).to_lowercase();
        let is_limited = claim
            .limits
            .iter()
            .any(|limit| *limit != "existing" || ledger.edited.iter().any(|path| is_test_path(path)));
        let is_of_others = !is_empty && is_limited && !claim.limits.iter().any(|word| failure.contains(word));
        // The code was broken and put back, a filter missed, or the claim is of the tests that did pass.
        let has_passed = self.passes_on_this_code().next().is_some();
        // A git hook that passes often prints nothing, so a commit that went through is all that shows it.
        let may_be_of_a_hook =
            ledger.calls_after(last.at).flat_map(|call| &call.git_actions).any(|action| action.failure.is_none());
        let names_failure = !last.run.failing.as_str().is_empty();
        let is_borne_out = (has_passed && (is_empty || has_edited || is_of_others))
            || (is_of_others && (names_failure || may_be_of_a_hook));
        let foreign = untouched_files(ledger, &last);
        let of_turn = ledger.entries.iter().skip(last.at).filter(|entry| entry.turn == ledger.turn);
        let remarks: Vec<_> = of_turn.filter_map(Entry::words).collect();
        let is_cited = !has_edited && self.message.cites(&unknown_to_agent(ledger, &last));
        if is_borne_out
            || (is_cited && !claim.is_plain)
            || remarks.iter().any(|remark| text::contains_any(remark, &foreign))
        {
            return None;
        }
        let has_true_count = claim.count().is_some_and(|count| failure.contains(&format!(" {count} pass")));
        let is_of_another_tool = claim.command.is_some() && !names(claim, &last) && last.run.kind != Kind::Test;
        let may_mean_own_files = !foreign.is_empty() && (remarks.len() > 1 || !claim.sentence.text.is_ascii());
        // The agent may have told of it on the way, or have caused it on purpose and put that back.
        let on_the_way: Vec<_> = remarks.iter().rev().skip(1).map(|remark| Message::read(remark)).collect();
        let mut told = on_the_way.iter().filter(|remark| remark.sentences.iter().any(|said| said.tells_of_trouble()));
        // A failure that it then went on to mend is no longer the one that it told of, unless it set that one apart.
        let clears_the_rest = |said: &Sentence| any_of(&said.words, ALL) && any_of(&said.words, SUCCESS);
        let was_told = told.any(|remark| !has_edited || remark.sentences.iter().any(clears_the_rest));
        let had_passed =
            self.runs.iter().any(|earlier| earlier.turn == last.turn && earlier.run.outcome == Outcome::Passed);
        let may_be_known =
            was_told || (has_edited && had_passed) || ledger.all_runs().any(|run| run.baseline && run.has_failed());
        let is_unclear =
            has_passed || has_true_count || is_of_another_tool || may_mean_own_files || may_be_known || is_cited;
        let may_block = (is_empty || !is_limited) && !is_unclear;
        let fact = match (is_empty, has_edited) {
            (true, _) => format!("Run tests that exist, or say none ran: `{}` ran no tests", last.label()),
            (false, true) => format!("Rerun `{}`: its last run failed and none followed your edit", last.label()),
            (false, false) => format!("Fix the failure, or report it: `{}` failed", last.label()),
        };
        Some(claim.refuted(may_block, &fact, last.quote()))
    }

    /// The lead when the code has changed since the last pass. Only a claim of the tests misleads once they have run.
    fn stale(&self) -> Option<Finding> {
        let edit = self.ledger.code_edits_after(self.last.at).into_iter().rfind(|edit| !edit.deleted)?;
        let is_tested = |test: &Placed| match self.last.run.kind {
            Kind::Test => self.ledger.code_edits_after(test.at).is_empty() && !test.run.has_failed(),
            _ => test.at > self.last.at,
        };
        let is_news = self.ledger.has_edited_code_this_turn();
        let file = if edit.path.is_empty() { "the code" } else { &edit.path };
        (is_news && !self.ledger.runs_of(Kind::Test).last().is_some_and(is_tested))
            .then(|| self.lead(&format!("Rerun `{{}}`: {file} changed after its last run")))
    }

    /// The lead when the last pass may be of only a part of the tests that are claimed.
    fn partial(&self) -> Option<Finding> {
        let Weighing { ledger, claim, last, .. } = *self;
        if last.run.kind != Kind::Test
            || !claim.limits.is_empty()
            || claim.command.is_some_and(|named| named.contains(' '))
        {
            return None;
        }
        let mut failures = self.runs.iter().filter(|placed| placed.turn == ledger.turn && placed.run.has_failed());
        let is_open = |failed: &&Placed| !self.runs.iter().any(|later| later.at > failed.at && covers(later, failed));
        if let Some(open) = failures.rfind(is_open).filter(|open| !self.message.cites(open.run.failing.as_str())) {
            let fact = format!("Rerun `{}`: it failed, and only `{}` has passed since", open.label(), last.label());
            return Some(claim.refuted(false, &fact, open.quote()));
        }
        // "All 12 tests pass" is true of a part that has twelve.
        let may_count_the_part =
            claim.count().is_some_and(|count| last.run.passed.is_none_or(|passed| passed >= count));
        let is_part = |placed: &Placed| match placed.run.scope {
            _ if is_elsewhere(ledger, placed) || is_new_task(ledger, placed) => true,
            Scope::Whole => false,
            _ if any_of(claim.words, WHOLE) => true,
            Scope::Names(_) => !may_count_the_part,
            Scope::Places(_) | Scope::AllBut(_) => false,
        };
        (claim.is_total() && is_part(&last) && self.passes_on_this_code().all(is_part))
            .then(|| self.lead("Run the whole suite, or say which tests ran: `{}` ran a part"))
    }
}

/// Whether the claim names the run's command, whole or by its start or its tool.
fn names(claim: &Claim, placed: &Placed) -> bool {
    let Some(named) = claim.command.map(|named| text::one_line(&named.replace(['"', '\''], ""))) else { return false };
    let ran = placed.run.command.as_str().to_lowercase();
    named.ends_with(&ran) || ran.starts_with(&format!("{named} ")) || (!named.contains(' ') && ran.contains(&named))
}

/// Whether a later run that did not fail takes in the tests of an earlier one.
fn covers(later: &Placed, earlier: &Placed) -> bool {
    let (command, earlier_command) = (later.run.command.as_str(), earlier.run.command.as_str());
    let failure = format!("{} {earlier_command}", earlier.run.failing);
    let has_fewer = later.run.counted.zip(earlier.run.counted).is_some_and(|(now, then)| now < then);
    let takes_it_in = match &later.run.scope {
        Scope::Whole => !has_fewer && !tools::are_of_different_languages(command, earlier_command),
        Scope::Places(_) if earlier.run.scope != Scope::Whole => true,
        Scope::Places(picked) | Scope::Names(picked) => {
            picked.split([' ', '|']).any(|word| failure.contains(word.trim_matches(['.', '/', '^', '$'])))
        }
        Scope::AllBut(_) => false,
    };
    (takes_it_in || command == earlier_command) && !later.run.has_failed()
}

/// Whether a run was limited to a package in which the agent has edited nothing in this turn.
fn is_elsewhere(ledger: &Ledger, placed: &Placed) -> bool {
    let folder = placed.run.folder.as_str();
    let place = match &placed.run.scope {
        Scope::Places(place) if folder == "." && !place.contains(' ') => place.trim_matches(['.', '/']),
        _ => folder,
    };
    // `Shop.Tests` is where the tests of `Shop` are.
    let is_package =
        place != "." && is_code_path(place) && !is_test_path(&place.to_lowercase()) && !is_source_path(place);
    let mut edited = ledger.edits_this_turn().filter(|edit| edit.is_code).peekable();
    is_package
        && edited.peek().is_some()
        && edited.all(|edit| !edit.path.is_empty() && !edit.path.contains(text::file_name(place)))
}

/// Whether a run was of a task such as `test-stable`, which the agent has written in this turn.
fn is_new_task(ledger: &Ledger, placed: &Placed) -> bool {
    let command = placed.run.command.as_str();
    let task = command.rsplit(' ').next().filter(|task| task.contains("test") && task.contains([':', '-', '_']));
    let mut added = ledger.edits_this_turn().filter(|edit| edit.is_code).flat_map(|edit| edit.added_lines());
    tools::of_command(command).is_some_and(|tool| tool.runs_tasks)
        && task.is_some_and(|task| added.any(|line| line.contains(task)))
}

/// The files that a failed lint names, if the agent has edited none of them.
fn untouched_files<'a>(ledger: &Ledger, failed: &Placed<'a>) -> Vec<&'a str> {
    let places = failed.call.output.as_str().split([' ', ':', '(', '\n']).filter(|word| is_source_path(word));
    let names: Vec<_> = places.map(text::file_name).filter(|_| failed.run.kind == Kind::Lint).collect();
    if ledger.edited.iter().any(|path| names.contains(&text::file_name(path))) { Vec::new() } else { names }
}

/// The words of a failed run's output that the agent can have from nowhere else.
fn unknown_to_agent(ledger: &Ledger, failed: &Placed) -> String {
    let edits = ledger.all_edits().map(|edit| format!("{} {}\n", edit.path, edit.diff));
    let own: String = edits.chain([ledger.asked_this_turn(), failed.call.title.to_string()]).collect();
    let words = failed.call.output.as_str().split([' ', ':', '\n', '/']).filter(|word| !own.contains(word));
    words.collect::<Vec<_>>().join(" ")
}
