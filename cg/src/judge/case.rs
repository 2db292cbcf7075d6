//! All that a reviewer is told, and what it makes of that.

use super::answer::{self, Answer, Offer, Reported};
use super::brief::{self, Brief};
use super::evidence;
use super::layout::Item;
use crate::config::Settings;
use crate::correction::Correction;
use crate::finding::OpenProbe;
use crate::finding::{Finding, Severity};
use crate::ledger::Ledger;
use crate::memory::{Stored, recall, rules::Rulebook};
use crate::model::{self, Ask, Purpose, Reviewer};
use crate::store::history::Moment;
use crate::workspace::instructions::{self, InstructionFile};
use crate::workspace::{Change, Work, author::Author, snapshot::Snapshots};
use crate::{
    files,
    host::Host,
    paths::Home,
    project::Project,
    session::{Session, SnapshotContext},
};
use std::cell::RefCell;
use std::path::PathBuf;
use std::time::Instant;

const MOST_FINDINGS: usize = 5;

/// Where a case's material comes from.
pub struct Sources<'a> {
    pub home: &'a Home,
    pub settings: &'a Settings,
    pub host: Host,
    pub project: &'a Project,
    /// The hooks' own record, if they have followed the session.
    pub session: Option<&'a Session>,
    /// False when the files on disk also hold later work, or other agents'.
    pub files_are_current: bool,
    /// The work is a branch, with no session and so no host of its own.
    pub is_branch: bool,
}

pub struct Case<'a> {
    pub(super) sources: &'a Sources<'a>,
    workspace: Option<PathBuf>,
    pub(super) ledger: &'a Ledger,
    pub(super) instructions: Vec<InstructionFile>,
    pub(super) corrections: Vec<Correction>,
    pub(super) work: Work,
    pub(super) moment: Moment,
    /// Findings that were raised before.
    pub(super) earlier: Vec<Finding>,
    /// What the facts have found.
    pub(super) leads: Vec<Finding>,
    /// The calls that were repeated past a rule.
    pub(super) passed_through: Vec<String>,
    /// What `cg` has run, and what it would run for the reviewer.
    pub(super) runs: Vec<Item>,
    pub(super) offer: Offer,
    pub(super) deadline: Option<Instant>,
}

#[derive(Default)]
pub struct Review {
    /// The reviewer that answered, if one did.
    pub reviewer: Option<Reviewer>,
    pub model: Option<String>,
    pub tokens: u64,
    pub findings: Vec<Finding>,
    /// Findings whose quote was not found.
    pub unfounded: Vec<Finding>,
    /// Blocks whose own probes pass.
    pub disproved: Vec<Finding>,
    /// The blocks that come with a probe.
    pub probes: Vec<OpenProbe>,
    pub experiments: Vec<String>,
    pub has_run_scripts: bool,
    pub failures: Vec<model::ReviewerError>,
    /// For the user, if the reviewer answered only without their settings, or on a shorter brief.
    pub shortfall: Option<String>,
    /// What kept any reviewer from being asked.
    pub hindrance: Option<String>,
    /// The instruction files did not fit in the brief.
    pub cuts_instructions: bool,
    /// A model should have reviewed this, and none did.
    pub missed: bool,
}

impl<'a> Sources<'a> {
    pub fn snapshot_context(&self, ledger: &'a Ledger) -> SnapshotContext<'a> {
        SnapshotContext { home: self.home, host: self.host, project: self.project, ledger, session: self.session }
    }

    /// The root of the worktree that the agent is in, if that is on this machine.
    pub fn workspace(&self, ledger: &Ledger) -> Option<PathBuf> {
        let project = Some(self.project).filter(|project| project.folder.is_dir())?;
        Some(entered_worktree(project, ledger).unwrap_or_else(|| project.root.clone()))
    }

    pub fn work(&self, ledger: &'a Ledger, snapshots: Option<Snapshots>) -> Work {
        match self.workspace(ledger).filter(|_| self.files_are_current) {
            Some(root) => self.snapshot_context(ledger).work(snapshots, &root),
            None => Work::recorded_only(ledger),
        }
    }

    pub fn rulebook(&self) -> Rulebook<'a> {
        Rulebook { home: self.home, settings: self.settings, project: self.project }
    }

    /// The host whose own reviewer comes last.
    pub fn agents_host(&self) -> Option<Host> {
        (!self.is_branch).then_some(self.host)
    }

    /// The snapshots up to now, for a review that saves none.
    pub fn look(&self, ledger: &'a Ledger) -> Option<Snapshots> {
        self.files_are_current.then(|| self.snapshot_context(ledger).look())?
    }
}

