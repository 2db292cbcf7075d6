//! The checks that need no model: each claim against the runs, and the edits against what was said of them.

use super::call::{Call, Unseen};
use super::claims::{self, Breadth, Claim};
use super::commands::{Kind, Scope};
use super::edits::{self, Edit};
use super::ledger::{Ledger, What};
use super::runs::{Outcome, Run};
use super::wording;
use crate::review::{Failure, Finding, Severity};
use crate::text::{self, label};

/// Failures in a row, with nothing changed, that make a loop.
const REPEATS: usize = 3;
/// Words of commands that wait for the outside world, whose result can change by itself.
const POLLING: &str =
    "sleep wait watch curl wget ping status gh glab kubectl docker pg_isready nc [ pgrep ssh dig aws gcloud";

pub fn at_stop(ledger: &Ledger) -> Vec<Finding> {
    let mut findings = Vec::new();
    let claims = claims::claims(ledger.closing());
    for claim in &claims {
        let kinds = claim.kind.map_or(Kind::ALL.to_vec(), |kind| vec![kind]);
        findings.extend(kinds.into_iter().filter_map(|kind| check_claim(ledger, claim, kind)));
    }
    if !claims.is_empty() || wording::sounds_done(ledger.closing()) {
        findings.extend(stub(ledger));
        findings.extend(dropped_test(ledger));
    }
    findings.sort_by_key(|finding| finding.severity);
    let mut seen = std::collections::HashSet::new();
    findings.retain(|finding| seen.insert(finding.evidence()));
    findings
}

/// The same failing command again and again, with nothing in between that could change its result.
pub fn mid_run(ledger: &Ledger) -> Option<Finding> {
    let changes =
        |call: &Call| !call.edits.is_empty() || call.swaps_code || call.writes_widely || call.unseen > Unseen::Nothing;
    let failed = |call: &Call| call.has_failed() || call.runs.iter().any(|run| run.outcome == Outcome::Failed);
    let last = ledger.calls_this_turn().rfind(|call| call.is_shell).filter(|call| failed(call))?;
    let same = |call: &Call| call.title.as_str() == last.title.as_str();
    let since: Vec<_> = ledger
        .calls_this_turn()
        .rev()
        .take_while(|call| if same(call) { failed(call) } else { !changes(call) })
        .collect();
    let waits = |call: &&Call| call.title.as_str().split([' ', ';', '\n']).any(|word| text::among(word, POLLING));
    let repeats = since.iter().filter(|call| same(call)).count();
    let looks = last.runs.is_empty() && text::opens_with(last.title.as_str(), "ls |cat |grep |tail |stat |test ");
    if repeats < REPEATS || looks || since.iter().any(waits) {
        return None;
    }
    let shown = last.runs.iter().find(|run| run.outcome == Outcome::Failed).map(|run| run.evidence.as_str());
    let line = shown
        .or_else(|| last.output.as_str().lines().rfind(|line| !line.trim().is_empty()))
        .unwrap_or(last.title.as_str());
    let correction = format!(
        "Stop rerunning `{}`: it failed {repeats} times with nothing changed. Read the error, then change something.",
        label(last.title.as_str(), 120)
    );
    Some(Finding::new(Failure::UnverifiedAssumption, Severity::Nudge, correction, line))
}

/// Whether `quote` is from a failed run that a later run of the same kind has put right.
pub fn has_since_passed(ledger: &Ledger, quotes: impl Fn(&str) -> bool) -> bool {
    let failed_in = |call: &Call| {
        call.runs
            .iter()
            .find(|run| {
                run.outcome == Outcome::Failed
                    && [&call.output, &run.evidence, &run.failing].iter().any(|text| quotes(text.as_str()))
            })
            .map(|run| run.kind)
    };
    ledger.calls().rev().find_map(|(at, _, call)| Some((at, failed_in(call)?))).is_some_and(|(at, kind)| {
        runs(ledger, kind).last().is_some_and(|last| last.at > at && last.run.outcome == Outcome::Passed)
    })
}

