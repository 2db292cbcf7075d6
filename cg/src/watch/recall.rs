//! Puts corrections into an agent's context, each of them once.

use super::Watch;
use crate::correction::Correction;
use crate::host::Context;
use crate::memory::{Stored, recall, standing};
use crate::session::State;
use anyhow::Result;

/// The most corrections to recall beside the standing ones. A host's limit on context has room for no more.
const MOST_BESIDE_STANDING: usize = 3;

/// What may go with a prompt.
#[derive(Default)]
pub(super) struct Offer {
    /// If they may have changed since the agent got them.
    standing: Vec<Correction>,
    revision: Option<u64>,
    fitting: Vec<Correction>,
    problems: Vec<String>,
}

pub(super) fn at_start(watch: &mut Watch, context: &mut Context) -> Result<()> {
    let offer = Offer::of(watch, None)?;
    context.add(&standing::render(&offer.standing));
    watch.update(|state| {
        state.context.show_at_start(offer.standing.iter().map(Correction::key), offer.revision.unwrap_or(0));
        offer.tell_problems(state);
    })
}

pub(super) fn for_subagent(watch: &mut Watch, context: &mut Context) -> Result<()> {
    if !watch.is_paused() {
        context.add(&standing::render(&standing::all(stored(watch)?.as_ref(), watch.settings())?));
    }
    Ok(())
}

/// Sends what a rewind has taken away with the next batch. Some hosts write one down only after the prompt's hook.
pub(super) fn after_late_rewind(watch: &mut Watch, prompt: &str) -> Result<()> {
    let rewinds = watch.ledger()?.rewinds;
    let offer = Offer::of(watch, Some(prompt))?;
    watch.update(|state| {
        state.context.note_rewinds(rewinds);
        offer.take(state).into_iter().for_each(|block| state.context.post(block));
    })
}

impl Offer {
    pub(super) fn of(watch: &Watch, prompt: Option<&str>) -> Result<Offer> {
        let settings = watch.settings();
        if !settings.recall {
            return Ok(Offer::default());
        }
        let stored = stored(watch)?;
        let of_store = stored.as_ref().map(|stored| stored.store.revision()).transpose()?;
        let revision = of_store.unwrap_or(0) ^ watch.settings().team.fingerprint().unwrap_or(0);
        let mut offer = Offer::default();
        if prompt.is_none() || revision != watch.state.context.revision {
            offer.standing = standing::all(stored.as_ref(), settings)?;
            offer.problems = watch.rulebook().problems(stored.as_ref())?;
            offer.revision = Some(revision);
        }
        if let Some((stored, prompt)) = stored.as_ref().zip(prompt) {
            let found = recall::for_prompt(stored, settings, prompt)?.into_iter().map(|found| found.correction);
            offer.fitting = found.filter(|found| found.bound_to.is_none()).collect();
        }
        Ok(offer)
    }

    /// Whether a correction would be held back that a rewind may have taken from the agent.
    pub(super) fn hangs_on_rewind(&self, state: &State) -> bool {
        self.fitting.iter().any(|found| state.context.came_with_prompt(found.key()))
    }

    /// The blocks of text with what is new to the agent.
    pub(super) fn take(mut self, state: &mut State) -> Vec<String> {
        self.tell_problems(state);
        state.context.revision = self.revision.unwrap_or(state.context.revision);
        self.standing.retain(|correction| state.context.show(correction.key()));
        let mut room = if self.standing.len() > MOST_BESIDE_STANDING { MOST_BESIDE_STANDING } else { usize::MAX };
        self.fitting.retain(|correction| {
            let is_shown = room > 0 && state.context.show(correction.key());
            room -= usize::from(is_shown);
            is_shown
        });
        [standing::render(&self.standing), recall::render(&self.fitting)]
            .into_iter()
            .filter(|block| !block.is_empty())
            .collect()
    }

    fn tell_problems(&self, state: &mut State) {
        self.problems.iter().for_each(|problem| state.notices.tell_once(problem, problem.clone()));
    }
}

fn stored(watch: &Watch) -> Result<Option<Stored>> {
    Stored::read(&watch.home, watch.settings(), &watch.state.project)
}
