//! The rules in force in a project, and which of them a call or a stop runs into.

mod context;

pub use context::LiveContext;

use super::{Stored, team};
use crate::correction::Correction;
use crate::rule::{Attempt, Cues, Haystack, On, Rule, Sanction};
use crate::runs::Check;
use crate::step::Action;
use crate::store::{RuleIndex, Store};
use crate::{config::Settings, paths, paths::Home, project::Project, text};
use anyhow::Result;
use std::path::Path;

#[derive(Clone, Copy)]
pub struct Rulebook<'a> {
    pub home: &'a Home,
    pub settings: &'a Settings,
    pub project: &'a Project,
}

/// A rule that has matched.
pub struct Hit {
    pub correction: Correction,
    pub rule: Rule,
}

impl Rulebook<'_> {
    /// The strictest first. `input` is the tool's, as JSON.
    pub fn for_call(&self, tool: &str, action: &Action, input: &str, context: &LiveContext) -> Result<Vec<Hit>> {
        let attempt = Attempt::new(tool, action, input);
        let folders = [context.folder, &self.project.folder].map(Path::to_string_lossy);
        let haystack = Haystack::of(tool, action, input, &[&folders[0], &folders[1]]);
        let may_match = |on: On, cues: &Cues| attempt.is_seen_by(on) && cues.are_in(&haystack);
        self.hits(&may_match, &|rule| rule.matches(&attempt, context))
    }

    /// Whether no rule would refuse this check.
    pub fn allows(&self, check: &Check) -> bool {
        let folder = self.project.root.join(&check.folder);
        let context = LiveContext::new(self.project, &folder, &|| None);
        let hits = self.for_call("", &Action::Shell(check.command.clone()), "", &context).unwrap_or_default();
        !hits.iter().any(|hit| hit.rule.refuses() && hit.rule.unless.ran.is_empty())
    }

    /// All the rules on `stop`.
    pub fn for_stop(&self) -> Result<Vec<Hit>> {
        self.hits(&|on, _| on == On::Stop, &|_| true)
    }

    /// Whether anything here can refuse a call or a stop.
    pub fn has_refusals(&self) -> Result<bool> {
        Ok(!self.hits(&|_, _| true, &Rule::refuses)?.is_empty())
    }

    /// The rules that cannot be enforced, each with its place and cause.
    pub fn problems(&self, stored: Option<&Stored>) -> Result<Vec<String>> {
        let mut problems = team::problems(self.settings);
        let Some(Stored { store, reach }) = stored else { return Ok(problems) };
        for correction in store.corrections_with_rules()?.iter().filter(|correction| reach.has(correction)) {
            let unread = correction.broken_rules.as_ref().map(|_| "it cannot be read".to_owned());
            let cause =
                unread.or_else(|| correction.rules.iter().find_map(|rule| Some(rule.check().err()?.to_string())));
            problems.extend(cause.map(|cause| {
                format!(
                    "A rule of #{0} is not enforced: {cause}. Set it anew with `{1} edit {0}`.",
                    correction.id,
                    paths::program()
                )
            }));
        }
        Ok(problems)
    }

    fn hits(&self, may_match: &dyn Fn(On, &Cues) -> bool, matches: &dyn Fn(&Rule) -> bool) -> Result<Vec<Hit>> {
        if !self.settings.rules {
            return Ok(Vec::new());
        }
        // The team's hold even if the store cannot be read.
        let of_team = self.team_hits(may_match, matches);
        let mut hits = self
            .stored_hits(may_match, matches)
            .or_else(|error| if of_team.is_empty() { Err(error) } else { Ok(Vec::new()) })?;
        hits.extend(of_team);
        hits.sort_by_key(|hit| std::cmp::Reverse(hit.rule.action));
        Ok(hits)
    }

    fn stored_hits(&self, may_match: &dyn Fn(On, &Cues) -> bool, matches: &dyn Fn(&Rule) -> bool) -> Result<Vec<Hit>> {
        let index = RuleIndex::load(self.home)?;
        let entries = index.entries().inspect_err(|_| RuleIndex::discard(self.home))?;
        let candidates = entries.iter().filter(|entry| may_match(entry.on, &entry.cues));
        let matching: Vec<_> = candidates.filter_map(|entry| Some((entry.id, entry.rule().filter(matches)?))).collect();
        let stored = if matching.is_empty() { None } else { Stored::read(self.home, self.settings, self.project)? };
        let Some(Stored { store, reach }) = stored else { return Ok(Vec::new()) };
        let mut hits = Vec::new();
        for (id, rule) in matching {
            let correction = store.correction(id)?.filter(|found| reach.has(found) && found.rules.contains(&rule));
            hits.extend(correction.map(|correction| Hit { correction, rule }));
        }
        Ok(hits)
    }

    fn team_hits(&self, may_match: &dyn Fn(On, &Cues) -> bool, matches: &dyn Fn(&Rule) -> bool) -> Vec<Hit> {
        let rules = self.settings.team.iter().flat_map(|entry| team::rules(entry).map(move |rule| (entry, rule)));
        let matching =
            rules.filter(|(_, rule)| may_match(rule.on, &Cues::of(rule)) && matches(rule) && rule.check().is_ok());
        matching.filter_map(|(entry, rule)| Some(Hit { correction: team::read(entry).ok()?, rule })).collect()
    }
}

impl Hit {
    /// The same for the user's copy of a rule and the team's.
    pub fn key(&self) -> u64 {
        self.rule.fingerprint()
    }

    /// Which correction it is, for the user.
    pub fn label(&self) -> String {
        format!("{}: \"{}\"", self.correction.name(), text::label(&self.correction.text, 80))
    }
}

/// Counts the user's override of these rules. Returns a line for each that now only reminds.
pub fn overrule(home: &Home, keys: &[(i64, u64)]) -> Result<Vec<String>> {
    Store::open_and_edit(home, |editor| {
        let mut lines = Vec::new();
        for (id, key) in keys {
            let Some(mut correction) = editor.get(*id)? else { continue };
            let is_it = |rule: &&mut Rule| rule.action == Sanction::Deny && rule.fingerprint() == *key;
            let Some(rule) = correction.rules.iter_mut().find(is_it) else { continue };
            if correction.overruled.extract_if(.., |earlier| earlier == key).count() == 0 {
                correction.overruled.push(*key);
            } else {
                rule.action = Sanction::Remind;
                lines.push(format!("You have overruled a rule of #{id} twice, so now it only {rule}."));
            }
            editor.put(&correction)?;
        }
        Ok(lines)
    })
}
