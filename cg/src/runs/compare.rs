//! Runs one check, and finds out whether the work has broken it. A pass costs one run, and a break three.

use super::check::Check;
use super::failures::{Failure, Failures, Renames, Sort};
use super::stage::{Bench, Command, Side};
use super::trial::{Account, TrialResult};
use super::widen::{has_stopped_early, widened};
use crate::ledger::{Call, Outcome, Run};
use crate::sandbox::{Ending, Ran};
use crate::shell::Kind;
use crate::step::Status;

/// A break of this check that an earlier stop has proved.
pub struct KnownBreak {
    /// The identities of all that failed then, and of what was new among that.
    pub failures: Vec<u64>,
    pub new: Vec<u64>,
    /// The stage "before" is from before that break. If it is later, the break may have been mended and made again.
    pub is_compared: bool,
}

/// A run, with what it names as failing.
#[derive(Clone)]
struct Seen {
    ran: Ran,
    failures: Failures,
    has_stopped_early: bool,
}

struct Comparison<'a, 'b> {
    bench: &'a mut Bench<'b>,
    check: &'a Check,
    known: Option<&'a KnownBreak>,
    renames: Renames,
    /// The run on the code as it is that the account tells of.
    now: Seen,
    /// The failures that the work is to blame for.
    new: Failures,
    /// The output of the run before the work, if that failed.
    earlier_output: Option<String>,
}

/// `None` if the stop's time is up before there is a result.
pub fn run(bench: &mut Bench, check: &Check, known: Option<&KnownBreak>) -> Option<Account> {
    let now = Seen::of(bench.run(Side::Now, &check.as_command())?, check);
    let run = reading(check, &now.ran);
    let renames = bench.stages.renames();
    let mut comparison =
        Comparison { bench, check, known, renames, now, new: Failures::default(), earlier_output: None };
    let result = match comparison.now.ran.ending {
        Ending::Passed if run.as_ref().is_some_and(|run| run.outcome == Outcome::NoTests) => TrialResult::NoTests,
        Ending::Passed => TrialResult::Passed,
        Ending::NoStage => TrialResult::NotRun(Ending::NoStage.to_string()),
        Ending::Stopped { .. } => comparison.after_limit()?,
        Ending::Failed(_) => comparison.after_failure(run.as_ref().map(|run| run.kind))?,
    };
    let Comparison { bench, now, new, renames, earlier_output, .. } = comparison;
    let unknown = if result == TrialResult::Passed { Vec::new() } else { bench.stages.unknown_before() };
    // An old failure may be the doing of a file that could not be put back.
    let result =
        if result == TrialResult::OldFailure && !unknown.is_empty() { TrialResult::FailingAlone } else { result };
    let mut account = Account::of(result, &now.ran, &now.failures, &new, earlier_output.as_deref());
    (account.failures, account.new) = (now.failures.identities(&renames), new.identities(&renames));
    Some(Account { run, unknown, ..account })
}

/// What a run's output says, if the command is a check that we know.
fn reading(check: &Check, ran: &Ran) -> Option<Run> {
    let code = match ran.ending {
        Ending::Passed => 0,
        Ending::Failed(code) => code,
        Ending::Stopped { .. } | Ending::NoStage => 1,
    };
    let call = Call::of_command(&check.command, Some((&ran.output, Status::Exit(code))));
    let tests = call.runs.iter().rfind(|run| run.kind == Kind::Test);
    call.runs.iter().find(|run| run.has_failed()).or(tests).or(call.runs.last()).cloned()
}

impl Seen {
    fn of(mut ran: Ran, check: &Check) -> Seen {
        // In `pytest | tail`, the exit code is not the runner's.
        let hides_its_code =
            || Call::of_command(&check.command, None).sightings().any(|part| part.may_check && !part.decides);
        if ran.ending == Ending::Passed && hides_its_code() && reading(check, &ran).is_some_and(|run| run.has_failed())
        {
            ran.ending = Ending::Failed(1);
        }
        let has_failed = matches!(ran.ending, Ending::Failed(_));
        let failures = if has_failed { Failures::read(&ran.output) } else { Failures::default() };
        let has_stopped_early =
            has_failed && has_stopped_early(&ran.output, &failures, &check.root.join(&check.folder));
        Seen { ran, failures, has_stopped_early }
    }

    fn has_passed(&self) -> bool {
        self.ran.ending == Ending::Passed
    }

    fn has_ended(&self) -> bool {
        matches!(self.ran.ending, Ending::Passed | Ending::Failed(_))
    }

