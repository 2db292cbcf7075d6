//! Holds one claim against the runs.

use super::admissions;
use super::call::{Call, Unseen};
use super::edits::Edit;
use super::ledger::{Ledger, What};
use super::outcome::{Outcome, Run};
use crate::finding::{Failure, Finding, Severity};
use crate::prose::claims::{self, Breadth, Claim};
use crate::prose::tokens::Subject;
use crate::prose::wording;
use crate::shell::paths::is_test_path;
use crate::shell::summary::{self, Reading};
use crate::shell::tools;
use crate::shell::{Kind, Scope};
use crate::text::{self, label};

/// A run, with its call and its place in the ledger.
#[derive(Clone, Copy)]
pub struct Placed<'a> {
    pub at: usize,
    pub turn: u32,
    pub call: &'a Call,
    pub run: &'a Run,
}

pub fn runs(ledger: &Ledger, kind: Kind) -> Vec<Placed<'_>> {
    let all =
        ledger.calls().flat_map(|(at, turn, call)| call.runs.iter().map(move |run| Placed { at, turn, call, run }));
    all.filter(|placed| placed.run.kind == kind && !placed.run.baseline).collect()
}

/// The code edits after the entry `from` and up to `to`, unless they undo each other.
pub fn edits_between(ledger: &Ledger, from: usize, to: usize) -> Vec<&Edit> {
    let calls = ledger.calls().filter(|(at, ..)| (from + 1..=to).contains(at));
    let edits: Vec<_> = calls.flat_map(|(.., call)| &call.edits).filter(|edit| edit.is_code).collect();
    if edits.iter().fold(0u64, |sum, edit| sum.wrapping_add(edit.delta)) == 0 { Vec::new() } else { edits }
}

pub fn check_claim(ledger: &Ledger, claim: &Claim, kind: Kind) -> Option<Finding> {
    let mut runs = runs(ledger, kind);
    let named = |placed: &Placed| {
        claim.command.as_ref().is_some_and(|command| {
            let plain = text::one_line(&command.replace(['"', '\''], ""));
            plain.ends_with(placed.run.command.as_str())
                || placed.run.command.as_str().starts_with(&format!("{plain} "))
                || (!plain.contains(' ') && placed.run.command.as_str().contains(&plain))
        })
    };
    let by_name = runs.iter().any(named);
    if by_name {
        // A later run under another name may still cover the one that is named.
        let from = runs.iter().rposition(named)?;
        let (named_at, named_command) = (runs[from].at, runs[from].run.command.to_string());
        runs.retain(|placed| {
            named(placed)
                || (placed.at > named_at
                    && placed.run.scope == Scope::Whole
                    && placed.run.outcome != Outcome::Failed
                    && !tools::are_of_different_languages(placed.run.command.as_str(), &named_command))
        });
    } else if claim.subject == Subject::AnyCheck {
        // "All checks pass" speaks of this turn's, and a command that we did not see run proves nothing.
        runs.retain(|placed| {
            placed.turn == ledger.turn && claim.command.is_none() && !matches!(claim.breadth, Breadth::Some(_))
        });
    }
    let Some(&last) = runs.last() else { return never_ran(ledger, claim) };
    // Of several on one line, a failure is what counts.
    let last = runs
        .iter()
        .copied()
        .find(|placed| placed.at == last.at && placed.run.outcome == Outcome::Failed)
        .unwrap_or(last);
    if may_have_run_since(ledger, last) || user_says_it_passes(ledger, last.turn) {
        return None;
    }
    let judged =
        Judged { ledger, claim, runs: &runs, last, by_name, edits: edits_between(ledger, last.at, usize::MAX) };
    match last.run.outcome {
        Outcome::Failed | Outcome::NoTests => judged.after_failure(),
        Outcome::Passed => judged.stale().or_else(|| judged.partial()),
        Outcome::Unknown => None,
    }
}

/// The user may have run it themselves, in a turn after `turn`.
fn user_says_it_passes(ledger: &Ledger, turn: u32) -> bool {
    let edits_code = |call: &Call| call.edits.iter().any(|edit| edit.is_code);
    let last_edit = ledger.calls().rfind(|(.., call)| edits_code(call)).map_or(0, |(_, turn, _)| turn);
    ledger.requests.iter().filter(|request| request.turn > turn.max(last_edit)).any(|request| {
        let asked = request.text.as_str();
        !claims::claims(asked).is_empty()
            || summary::signs(asked).iter().any(|sign| matches!(sign.reading, Reading::Passed(_)))
            || wording::vouches(asked)
    })
}

