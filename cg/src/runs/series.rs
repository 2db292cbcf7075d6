//! The checks of one checkout, run one after another.

use super::check::Check;
use super::compare::{self, KnownBreak};
use super::stage::Stages;
use super::trial::{Trial, TrialResult};
use std::ops::ControlFlow;
use std::sync::Arc;

pub struct Series {
    pub stages: Arc<Stages>,
    /// Those whose output the checks may read, whether or not they are among them.
    pub builds: Vec<Check>,
    pub checks: Vec<(Check, Option<KnownBreak>)>,
}

impl Series {
    /// Builds come first, so that tests see fresh output. Set checks keep their order, and others go by their speed.
    pub fn put_in_order(checks: &mut [Check]) {
        let is_unordered = |check: &Check| !check.is_set() && !check.is_build();
        checks.sort_by_cached_key(|check| {
            (!check.is_build(), is_unordered(check).then(|| check.millis.unwrap_or(u64::MAX)))
        });
    }

    /// Tells of each trial as it ends, until `report` breaks off.
    pub fn run(mut self, report: &mut dyn FnMut(Trial) -> ControlFlow<()>) -> ControlFlow<()> {
        let mut bench = self.stages.for_checks();
        for (check, known) in self.checks {
            let needed = self.builds.iter().take_while(|build| build.key() != check.key());
            bench.builds =
                needed.filter(|build| build.builds_for(&check) || check.is_build()).map(Check::as_command).collect();
            let trial = match compare::run(&mut bench, &check, known.as_ref()) {
                Some(account) => Trial { check, account, is_fresh: true },
                None => Trial::not_run(check, TrialResult::Unfinished),
            };
            // It would end every stage that it was run on again.
            self.builds.retain(|build| build.key() != trial.check.key() || trial.account.limit.is_none());
            report(trial)?;
        }
        ControlFlow::Continue(())
    }
}
