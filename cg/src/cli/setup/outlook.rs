//! What `cg install` ends with: who will review, and whether the checks can run here.

use crate::cli::style::{self, BOLD, WARN, say};
use crate::cli::{Here, checks};
use crate::config::table::{Key, Runs};
use crate::config::{Reviewers, Settings};
use crate::model::{self, Purpose, Reviewer};
use crate::sandbox::Sandbox;
use crate::{host::Host, paths, pause, redact::redact, text};

const MOST_CHECKS: usize = 8;

pub(super) fn print(here: &Here, hosts: &[Host]) {
    here.config.problems.iter().for_each(|problem| style::warning(problem));
    say!("\n{BOLD}Who reviews{BOLD:#}");
    print_reviewers(here, hosts);
    say!("\n{BOLD}Checks{BOLD:#} (a project's tests, lint, type check and build)");
    print_runner(here);
    print_checks(here);
    if let Some(pause) = pause::current(&here.home, &here.project) {
        say!("\n{pause} To watch this project again, run `{} resume`.", paths::program());
    }
}

fn line(text: &str) {
    say!("  {}", redact(&text::printable(text)));
}

fn print_reviewers(here: &Here, hosts: &[Host]) {
    let settings = &here.config.settings;
    let place = |key| here.config.place_to_change(key, &here.home);
    if settings.reviewers == Reviewers::None {
        return nobody("`reviewer` is `none`", &format!("To have one, set `reviewer` in {}.", place(Key::Reviewer)));
    } else if settings.max_calls_per_hour == 0 {
        return nobody("`max_calls_per_hour` is 0", &format!("Raise it in {}.", place(Key::MaxCallsPerHour)));
    }
    let mut all = Vec::new();
    for host in hosts {
        all.extend(print_chain(settings, *host));
    }
    if all.is_empty() {
        let cure = format!("To have one, install codex, claude or pi, or set `reviewer` in {}.", place(Key::Reviewer));
        return line(&cure);
    }
    line("A reviewer is sent parts of your sessions and of your code, with the secrets that cg recognises masked.");
    for reviewer in Reviewer::ALL.iter().filter(|reviewer| all.contains(reviewer)) {
        if let Err(cure) = reviewer.check(settings) {
            say!("  {WARN}Not ready yet:{WARN:#} {}", redact(&text::printable(&cure)));
        }
    }
    line(&format!("To choose another, or `none`, set `reviewer` in {}.", place(Key::Reviewer)));
}

fn nobody(cause: &str, cure: &str) {
    line(&format!("No model will review, since {cause}. Your sessions and code are sent to nobody."));
    line(&format!("cg still checks the agent's claims against what really ran. {cure}"));
}

/// Names all who get to see a session of this host, and gives its reviewers.
fn print_chain(settings: &Settings, host: Host) -> Vec<Reviewer> {
    let title = host.spec().title;
    let chain = model::chain(settings, Some(host), Purpose::Stop);
    let Some((first, others)) = chain.split_first() else {
        line(&format!("No model will review {title}, since none is installed that could. Nothing is sent to anybody."));
        return chain;
    };
    line(&format!("{title} is reviewed by {}.", first.describe(settings)));
    if !others.is_empty() {
        let others = Vec::from_iter(others.iter().map(|reviewer| reviewer.recipient(settings)));
        line(&format!("  If that fails: {}.", others.join(", then ")));
    }
    let reader = model::chain(settings, Some(host), Purpose::Capture).first().copied();
    if let Some(reader) = reader.filter(|_| settings.capture) {
        line(&format!("  Each prompt that you type goes to {}, to spot corrections.", reader.recipient(settings)));
    }
    chain
}

fn print_runner(here: &Here) {
    const AGENT: &str = "The agent is asked to run those that you set with `checks`.";
    let change = format!("You can change `runs` in {}.", here.config.place_to_change(Key::Runs, &here.home));
    match here.config.settings.runs {
        Runs::None => line(&format!("Nobody runs them, since `runs` is `none`. {change}")),
        Runs::Agent => line(&format!("cg does not run them, since `runs` is `agent`. {AGENT} {change}")),
        Runs::Unconfined => line(&format!(
            "cg runs them in a copy of the project with no sandbox, since `runs` is `unconfined`. It leaves out those \
             that come from the project's own files. {change}"
        )),
        Runs::Auto => match Sandbox::try_out(&here.project, here.home.root()) {
            Ok(_) => line("cg can run them here: its sandbox passed the self-test."),
            Err(lack) => {
                line(&format!("cg cannot run them here, since it has no sandbox: {}. {}", lack.cause, lack.cure));
                line(&format!("Until there is one: {AGENT}"));
            }
        },
    }
}

fn print_checks(here: &Here) {
    // Any other folder may be a large one that holds many projects.
    let (root, program) = (&here.project.root, paths::program());
    let has_manifest = || !crate::runs::found::checks(root, None).is_empty();
    if here.project.holds_home() || !(here.project.is_git() || has_manifest()) {
        return line(&format!("Run `{program} checks` in a project to see which it has."));
    }
    let (checks, _) = checks::in_force(here);
    if checks.is_empty() {
        let cure = "One is learned when the agent runs it, or you can set `checks` in .correctionguy.toml.";
        return line(&format!("None was found in {}. {cure}", root.display()));
    }
    line(&format!("Found in {}:", root.display()));
    for check in checks.iter().take(MOST_CHECKS) {
        line(format!("  {}  {}", text::label(&redact(&check.command), 200), check.place()).trim_end());
    }
    if checks.len() > MOST_CHECKS {
        line(&format!("  and {} more, which `{program} checks` lists", checks.len() - MOST_CHECKS));
    }
}