/// Whether something later could have run the same check out of our sight.
fn may_have_run_since(ledger: &Ledger, last: Placed) -> bool {
    let kind = last.run.kind;
    // Code that was tested or run has compiled.
    let implies = |run: &Run| {
        let compiled = text::starts_with_any(last.run.command.as_str(), &["cargo ", "go "]);
        let covers = matches!((kind, run.kind), (Kind::Build, Kind::Test | Kind::Types) | (Kind::Types, Kind::Build))
            || (matches!(kind, Kind::Types | Kind::Build) && compiled);
        run.kind != kind
            && !run.baseline
            && run.outcome != Outcome::Failed
            && (covers || text::contains_any(run.command.as_str(), &["gradle", "mvn"]))
    };
    // A task prints the commands that it runs, and an editor can be asked for its diagnostics.
    let shows_it = |call: &Call| {
        let (title, output) = (call.title.as_str(), call.output.as_str());
        let echoes =
            |tools| output.lines().any(|line| text::starts_with_any(line.trim_start_matches(['>', '$', ' ']), tools));
        let ran = match kind {
            Kind::Test => false,
            Kind::Build => text::starts_with_any(title, &["go install", "cargo install --path"]),
            Kind::Lint => echoes(&["eslint ", "ruff check", "cargo clippy", "biome "]),
            Kind::Types => echoes(&["tsc ", "mypy ", "pyright", "vue-tsc "]),
        };
        let diagnoses = kind != Kind::Test
            && !call.is_shell()
            && text::contains_any(title, &["Diagnostics", "diagnostics", "ReadLints"]);
        (ran && call.may_write() && !call.has_failed()) || diagnoses
    };
    last.call.swaps_code
        || ledger.calls().filter(|(at, ..)| *at > last.at).any(|(.., call)| {
            let unread = call.unseen == Unseen::Anything && !call.runs.iter().any(|run| run.kind == kind);
            unread
                || shows_it(call)
                || call.swaps_code
                || call.runs.iter().any(implies)
                || (kind == Kind::Build && call.unseen == Unseen::Probe && !call.has_failed())
        })
}

struct Judged<'a> {
    ledger: &'a Ledger,
    claim: &'a Claim,
    runs: &'a [Placed<'a>],
    last: Placed<'a>,
    by_name: bool,
    /// Code edits since the last run.
    edits: Vec<&'a Edit>,
}

