//! A model's review: the material, the brief, the answer, and the check of its evidence.

pub mod answer;
mod brief;
pub mod evidence;
mod layout;

use crate::correction::Correction;
use crate::facts::Ledger;
use crate::finding::Finding;
use crate::memory::recall;
use crate::model::{self, Ask, Purpose};
use crate::workspace::changes;
use crate::workspace::instructions::{self, InstructionFile};
use crate::workspace::start::Start;
use crate::{config::Config, host::Host, paths::Home, project::Project, store::Store};
use std::path::PathBuf;
use std::sync::Mutex;

/// All that a reviewer is told.
pub struct Case<'a> {
    host: Host,
    ledger: &'a Ledger,
    workspace: Option<PathBuf>,
    instructions: Vec<InstructionFile>,
    corrections: Vec<Correction>,
    changes: Vec<changes::Change>,
    pub mid_run: bool,
    pub earlier: Vec<Finding>,
    pub leads: Vec<Finding>,
}

/// Where a case's material comes from.
pub struct Sources<'a> {
    pub host: Host,
    pub project: &'a Project,
    pub start: Option<&'a Start>,
    /// False when the files on disk also hold later work, or other agents'.
    pub files_are_current: bool,
}

#[derive(Default)]
pub struct Review {
    /// The reviewer that answered, if one did.
    pub reviewer: Option<&'static str>,
    pub model: Option<String>,
    pub tokens: u64,
    pub findings: Vec<Finding>,
    /// Findings whose quote was not found.
    pub unfounded: Vec<Finding>,
    pub failures: Vec<model::Failure>,
    /// For the user, if the reviewer answered only once their settings were left out.
    pub refusal: Option<String>,
    /// A model should have reviewed this, and none did.
    pub missed: bool,
}

impl<'a> Case<'a> {
    pub fn gather(home: &Home, config: &Config, ledger: &'a Ledger, sources: &Sources) -> Case<'a> {
        let project = Some(sources.project).filter(|project| project.folder.is_dir());
        let worktree = project.and_then(|project| entered_worktree(project, ledger));
        let (workspace, start) = (worktree.as_ref().or(project), sources.start.filter(|_| worktree.is_none()));
        let changes = changes::of_session(ledger, workspace.filter(|_| sources.files_are_current), start);
        let corrections =
            fitting_corrections(home, config, sources.project, ledger, &changes).unwrap_or_else(|error| {
                tracing::warn!("no corrections for the brief: {error:#}");
                Vec::new()
            });
        Case {
            host: sources.host,
            ledger,
            workspace: workspace.map(|project| project.root.clone()),
            instructions: project
                .map(|project| instructions::in_force(sources.host, project, sources.start, ledger))
                .unwrap_or_default(),
            corrections,
            changes,
            mid_run: false,
            earlier: Vec::new(),
            leads: Vec::new(),
        }
    }

    pub fn brief(&self, config: &Config) -> String {
        brief::write(self, budget(config)).text
    }

    pub fn review(&self, home: &Home, config: &Config, chain: &[&'static str]) -> Review {
        // Evidence is checked against the brief that was sent, which is a smaller one after a retry.
        let sent = Mutex::new(brief::Brief::default());
        let prompt = |budget| {
            let brief = brief::write(self, budget);
            let text = brief.text.clone();
            sent.lock().into_iter().zip([brief]).for_each(|(mut slot, brief)| *slot = brief);
            text
        };
        let purpose = if self.mid_run { Purpose::Monitor } else { Purpose::Stop };
        let (workspace, schema) = (self.workspace.as_deref(), answer::schema());
        let ask =
            Ask { purpose, host: Some(self.host), workspace, schema: &schema, budget: budget(config), prompt: &prompt };
        let outcome = model::ask::<answer::Answer>(home, config, chain, &ask);
        let mut review = Review { missed: outcome.answer.is_none(), failures: outcome.failures, ..Review::default() };
        if let (Some(answer), Ok(brief)) = (outcome.answer, sent.into_inner()) {
            (review.reviewer, review.model, review.tokens) = (Some(answer.reviewer), answer.model, answer.tokens);
            review.refusal = answer.refused.map(|refusal| format!("{refusal} It reviewed with its own defaults."));
            for finding in answer.value.0.into_iter().take(5).map(Finding::cleaned) {
                match evidence::check(&finding, &brief, workspace) {
                    Some(founded) => review.findings.push(founded),
                    None => review.unfounded.push(finding),
                }
            }
        }
        review
    }

    /// The workspace file that holds a finding's quote now, if one does.
    pub fn file_quoted_by(&self, finding: &Finding) -> Option<PathBuf> {
        let names = finding.file.iter().chain(self.changes.iter().take(50).map(|change| &change.path));
        names
            .filter_map(|name| crate::files::inside(self.workspace.as_ref()?, name))
            .find(|path| evidence::is_in_file(path, &finding.evidence()))
    }
}

/// The project with another of its worktrees as the root, if the agent has gone to work there. The folder stays,
/// since the ledger's paths start from it.
fn entered_worktree(project: &Project, ledger: &Ledger) -> Option<Project> {
    let now = Project::of(ledger.moved_to.as_ref()?.as_ref());
    (now.key == project.key && now.root != project.root).then(|| Project { root: now.root, ..project.clone() })
}

fn budget(config: &Config) -> usize {
    config.number("max_brief_kb") as usize * 1000
}

fn fitting_corrections(
    home: &Home,
    config: &Config,
    project: &Project,
    ledger: &Ledger,
    changes: &[changes::Change],
) -> anyhow::Result<Vec<Correction>> {
    let Some(store) = Store::read(home)? else { return Ok(Vec::new()) };
    // After "continue", the work is still that of the last request that said something.
    let mut request = ledger.asked_this_turn();
    if request.split_whitespace().count() < 5 {
        request.extend(
            ledger
                .requests
                .iter()
                .rfind(|earlier| earlier.turn < ledger.turn && !earlier.text.is_shorter_than(25))
                .map(|earlier| format!("\n{}", earlier.text)),
        );
    }
    let mut work: String =
        ledger.calls_this_turn().filter(|call| call.may_write()).map(|call| format!("{}\n", call.title)).collect();
    for change in changes.iter().filter(|change| change.explained) {
        work.extend(
            change
                .diff
                .lines()
                .filter(|line| line.starts_with('+'))
                .take(60)
                .chain([change.path.as_str()])
                .map(|line| format!("{line}\n")),
        );
    }
    recall::for_review(&store, config, project, &request, &work)
}
