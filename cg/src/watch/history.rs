//! Writes each judgement, and what became of its findings, to the store. A fault here never costs a verdict.

use super::{Watch, unfinished::Unfinished};
use crate::diagnosis::Diagnosis;
use crate::finding::{Category, Finding, Severity, Verdict};
use crate::judge::{Judgement, News, Review, Skip};
use crate::ledger::Ledger;
use crate::memory::{forget, rules::Hit};
use crate::session::{Cancellation, Presence, Question, Source, State, Status, Tracked};
use crate::store::history::{self, Amendment, Fate, Logged, LoggedRun, Moment, Outcome, ReviewedBy};
use crate::store::misses::{Miss, MissAt};
use crate::store::spool::{self, Item};
use crate::store::{self, Store};
use crate::{clock, git, paths::Home, project::Project, runs::Trial, text};
use std::time::{Duration, Instant};

const LONGEST_REQUEST: usize = 200;

/// A review that is under way.
pub(super) struct Entry {
    home: Home,
    moment: Moment,
    began: Instant,
    generation: String,
    /// As they were when the review began. The user may go on before it ends.
    request: Option<String>,
    branch: Option<String>,
    /// The longest that the agent is held, if it does not wait for the end.
    pub longest_wait: Option<Duration>,
    pub agent_tokens: Option<u64>,
    /// The ledger's count of the agent's tokens, of which `agent_tokens` are new.
    counted: Option<u64>,
    unfinished: Option<Unfinished>,
    /// Tells a status line that the hook is at work on it.
    pub presence: Option<Presence>,
    /// What [`Entry::flush`] has to do.
    rest: Option<Rest>,
}

enum Rest {
    EmptySpool,
    /// The spool could not be written.
    Write(Item),
}

/// A review's row in the history, without what is done about its findings.
pub(super) struct Row {
    review: history::Review,
    /// The user has had words forgotten since the review began. Its findings may quote them.
    is_overtaken: bool,
}

impl Entry {
    pub fn begin(watch: &Watch, moment: Moment) -> Entry {
        let (home, generation) = (watch.home.clone(), forget::generation(&watch.home));
        let began = Instant::now();
        let request = Some(text::label(&watch.state.turn.request, LONGEST_REQUEST)).filter(|words| !words.is_empty());
        Entry {
            home,
            moment,
            began,
            generation,
            request,
            branch: branch(watch),
            longest_wait: None,
            agent_tokens: None,
            counted: None,
            unfinished: None,
            presence: None,
            rest: None,
        }
    }