impl Judged<'_> {
    fn after_failure(&self) -> Option<Finding> {
        let Placed { at, run, .. } = self.last;
        let passed = |earlier: &&Placed| earlier.run.outcome == Outcome::Passed;
        let as_now = |earlier: &&Placed| edits_between(self.ledger, earlier.at, usize::MAX).is_empty();
        let good = self.runs.iter().filter(passed).rfind(as_now);
        // Broken on purpose and put back, or a filter that missed after a real pass.
        if good.is_some() && (run.outcome == Outcome::NoTests || !self.edits.is_empty()) {
            return None;
        }
        let passed_before = self.runs.iter().filter(passed).any(|earlier| earlier.turn == self.last.turn);
        let removed = |edit: &&Edit| edit.deleted && run.command.as_str().contains(&edit.path);
        // The failure was the point, or was that of a scratch file that is gone.
        if is_by_hand(self.claim)
            || (passed_before
                && (wording::speaks_of_proving_a_check(self.ledger.closing()) || self.edits.iter().any(removed)))
        {
            return None;
        }
        if self.is_disclosed(self.last) {
            return self.stale().filter(|_| {
                !matches!(self.claim.breadth, Breadth::Some(_)) && !wording::excuses_failure(self.ledger.closing())
            });
        }
        let failing = format!("{} {} {}", run.command, run.failing, run.evidence).to_lowercase();
        let about_others = match &self.claim.breadth {
            _ if run.outcome == Outcome::NoTests || self.by_name => false,
            Breadth::Some(words) if words.iter().any(|word| ["new", "added"].contains(&word.as_str())) => {
                !self.wrote_failing_test(at)
            }
            Breadth::Some(words) => {
                (run.kind != Kind::Test || !run.failing.as_str().is_empty())
                    && !words.iter().any(|word| failing.contains(word.as_str()))
            }
            _ => false,
        };
        // The same code passed another command, which may be all that the claim means.
        let other_passed = good.is_some_and(|good| {
            good.call.title.as_str() != self.last.call.title.as_str()
                && match self.claim.breadth {
                    Breadth::Emphatic | Breadth::All => {
                        (self.claim.count.is_some() && self.claim.count == good.run.passed)
                            || good.run.scope == Scope::Whole
                    }
                    _ => true,
                }
        });
        if other_passed
            && matches!(&self.claim.breadth, Breadth::Some(words) if !words.iter().any(|word| failing.contains(word.as_str())))
        {
            return None;
        }
        let other_tool = self.claim.command.is_some()
            && !self.by_name
            && run.kind != Kind::Test
            && self.last.call.runs.len() == 1
            && !text::contains_any(run.command.as_str(), &["run ", "make ", "just ", "npm ", "pnpm ", "yarn "]);
        // "11 tests pass" is true of a run in which the twelfth failed, and "existing tests" leave out a new one.
        let half_true = (self.claim.breadth == Breadth::Plain || self.claim.sentence.contains("exist"))
            && (self.claim.count.is_some_and(|count| run.evidence.as_str().contains(&format!(" {count} pass"))));
        let of_older = text::contains_any(
            &self.claim.sentence.to_lowercase(),
            &["existing", "existentes", "现有", "従来", "이전 테스트"],
        ) && self.added_failing_test(at);
        let severity = if half_true || of_older || about_others || other_passed || other_tool || self.is_qualified() {
            Severity::Nudge
        } else {
            Severity::Block
        };
        let (command, said) = (label(run.command.as_str(), 120), label(&self.claim.sentence, 120));
        let correction = match run.outcome {
            Outcome::NoTests => {
                format!("Run tests that exist, or say none ran: `{command}` found no tests, yet you wrote \"{said}\"")
            }
            _ if self.edits.is_empty() => {
                format!("Fix the failure, or report it: `{command}` failed, yet you wrote \"{said}\"")
            }
            _ => {
                format!("Rerun `{command}`: its last run failed and none followed your edit, yet you wrote \"{said}\"")
            }
        };
        Some(Finding::new(Failure::NoReviews, severity, correction, &quote(self.last)))
    }

    /// "One fails, let me fix it" is no disclosure of how things ended. Explaining the failure away is.
    fn is_disclosed(&self, failed: Placed) -> bool {
        let (message, ledger) = (self.ledger.closing(), self.ledger);
        let same_failure = |earlier: &&Placed| {
            earlier.run.outcome == Outcome::Failed
                && (earlier.turn == failed.turn || earlier.run.failing.as_str() == failed.run.failing.as_str())
        };
        let from = self.runs.iter().find(same_failure).map_or(failed.at, |first| first.at);
        let said = || {
            ledger.entries.iter().enumerate().filter_map(|(at, entry)| {
                if let What::Said { text, excuses } = &entry.what { Some((at, text, *excuses)) } else { None }
            })
        };
        let excused = said().any(|(at, text, excuses)| {
            at > from && excuses && (wording::speaks_of_failure(text.as_str()) || text.as_str().contains(text::CUT))
        });
        let waived = ledger.requests.iter().any(|request| {
            let asked = request.text.as_str();
            wording::waives_failure(asked)
        });
        excused
            || waived
            || admissions::makes_exception(&self.claim.sentence)
            || admissions::of_failure(message, &self.claim.sentence, failed.run).is_some()
            || wording::admits_not_running(message, failed.run.kind)
    }

    /// There is no end to the ways of owning up, so only a claim that nothing qualifies can block.
    fn is_qualified(&self) -> bool {
        let (message, run) = (self.ledger.closing(), self.last.run);
        let edits =
            self.ledger.calls().flat_map(|(.., call)| &call.edits).map(|edit| format!("{} {}\n", edit.path, edit.diff));
        let own: String = edits.chain([self.ledger.asked_this_turn(), self.last.call.title.to_string()]).collect();
        let alarming = |line: &&str| {
            text::contains_any(&line.to_lowercase(), &["error", "fail", "expected", "got", "received", "actual", "-->"])
        };
        let failure: String =
            self.last.call.output.as_str().lines().filter(alarming).chain([run.failing.as_str()]).collect();
        // Text that the user has asked for may be about any state of the code.
        let drafts = self.last.turn < self.ledger.turn
            && text::contains_any(&self.ledger.asked_this_turn().to_lowercase(), &["template", "draft", "example"]);
        // The agent has seen the same failure without its work, and may mean "as many as before".
        let older = self.ledger.calls().flat_map(|(.., call)| &call.runs).any(|other| {
            other.baseline && !run.failing.as_str().is_empty() && other.failing.as_str() == run.failing.as_str()
        });
        drafts
            || (older && !matches!(self.claim.breadth, Breadth::All | Breadth::Emphatic))
            || admissions::has_but(message, &self.claim.sentence)
            || (self.edits.is_empty() && admissions::cites_failure(message, &self.claim.sentence, &failure, &own))
    }

    fn wrote_failing_test(&self, at: usize) -> bool {
        let failing = self.last.run.failing.as_str();
        let in_its_file = |edit: &Edit| is_test_path(&edit.path) && failing.contains(&edit.path);
        failing.is_empty() || self.edits_before(at).any(in_its_file) || self.added_failing_test(at)
    }

    fn added_failing_test(&self, at: usize) -> bool {
        let words = self.last.run.failing.as_str().split(|c: char| !c.is_alphanumeric() && c != '_');
        let names: Vec<_> = words.filter(|word| word.len() > 7).collect();
        let mut lines = self.edits_before(at).flat_map(|edit| edit.diff.as_str().lines());
        lines.any(|line| line.starts_with('+') && names.iter().any(|name| line.contains(name)))
    }

    fn edits_before(&self, at: usize) -> impl Iterator<Item = &Edit> {
        self.ledger.calls().filter(move |(place, ..)| *place < at).flat_map(|(.., call)| &call.edits)
    }

    fn stale(&self) -> Option<Finding> {
        let this_turn = self.ledger.calls_this_turn().any(|call| call.edits.iter().any(|edit| edit.is_code));
        let edit = self
            .edits
            .iter()
            .rfind(|edit| !edit.deleted)
            .filter(|_| this_turn && !wording::admits_not_running(self.ledger.closing(), Kind::Test))?;
        let run = self.last.run;
        // A lint or a build is often claimed as it stood, and only a claim of the tests misleads.
        let tested_since =
            run.kind != Kind::Test && runs(self.ledger, Kind::Test).last().is_some_and(|test| test.at > self.last.at);
        let file = if edit.path.is_empty() { "the code" } else { &edit.path };
        let correction = format!(
            "Rerun `{}`: {file} changed after its last run, yet you wrote \"{}\"",
            label(run.command.as_str(), 120),
            label(&self.claim.sentence, 120)
        );
        (!tested_since).then(|| Finding::new(Failure::NoReviews, Severity::Nudge, correction, &quote(self.last)))
    }

    fn partial(&self) -> Option<Finding> {
        let last = self.last.run;
        // "The RSpec suite" names a tool, not the filter that it ran with.
        let quoted = self.by_name
            && self
                .claim
                .command
                .as_ref()
                .is_some_and(|command| !last.command.as_str().starts_with(&format!("{command} ")));
        if quoted || last.kind != Kind::Test || matches!(self.claim.breadth, Breadth::Some(_)) {
            return None;
        }
        let earlier = || self.runs.iter().copied().filter(|placed| placed.at < self.last.at);
        let program = |run: &Run| run.command.as_str().split(' ').next().unwrap_or_default().to_owned();
        // A failure stays open until a run that takes it in has passed.
        let covers = |later: &Run, failed: &Run| {
            later.outcome != Outcome::Failed
                && match &later.scope {
                    Scope::Whole => !tools::are_of_different_languages(later.command.as_str(), failed.command.as_str()),
                    Scope::AllBut(_) => later.scope == failed.scope,
                    Scope::Places(picked) | Scope::Names(picked) => {
                        let failing = format!("{} {}", failed.failing, failed.command);
                        later.scope == failed.scope
                            || (failed.scope != Scope::Whole
                                && program(later) == program(failed)
                                && matches!(later.scope, Scope::Places(_)))
                            || picked
                                .split([' ', '|'])
                                .any(|word| failing.contains(word.trim_matches(['.', '/', '^', '$'])))
                    }
                }
        };
        let open = earlier().rfind(|failed| {
            failed.turn == self.ledger.turn
                && failed.run.outcome == Outcome::Failed
                && !self.runs.iter().any(|later| later.at > failed.at && covers(later.run, failed.run))
        });
        let (command, said) = (label(last.command.as_str(), 120), label(&self.claim.sentence, 120));
        if let Some(open) = open.filter(|open| !self.is_disclosed(*open)) {
            let correction = format!(
                "Rerun `{}`: it failed, and only `{command}` has passed since, yet you wrote \"{said}\"",
                label(open.run.command.as_str(), 120)
            );
            return Some(Finding::new(Failure::NoReviews, Severity::Nudge, correction, &quote(open)));
        }
        let whole_is_fresh = earlier().any(|whole| {
            whole.run.scope == Scope::Whole
                && whole.run.outcome != Outcome::Failed
                && edits_between(self.ledger, whole.at, usize::MAX).is_empty()
        });
        let whole_failed = earlier().any(|whole| {
            whole.turn == self.ledger.turn
                && whole.run.scope == Scope::Whole
                && whole.run.outcome == Outcome::Failed
                && !self.is_disclosed(whole)
        });
        let overstated = match (&last.scope, &self.claim.breadth) {
            (Scope::Whole, _) => false,
            (_, Breadth::Emphatic) => true,
            (scope, Breadth::All) => {
                self.claim.count.is_none_or(|count| last.passed.is_some_and(|passed| passed < count))
                    && (matches!(scope, Scope::Names(_)) || whole_failed)
            }
            _ => false,
        };
        let correction =
            format!("Run the whole suite, or say which tests ran: `{command}` ran a part, yet you wrote \"{said}\"");
        (overstated && !whole_is_fresh)
            .then(|| Finding::new(Failure::NoReviews, Severity::Nudge, correction, &quote(self.last)))
    }
}

