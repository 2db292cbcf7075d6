//! What the capture model is asked, and what it answers.

use super::Capture;
use super::propose::Proposal;
use crate::config::{PrivateFolders, Settings};
use crate::correction::Correction;
use crate::json::loose;
use crate::memory::{ask::Question, recall::Match};
use crate::paths::Home;
use crate::redact::{excerpt, is_secret_file};
use crate::session::{PastCall, Reading};
use crate::step::Action;
use anyhow::{Result, anyhow};
use serde::Deserialize;
use serde_json::{Value, json};

const CALLS_SHOWN: usize = 6;

#[serde_with::apply(_ => #[serde(default, deserialize_with = "loose")])]
#[derive(Deserialize, schemars::JsonSchema)]
#[schemars(extend("required" = ["is_correction"]))]
pub struct Judgement {
    #[serde_with(skip_apply)]
    #[serde(flatten)]
    pub reading: Reading,
    #[schemars(with = "bool")]
    pub is_correction: Option<bool>,
    #[schemars(with = "bool")]
    pub lasting: Option<bool>,
    pub situations: Vec<String>,
    pub gloss: Option<String>,
    pub everywhere: Option<String>,
    pub repeats: Option<i64>,
    pub reverses: Option<i64>,
    pub is_ban: bool,
    /// Each is read on its own, so that a bad one costs no other.
    #[schemars(with = "Vec<Proposal>", length(max = 3))]
    pub rules: Vec<Value>,
}

/// Asks the small model about a message, and returns its answer and the tokens that it cost.
pub fn ask(capture: &Capture, new: &Correction, similar: &[Match], calls: &[PastCall]) -> Result<(Judgement, u64)> {
    let Capture { home, settings, project, turn, .. } = *capture;
    let root = format!("{}/", project.root.display());
    let is_step = |call: &&PastCall| call.is_in_last_turn && !matches!(call.tool(), "" | "Read");
    let private = PrivateFolders::around(project);
    let is_private = |call: &PastCall| {
        let paths = if let Action::Edit(edits) = &call.action { &edits[..] } else { &[] };
        paths
            .iter()
            .map(|edit| edit.path.as_str())
            .chain([call.input()])
            .any(|text| private.named_in(text, &[]).is_some())
    };
    // After a look into a private folder, all else of that turn may quote it.
    let has_private_work = calls.iter().any(|call| call.is_in_last_turn && is_private(call));
    let steps: Vec<_> = calls.iter().filter(|call| is_step(call) && !has_private_work).collect();
    let reply = if has_private_work { "" } else { &turn.reply };
    let data = |room: usize| {
        let part = room.min(13_000) / 13;
        let saved =
            |old: &Match| json!({"id": old.correction.id, "correction": excerpt(&old.correction.text, part / 2)});
        let step = |call: &&PastCall| excerpt(&described(call).replace(&root, ""), part / 2);
        let data = json!({
            "saved": similar.iter().map(saved).collect::<Vec<_>>(),
            "request": excerpt(&new.request, part),
            "calls": steps[steps.len().saturating_sub(CALLS_SHOWN)..].iter().map(step).collect::<Vec<_>>(),
            "reply": excerpt(reply, 2 * part),
            "message": excerpt(&new.text, 4 * part),
        });
        data.to_string()
    };
    let (judgement, tokens): (Judgement, _) =
        question(home, settings).ask_counting(Some(turn.host), data).map_err(|why| anyhow!(why.cause))?;
    let has_answered = judgement.is_correction.is_some() || judgement.reading != Reading::default();
    anyhow::ensure!(has_answered, "the model's answer was malformed: it has none of the keys that were asked for");
    Ok((judgement, tokens))
}

pub fn question<'a>(home: &'a Home, settings: &'a Settings) -> Question<'a> {
    Question { home, settings, instructions: include_str!("../../../prompts/capture.md") }
}

fn described(call: &PastCall) -> String {
    let Action::Edit(edits) = &call.action else { return format!("{}: {}", call.tool(), call.input()) };
    let shown =
        |edit: &crate::step::FileEdit| if is_secret_file(&edit.path) { String::new() } else { edit.new.clone() };
    edits.iter().map(|edit| format!("write {}: {}\n", edit.path, shown(edit))).collect()
}