    /// Whether the user has had words forgotten since the review began. It may quote them.
    pub fn was_overtaken(&self) -> bool {
        forget::generation(&self.home) != self.generation
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    /// Takes in the agent's tokens that no entry has had. Those from before the hooks' first turn never count.
    pub fn count_agents_tokens(&mut self, watch: &Watch, ledger: &Ledger) {
        let known = watch.state.reviews.counted_tokens.filter(|known| *known <= ledger.tokens);
        self.agent_tokens = (ledger.tokens > 0).then(|| ledger.tokens - known.unwrap_or(ledger.tokens_before_turn));
        self.counted = Some(ledger.tokens);
    }

    /// Adds those of a reply that the transcript lacked at the stop, and returns the tokens of the whole turn.
    pub fn count_last_reply(&mut self, watch: &Watch, at_stop: &Ledger) -> u64 {
        let now = watch.ledger().ok().filter(|now| now.turn == at_stop.turn && now.tokens > at_stop.tokens);
        if let Some(now) = &now {
            let known = watch.session.state().and_then(|state| state.reviews.counted_tokens).unwrap_or(0);
            let more = now.tokens.saturating_sub(known.max(at_stop.tokens));
            (self.agent_tokens, self.counted) = (Some(self.agent_tokens.unwrap_or(0) + more), Some(now.tokens));
        }
        now.as_ref().unwrap_or(at_stop).tokens - at_stop.tokens_before_turn
    }

    pub fn note_counted(&self, state: &mut State) {
        state.reviews.counted_tokens = self.counted.or(state.reviews.counted_tokens);
    }

    /// From now on, Esc or a kill leaves an entry that says so.
    pub fn prepare_for_kill(&mut self, watch: &Watch) {
        let cause = if self.longest_wait.is_some() {
            "The review was cut short: its process was killed."
        } else {
            "The review was cut short: Esc was pressed, or its process was killed."
        };
        let row = self.row(watch, &Judgement { review: Review::hindered(cause), ..Judgement::default() }).review;
        let waited_millis = self.longest_wait.map(|wait| wait.as_millis() as u64);
        // It waits in a file that `cg forget` does not reach, so it has none of the user's words.
        let row = history::Review { reviewer: ReviewedBy::Checks, waited_millis, request: None, ..row };
        self.unfinished = Unfinished::begin(&self.home, row, self.began).ok();
    }

    pub fn unfinished(&self) -> Option<Unfinished> {
        self.unfinished.clone()
    }

    pub fn cancel(self, cause: Option<Cancellation>) {
        self.unfinished.iter().for_each(|unfinished| unfinished.cancel(cause));
    }

    /// Logs the judgement. `fates` has its findings, each with what was done about it.
    pub fn end(&mut self, watch: &Watch, judgement: &Judgement, fates: &[(Tracked, Fate)]) {
        self.put_off(self.row(watch, judgement).with(fates));
        self.flush();
    }

    /// Logs a diagnosis, or that none was to be had. It is advice, so its verdict is that of a nudge.
    pub fn end_diagnosis(mut self, watch: &Watch, question: &Question, diagnosis: Option<Diagnosis>, review: Review) {
        let Row { review: row, is_overtaken } = self.row(watch, &Judgement { review, ..Judgement::default() });
        let verdict = if diagnosis.is_some() { Verdict::Nudge } else { Verdict::NotReviewed };
        let report = (!is_overtaken).then(|| question.report.clone());
        self.put_off(history::Review { verdict, report, diagnosis, waited_millis: None, ..row });
        self.flush();
    }

    /// Leaves the row in the spool, which takes no time.
    pub fn put_off(&mut self, row: history::Review) {
        // To open the store is a third of what such a stop costs.
        let is_plain = row.findings.is_empty() && row.reviewer == ReviewedBy::Facts;
        let item = Item::Review(row.into());
        let is_spooled = self.unfinished.take().is_some_and(|unfinished| unfinished.conclude(&item))
            || spool::put(&self.home, &item).is_ok();
        self.rest = if is_spooled { (!is_plain).then_some(Rest::EmptySpool) } else { Some(Rest::Write(item)) };
    }

    /// Brings the row into the store, if that is worth its time.
    pub fn flush(&mut self) {
        match self.rest.take() {
            Some(Rest::Write(item)) => write(&self.home, &item),
            Some(Rest::EmptySpool) => {
                let fault = Store::empty_spool(&self.home).err().filter(|error| !store::is_busy(error));
                fault.into_iter().for_each(|error| tracing::warn!("no history: {error:#}"));
            }
            None => {}
        }
    }

    pub fn row(&self, watch: &Watch, judgement: &Judgement) -> Row {
        let review = &judgement.review;
        let dropped = [(&review.unfounded, Fate::Unfounded), (&review.disproved, Fate::Disproved)].into_iter();
        let dropped = dropped.flat_map(|(findings, fate)| {
            findings.iter().map(move |finding| (Tracked::new(finding.clone(), Source::Reviewer), fate))
        });
        let overruled = judgement.overruled.iter().map(|tracked| (tracked.clone(), Fate::Overruled));
        let (elapsed, is_overtaken) = (self.began.elapsed(), self.was_overtaken());
        let review = history::Review {
            at: clock::now(),
            project: watch.state.project.key.clone(),
            host: watch.event.host,
            session: watch.session.name(),
            request: self.request.clone().filter(|_| !is_overtaken && judgement.skipped != Some(Skip::OwnCommand)),
            branch: self.branch.clone(),
            runs: judgement.runs.trials.iter().map(logged_run).collect(),
            moment: self.moment,
            reviewer: match review.reviewer {
                Some(reviewer) => ReviewedBy::Model(reviewer),
                None if self.moment == Moment::Call => ReviewedBy::Rules,
                None if judgement.has_run() => ReviewedBy::Checks,
                None => ReviewedBy::Facts,
            },
            model: review.model.clone(),
            millis: elapsed.as_millis() as u64,
            waited_millis: self.longest_wait.filter(|wait| *wait < elapsed).map(|wait| wait.as_millis() as u64),
            tokens: review.tokens,
            agent_tokens: self.agent_tokens,
            lookups: review.lookups,
            verdict: judgement.verdict(),
            let_go: false,
            note: causes(judgement),
            findings: overruled.chain(dropped).map(logged).collect(),
            report: None,
            diagnosis: None,
            miss: None,
        };
        Row { review, is_overtaken }
    }
}

impl Row {
    pub fn time(&self) -> i64 {
        self.review.at
    }

