//! Saving the corrections that the user types.

mod filter;

pub use filter::worth_asking;

use super::ask::Question;
use super::recall::{self, Match};
use super::{Saved, forget};
use crate::correction::{Correction, Origin};
use crate::host::speaker;
use crate::model::{self, Purpose};
use crate::{config::Settings, json::loose, redact::excerpt};
use crate::{host::Host, paths::Home, project::Project, store::Store, text};
use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};
use serde_json::json;

/// Capture gives way at this share of the hour's calls, which leaves the rest to stop checks.
const BUDGET_PERCENT: u64 = 85;

/// A message of the user's and what came before it.
#[derive(Serialize, Deserialize)]
pub struct Turn {
    pub message: String,
    /// What the user had asked before.
    pub request: String,
    /// What the agent last said.
    pub reply: String,
    pub host: Host,
    /// [`forget::generation`] when the message was typed.
    pub generation: String,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Judgement {
    is_correction: bool,
    #[serde(default, deserialize_with = "loose")]
    #[schemars(with = "bool")]
    lasting: Option<bool>,
    #[serde(default, deserialize_with = "loose")]
    situations: Vec<String>,
    #[serde(default, deserialize_with = "loose")]
    reverses: Option<i64>,
}

/// Asks a model whether the message is a correction, and saves it if so. Returns the line for the user.
pub fn run(home: &Home, settings: &Settings, project: &Project, turn: &Turn) -> Result<Option<String>> {
    let has_model = !model::chain(settings, Some(turn.host), Purpose::Capture).is_empty();
    let is_first = turn.request.is_empty() && turn.reply.is_empty();
    if !settings.capture || !has_model || is_first || !worth_asking(&turn.message) {
        return Ok(None);
    }
    let mut new = Correction::new(project, speaker::own_words(&turn.message), &turn.request, Origin::Typed)?;
    let Some(similar) = prepare(home, settings, project, &new)? else {
        anyhow::bail!(
            "this hour's model calls are nearly spent, so corrections are not being saved; wait, raise \
             `max_calls_per_hour` in {}, or save one with `{} remember TEXT`",
            home.config_file().display(),
            crate::paths::program()
        );
    };
    let judgement = judge(home, settings, turn, &new, &similar)?;
    if !judgement.is_correction {
        return Ok(None);
    }
    new.host = Some(turn.host);
    new.lasting = judgement.lasting.unwrap_or(true);
    new.add_situations(&judgement.situations);
    // The model can retire only what it was shown, and a one-time exception retires nothing.
    let reversed = judgement.reverses.filter(|id| new.lasting && similar.iter().any(|old| old.correction.id == *id));
    Store::open_and_edit(home, |editor| {
        // Checked under the write lock: a forget either shows here or runs after this save.
        if forget::generation(home) != turn.generation {
            return Ok(None);
        }
        let saved = super::save(editor, &new)?;
        let retired = reversed.filter(|id| *id != saved.id()).map(|id| editor.get(id)).transpose()?.flatten();
        if let Some(old) = &retired {
            editor.put(&Correction { retired_by: Some(saved.id()), ..old.clone() })?;
        }
        Ok(Some(announcement(saved, &new, retired.as_ref())))
    })
}

/// Pays for the call and finds what the message may reverse. The store is closed again before the long wait.
fn prepare(home: &Home, settings: &Settings, project: &Project, new: &Correction) -> Result<Option<Vec<Match>>> {
    let store = Store::open(home)?;
    let paid = store.spend(settings.max_calls_per_hour * BUDGET_PERCENT / 100)?;
    paid.then(|| recall::similar(&store, project, &new.text, &new.request)).transpose()
}

fn judge(home: &Home, settings: &Settings, turn: &Turn, new: &Correction, similar: &[Match]) -> Result<Judgement> {
    let data = |room: usize| {
        let part = room.min(10_000) / 10;
        let saved =
            |old: &Match| json!({"id": old.correction.id, "correction": excerpt(&old.correction.text, part / 2)});
        let data = json!({
            "saved": similar.iter().map(saved).collect::<Vec<_>>(),
            "request": excerpt(&new.request, part),
            "reply": excerpt(&turn.reply, 2 * part),
            "message": excerpt(&new.text, 4 * part),
        });
        data.to_string()
    };
    let question = Question { home, settings, instructions: include_str!("../../../prompts/capture.md") };
    question.ask(Some(turn.host), data).map_err(|why| anyhow!(why.cause))
}

fn announcement(saved: Saved, new: &Correction, retired: Option<&Correction>) -> String {
    let verb = if matches!(saved, Saved::New(_)) { "Saved" } else { "Strengthened" };
    let replaces =
        retired.map_or(String::new(), |old| format!(" It retires #{}: \"{}\".", old.id, text::label(&old.text, 60)));
    let id = saved.id();
    let words = text::label(&new.text, 80);
    format!("{verb} correction #{id}: \"{words}\".{replaces} {}", forget::way_back(saved))
}

/// Saves the words that follow the `actually` skill's name, and returns the line for them.
pub fn save_override(home: &Home, project: &Project, turn: &Turn) -> Result<String> {
    let mut new =
        Correction::new(project, &turn.message, &turn.request, Origin::Override).context("nothing was saved")?;
    new.host = Some(turn.host);
    let saved = Store::open_and_edit(home, |editor| super::save(editor, &new))?;
    let id = saved.id();
    Ok(format!("Override saved as #{id}: \"{}\". {}", text::label(&new.text, 80), forget::way_back(saved)))
}
