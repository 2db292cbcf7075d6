//! The reviewer's five tools. They are all that a model sees of the workspace, and each answer is redacted.

mod document;
mod list;
mod pattern;
mod read;
mod request;
mod scope;
mod search;
mod view;

pub use request::Request;
pub use view::{Before, View};

use crate::model::{self, Tool};
use crate::redact::excerpt;
use crate::runs::{Side, Stages};
use crate::text;
use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

/// The most bytes in one answer, apart from its remarks.
const LONGEST_ANSWER: usize = 20_000;
const LONGEST_OUTPUT: usize = 8000;
const MOST_COMMITS: usize = 20;
/// What stands before a section's name in the path of its page.
const PAGE: &str = "brief:";

pub struct Toolbox {
    view: View,
    /// Where scripts run, if `run` is on offer.
    stages: Option<Arc<Stages>>,
    record: Mutex<Record>,
}

/// What the tools have served in one review.
#[derive(Default)]
pub struct Record {
    /// Each section of the brief, uncut.
    pub pages: BTreeMap<&'static str, String>,
    pub read_pages: BTreeSet<String>,
    pub has_run_script: bool,
    pub lookups: Vec<Lookup>,
}

/// A call that was answered.
pub struct Lookup {
    pub call: String,
    pub answer: String,
    /// The part of the answer that a finding may quote: the workspace's text, without our numbers and remarks.
    pub evidence: String,
}

/// A tool's answer, as it is written.
#[derive(Default)]
struct Answer {
    text: String,
    evidence: String,
}

impl Answer {
    /// Adds a redacted line of the workspace's. Its `place` keeps it from posing as a remark.
    fn show(&mut self, place: impl std::fmt::Display, line: &str) {
        // An escape in the middle of a secret may have hidden it from the redactor.
        let line = match text::printable(line) {
            std::borrow::Cow::Owned(plain) => crate::redact::redact(&plain).into(),
            line => line,
        };
        let line = text::without_our_tags(&line);
        self.text += &format!("{place}{line}\n");
        self.evidence += &format!("{line}\n");
    }

    /// Adds words of our own.
    fn remark(&mut self, words: &str) {
        self.text += &format!("[{words}]\n");
    }

    fn is_full(&self) -> bool {
        self.text.len() >= LONGEST_ANSWER
    }
}

impl Toolbox {
    pub fn new(view: View, stages: Option<Arc<Stages>>) -> Toolbox {
        Toolbox { view, stages, record: Mutex::default() }
    }

    pub fn can_run(&self) -> bool {
        self.stages.is_some()
    }

    pub fn record(&self) -> MutexGuard<'_, Record> {
        self.record.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Answers one call, by `end` if there is one. An error says what to do instead.
    pub fn answer(&self, request: &Request, end: Option<Instant>) -> Result<String> {
        let answer = match request {
            Request::Read(read) => match request.page() {
                Some(name) => self.page(name, read)?,
                None => read::file(&self.view, read)?,
            },
            Request::Search(search) => search::run(&self.view, search, end)?,
            Request::List(list) => list::run(&self.view, list)?,
            Request::History(history) => self.history(history.path.as_deref())?,
            Request::Run(run) => self.run(run, end)?,
        };
        let Answer { text, evidence } = answer;
        self.record().lookups.push(Lookup { call: request.to_string(), answer: text.clone(), evidence });
        Ok(text)
    }

    /// A page is as good as evidence as its section is, which only the brief knows.
    fn page(&self, name: &str, read: &request::Read) -> Result<Answer> {
        let mut record = self.record();
        let Some(page) = record.pages.get(name) else {
            let names = Vec::from_iter(record.pages.keys().map(|name| page_path(name)));
            bail!("The brief has no such section. It has {}.", names.join(", "));
        };
        let answer = read::lines(page, read)?;
        record.read_pages.insert(name.to_owned());
        Ok(Answer { evidence: String::new(), ..answer })
    }

    fn history(&self, path: Option<&str>) -> Result<Answer> {
        let commits = self.view.commits(path, MOST_COMMITS + 1)?;
        let mut answer = Answer::default();
        commits.iter().take(MOST_COMMITS).for_each(|commit| answer.show("", &excerpt(commit, 300)));
        match commits.len() {
            0 => answer.remark("No commit has this path."),
            1..=MOST_COMMITS => {}
            _ => answer.remark("Cut: older commits are left out."),
        }
        Ok(answer)
    }

    fn run(&self, run: &request::Run, end: Option<Instant>) -> Result<Answer> {
        let stages = self.stages.as_ref().context("`run` is not offered in this review. Use `read` and `search`.")?;
        ensure!(!run.script.trim().is_empty(), "`script` is empty. Give a script for sh.");
        let side = if run.before { Side::Before } else { Side::Now };
        ensure!(stages.has(side), "The files from before the turn are not on record, so `before` cannot be run.");
        let ran = stages.run_script(side, &run.script, end).context("The review's time ran out. Answer now.")?;
        self.record().has_run_script = true;
        let mut answer = Answer::default();
        answer.remark(&ran.ending.with_status());
        let output = excerpt(ran.output.trim_end(), LONGEST_OUTPUT);
        output.lines().for_each(|line| answer.show("  ", line));
        if output.contains(text::CUT) {
            answer.remark("Cut: the middle of the output is left out. Have the script print less.");
        }
        Ok(answer)
    }
}

impl model::Tools for Toolbox {
    fn offered(&self) -> Vec<Tool> {
        request::tools(self.can_run())
    }

    fn call(&self, name: &str, arguments: &Value, end: Instant) -> Result<String> {
        self.answer(&Request::parse(name, arguments)?, Some(end))
    }
}

/// The path by which `read` gives a section of the brief, uncut.
pub fn page_path(section: &str) -> String {
    format!("{PAGE}{section}")
}