    /// What is new in this run, if it is worse for certain. It is empty if the run names nothing.
    fn worse_than(&self, before: &Seen, renames: &Renames) -> Option<Failures> {
        let new = self.failures.surely_new_since(&before.failures, renames);
        let has_lost_tests = before.failures.has_run_tests && !self.failures.has_run_tests && self.failures.is_empty();
        // Once what stopped it is mended, a run comes to steps that it never took before.
        let has_gone_further = before.has_stopped_early
            && self.failures.has_run_tests
            && before.failures.among(&self.failures, renames).is_empty();
        let is_comparable = !before.failures.is_empty() && !has_gone_further && (!new.is_empty() || has_lost_tests);
        (matches!(self.ran.ending, Ending::Failed(_)) && (before.has_passed() || is_comparable)).then_some(new)
    }
}

impl Comparison<'_, '_> {
    fn run(&mut self, side: Side, command: &Command) -> Option<Seen> {
        self.bench.run(side, command).map(|ran| Seen::of(ran, self.check))
    }

    /// The run was ended at a limit. Only the code from before can show that the check needs more.
    fn after_limit(&mut self) -> Option<TrialResult> {
        let (stages, command, ending) = (self.bench.stages, self.check.as_command(), self.now.ran.ending);
        if !stages.has(Side::Before) {
            return Some(TrialResult::Stopped(ending.to_string()));
        }
        let before = self.run(Side::Before, &command)?;
        let ends_well = |seen: &Seen| seen.has_ended() && seen.ran.took <= stages.limit / 2;
        let did_run = before.has_passed() || before.failures.has_run_tests;
        Some(match (ending, before.ran.ending) {
            (_, Ending::Stopped { .. }) if self.known.is_some() => TrialResult::StillBroken,
            (_, Ending::Stopped { .. }) => TrialResult::TooSlow(ending.to_string()),
            (Ending::Stopped { was_compiling: false, .. }, _) if ends_well(&before) && did_run => match () {
                () if self.known.is_some_and(|known| known.is_compared && known.failures.is_empty()) => {
                    TrialResult::StillBroken
                }
                () if stages.has(Side::OldTests) && ends_well(&self.run(Side::OldTests, &command)?) => {
                    TrialResult::Stopped(format!("{ending} in tests that the change added"))
                }
                () if stages.has(Side::OthersOnly) && !self.run(Side::OthersOnly, &command)?.has_ended() => {
                    TrialResult::ByOthers
                }
                () => TrialResult::Broken,
            },
            _ => TrialResult::Stopped(ending.to_string()),
        })
    }

    /// The run before the work comes first, since one that fails alike spares the repeat.
    fn after_failure(&mut self, kind: Option<Kind>) -> Option<TrialResult> {
        let has_before = self.bench.stages.has(Side::Before) && !self.bench.stages.is_new(&self.check.folder);
        if self.known.is_some_and(|known| (known.is_compared || !has_before) && self.fails_as(known)) {
            return Some(TrialResult::StillBroken);
        } else if !has_before {
            return Some(if self.now.ran.could_not_start() {
                TrialResult::Stopped(TrialResult::CannotStart.to_string())
            } else {
                TrialResult::FailingAlone
            });
        }
        let plain = self.check.as_command();
        let wide = widened(&plain.script).filter(|_| !self.now.failures.is_empty());
        let wide = wide.map(|script| Command { script, ..plain.clone() });
        let before = self.run(Side::Before, wide.as_ref().unwrap_or(&plain))?;
        if !before.has_ended() {
            return Some(TrialResult::FailingAlone);
        }
        self.earlier_output = (!before.has_passed()).then(|| before.ran.output.clone());
        // An old failure may have kept the run from going on to a new one.
        let command = wide.filter(|_| !before.has_passed()).unwrap_or_else(|| plain.clone());
        if command != plain && self.now.worse_than(&before, &self.renames).is_none() {
            let whole = self.run(Side::Now, &command)?;
            if !matches!(whole.ran.ending, Ending::Failed(_)) {
                return Some(TrialResult::Failing);
            }
            self.now = whole;
        }
        match self.now.worse_than(&before, &self.renames) {
            Some(new) => self.confirm(new, &before, &command),
            None => Some(self.no_worse(&before, kind)),
        }
    }

    /// Whether the break stands, and nothing else has come to fail.
    fn fails_as(&self, known: &KnownBreak) -> bool {
        self.now.failures.without(&known.failures, &self.renames).is_empty() && self.still_has(known)
    }

    fn still_has(&self, known: &KnownBreak) -> bool {
        let now = self.now.failures.identities(&self.renames);
        if known.new.is_empty() { now.is_empty() } else { now.iter().any(|failure| known.new.contains(failure)) }
    }

