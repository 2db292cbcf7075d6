//! The one reading of each message that the user types, and the saving of those that are corrections.

mod filter;
mod judgement;
mod propose;
pub mod remembered;

pub use filter::may_be_correction;

use super::recall::{self, Match};
use super::{Saved, forget};
use crate::correction::{Correction, GLOBAL, LONGEST_TEXT, Origin};
use crate::finding::Finding;
use crate::host::speaker;
use crate::model::{self, Purpose};
use crate::rule::Sanction;
use crate::session::{PastCall, Reading};
use crate::store::{Store, corrections::Editor};
use crate::{config::Settings, host::Host, paths, paths::Home, project::Project, redact, text};
use anyhow::{Context, Result};
use judgement::Judgement;
use serde::{Deserialize, Serialize};

/// Capture gives way at this share of the hour's calls, which leaves the rest to stop checks.
const BUDGET_PERCENT: u64 = 85;
/// The longest remark that gets a gloss, in bytes. A longer one speaks for itself.
const LONGEST_GLOSSED: usize = 300;
/// A shorter quote turns up in unrelated work.
const SHORTEST_EVIDENCE: usize = 12;

/// A message of the user's and what came before it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Turn {
    pub message: String,
    /// What the user had asked before.
    pub request: String,
    /// What the agent last said.
    pub reply: String,
    pub host: Host,
    pub session: String,
    /// [`forget::generation`] when the message was typed.
    pub generation: String,
}

pub struct Capture<'a> {
    pub home: &'a Home,
    pub settings: &'a Settings,
    pub project: &'a Project,
    pub turn: &'a Turn,
    /// Where `max_calls_per_hour` is set.
    pub place_of_budget: &'a str,
}

/// The number of a correction that was saved, and the line that tells the user.
pub type Notice = (i64, String);

impl Capture<'_> {
    /// Has a model read the message, and saves it if it is a correction. `None` if there is no model to ask.
    pub fn run(&self, read_calls: impl FnOnce() -> Vec<PastCall>) -> Result<Option<(Reading, Result<Option<Notice>>)>> {
        let Capture { home, settings, project, turn, .. } = *self;
        if !settings.capture || model::chain(settings, Some(turn.host), Purpose::Capture).is_empty() {
            return Ok(None);
        }
        let words = text::ends(speaker::own_words(&turn.message), LONGEST_TEXT);
        let said = turn.as_correction(project, &words, Origin::Typed)?;
        let similar = self.prepare(&said)?;
        let calls = read_calls();
        let (judgement, tokens) = judgement::ask(self, &said, &similar, &calls)?;
        let is_correction = judgement.is_correction == Some(true) && may_be_correction(&turn.message);
        let counted = Store::open(home).and_then(|store| store.note_capture(&project.key, tokens));
        let saved =
            counted.and_then(|()| if is_correction { self.save(said, &judgement, &similar, &calls) } else { Ok(None) });
        Ok(Some((judgement.reading, saved)))
    }

    fn save(
        &self,
        said: Correction,
        judgement: &Judgement,
        similar: &[Match],
        calls: &[PastCall],
    ) -> Result<Option<Notice>> {
        let Capture { home, project, turn, .. } = *self;
        let new = self.as_judged(said, judgement, calls);
        // The model can point only at what it was shown.
        let shown = |id: Option<i64>| id.filter(|id| similar.iter().any(|old| old.correction.id == *id));
        Store::open_and_edit(home, |editor| {
            // Checked under the write lock: a forget either shows here or runs after this save.
            if forget::generation(home) != turn.generation {
                return Ok(None);
            }
            editor.enter(project)?;
            save(editor, &new, shown(judgement.repeats), shown(judgement.reverses)).map(Some)
        })
    }

    /// Pays for the call and finds what the message may repeat or reverse. The store is closed again before the long wait.
    fn prepare(&self, new: &Correction) -> Result<Vec<Match>> {
        let store = Store::open(self.home)?;
        anyhow::ensure!(
            store.spend(self.settings.max_calls_per_hour * BUDGET_PERCENT / 100)?,
            "this hour's model calls are nearly spent, so corrections are not being saved; wait, raise \
             `max_calls_per_hour` in {}, or save one with `{} remember TEXT`",
            self.place_of_budget,
            paths::program()
        );
        let mut similar = recall::similar(&store, &store.reach(self.project)?, &new.text, &new.request)?;
        similar.retain(|old| old.correction.bound_to.is_none());
        Ok(similar)
    }

    fn as_judged(&self, mut new: Correction, judgement: &Judgement, calls: &[PastCall]) -> Correction {
        new.lasting = judgement.lasting.unwrap_or(true);
        new.add_situations(&judgement.situations);
        let gloss = judgement.gloss.as_deref().map(|gloss| text::label(&redact::excerpt(gloss, 600), 200));
        new.gloss = gloss.filter(|gloss| !gloss.is_empty() && new.text.len() <= LONGEST_GLOSSED);
        if new.lasting {
            let root = self.project.root.to_string_lossy();
            let grounds = propose::Grounds { calls, root: &root, said: &new.text, is_ban: judgement.is_ban };
            new.rules = propose::keep(&judgement.rules, &grounds).into_iter().map(|kept| kept.rule).collect();
            let are_own_words =
                |words: &str| words.chars().count() >= 4 && new.text.to_lowercase().contains(&words.to_lowercase());
            if judgement.everywhere.as_deref().map(str::trim).is_some_and(are_own_words) {
                new.project = GLOBAL.into();
            }
        }
        new
    }
}

