//! The rules in force in a project, and which of them a call or a stop runs into.

mod context;
mod elsewhere;
pub mod excused;

pub use context::LiveContext;

use super::{Stored, team};
use crate::config::{Config, Settings, Team};
use crate::correction::Correction;
use crate::rule::index::{Entry, Filter};
use crate::rule::lines::LinePrint;
use crate::rule::{Attempt, Cues, Haystack, On, Rule, Sanction, Site};
use crate::runs::Check;
use crate::session::Refusal;
use crate::step::Action;
use crate::store::Store;
use crate::{paths, paths::Home, pause, project::Project, text};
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
    /// The lines that a call adds against it.
    pub lines: Vec<LinePrint>,
}

impl Rulebook<'_> {
    /// The strictest first. `input` is the tool's, as JSON. A part of the call that acts in another repository meets
    /// that one's rules, and the global ones.
    pub fn for_call(&self, tool: &str, action: &Action, input: &str, context: &LiveContext) -> Result<Vec<Hit>> {
        if !self.settings.rules {
            return Ok(Vec::new());
        }
        let attempt = Attempt::new(tool, action, input, context);
        let folders = [context.folder, &self.project.folder].map(Path::to_string_lossy);
        let haystack = Haystack::of(tool, action, input, &[&folders[0], &folders[1]]);
        let filter = |on: On, cues: &Cues| attempt.is_seen_by(on) && cues.are_in(&haystack);
        let mut hits = self.breached(&attempt, &filter, Site::Outside)?;
        let others = elsewhere::projects(self.project, action, &attempt, context);
        for project in others.into_iter().filter(|other| pause::current(self.home, other).is_none()) {
            let settings = &Config::load(self.home, &project).settings;
            let context = context.for_project(&project);
            let there = Rulebook { home: self.home, settings, project: &project };
            hits.extend(there.breached(&Attempt::new(tool, action, input, &context), &filter, Site::Project)?);
        }
        Ok(strictest_first(hits))
    }

    /// `farthest` is where a rule that is not global still holds.
    fn breached(&self, attempt: &Attempt, filter: Filter, farthest: Site) -> Result<Vec<Hit>> {
        let holds = |entry: &Entry| {
            let site = entry.whole.site_of_breach(attempt);
            site.is_some_and(|site| site >= farthest || entry.is_global)
        };
        let hits = self.hits(filter, &holds)?;
        Ok(hits.into_iter().map(|hit| Hit { lines: hit.rule.lines_of(attempt), ..hit }).collect())
    }

    /// Whether no rule would refuse this check.
    pub fn allows(&self, check: &Check) -> bool {
        let folder = self.project.root.join(&check.folder);
        let context = LiveContext::new(self.project, &folder, &|| None);
        let hits = self.for_call("", &Action::Shell(check.command.clone()), "", &context).unwrap_or_default();
        !hits.iter().any(|hit| hit.rule.refuses() && hit.rule.unless.ran.is_empty())
    }

    /// All the rules that are held against the changed files.
    pub fn for_stop(&self) -> Result<Vec<Hit>> {
        let is_due = |entry: &Entry| entry.rule.on == On::Stop || entry.rule.is_about_lines();
        let hits = self.hits(&|on, _| matches!(on, On::Stop | On::Write), &is_due)?;
        Ok(strictest_first(hits))
    }

    /// Whether anything here can refuse a call or a stop.
    pub fn has_refusals(&self) -> Result<bool> {
        Ok(!self.hits(&|_, _| true, &|entry| entry.rule.refuses())?.is_empty())
    }

    /// Makes the indexes now, so that no hook has to.
    pub fn prepare(&self) -> Result<()> {
        self.hits(&|_, _| false, &|_| false).map(drop)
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

    fn hits(&self, filter: Filter, holds: &dyn Fn(&Entry) -> bool) -> Result<Vec<Hit>> {
        if !self.settings.rules {
            return Ok(Vec::new());
        }
        let picked = team::pick_rules(self.home, self.settings, filter).into_iter().filter(holds).collect();
        let of_team = team::with_corrections(self.settings, picked).into_iter();
        let of_team: Vec<_> = of_team.map(|(correction, rule)| Hit::of(correction, rule)).collect();
        // The team's hold even if the store cannot be read.
        let own = self
            .stored_hits(filter, holds)
            .or_else(|error| if of_team.is_empty() { Err(error) } else { Ok(Vec::new()) });
        Ok(own?.into_iter().chain(of_team).collect())
    }

    fn stored_hits(&self, filter: Filter, holds: &dyn Fn(&Entry) -> bool) -> Result<Vec<Hit>> {
        let matching: Vec<_> = Store::pick_rules(self.home, filter)?.into_iter().filter(holds).collect();
        let stored = if matching.is_empty() { None } else { Stored::read(self.home, self.settings, self.project)? };
        let Some(Stored { store, reach }) = stored else { return Ok(Vec::new()) };
        let mut hits = Vec::new();
        for Entry { id, rule, .. } in matching {
            let correction = store.correction(id)?.filter(|found| reach.has(found) && found.rules.contains(&rule));
            hits.extend(correction.map(|correction| Hit::of(correction, rule)));
        }
        Ok(hits)
    }
}

/// Each once, though the user and the team may both have it.
fn strictest_first(mut hits: Vec<Hit>) -> Vec<Hit> {
    hits.sort_by_key(|hit| std::cmp::Reverse(hit.rule.action));
    let mut seen = std::collections::HashSet::new();
    hits.retain(|hit| seen.insert((hit.key(), hit.correction.words())));
    hits
}

/// The next hook makes them anew.
pub fn discard_indexes(home: &Home) {
    Store::discard_rule_index(home);
    Team::discard_cache(home);
}

impl Hit {
    fn of(correction: Correction, rule: Rule) -> Hit {
        Hit { correction, rule, lines: Vec::new() }
    }

    /// The same for the user's copy of a rule and the team's.
    pub fn key(&self) -> u64 {
        self.rule.fingerprint()
    }

    /// As of a stop.
    pub fn refusal(&self) -> Refusal {
        let subject = text::label(&self.rule.texts().collect::<Vec<_>>().join(", "), 300);
        Refusal { correction: self.correction.id, rule: self.key(), subject, call: 0, attempt: 0, lines: Vec::new() }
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