    fn no_worse(&self, before: &Seen, kind: Option<Kind>) -> TrialResult {
        let now = &self.now.failures;
        let are_all_old =
            !now.is_empty() && now.without(&before.failures.identities(&self.renames), &self.renames).is_empty();
        // Tests that do not load or compile have not been run, whatever the reason.
        let has_checked = !now.has(Sort::Suite) && (now.has_run_tests || kind != Some(Kind::Test));
        let earlier = self.check.last.as_ref().and_then(|last| last.memory.as_ref()).map(|(_, account)| account);
        let is_known_to_be_old = earlier.is_some_and(|earlier| {
            earlier.result == TrialResult::OldFailure && now.without(&earlier.failures, &self.renames).is_empty()
        });
        // At another path any test may fail for that alone.
        let is_trusted = !self.bench.stages.sandbox.is_moved() || self.check.has_passed_on_stage;
        match () {
            () if self.known.is_some_and(|known| self.still_has(known)) => TrialResult::StillBroken,
            () if self.now.ran.could_not_start() && before.ran.could_not_start() => TrialResult::CannotStart,
            () if !is_known_to_be_old && self.bench.stages.have_ignored_files_changed() => {
                TrialResult::IgnoredFilesChanged
            }
            () if !(are_all_old && has_checked && is_trusted) => TrialResult::Failing,
            () if self.now.has_stopped_early => TrialResult::StopsAtOldFailure,
            () => TrialResult::OldFailure,
        }
    }

    /// Repeats a failure that is new. The repeat leaves the agent's new tests out, and so tells whether only those fail.
    fn confirm(&mut self, mut new: Failures, before: &Seen, command: &Command) -> Option<TrialResult> {
        let stages = self.bench.stages;
        let is_lint = !new.is_empty() && new.all.iter().all(|failure| failure.sort == Sort::Lint);
        let side = if !is_lint && stages.has(Side::OldTests) { Side::OldTests } else { Side::Now };
        let repeat = self.run(side, command)?;
        let Some(again) = repeat.worse_than(before, &self.renames) else {
            self.new = new;
            return Some(match side {
                _ if !repeat.has_ended() => TrialResult::NotRun(format!("failed once, and then {}", repeat.ran.ending)),
                Side::OldTests => TrialResult::NewTestsFail,
                _ => TrialResult::Flaky,
            });
        };
        let (tests, mut twice) = (stages.new_tests(), new.among(&again, &self.renames));
        if twice.is_empty() && !(new.is_empty() && again.is_empty()) {
            // An old test that the agent has brought up to date may well fail as it was. One that it has only moved or
            // renamed counts.
            let counts =
                |old: &Failure| tests.replace(old) || new.all.iter().any(|now| now.own_name() == old.own_name());
            if side == Side::Now
                || (tests.undoes_more && !again.all.iter().any(|old| old.sort == Sort::Test && counts(old)))
            {
                self.new = new;
                return Some(if side == Side::Now { TrialResult::Flaky } else { TrialResult::NewTestsFail });
            } else if tests.undoes_more {
                return self.blame(new, before, command);
            }
            // A new test that does not compile has kept the old ones from running.
            let third = self.run(side, command)?.worse_than(before, &self.renames);
            let Some(third) = third.filter(|third| again.is_empty() || !again.among(third, &self.renames).is_empty())
            else {
                return Some(TrialResult::Flaky);
            };
            (twice, self.now) = (again.among(&third, &self.renames), repeat);
        }
        new = twice.clone();
        twice.all.retain(|failure| !tests.include(failure));
        if twice.is_empty() && !new.is_empty() {
            self.new = new;
            return Some(TrialResult::NewTestsFail);
        }
        self.blame(twice, before, command)
    }

    /// The failure must come neither of a part of the work that the stage lacks, nor of others' changes alone.
    fn blame(&mut self, new: Failures, before: &Seen, command: &Command) -> Option<TrialResult> {
        self.new = new;
        let is_asked_for = |file: &String| self.now.ran.output.contains(crate::text::file_name(file));
        if let Some(file) = self.bench.stages.withheld_work().find(is_asked_for) {
            return Some(TrialResult::NotRun(format!("failed without the new {file}, which is named like a secret")));
        }
        if self.bench.stages.has(Side::OthersOnly) {
            let theirs = self.run(Side::OthersOnly, command)?;
            if !theirs.has_ended() || theirs.worse_than(before, &self.renames).is_some() {
                let own = self.now.worse_than(&theirs, &self.renames).map(|own| self.new.among(&own, &self.renames));
                match own.filter(|own| !own.is_empty()) {
                    Some(own) => self.new = own,
                    None => return Some(TrialResult::ByOthers),
                }
            }
        }
        let is_known = self.known.is_some_and(|known| known.is_compared && self.fails_as(known));
        Some(if is_known { TrialResult::StillBroken } else { TrialResult::Broken })
    }
}