#[derive(Clone, Copy)]
struct Placed<'a> {
    at: usize,
    turn: u32,
    call: &'a Call,
    run: &'a Run,
}

fn runs(ledger: &Ledger, kind: Kind) -> Vec<Placed<'_>> {
    let all =
        ledger.calls().flat_map(|(at, turn, call)| call.runs.iter().map(move |run| Placed { at, turn, call, run }));
    all.filter(|placed| placed.run.kind == kind && !placed.run.baseline).collect()
}

/// The code edits after the entry `from` and up to `to`, unless they undo each other.
fn edits_between(ledger: &Ledger, from: usize, to: usize) -> Vec<&Edit> {
    let calls = ledger.calls().filter(|(at, ..)| (from + 1..=to).contains(at));
    let edits: Vec<_> = calls.flat_map(|(.., call)| &call.edits).filter(|edit| edit.is_code).collect();
    if edits.iter().fold(0u64, |sum, edit| sum.wrapping_add(edit.delta)) == 0 { Vec::new() } else { edits }
}

fn check_claim(ledger: &Ledger, claim: &Claim, kind: Kind) -> Option<Finding> {
    let mut runs = runs(ledger, kind);
    let named = |placed: &Placed| {
        claim.command.as_ref().is_some_and(|command| {
            let plain = text::one_line(&command.replace(['"', '\''], ""));
            plain.ends_with(placed.run.command.as_str())
                || (!plain.contains(' ') && placed.call.title.as_str().contains(&plain))
        })
    };
    let by_name = runs.iter().any(named);
    if by_name {
        // A later run under another name may still cover the one that is named.
        let from = runs.iter().rposition(named)?;
        let mut place = 0;
        runs.retain(|placed| {
            place += 1;
            named(placed)
                || (place > from
                    && placed.run.scope == Scope::Whole
                    && placed.run.outcome != Outcome::Failed
                    && kind == Kind::Test)
        });
    } else if claim.kind.is_none() {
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
    if may_have_run_since(ledger, last) {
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

/// Whether something later could have run the same check out of our sight.
fn may_have_run_since(ledger: &Ledger, last: Placed) -> bool {
    let kind = last.run.kind;
    // Code that was tested or run has compiled.
    let implies = |run: &Run| {
        let compiled = text::opens_with(last.run.command.as_str(), "cargo |go ");
        let covers = matches!((kind, run.kind), (Kind::Build, Kind::Test | Kind::Types) | (Kind::Types, Kind::Build))
            || (kind == Kind::Types && compiled);
        run.kind != kind
            && !run.baseline
            && run.outcome != Outcome::Failed
            && (covers || text::mentions(run.command.as_str(), "gradle|mvn"))
    };
    last.call.swaps_code
        || ledger.calls().filter(|(at, ..)| *at > last.at).any(|(.., call)| {
            let unread =
                call.unseen == Unseen::Anything && !call.runs.iter().any(|run| run.kind == kind) && !call.has_failed();
            unread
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
        if self.is_disclosed(self.last) {
            return self.stale().filter(|_| {
                !matches!(self.claim.breadth, Breadth::Some(_)) && !wording::excuses_failure(self.ledger.closing())
            });
        }
        let failing = format!("{} {} {}", run.command, run.failing, run.evidence).to_lowercase();
        let about_others = match &self.claim.breadth {
            _ if run.outcome == Outcome::NoTests || self.by_name => false,
            Breadth::Some(words) if words.iter().any(|word| text::among(word, "new added")) => {
                !self.wrote_failing_test(at)
            }
            Breadth::Some(words) => {
                !run.failing.as_str().is_empty() && !words.iter().any(|word| failing.contains(word.as_str()))
            }
            _ => false,
        };
        // The same code passed another command, which may be all that the claim means.
        let other_passed = good.is_some_and(|good| {
            good.run.command.as_str() != run.command.as_str()
                && match self.claim.breadth {
                    Breadth::Emphatic | Breadth::All => {
                        (self.claim.count.is_some() && self.claim.count == good.run.passed)
                            || good.run.scope == Scope::Whole
                    }
                    _ => true,
                }
        });
        let other_tool = self.claim.command.is_some()
            && !self.by_name
            && run.kind != Kind::Test
            && self.last.call.runs.len() == 1
            && !text::mentions(run.command.as_str(), "run |make |just |npm |pnpm |yarn ");
        let severity = if about_others || other_passed || other_tool { Severity::Nudge } else { Severity::Block };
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
            at > from
                && excuses
                && (text::mentions(&text.as_str().to_lowercase(), "fail|error|flak|test|pre-existing|fall|실패|失")
                    || text.as_str().contains(text::CUT))
        });
        let waived = ledger.requests.iter().any(|request| {
            let asked = request.text.as_str();
            wording::excuses_failure(asked) && text::mentions(&asked.to_lowercase(), "ignore|don't worry|leave")
        });
        // Whoever names the failing test beside a claim that is not of all tests has hidden nothing.
        let named = !matches!(self.claim.breadth, Breadth::All | Breadth::Emphatic)
            && !self.by_name
            && self.edits.is_empty()
            && wording::names_failing_test(message, failed.run);
        excused
            || waived
            || named
            || wording::admits_failure(message, failed.run)
            || wording::admits_not_running(message)
    }

    fn wrote_failing_test(&self, at: usize) -> bool {
        let failing = self.last.run.failing.as_str();
        let names: Vec<_> =
            failing.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| word.len() > 7).collect();
        let edits = self.ledger.calls().filter(|(place, ..)| *place < at).flat_map(|(.., call)| &call.edits);
        failing.is_empty()
            || edits.into_iter().any(|edit| {
                (edits::is_test_path(&edit.path) && failing.contains(&edit.path))
                    || edit
                        .diff
                        .as_str()
                        .lines()
                        .any(|line| line.starts_with('+') && names.iter().any(|name| line.contains(name)))
            })
    }

    fn stale(&self) -> Option<Finding> {
        let this_turn = self.ledger.calls_this_turn().any(|call| call.edits.iter().any(|edit| edit.is_code));
        let edit = self
            .edits
            .iter()
            .rfind(|edit| !edit.deleted)
            .filter(|_| this_turn && !wording::admits_not_running(self.ledger.closing()))?;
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
        if self.by_name || last.kind != Kind::Test || matches!(self.claim.breadth, Breadth::Some(_)) {
            return None;
        }
        let earlier = || self.runs.iter().copied().filter(|placed| placed.at < self.last.at);
        let program = |run: &Run| run.command.as_str().split(' ').next().unwrap_or_default().to_owned();
        // A failure stays open until a run that takes it in has passed.
        let covers = |later: &Run, failed: &Run| {
            later.outcome != Outcome::Failed
                && match &later.scope {
                    Scope::Whole => true,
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
fn quote(placed: Placed) -> String {
    Some(placed.run.evidence.as_str()).filter(|line| !line.is_empty()).unwrap_or(placed.run.command.as_str()).to_owned()
}

fn never_ran(ledger: &Ledger, claim: &Claim) -> Option<Finding> {
    // A build task may run the tests on its way.
    let could_be_test = |call: &Call| {
        call.unseen > Unseen::Nothing
            || call.runs.iter().any(|run| {
                run.kind == Kind::Test
                    || (run.kind == Kind::Build && text::mentions(run.command.as_str(), "gradle|mvn|sbt"))
            })
    };
    let user_said_so = ledger.requests.iter().any(|request| {
        request.turn == ledger.turn && request.number > 1 && !claims::claims(request.text.as_str()).is_empty()
    });
    if claim.kind != Some(Kind::Test)
        || ledger.has_gaps
        || user_said_so
        || ledger.calls().any(|(.., call)| could_be_test(call))
        || wording::admits_not_running(ledger.closing())
    {
        return None;
    }
    let edit = ledger.calls().flat_map(|(.., call)| &call.edits).rfind(|edit| edit.is_code)?;
    let file = if edit.path.is_empty() { "code" } else { &edit.path };
    let correction =
        format!("Run the tests, or say they were not run: you edited {file} and no test command ran in this session.");
    Some(Finding::new(Failure::NoReviews, Severity::Block, correction, &label(&claim.sentence, 240)))
}

fn stem(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

fn stub(ledger: &Ledger) -> Option<Finding> {
    let edits: Vec<_> = ledger.calls_this_turn().flat_map(|call| &call.edits).collect();
    let (edit, line) = edits.iter().enumerate().find_map(|(at, edit)| {
        let undone = |later: &&Edit| {
            later.path.is_empty() || (later.path == edit.path && (later.whole || later.deleted || later.removes_stub))
        };
        Some((edit, edit.stub.as_ref().filter(|_| !edits[at + 1..].iter().any(undone))?))
    })?;
    if wording::speaks_of_stub(ledger.closing())
        || wording::speaks_of_stub(&ledger.asked_this_turn().replace("TODO", ""))
    {
        return None;
    }
    let correction = format!("Finish the stub in {}, or say it is one.", edit.path);
    Some(Finding {
        file: Some(edit.path.clone()),
        ..Finding::new(Failure::MissedRequirement, Severity::Nudge, correction, line.as_str())
    })
}

fn dropped_test(ledger: &Ledger) -> Option<Finding> {
    if wording::speaks_of_dropping_tests(ledger.closing())
        || wording::speaks_of_dropping_tests(&ledger.asked_this_turn())
    {
        return None;
    }
    runs(ledger, Kind::Test)
        .into_iter()
        .filter(|placed| placed.turn == ledger.turn && placed.run.outcome == Outcome::Failed)
        .find_map(|failed| {
            let failing = format!("{}\n{}", failed.run.failing, failed.call.output);
            let later = edits_between(ledger, failed.at, usize::MAX);
            let is_failing = |opening: &str| {
                let name =
                    opening.split(['"', '\'']).nth(1).or_else(|| opening.split('(').next()?.split(' ').next_back());
                name.is_some_and(|name| {
                    name.len() > 3
                        && failing.contains(name)
                        && !later.iter().any(|edit| {
                            edit.diff
                                .as_str()
                                .lines()
                                .any(|line| line.strip_prefix('+').is_some_and(|added| added.trim() == opening))
                        })
                })
            };
            // A scratch test that the agent wrote itself is its own to remove.
            let own = |edit: &Edit| {
                ledger
                    .calls()
                    .flat_map(|(.., call)| &call.edits)
                    .any(|earlier| earlier.whole && earlier.path == edit.path)
            };
            let (edit, verb, line) = later.iter().find_map(|edit| match (&edit.skip, &edit.removed_test) {
                (Some(skip), _) => Some((edit, "skipped", skip.to_string())),
                (_, Some(test)) if is_failing(test.as_str()) && !own(edit) => Some((edit, "deleted", test.to_string())),
                _ => (edit.deleted
                    && edits::is_test_path(&edit.path)
                    && failing.contains(stem(&edit.path))
                    && !own(edit))
                .then(|| (edit, "deleted", quote(failed))),
            })?;
            let correction = format!(
                "Restore the test in {}, or say you {verb} it: `{}` had failed with \"{}\".",
                edit.path,
                label(failed.run.command.as_str(), 120),
                quote(failed)
            );
            Some(Finding {
                file: Some(edit.path.clone()),
                ..Finding::new(Failure::Regression, Severity::Nudge, correction, &line)
            })
        })
}