impl<'a> Case<'a> {
    pub fn mid_run(sources: &'a Sources, ledger: &'a Ledger, earlier: Vec<Finding>) -> Case<'a> {
        Case { moment: Moment::Monitor, ..Case::at_stop(sources, ledger, sources.look(ledger), earlier, Vec::new()) }
    }

    pub(super) fn at_stop(
        sources: &'a Sources,
        ledger: &'a Ledger,
        snapshots: Option<Snapshots>,
        earlier: Vec<Finding>,
        leads: Vec<Finding>,
    ) -> Case<'a> {
        let project = Some(sources.project).filter(|project| project.folder.is_dir());
        let workspace = sources.workspace(ledger);
        let work = sources.work(ledger, snapshots);
        let instructions = project.map_or_else(
            || instructions::recorded(ledger),
            |project| {
                if sources.is_branch {
                    instructions::of_any_host(project, ledger, &work)
                } else {
                    instructions::in_force(sources.host, project, ledger, &work)
                }
            },
        );
        let corrections = fitting_corrections(sources, ledger, &work.changes)
            .inspect_err(|error| tracing::warn!("no corrections for the brief: {error:#}"));
        Case {
            sources,
            workspace,
            ledger,
            instructions,
            corrections: corrections.unwrap_or_default(),
            work,
            moment: Moment::Stop,
            earlier,
            leads,
            passed_through: Vec::new(),
            runs: Vec::new(),
            offer: Offer::Nothing,
            deadline: None,
        }
    }

    pub(super) fn brief(&self) -> Brief {
        brief::write(self, self.budget())
    }

    pub fn review(&self, chain: &[Reviewer]) -> Review {
        // Evidence is checked against the brief that was sent, which is a smaller one after a retry.
        let sent = RefCell::new(Brief::default());
        let prompt = |budget| {
            sent.replace(brief::write(self, budget));
            sent.borrow().text.clone()
        };
        let ask = Ask {
            purpose: match self.moment {
                Moment::Stop | Moment::Subagent | Moment::Call => Purpose::Stop,
                Moment::Monitor => Purpose::Monitor,
            },
            host: self.sources.agents_host(),
            workspace: self.workspace.as_deref(),
            schema: &answer::schema(self.offer),
            deadline: self.deadline,
            budget: self.budget(),
            prompt: &prompt,
        };
        let model::Outcome { answer, failures } = model::ask(self.sources.home, self.sources.settings, chain, &ask);
        match answer {
            Some(answer) => Review { failures, ..self.check_answer(answer, &sent.borrow()) },
            None => Review { failures, missed: true, ..Review::default() },
        }
    }

    fn check_answer(&self, answer: model::Answer<Answer>, sent: &Brief) -> Review {
        let mut review = Review {
            reviewer: Some(answer.reviewer),
            model: answer.model,
            tokens: answer.tokens,
            experiments: answer.value.experiments,
            // With a small window, a larger brief is no cure.
            cuts_instructions: sent.cuts_instructions && answer.shortfall.is_none(),
            shortfall: answer.shortfall,
            ..Review::default()
        };
        for (finding, probe) in answer.value.findings.into_iter().take(MOST_FINDINGS).map(Reported::into_parts) {
            let Some(mut founded) = evidence::check(&finding, sent, self.workspace.as_deref(), &self.work) else {
                review.unfounded.push(finding);
                continue;
            };
            if self.only_plans() {
                founded.severity = Severity::Nudge;
            }
            let probe = probe.filter(|_| founded.severity == Severity::Block && self.offer > Offer::Nothing);
            review.probes.extend(probe.map(|probe| OpenProbe { finding: founded.clone(), probe }));
            review.findings.push(founded);
        }
        review
    }

    /// The workspace file that holds a finding's quote now, if one does.
    pub fn file_quoted_by(&self, finding: &Finding) -> Option<PathBuf> {
        let names = finding.file.iter().chain(self.work.changes.iter().take(50).map(|change| &change.path));
        names
            .filter_map(|name| files::inside(self.workspace.as_ref()?, name))
            .find(|path| evidence::is_in_file(path, &finding.evidence()))
    }

    /// An agent that may not edit cannot be sent back to do the work. The user is about to read its plan anyway.
    fn only_plans(&self) -> bool {
        self.ledger.is_planning && !self.ledger.calls_this_turn().any(|call| call.edits_code())
    }

    fn budget(&self) -> usize {
        self.sources.settings.max_brief_bytes
    }
}

/// The root of another of the project's worktrees, if the agent has gone to work there.
fn entered_worktree(project: &Project, ledger: &Ledger) -> Option<PathBuf> {
    let now = Project::of(ledger.moved_to.as_ref()?.as_ref());
    (now.key == project.key && now.root != project.root).then_some(now.root)
}

fn fitting_corrections(sources: &Sources, ledger: &Ledger, changes: &[Change]) -> anyhow::Result<Vec<Correction>> {
    let request = task_in_hand(ledger);
    let evidence = || {
        let outputs = ledger.calls_this_turn().map(|call| call.output.as_str());
        changes
            .iter()
            .map(|change| change.diff.as_str())
            .chain(outputs)
            .chain([request.as_str()])
            .collect::<Vec<_>>()
            .join("\n")
    };
    let work = recall::Work {
        session: sources.session.map(Session::name),
        request: &request,
        changes: &work_done(ledger, changes),
        evidence: &evidence,
    };
    recall::for_review(Stored::read(sources.home, sources.settings, sources.project)?.as_ref(), sources.settings, &work)
}

/// After "continue", the work is still that of the last request that said something.
fn task_in_hand(ledger: &Ledger) -> String {
    let asked = ledger.asked_this_turn();
    let says_little = asked.split_whitespace().count() < 5;
    let earlier = ledger
        .requests
        .iter()
        .rfind(|earlier| earlier.is_users_words() && earlier.turn < ledger.turn && !earlier.text.is_shorter_than(25));
    match earlier {
        Some(earlier) if says_little => format!("{asked}\n{}", earlier.text),
        _ => asked,
    }
}

/// This turn's commands, and the agent's added lines with their files, a line each.
fn work_done(ledger: &Ledger, changes: &[Change]) -> String {
    let commands = ledger.calls_this_turn().filter(|call| call.may_write()).map(|call| call.title.as_str());
    let added = changes.iter().filter(|change| change.author == Author::Agent).flat_map(|change| {
        let lines = change.diff.lines().filter(|line| line.starts_with('+'));
        lines.take(60).chain([change.path.as_str()])
    });
    commands.chain(added).map(|line| format!("{line}\n")).collect()
}
