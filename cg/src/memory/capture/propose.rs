//! The rules that a model proposes. It is trusted with none: each must hold its own examples, and earn a `deny`.

use crate::json::loose;
use crate::rule::{Attempt, Location, MOST_RULES, On, Rule, RuleContext, Sanction, Unless};
use crate::session::PastCall;
use crate::shell::started::Started;
use crate::step::{Action, FileEdit};
use schemars::JsonSchema;
use serde::Deserialize;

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
    pub is_ban: bool,
}

pub fn keep(proposals: &[serde_json::Value], grounds: &Grounds) -> Vec<Rule> {
    let proposals = proposals.iter().filter_map(|proposal| Proposal::deserialize(proposal).ok());
    proposals.filter_map(|proposal| proposal.tried(grounds)).take(MOST_RULES).collect()
}

impl Proposal {
    fn tried(&self, grounds: &Grounds) -> Option<Rule> {
        let Proposal { on, run, path, tool, text, branch, unless, .. } = self;
        let written = serde_json::json!({
            "on": on, "run": run, "path": path, "tool": tool, "text": text, "branch": branch, "unless": unless, "action": "remind",
        });
        let rule = Rule::read(&written).ok()?;
        let context = Imagined { root: grounds.root };
        let holds = |examples: &[Example], expected: bool| {
            !examples.is_empty() && examples.iter().all(|example| example.is_matched_by(&rule, &context) == expected)
        };
        if !holds(&self.must_match, true) || !holds(&self.must_not_match, false) {
            return None;
        }
        let denies = self.action != "remind" && !self.action.is_empty() && grounds.allow_denial(&rule, &context);
        Some(Rule { action: if denies { Sanction::Deny } else { Sanction::Remind }, ..rule })
    }
}

impl Example {
    fn is_matched_by(&self, rule: &Rule, context: &Imagined) -> bool {
        let text = self.text.clone().unwrap_or_default();
        let edit = |path: &str| FileEdit { new: text.clone(), ..FileEdit::at(path) };
        let is_matched = |tool: &str, action: Action| rule.matches(&Attempt::new(tool, &action, &text), context);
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
            action => rule.matches(&Attempt::new(call.tool(), action, call.input()), context),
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
    fn locate(&self, moves: &[String], path: &str) -> Location {
        let step =
            |here: std::path::PathBuf, step: &str| if step.starts_with('~') { step.into() } else { here.join(step) };
        let whole =
            crate::paths::without_dots(&moves.iter().map(String::as_str).chain([path]).fold(self.root.into(), step));
        let text = |path: &std::path::Path| path.to_string_lossy().replace('\\', "/");
        Location { inside: whole.strip_prefix(self.root).ok().map(text), whole: vec![text(&whole)] }
    }

    fn is_on_branch(&self, _: &[String], _: &dyn Fn(&str) -> bool) -> bool {
        true
    }

    fn text_of(&self, _: &Location) -> String {
        String::new()
    }

    fn passed(&self) -> &[Started] {
        &[]
    }

    fn changed(&self) -> &[Location] {
        &[]
    }
}
