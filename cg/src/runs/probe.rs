//! Runs a reviewer's scripts.

use super::stage::{Side, Stages};
use crate::finding::{Before, Probe, Proof};
use crate::redact::excerpt;
use crate::sandbox::{Ending, Ran};

use std::path::Path;

#[derive(Clone)]
pub struct Probed {
    pub showing: Showing,
    /// Its runs, for the reviewer.
    pub report: String,
}

#[derive(Clone, PartialEq, strum::Display)]
pub enum Showing {
    #[strum(to_string = "proves the fault")]
    Proved(Proof),
    #[strum(to_string = "passes now, so it shows no fault")]
    Passes,
    #[strum(to_string = "fails before this turn's work too, so it shows no regression")]
    FailsBefore,
    #[strum(to_string = "did not fail twice with the expected text, or could not be run, so it shows nothing")]
    Nothing,
}

impl Probe {
    pub fn run(&self, stages: &Stages, is_regression: bool) -> Probed {
        let mut report = format!("$ {}\nexpect: {}\n", excerpt(&self.script, 4000), excerpt(&self.expect, 200));
        let mut run = |side| stages.run(side, Path::new(""), &self.script).inspect(|ran| report += &told(side, ran));
        let showing = match run(Side::Now) {
            Some(ran) if ran.ending == Ending::Passed && stages.sandbox.is_confined() => Showing::Passes,
            Some(ran) if self.shows_fault(&ran) => match is_regression.then(|| run(Side::Before).map(|ran| ran.ending))
            {
                Some(Some(Ending::Failed(_))) => Showing::FailsBefore,
                None | Some(Some(Ending::Passed))
                    if stages
                        .run(Side::Now, Path::new(""), &self.script)
                        .is_some_and(|again| self.shows_fault(&again)) =>
                {
                    Showing::Proved(Proof::new(&self.script, &ran.output, is_regression.then_some(Before::Passed)))
                }
                _ => Showing::Nothing,
            },
            _ => Showing::Nothing,
        };
        Probed { showing, report }
    }

    /// At a later stop, for a probe that has proved its fault. `before` is how it ended without the work then.
    pub fn run_again(&self, stages: &Stages, before: Option<Before>) -> Showing {
        match stages.run(Side::Now, Path::new(""), &self.script) {
            Some(ran) if self.shows_fault(&ran) => Showing::Proved(Proof::new(&self.script, &ran.output, before)),
            Some(ran) if ran.ending == Ending::Passed && stages.sandbox.is_confined() => Showing::Passes,
            _ => Showing::Nothing,
        }
    }

    fn shows_fault(&self, ran: &Ran) -> bool {
        matches!(ran.ending, Ending::Failed(_)) && !self.expect.is_empty() && ran.output.contains(&self.expect)
    }
}

impl Stages {
    /// Runs a reviewer's script on both stages, and tells how it went.
    pub fn experiment(&self, script: &str) -> String {
        let runs = [Side::Before, Side::Now]
            .into_iter()
            .filter_map(|side| Some(told(side, &self.run(side, Path::new(""), script)?)));
        format!("$ {}\n{}", excerpt(script, 4000), runs.collect::<String>())
    }
}

fn told(side: Side, ran: &Ran) -> String {
    let ending = if ran.ending == Ending::Passed { "exit 0".to_owned() } else { ran.ending.to_string() };
    format!("{}: {ending}\n{}\n", if side == Side::Now { "now" } else { "before" }, excerpt(ran.output.trim(), 1500))
}
