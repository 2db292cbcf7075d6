//! The judge's means in `cg review`, which has all the time that it needs, counts no call and saves nothing.

use super::{Args, Judged};
use crate::cli::Here;
use crate::cli::style::{self, say};
use crate::config::Settings;
use crate::host::Host;
use crate::judge::{self, Case, INSTRUCTIONS_CUT, Means, Subject};
use crate::model::{self, Purpose, Reviewer};
use crate::paths::Home;
use crate::redact::redact;
use crate::runs::Catalogue;
use crate::session::Session;
use crate::tools::Request;
use crate::workspace::snapshot::Snapshots;
use anyhow::{Result, anyhow};
use std::process::ExitCode;

pub struct Reviewing<'a> {
    home: &'a Home,
    settings: &'a Settings,
    session: Option<&'a Session>,
    args: &'a Args,
    /// The reviewers that have not failed at an earlier stop.
    pub available: Vec<Reviewer>,
    pub snapshots: Option<Snapshots>,
}

impl<'a> Reviewing<'a> {
    pub fn new(
        here: &'a Here,
        settings: &'a Settings,
        session: Option<&'a Session>,
        host: Option<Host>,
        args: &'a Args,
    ) -> Result<Self> {
        if args.run {
            crate::cli::checks::ensure_may_run(settings)?;
        }
        let available = model::chain(settings, host, Purpose::Stop);
        Ok(Reviewing { home: &here.home, settings, session, args, available, snapshots: None })
    }

    /// Makes the one call of `--tool`, and prints its answer.
    pub fn look_up(&mut self, case: &Case, request: &Request) -> Result<ExitCode> {
        let answer = judge::look_up(case, self, request).map_err(|error| anyhow!(redact(&format!("{error:#}"))))?;
        say!("{}", answer.trim_end_matches('\n'));
        Ok(ExitCode::SUCCESS)
    }

    /// Prints what a reviewer of this case would be sent.
    pub fn print_brief(&mut self, case: &Case) {
        let brief = judge::brief(case, self);
        if brief.cuts_instructions {
            style::warning(INSTRUCTIONS_CUT);
        }
        say!("{}", brief.prompt.to_string().trim_end());
    }

    pub fn review(&mut self, case: &Case) -> Judged {
        let judgement = judge::stop(case, self);
        self.available.retain(|reviewer| judgement.review.errors.iter().all(|error| error.reviewer != *reviewer));
        let lacks_checks = self.args.run && case.subject == Subject::Branch && judgement.runs.trials.is_empty();
        Judged::new(judgement, case, lacks_checks)
    }
}

impl Means for Reviewing<'_> {
    fn home(&self) -> &Home {
        self.home
    }

    fn settings(&self) -> &Settings {
        self.settings
    }

    fn session(&self) -> Option<&Session> {
        self.session
    }

    fn fresh_snapshots(&mut self) -> Option<Snapshots> {
        self.snapshots.take()
    }

    fn catalogue(&mut self, case: &Case) -> Option<Catalogue> {
        let mut catalogue = self.args.run.then(|| Catalogue::load(self.home, &case.project))?;
        catalogue.learn(&case.ledger, &case.project);
        catalogue.drop_results();
        Some(catalogue)
    }

    fn may_take_time(&mut self, _: Option<usize>) -> bool {
        true
    }

    fn is_awaited(&self) -> bool {
        false
    }

    fn reviewers(&mut self, _: Purpose) -> Vec<Reviewer> {
        self.available.clone()
    }

    fn pay(&self) -> bool {
        true
    }
}
