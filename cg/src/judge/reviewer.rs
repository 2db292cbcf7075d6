//! The model's part of a judgement: all that a reviewer is told, and what it makes of that.

use super::answer::{self, Answer, Offer, Reported};
use super::brief::layout::{Item, Standing};
use super::brief::{self, Brief, Privacy};
use super::checks::Runs;
use super::inquiry::Inquiry;
use super::retry::Retry;
use super::{Case, Means, Subject, evidence, outcomes};
use crate::config::table::Tier;
use crate::correction::Correction;
use crate::finding::{Finding, Severity};
use crate::ledger::Ledger;
use crate::memory::{Stored, recall};
use crate::model::{self, Ask, Prompt, Reviewer, Room};
use crate::runs::Trial;
use crate::session::{Due, Session, Source, Status, Tracked};
use crate::store::{Store, misses::Miss};
use crate::text;
use crate::tools::Toolbox;
use crate::workspace::instructions::{self, InstructionFile};
use crate::workspace::{Change, Coverage, Work, author::Author, snapshot::Snapshots};
use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

const MOST_FINDINGS: usize = 5;
const MOST_MISSES: u32 = 3;

/// All that a brief is written from.
pub struct Material<'a> {
    pub case: &'a Case,
    pub means: &'a dyn Means,
    workspace: Option<PathBuf>,
    pub instructions: Vec<InstructionFile>,
    pub corrections: Vec<Correction>,
    pub work: Work,
    pub privacy: Privacy,
    /// The open findings of this turn and the last.
    pub earlier: Vec<&'a Tracked>,
    pub leads: &'a [Tracked],
    pub retry: Retry,
    /// The project's latest, the newest first.
    pub misses: Vec<Miss>,
    /// What `cg` has run.
    pub runs: Vec<Item>,
    pub offer: Offer,
    /// `None` where the files of the work are not to be had.
    pub tools: Option<Arc<Toolbox>>,
    /// How many calls of them are left.
    pub lookups: usize,
    /// A model has reviewed this turn's work and sent it back, so only what has come of that is in question.
    pub is_second_look: bool,
    /// The snapshot that stands for "before" in a probe.
    since: usize,
}

#[derive(Default)]
pub struct Review {
    /// The reviewer that answered, if one did.
    pub reviewer: Option<Reviewer>,
    pub model: Option<String>,
    pub tokens: u64,
    pub findings: Vec<Tracked>,
    /// Findings whose quote was not found.
    pub unfounded: Vec<Finding>,
    /// Blocks whose own probes pass.
    pub disproved: Vec<Finding>,
    /// The ids of the earlier findings that the reviewer had before it.
    pub was_shown: Vec<u64>,
    /// The ticket of the diagnosis that it had before it.
    pub had_opinion: Option<u64>,
    /// The calls that the reviewer made, if it was offered tools.
    pub lookups: Option<usize>,
    /// Its server has no function calls.
    pub lacked_tools: bool,
    /// The private folders that the session has touched, and the reviewer has not seen.
    pub withheld: Vec<String>,
    pub has_run_scripts: bool,
    pub errors: Vec<model::ReviewerError>,
    /// What the user is told if the reviewer answered only without their settings, or on a shorter brief.
    pub shortfalls: Vec<model::Shortfall>,
    /// What kept any reviewer from being asked.
    pub hindrance: Option<String>,
    /// The instruction files did not fit in the brief.
    pub cuts_instructions: bool,
    /// A model should have reviewed this, and none did.
    pub missed: bool,
}

impl Review {
    /// A review that was due, and did not take place for this reason.
    pub fn hindered(cause: &str) -> Review {
        Review { missed: true, hindrance: Some(cause.to_owned()), ..Review::default() }
    }

    /// What was kept from the reviewer at the user's wish, if anything was.
    pub fn withholding(&self) -> Option<String> {
        let folders = text::label(&text::some_of(&self.withheld, 3), 200);
        (!folders.is_empty()).then(|| format!("the work in {folders} was not sent, since its settings forbid that"))
    }

    /// How a server that was to look at the files has reviewed, if it has not looked. One that ignores functions
    /// cannot be told from a model that has called none.
    pub fn short_sight(&self) -> Option<&'static str> {
        match (self.reviewer?, self.lookups?) {
            _ if self.lacked_tools => Some("without looking into the project (the server has no function calls)"),
            (Reviewer::Http, 0) => Some("without looking into the project"),
            _ => None,
        }
    }
}