impl Turn {
    fn as_correction(&self, project: &Project, words: &str, origin: Origin) -> Result<Correction> {
        let new = Correction::new(project, words, &self.request, origin)?;
        Ok(Correction { host: Some(self.host), session: self.session.clone(), ..new })
    }
}

fn save(editor: &mut Editor, new: &Correction, repeats: Option<i64>, reverses: Option<i64>) -> Result<Notice> {
    let repeated = repeats.filter(|_| reverses.is_none()).map(|id| editor.get(id)).transpose()?.flatten();
    let saved =
        super::save(editor, &Correction { text: repeated.map_or(new.text.clone(), |old| old.text), ..new.clone() })?;
    let id = saved.id();
    // A one-time exception retires nothing.
    let reversed = reverses.filter(|other| new.lasting && *other != id).map(|id| editor.get(id)).transpose()?.flatten();
    let retirement = reversed.map(|old| retire(editor, &old, new, id)).transpose()?.unwrap_or_default();
    let kept = editor.get(id)?.context("the correction was not saved")?;
    let verb = if matches!(saved, Saved::New(_)) { "Saved" } else { "Strengthened" };
    let kind = match (kept.is_global(), kept.lasting) {
        (true, _) => " It holds in every project.",
        (false, true) => "",
        (false, false) => " It counts as a one-off until you say it again.",
    };
    let gloss = kept.gloss.as_ref().map(|gloss| format!(" The model reads it as: {gloss}")).unwrap_or_default();
    let details = [gloss, kind.into(), kept.rules_in_words(), retirement, super::offer_global(editor, saved)?].concat();
    Ok((
        id,
        format!("{verb} correction #{id}: \"{}\".{details} {}", text::label(&kept.text, 80), forget::way_back(saved)),
    ))
}

/// Retires a correction that `new` reverses, and says so. What only a person may set, a model may not lift.
fn retire(editor: &mut Editor, old: &Correction, new: &Correction, by: i64) -> Result<String> {
    let words = text::label(&old.text, 60);
    if (old.is_global() && !new.is_global()) || old.rules.iter().any(|rule| rule.action == Sanction::Forbid) {
        return Ok(format!(
            " It seems to contradict #{}: \"{words}\", which stays until you edit or forget it.",
            old.id
        ));
    }
    editor.put(&Correction { retired_by: Some(by), ..old.clone() })?;
    Ok(format!(" It replaces #{}: \"{words}\".", old.id))
}

/// Saves the words that follow the `actually` skill's name, and returns the line for them.
pub fn save_override(home: &Home, project: &Project, turn: &Turn, answered: &[Finding]) -> Result<String> {
    let mut new = turn.as_correction(project, &turn.message, Origin::Override).context("nothing was saved")?;
    new.lasting = filter::states_convention(&new.text);
    let evidence = answered.iter().map(Finding::evidence).filter(|quote| quote.len() >= SHORTEST_EVIDENCE);
    new.bound_to = (!new.lasting).then(|| evidence.collect());
    let saved = Store::open_and_edit(home, |editor| editor.enter(project).and_then(|_| super::save(editor, &new)))?;
    let id = saved.id();
    let reach = match new.lasting {
        true => String::new(),
        false => format!(
            " Reviews keep to it in this session, and wherever the same finding comes up. To tell the agent in every session: {} edit {id} --lasting.",
            paths::program()
        ),
    };
    Ok(format!("Override saved as #{id}: \"{}\".{reach} {}", text::label(&new.text, 80), forget::way_back(saved)))
}