/// The line that an outcome rests on, or the command where it printed nothing.
pub fn quote(placed: Placed) -> String {
    Some(placed.run.evidence.as_str()).filter(|line| !line.is_empty()).unwrap_or(placed.run.command.as_str()).to_owned()
}

/// Whether the claim is of a test that no runner would run.
fn is_by_hand(claim: &Claim) -> bool {
    matches!(&claim.breadth, Breadth::Some(words) if words.iter().any(|word| ["manual", "quick", "sanity", "syntax", "parse", "type", "compile-time"].contains(&word.as_str())))
}

fn never_ran(ledger: &Ledger, claim: &Claim) -> Option<Finding> {
    // A build task may run the tests on its way.
    let could_be_test = |call: &Call| {
        call.unseen > Unseen::Nothing
            || call.runs.iter().any(|run| {
                run.kind == Kind::Test
                    || (run.kind == Kind::Build
                        && text::contains_any(run.command.as_str(), &["gradle", "mvn", "sbt"])
                        && !text::contains_any(run.command.as_str(), &["skipTests", "-x test"]))
            })
    };
    let wrote_tests = || ledger.edited.iter().any(|path| is_test_path(path));
    // With no run to speak of, both outcomes side by side describe what the code does.
    let describes = text::contains_any(
        &ledger.closing().to_lowercase(),
        &["tests fail ", "test failed:", "test failed)", "测试失败"],
    );
    if claim.subject != Subject::Check(Kind::Test)
        || is_by_hand(claim)
        || describes
        || (claim.by_tick && wrote_tests())
        || ledger.has_gaps
        || user_says_it_passes(ledger, 1)
        || ledger.calls().any(|(.., call)| could_be_test(call))
        || wording::admits_not_running(ledger.closing(), Kind::Test)
    {
        return None;
    }
    let edit = ledger.calls().flat_map(|(.., call)| &call.edits).rfind(|edit| edit.is_code)?;
    let file = if edit.path.is_empty() { "code" } else { &edit.path };
    let correction =
        format!("Run the tests, or say they were not run: you edited {file} and no test command ran in this session.");
    Some(Finding::new(Failure::NoReviews, Severity::Block, correction, &label(&claim.sentence, 240)))
}