    /// `fates` has the findings that stand, each with what was done about it.
    pub fn with(&self, fates: &[(Tracked, Fate)]) -> history::Review {
        let Row { review, is_overtaken } = self;
        let findings = fates.iter().cloned().map(logged).chain(review.findings.iter().cloned());
        history::Review {
            let_go: review.moment == Moment::Stop
                && review.verdict == Verdict::Block
                && fates.iter().all(|(_, fate)| *fate != Fate::Delivered),
            findings: findings.filter(|_| !is_overtaken).collect(),
            ..review.clone()
        }
    }
}

/// Logs a call that a rule refused, or that was repeated past one.
pub(super) fn note_call(watch: &Watch, hit: &Hit, call: &str, fate: Fate) {
    let severity = if fate == Fate::Delivered { Severity::Block } else { Severity::Nudge };
    let finding = Finding::new(Category::MissedRequirement, severity, text::label(&hit.correction.text, 400), call);
    let tracked = Tracked::new(finding, Source::Rule(hit.key()));
    let judgement = Judgement { findings: vec![tracked.clone()], ..Judgement::default() };
    Entry::begin(watch, Moment::Call).end(watch, &judgement, &[(tracked, fate)]);
}

/// Whatever was due and not done, with its cause.
pub(super) fn causes(Judgement { skipped, review, runs, .. }: &Judgement) -> Option<String> {
    let shortfalls = review.shortfalls.iter().map(|shortfall| shortfall.words.clone());
    let sight = review.short_sight().map(|sight| format!("It was reviewed {sight}."));
    let sight = sight.into_iter().chain(review.withholding().map(|what| format!("Not reviewed: {what}.")));
    let of_review =
        review.errors.iter().map(ToString::to_string).chain(shortfalls).chain(sight).chain(review.hindrance.clone());
    let of_runs = runs.unchecked().into_iter().map(|trial| format!("Not checked: {trial}."));
    let causes: Vec<_> =
        skipped.map(|skip| format!("Skipped: {skip}.")).into_iter().chain(of_runs).chain(of_review).collect();
    (!causes.is_empty()).then(|| causes.join(" "))
}

fn logged((Tracked { id, finding, .. }, fate): (Tracked, Fate)) -> Logged {
    let Finding { category: failure, severity, instruction: correction, why, quote, file, proof } = finding;
    Logged { id: 0, outcome: None, why, failure, severity, correction, quote, file, key: key(id), fate, proof }
}

fn logged_run(Trial { check, account, .. }: &Trial) -> LoggedRun {
    LoggedRun { command: check.shown(200), folder: check.shown_folder(), result: account.phrase() }
}

/// That of the worktree in which the agent stands.
fn branch(watch: &Watch) -> Option<String> {
    let project = &watch.state.project;
    let entered = watch.event.folder.as_deref().filter(|folder| *folder != project.folder).map(Project::of);
    git::current_branch(entered.as_ref().filter(|entered| entered.key == project.key).unwrap_or(project))
}

fn key(id: u64) -> String {
    format!("{id:016x}")
}

/// Logs that these findings, which were waiting, have met this fate.
pub(super) fn set_fate(home: &Home, findings: &[Tracked], fate: Fate) {
    amend(home, &Vec::from_iter(findings.iter().map(|tracked| (tracked.id, News::Fate(fate)))));
}

/// Logs that the agent was sent back for these late findings.
pub(super) fn note_sent_back(home: &Home, findings: &[Tracked]) {
    let amendment = |sent: &Tracked| Amendment {
        key: key(sent.id),
        fate: Some(Fate::Delivered),
        outcome: None,
        has_sent_back: true,
    };
    if !findings.is_empty() {
        write(home, &Item::Amendments(findings.iter().map(amendment).collect()));
    }
}

/// Logs a miss of the stop that passed at this time.
pub(super) fn note_miss(watch: &Watch, passed_at: i64, miss: Miss) {
    write(&watch.home, &Item::Miss(MissAt { session: watch.session.name(), passed_at, miss }));
}

/// Logs what has become of earlier findings.
pub(super) fn amend(home: &Home, news: &[(u64, News)]) {
    let amendment = |(id, news): &(u64, News)| {
        let (fate, outcome) = match news {
            News::Fate(fate) => (Some(*fate), None),
            News::Status(Status::Fixed) => (None, Some(Outcome::Fixed)),
            News::Status(Status::Overruled) => (None, Some(Outcome::Overruled)),
            News::Status(_) => (None, Some(Outcome::Disputed)),
        };
        Amendment { key: key(*id), fate, outcome, has_sent_back: false }
    };
    if !news.is_empty() {
        write(home, &Item::Amendments(news.iter().map(amendment).collect()));
    }
}

/// Writes the item after all that has been put off, or puts it off too if another process holds the store.
fn write(home: &Home, item: &Item) {
    let written = Store::open(home).and_then(|store| store.take_spool(home).and_then(|()| store.take(item)));
    if let Err(error) = written
        && !(store::is_busy(&error) && spool::put(home, item).is_ok())
    {
        tracing::warn!("no history: {error:#}");
    }
}
