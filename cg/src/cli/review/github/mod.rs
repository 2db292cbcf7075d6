//! `cg review --github`: a branch's review as a step of GitHub Actions.
//!
//! The runner takes commands from what a step prints, and may read stdout and stderr out of order. So all goes to
//! stdout, and outside text goes either inside an annotation or where commands are switched off.

mod annotation;
mod place;
mod pull_request;
mod report;
mod summary;

use super::branch::{Branch, Reviewed};
use super::{Args, screen};
use crate::cli::Here;
use crate::cli::style::say;
use crate::{env, files};
use anyhow::Result;
use place::Places;
use pull_request::PullRequest;
use report::Report;
use std::path::Path;
use std::process::ExitCode;

pub fn run(reference: &str, args: &Args, here: &Here) -> Result<ExitCode> {
    let report = review(reference, args, here).unwrap_or_else(|error| Report::of_error(&error));
    annotation::all_of(&report).iter().for_each(|annotation| say!("{annotation}"));
    say!("Correction Guy: {}", report.outcome.headline());
    if let Some(path) = env::variable("GITHUB_STEP_SUMMARY") {
        files::append(Path::new(&path), summary::of(&report).as_bytes())?;
    }
    Ok(report.outcome.exit_code())
}

fn review(reference: &str, args: &Args, here: &Here) -> Result<Report> {
    let pull_request = PullRequest::of_event()?;
    let mut branch = Branch::open(reference, args, here)?;
    branch.request = branch.request.or_else(|| pull_request.as_ref().map(PullRequest::request));
    let reviewed = branch.review()?;
    print_as_text(&reviewed)?;
    // GitHub shows annotations on the pull request's own commit, though the job has checked out its merge.
    let commit = pull_request.as_ref().map_or("HEAD", PullRequest::commit);
    let places = Places::new(&branch.git, &here.project.root, commit);
    Ok(Report::of(&reviewed, &branch.config.problems, &places))
}

/// Prints the details with the runner's commands off, until a line that no outside text can know.
fn print_as_text(Reviewed { judged, extent }: &Reviewed) -> Result<()> {
    let mut random = [0; 16];
    getrandom::fill(&mut random).map_err(|error| anyhow::anyhow!("the system gave no random number: {error}"))?;
    let token = hex::encode(random);
    say!("::stop-commands::{token}");
    say!("{extent}; {}", screen::method(judged));
    screen::print_details(judged);
    say!("::{token}::");
    Ok(())
}
