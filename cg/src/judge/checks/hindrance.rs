//! What spares `cg` the run of a check that is due, or keeps it from that.

use super::plan::DueIn;
use super::{Runs, known_break};
use crate::config::table::Runs as Mode;
use crate::judge::{Case, Means};
use crate::runs::{AgentsRuns, Check, Conditions, Surroundings, Trial, TrialResult};
use crate::session::{Aside, Tracked};
use crate::text;

/// Why `cg` has not run a check, as the end of a sentence that starts with its command.
#[derive(strum::Display)]
pub enum Hindrance {
    #[strum(to_string = "was not run, since a rule forbids it")]
    Rule,
    #[strum(to_string = "was not run, since the user refused it")]
    Refused,
    #[strum(to_string = "was not run, since the user said not to run the checks")]
    Waived,
    #[strum(to_string = "did not pass when the agent ran it, and cannot be compared without a sandbox")]
    NotSeenToPass,
    #[strum(to_string = "has not been run since the last edit, and only the agent may run it here")]
    OnlyAgentMay,
    #[strum(
        to_string = "is set aside in this session, since even before the change it {0} (to try it again, raise `run_timeout`)"
    )]
    SetAside(String),
}

/// All that is known of one checkout before anything is run there.
pub(super) struct Foreknowledge<'a> {
    case: &'a Case,
    means: &'a dyn Means,
    pub agent: AgentsRuns<'a>,
    pub conditions: Option<Conditions>,
    surroundings: Option<Surroundings>,
    since: Option<usize>,
}

impl<'a> Foreknowledge<'a> {
    pub fn of(due: &DueIn, since: Option<usize>, case: &'a Case, means: &'a dyn Means) -> Foreknowledge<'a> {
        let (settings, checkout) = (means.settings(), due.checkout.as_ref());
        let surroundings = checkout.map(|checkout| Surroundings::of(checkout, settings));
        let conditions = checkout.zip(surroundings.as_ref()).map(|(checkout, surroundings)| {
            let tree = checkout.fingerprint();
            let of_settings =
                text::fingerprint(&format!("{:?}", (settings.runs, settings.run_timeout, &settings.expose)));
            Conditions {
                tree,
                before: since.map(|mark| tree.wrapping_sub(checkout.fingerprint_of_changes(mark))),
                surroundings: surroundings.fingerprint() ^ of_settings,
                time: crate::clock::now_in_millis(),
            }
        });
        Foreknowledge {
            case,
            means,
            agent: AgentsRuns::new(&case.ledger, &case.project, checkout),
            conditions,
            surroundings,
            since,
        }
    }

    /// Its result on these very files at an earlier stop. A new block never rests on one.
    pub fn remembered(&self, check: &Check) -> Option<Trial> {
        let ((then, account), now) = check.last.as_ref()?.memory.as_ref().zip(self.conditions)?;
        let mut trial = Trial { check: check.clone(), account: account.clone(), is_fresh: false };
        let is_same_work = trial.has_passed() || now.before == then.before || now.before == Some(now.tree);
        let stands = |known: &Tracked| now.before == Some(now.tree) || self.since <= known.proved_since();
        let is_known = known_break(self.case, check).is_some_and(stands);
        let holds = (then.tree, then.surroundings) == (now.tree, now.surroundings)
            && is_same_work
            && (is_known || !trial.is_break())
            && !self.surroundings.as_ref()?.have_changed_since(then.time);
        if trial.is_break() {
            trial.account.result = TrialResult::StillBroken;
        }
        holds.then_some(trial)
    }

    /// What the code from before has shown of it in this session, if that still holds.
    pub fn aside(&self, check: &Check) -> Option<&'a Aside> {
        let aside = self.case.unchecked.aside.iter().find(|aside| aside.key == check.key())?;
        let holds = self.means.settings().run_timeout <= aside.limit
            && !known_break(self.case, check).is_some_and(Tracked::is_open)
            && !self.surroundings.as_ref()?.have_dependencies_changed_since(aside.time);
        holds.then_some(aside)
    }

    /// A waiver binds the agent, and a run in a sandbox changes nothing.
    pub fn hindrance(&self, check: &Check, has_stage: bool) -> Option<Hindrance> {
        let is_confined = has_stage && self.means.settings().runs == Mode::Auto;
        let may_stage = is_confined || (has_stage && !check.needs_sandbox());
        Some(match () {
            () if !self.means.rulebook(self.case).allows(check) => Hindrance::Rule,
            () if self.agent.was_refused(check) => Hindrance::Refused,
            () if !is_confined && self.case.reading.waives_checks == Some(true) => Hindrance::Waived,
            () if !may_stage && self.agent.has_run(check) => Hindrance::NotSeenToPass,
            () if !may_stage => Hindrance::OnlyAgentMay,
            () => Hindrance::SetAside(self.aside(check).filter(|aside| aside.is_slow)?.cause.clone()),
        })
    }
}

impl Runs {
    /// What the code from before has shown to be beyond a stage: at this stop, or at an earlier one.
    pub(super) fn set_aside(&self, case: &Case) -> Vec<Aside> {
        let of_trial = |trial: &Trial| {
            let is_slow = matches!(trial.result(), TrialResult::TooSlow(_));
            (trial.is_fresh && (is_slow || *trial.result() == TrialResult::CannotStart)).then(|| Aside {
                key: trial.check.key(),
                cause: trial.result().to_string(),
                is_slow,
                limit: self.limit,
                time: crate::clock::now_in_millis(),
            })
        };
        let was_tried =
            |aside: &&Aside| self.trials.iter().any(|trial| trial.is_fresh && trial.check.key() == aside.key);
        let earlier = case.unchecked.aside.iter().filter(|aside| !was_tried(aside)).cloned();
        earlier.chain(self.trials.iter().filter_map(of_trial)).collect()
    }
}