impl<'a> Material<'a> {
    pub fn gather(
        case: &'a Case,
        means: &'a dyn Means,
        snapshots: Option<Arc<Snapshots>>,
        leads: &'a [Tracked],
        runs: &Runs,
    ) -> Self {
        let stages = runs.stages.clone().filter(|_| means.settings().probes);
        let view = means.view(case, snapshots.clone());
        let mut work = means.work(case, snapshots);
        let privacy = Privacy::applied_to(&mut work, case, view.as_ref());
        let tools = view.map(|view| Arc::new(Toolbox::new(view, stages)));
        let mut instructions = instructions(case, &work);
        instructions.retain(|file| !privacy.hides_file(&file.name));
        let corrections = fitting_corrections(case, means, &work.changes)
            .inspect_err(|error| tracing::warn!("no corrections for the brief: {error:#}"));
        // What a run has looked at again is told among the runs.
        let is_shown = |open: &&Tracked| match open.status {
            _ if open.proved_since().is_some() => runs.stages.is_none() && !runs.trials.iter().any(Trial::is_break),
            _ if case.takes_over(open) => !outcomes::is_stale(open, case.prompts, &case.ledger),
            Status::Waiting(Due::Late(_)) => true,
            Status::Declined => open.raised.prompts == case.prompts,
            _ => open.raised.prompts + 1 >= case.prompts,
        };
        let is_second_look = case.sent_back.is_some_and(|earlier| earlier.was_reviewed) && work.since_block.is_some();
        let lookups = means.settings().max_lookups.div_ceil(if is_second_look { 2 } else { 1 });
        Material {
            is_second_look,
            case,
            means,
            workspace: case.workspace(),
            instructions,
            privacy,
            corrections: corrections.unwrap_or_default(),
            work,
            earlier: case.findings.open().filter(is_shown).collect(),
            leads,
            retry: Retry::of(case, means),
            misses: misses(case, means).inspect_err(|error| tracing::warn!("no misses: {error:#}")).unwrap_or_default(),
            runs: brief::runs(runs),
            offer: Offer::Nothing,
            lookups: if tools.is_some() { lookups } else { 0 },
            tools,
            since: runs.since.unwrap_or(0),
        }
    }

    pub fn brief(&self) -> Brief {
        brief::write(self, Room { bytes: self.means.settings().max_brief_bytes, lookups: self.lookups })
    }

    /// Has the first of `chain` that answers review the work, and runs its scripts where there is a stage.
    pub fn review_by(self, chain: &[Reviewer], runs: &Runs, deadline: Option<Instant>) -> Review {
        match runs.stages.as_deref().filter(|_| self.means.settings().probes) {
            Some(stages) => Inquiry { material: self, stages, deadline, probed: Vec::new() }.run(chain),
            None => self.ask(chain, deadline),
        }
    }

    pub fn ask(&self, chain: &[Reviewer], deadline: Option<Instant>) -> Review {
        // Evidence is checked against the brief that was sent, which is a smaller one after a retry.
        let sent = RefCell::new(Brief::default());
        let prompt = |room| {
            sent.replace(brief::write(self, room));
            sent.borrow().prompt.clone()
        };
        let schema = answer::schema(self.offer);
        let ask = Ask { is_all_clear: answer::is_all_clear, deadline, ..self.question(self.tier(), &schema, &prompt) };
        let model::Outcome { answer, failures: errors } =
            model::ask(self.means.home(), self.means.settings(), chain, &ask);
        match answer {
            Some(answer) => Review { errors, ..self.check_answer(answer, &sent.borrow()) },
            None => Review { errors, missed: true, ..Review::default() },
        }
    }

