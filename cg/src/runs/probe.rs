//! Runs a reviewer's scripts.

use super::stage::{Side, Stages};
use crate::finding::{Before, Probe, Proof};
use crate::redact::excerpt;
use crate::sandbox::{Ending, Ran};

/// What a probe's runs show.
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
    /// Returns what it shows, and an account of its runs for the reviewer.
    pub fn run(&self, stages: &Stages, is_regression: bool) -> (Showing, String) {
        let mut report = format!("$ {}\nexpect: {}\n", excerpt(&self.script, 4000), excerpt(&self.expect, 200));
        let mut run = |side| stages.run_script(side, &self.script, None).inspect(|ran| report += &told(side, ran));
        let showing = match run(Side::Now) {
            Some(ran) if ran.ending == Ending::Passed && stages.sandbox.is_confined() => Showing::Passes,
            Some(ran) if self.shows_fault(&ran) => match is_regression.then(|| run(Side::Before).map(|ran| ran.ending))
            {
                Some(Some(Ending::Failed(_))) => Showing::FailsBefore,
                None | Some(Some(Ending::Passed)) if matches!(self.run_again(stages, None), Showing::Proved(_)) => {
                    Showing::Proved(Proof::new(&self.script, &ran.output, is_regression.then_some(Before::Passed)))
                }
                _ => Showing::Nothing,
            },
            _ => Showing::Nothing,
        };
        (showing, report)
    }

    /// Runs a probe that has proved its fault once more. `before` is how it ended without the work then.
    pub fn run_again(&self, stages: &Stages, before: Option<Before>) -> Showing {
        match stages.run_script(Side::Now, &self.script, None) {
            Some(ran) if self.shows_fault(&ran) => Showing::Proved(Proof::new(&self.script, &ran.output, before)),
            Some(ran) if ran.ending == Ending::Passed && stages.sandbox.is_confined() => Showing::Passes,
            _ => Showing::Nothing,
        }
    }

    fn shows_fault(&self, ran: &Ran) -> bool {
        matches!(ran.ending, Ending::Failed(_))
            && !ran.could_not_start()
            && !self.expect.is_empty()
            && ran.output.contains(&self.expect)
    }
}

fn told(side: Side, ran: &Ran) -> String {
    let ending = ran.ending.with_status();
    format!("{}: {ending}\n{}\n", if side == Side::Now { "now" } else { "before" }, excerpt(ran.output.trim(), 1500))
}
