//! The rules that a model proposes. It is trusted with none: each must hold its own examples, and earn a `deny`.

use crate::json::loose;
use crate::rule::{Attempt, Checkout, Head, Location, MOST_RULES, Meaning, On, Rule, RuleContext, Sanction, Unless};
use crate::session::PastCall;
use crate::shell::started::Started;
use crate::step::{Action, FileEdit};
use crate::{redact::excerpt, text};
use schemars::JsonSchema;
use serde::Deserialize;
use std::path::{Path, PathBuf};

/// A rule that would have fired more often than both of these describes ordinary work.
const RARE_COUNT: usize = 5;
const RARE_PERCENT: usize = 10;

#[serde_with::apply(Vec<String> => #[serde(deserialize_with = "loose")])]
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Proposal {
    on: On,
    run: Vec<String>,
    path: Vec<String>,
    tool: Vec<String>,
    text: Option<String>,
    branch: Vec<String>,
    #[schemars(with = "Unless")]
    unless: serde_json::Value,
    #[schemars(extend("enum" = ["remind", "deny"]))]
    action: String,
    #[schemars(length(max = 4))]
    must_match: Vec<Example>,
    #[schemars(length(max = 4))]
    must_not_match: Vec<Example>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Example {
    subject: String,
    text: Option<String>,
}

/// What is known of the session in which the correction was given.
pub struct Grounds<'a> {
    pub calls: &'a [PastCall],
    /// As the session's paths spell it.
    pub root: &'a str,
    /// The user's words.
    pub said: &'a str,
    pub is_ban: bool,
}

pub struct Kept {
    pub rule: Rule,
    /// Calls that it matches, as the user may be shown them.
    pub examples: Vec<String>,
}

pub fn keep(proposals: &[serde_json::Value], grounds: &Grounds) -> Vec<Kept> {
    let proposals = proposals.iter().filter_map(|proposal| Proposal::deserialize(proposal).ok());
    proposals.filter_map(|proposal| proposal.tried(grounds)).take(MOST_RULES).collect()
}

impl Proposal {
    fn tried(&self, grounds: &Grounds) -> Option<Kept> {
        let Proposal { on, run, path, tool, text, branch, unless, .. } = self;
        let written = serde_json::json!({
            "on": on, "run": run, "path": path, "tool": tool, "text": text, "branch": branch, "unless": unless, "action": "remind",
        });
        let rule = Rule::read(&written).ok()?;
        let (whole, context) = (rule.with_twins(grounds.said), Imagined { root: grounds.root });
        let holds = |examples: &[Example], expected: bool| {
            !examples.is_empty() && examples.iter().all(|example| example.is_matched_by(&whole, &context) == expected)
        };
        if !holds(&self.must_match, true) || !holds(&self.must_not_match, false) {
            return None;
        }
        let denies = self.action != "remind" && !self.action.is_empty() && grounds.allow_denial(&whole, &context);
        let examples = self.must_match.iter().take(3).map(|example| example.shown(rule.on)).collect();
        Some(Kept { rule: Rule { action: if denies { Sanction::Deny } else { Sanction::Remind }, ..rule }, examples })
    }
}

impl Example {
    fn shown(&self, on: On) -> String {
        let quoted = |words: &str| format!("`{}`", text::label(&excerpt(words, 600), 100));
        match self.text.as_deref().filter(|text| !text.is_empty() && on != On::Run) {
            Some(text) => format!("{} in {}", quoted(text), quoted(&self.subject)),
            None => quoted(&self.subject),
        }
    }

    fn is_matched_by(&self, rule: &Rule, context: &Imagined) -> bool {
        let text = self.text.clone().unwrap_or_default();
        let edit = |path: &str| FileEdit { new: text.clone(), ..FileEdit::at(path) };
        let is_matched =
            |tool: &str, action: Action| rule.site_of_breach(&Attempt::new(tool, &action, &text, context)).is_some();
        match rule.on {
            On::Run => is_matched("Bash", Action::Shell(self.subject.clone())),
            On::Write if self.subject.contains(' ') && is_matched("Bash", Action::Shell(self.subject.clone())) => true,
            On::Write if self.subject.contains(' ') && text.is_empty() => false,
            On::Write => is_matched("Edit", Action::Edit(vec![edit(&self.subject)])),
            On::Tool => is_matched(&self.subject, Action::Read(text.clone())),
            On::Stop => rule.holds_stop(&[edit(&self.subject)], context).is_some(),
        }
    }
}

impl Grounds<'_> {
    fn allow_denial(&self, rule: &Rule, context: &Imagined) -> bool {
        let fires_on = |call: &&PastCall| match &call.action {
            Action::Edit(edits) if rule.on == On::Stop => rule.holds_stop(edits, context).is_some(),
            action => rule.site_of_breach(&Attempt::new(call.tool(), action, call.input(), context)).is_some(),
        };
        let fired: Vec<_> = self.calls.iter().filter(fires_on).collect();
        let is_rare = fired.len() <= RARE_COUNT || fired.len() * 100 <= self.calls.len() * RARE_PERCENT;
        is_rare && (self.is_ban || fired.iter().any(|call| call.is_in_last_turn))
    }
}

/// On the branch that a rule names, with nothing run and nothing changed.
struct Imagined<'a> {
    root: &'a str,
}

impl RuleContext for Imagined<'_> {
    fn resolve(&self, moves: &[String], path: &str) -> PathBuf {
        let step = |here: PathBuf, step: &str| if step.starts_with('~') { step.into() } else { here.join(step) };
        crate::paths::without_dots(&moves.iter().map(String::as_str).chain([path]).fold(self.root.into(), step))
    }

    fn locate(&self, whole: &Path) -> Location {
        let text = |path: &Path| path.to_string_lossy().replace('\\', "/");
        Location { inside: whole.strip_prefix(self.root).ok().map(text), whole: vec![text(whole)] }
    }

    fn checkout(&self, _: &Path) -> Option<Checkout> {
        Some(Checkout { root: self.root.into(), repository: self.root.into(), is_own: true, head: Head::Any })
    }

    fn adopts(&self, _: &Path) -> bool {
        true
    }

    fn is_own_source(&self, _: &Path, _: &str) -> bool {
        false
    }

    fn meaning(&self, _: &Path, name: &str) -> Meaning {
        if name.contains('.') { Meaning::Nothing } else { Meaning::RemoteBranch }
    }

    fn push_target(&self, _: &Path, _: &str) -> Option<(String, String)> {
        None
    }

    fn is_tracked(&self, _: &Path, _: &Path) -> bool {
        true
    }

    fn exists(&self, path: &Path) -> bool {
        path == Path::new(self.root)
    }

    fn text_of(&self, _: &Path) -> String {
        String::new()
    }

    fn passed(&self) -> &[Started] {
        &[]
    }

    fn changed(&self) -> &[Location] {
        &[]
    }
}