    /// A question on this material, with its tools.
    pub fn question<'q>(
        &'q self,
        tier: Tier,
        schema: &'q serde_json::Value,
        prompt: &'q dyn Fn(Room) -> Prompt,
    ) -> Ask<'q> {
        Ask {
            tier,
            tools: self.tools.clone().map(|tools| (tools as _, self.lookups)),
            workspace: self.workspace.as_deref(),
            ..Ask::plain(self.case.host, schema, self.means.settings().max_brief_bytes, prompt)
        }
    }

    /// Who has answered, at what cost, and with what left unseen.
    pub fn account_of<T>(&self, answer: &model::Answer<T>) -> Review {
        Review {
            reviewer: Some(answer.reviewer),
            model: answer.model.clone(),
            tokens: answer.tokens,
            lookups: (self.lookups > 0).then_some(answer.lookups),
            withheld: self.privacy.touched(),
            lacked_tools: answer.lacked_tools,
            has_run_scripts: self.tools.as_ref().is_some_and(|tools| tools.record().has_run_script),
            shortfalls: answer.shortfalls.clone(),
            ..Review::default()
        }
    }

    fn tier(&self) -> Tier {
        let Case { subject, ledger, owed, .. } = self.case;
        let has_changes = self.work.changes.iter().any(|change| change.is_recent);
        // With no snapshot, the diff does not say in which turn a change was made.
        let is_of_turn = self.work.coverage == Coverage::Whole || ledger.may_have_written_this_turn() || owed.is_some();
        match subject {
            Subject::Running => Tier::Small,
            _ if has_changes && is_of_turn => self.means.settings().review_tier,
            _ => Tier::Middle,
        }
    }

    fn has_fetched(&self, section: &str) -> bool {
        self.tools.as_ref().is_some_and(|tools| tools.record().read_pages.contains(section))
    }

    /// The brief that was sent, and what the tools have given.
    fn evidence(&self, sent: &Brief) -> evidence::Evidence {
        let Some(record) = self.tools.as_deref().map(Toolbox::record) else { return sent.evidence.clone() };
        // An earlier finding may quote a part of the diff that a second look only names.
        let has_seen_all = self.is_second_look || !record.read_pages.is_empty();
        let mut evidence = if has_seen_all { &sent.uncut } else { &sent.evidence }.clone();
        for lookup in &record.lookups {
            evidence.add(Standing::Seen, &lookup.evidence);
        }
        evidence
    }

    fn check_answer(&self, answer: model::Answer<Answer>, sent: &Brief) -> Review {
        let mut review = Review {
            had_opinion: self.retry.opinion.as_ref().map(|opinion| opinion.question.ticket),
            was_shown: self.earlier.iter().map(|earlier| earlier.id).filter(|_| !sent.cuts_findings).collect(),
            // With a small window, a larger brief is no cure.
            cuts_instructions: sent.cuts_instructions
                && !answer.was_shortened
                && !self.has_fetched(brief::INSTRUCTIONS),
            ..self.account_of(&answer)
        };
        if self.privacy.is_self_made {
            let words =
                "The work was not all reviewed: it wrote a .correctionguy.toml that keeps its folder from models.";
            review.shortfalls.push(model::Shortfall { topic: "made private", words: words.into() });
            review.missed = true;
        }
        // With all of its changes withheld, a branch has nothing left that could pass.
        review.missed |=
            self.case.subject == Subject::Branch && self.work.changes.is_empty() && !review.withheld.is_empty();
        let (ledger, shown) = (&self.case.ledger, self.evidence(sent));
        // An agent that may not edit cannot be sent back to do the work. The user is about to read its plan anyway.
        let only_plans = ledger.is_planning && !ledger.has_edited_code_this_turn();
        for (finding, probe) in answer.value.findings.into_iter().take(MOST_FINDINGS).map(Reported::into_parts) {
            let Some(founded) = evidence::check(&finding, &shown, self.workspace.as_deref(), &self.work) else {
                review.unfounded.push(finding);
                continue;
            };
            let founded = if only_plans { founded.as_nudge() } else { founded };
            let probe = probe.filter(|_| founded.severity == Severity::Block && self.offer == Offer::Probes);
            let source = probe.map_or(Source::Reviewer, |probe| Source::Probe { probe, since: self.since });
            review.findings.push(self.anchored(Tracked::new(founded, source)));
        }
        review
    }

    /// Notes the file by which to tell later whether a finding is mended. A quoted instruction stays where it is.
    fn anchored(&self, tracked: Tracked) -> Tracked {
        let quote = tracked.finding.evidence();
        let is_instruction = self.instructions.iter().any(|file| evidence::contains(&file.text, &quote));
        match self.workspace.as_deref().filter(|_| !is_instruction) {
            Some(root) => evidence::anchored(tracked, root, &self.work),
            None => tracked,
        }
    }
}

/// The instruction files that held for the work. A branch has no host, so those of every host count.
pub fn instructions(case: &Case, work: &Work) -> Vec<InstructionFile> {
    match case.host {
        _ if !case.project.folder.is_dir() => instructions::recorded(&case.ledger),
        Some(host) => instructions::in_force(host, &case.project, &case.ledger, work),
        None => instructions::of_any_host(&case.project, &case.ledger, work),
    }
}

/// They are the user's words from other sessions, so they go to a model only where corrections do.
fn misses(case: &Case, means: &dyn Means) -> anyhow::Result<Vec<Miss>> {
    let store = (case.is_final() && means.settings().recall).then(|| Store::read(means.home())).transpose()?.flatten();
    store.map_or(Ok(Vec::new()), |store| store.misses(&case.project.key, MOST_MISSES))
}

fn fitting_corrections(case: &Case, means: &dyn Means, changes: &[Change]) -> anyhow::Result<Vec<Correction>> {
    let request = task_in_hand(&case.ledger);
    let evidence = || {
        let outputs = case.ledger.calls_this_turn().map(|call| call.output.as_str());
        let texts = changes.iter().map(|change| change.diff.as_str()).chain(outputs).chain([request.as_str()]);
        texts.collect::<Vec<_>>().join("\n")
    };
    let (session, changes) = (means.session().map(Session::name), &work_done(&case.ledger, changes));
    let work = recall::Work { session, request: &request, changes, evidence: &evidence };
    recall::for_review(Stored::read(means.home(), means.settings(), &case.project)?.as_ref(), means.settings(), &work)
}

/// What was asked in this turn. After "continue", it takes in the last request that said something.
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
