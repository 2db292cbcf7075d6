//! Filling in the situations of corrections that were saved with no model's help.

use super::ask::{Missed, Question};
use crate::correction::Correction;
use crate::{config::Settings, json::loose, paths::Home, redact::excerpt, store::Store};
use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

#[derive(Deserialize, schemars::JsonSchema)]
struct Answer {
    items: Vec<Item>,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Item {
    id: usize,
    #[serde(default, deserialize_with = "loose")]
    situations: Vec<String>,
}

/// Returns how many were filled. Each batch is saved as it comes, so an interrupted run is not wasted.
pub fn fill(
    home: &Home,
    settings: &Settings,
    bare: &[Correction],
    progress: impl Fn(usize) + Send + Sync,
) -> Result<(usize, Missed)> {
    let question = Question { home, settings, instructions: include_str!("../../prompts/situations.md") };
    let line = |id, item: &Correction, room: usize| {
        let request = excerpt(&item.request, room / 3);
        json!({"id": id, "request": request, "correction": excerpt(&item.text, room * 2 / 3)})
    };
    let mut saves = Vec::new();
    let mut missed = Missed::default();
    question.ask_in_batches(None, bare, line, &progress, &mut missed, |batch, answer| {
        saves.push(save(home, batch, &answer))
    });
    Ok((saves.into_iter().sum::<Result<_>>()?, missed))
}

fn save(home: &Home, batch: &[Correction], answer: &Answer) -> Result<usize> {
    Store::open_and_edit(home, |editor| {
        let mut filled = 0;
        for (id, asked) in (1..).zip(batch) {
            let item = answer.items.iter().find(|item| item.id == id && !item.situations.is_empty());
            // Read again, since it may have been forgotten meanwhile.
            if let (Some(item), Some(mut correction)) = (item, editor.get(asked.id)?) {
                correction.add_situations(&item.situations);
                editor.put(&correction)?;
                filled += 1;
            }
        }
        Ok(filled)
    })
}
