//! The rules that the capture model proposes for a correction that was saved by hand.

use super::judgement::{self, Judgement};
use super::propose::{self, Grounds};
use crate::correction::Correction;
use crate::model::{self, Purpose};
use crate::store::Store;
use crate::{config::Settings, host::Host, paths, paths::Home, project::Project, redact::excerpt, text};
use anyhow::{Result, anyhow, ensure};
use serde_json::json;

pub struct Proposing<'a> {
    pub home: &'a Home,
    pub settings: &'a Settings,
    pub project: &'a Project,
    /// The one whose own CLI is asked, unless `reviewer` is set.
    pub host: Option<Host>,
}

impl Proposing<'_> {
    /// The model that would be asked first.
    pub fn model(&self) -> Option<model::Reviewer> {
        let is_wanted = self.settings.capture && self.settings.rules;
        model::chain(self.settings, self.host, Purpose::Capture).first().copied().filter(|_| is_wanted)
    }

    /// Gives the correction the rules that hold their own examples, and says what they do.
    pub fn run(&self, saved: &Correction) -> String {
        let id = saved.id;
        match self.add_rules(saved) {
            Ok(lines) if lines.is_empty() => {
                format!("The model proposed no rule that holds for #{id}. {}", how_to_add_rule(id))
            }
            Ok(lines) => format!(
                "A model gave #{id} {}:\n{}\nTo drop {}: {} edit {id} --no-rules",
                text::count(lines.len(), "rule"),
                lines.join("\n"),
                if lines.len() == 1 { "it" } else { "them" },
                paths::program()
            ),
            Err(error) => {
                let cause = text::label(&excerpt(&format!("{error:#}"), 2000), 500);
                format!("No rule was proposed for #{id}: {}. {}", cause.trim_end_matches('.'), how_to_add_rule(id))
            }
        }
    }

    fn add_rules(&self, saved: &Correction) -> Result<Vec<String>> {
        let is_paid = Store::open(self.home)?.spend(self.settings.max_calls_per_hour)?;
        ensure!(is_paid, "this hour's model calls are spent (`max_calls_per_hour`)");
        let data = |room: usize| {
            let message = excerpt(&saved.text, room.min(13_000) / 2);
            json!({"by_hand": true, "request": saved.request, "message": message}).to_string()
        };
        let question = judgement::question(self.home, self.settings);
        let (answer, tokens): (Judgement, _) =
            question.ask_counting(self.host, data).map_err(|why| anyhow!(why.cause))?;
        let root = self.project.root.to_string_lossy();
        let grounds = Grounds { calls: &[], root: &root, said: &saved.text, is_ban: answer.is_ban };
        let kept = propose::keep(&answer.rules, &grounds);
        let store = Store::open(self.home)?;
        store.note_capture(&self.project.key, tokens)?;
        store.edit(|editor| {
            let is_untouched = |now: &Correction| now.text == saved.text && now.rules.is_empty();
            let mut now =
                editor.get(saved.id)?.filter(is_untouched).ok_or_else(|| anyhow!("it was changed meanwhile"))?;
            now.add_rules(&Vec::from_iter(kept.iter().map(|kept| kept.rule.clone())));
            now.add_situations(&answer.situations);
            editor.put(&now)
        })?;
        Ok(kept.iter().map(|kept| format!("  It {}. For example: {}", kept.rule, kept.examples.join(", "))).collect())
    }
}

pub fn how_to_add_rule(id: i64) -> String {
    let cg = paths::program();
    format!(
        "To have a command refused: {cg} edit {id} --deny \"COMMAND\". For a write to some files, use --protect \"GLOB\"."
    )
}
