//! What `cg install` ends with: who will review, and whether the checks can run here.

use crate::cli::style::{self, BOLD, WARN, say};
use crate::cli::{Here, checks};
use crate::config::table::{Key, Runs};
use crate::config::{Config, Reviewers, Settings, Source};
use crate::model::{self, Purpose, Reviewer};
use crate::sandbox::Sandbox;
use crate::{host::Host, paths, paths::Home, pause, redact::redact, text};

const MOST_CHECKS: usize = 8;
const STILL_CHECKED: &str = "cg still checks the agent's claims against what really ran.";

pub(super) fn print(here: &Here, hosts: &[Host]) {
    here.config.problems.iter().for_each(|problem| style::warning(problem));
    say!("\n{BOLD}Who reviews{BOLD:#}");
    // An install is for every project, so what this one's file turns off must not be taken for the rule.
    let everywhere = Config::with_files(&here.home, &here.project, &|_| Ok(String::new()));
    print_reviewers(&everywhere, &here.home, hosts);
    if let Source::Environment(name) = everywhere.source(Key::Reviewer) {
        line(&format!(
            "That holds only for an agent that gets the variable {name}, and some do not. To be sure, set `reviewer` in {}.",
            here.home.config_file().display()
        ));
    }
    if is_off(&here.config.settings).is_some() && is_off(&everywhere.settings).is_none() {
        line("In this project alone no model will review, because of its own .correctionguy.toml.");
    }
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

/// The setting that keeps every model from being asked, and its value.
fn is_off(settings: &Settings) -> Option<(Key, &'static str)> {
    let has_none = (settings.reviewers == Reviewers::None).then_some((Key::Reviewer, "`none`"));
    has_none.or((settings.max_calls_per_hour == 0).then_some((Key::MaxCallsPerHour, "0")))
}

fn print_reviewers(config: &Config, home: &Home, hosts: &[Host]) {
    let settings = &config.settings;
    let place = |key| config.place_to_change(key, home);
    if let Some((key, value)) = is_off(settings) {
        line(&format!("No model will review, since `{key}` is {value}, so your sessions and code are sent to nobody."));
        return line(&format!("{STILL_CHECKED} To have a reviewer, change `{key}` in {}.", place(key)));
    }
    let mut all = Vec::new();
    for host in hosts {
        all.extend(print_chain(settings, *host));
    }
    if all.is_empty() {
        let place = place(Key::Reviewer);
        return line(&format!(
            "{STILL_CHECKED} To have a reviewer, install codex, claude or pi, or set `reviewer` in {place}."
        ));
    }
    line(
        "A reviewer is sent parts of your sessions and of your code. In those, cg masks the secrets that it recognises.",
    );
    for reviewer in Reviewer::ALL.iter().filter(|reviewer| all.contains(reviewer)) {
        if let Err(cure) = reviewer.check(settings) {
            say!("  {WARN}Not ready yet:{WARN:#} {}", redact(&text::printable(&cure)));
        }
    }
    line(&format!("To choose another, or `none`, set `reviewer` in {}.", place(Key::Reviewer)));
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
    const AGENT: &str = "the agent is asked to run those that you name in the `checks` setting.";
    let change = format!("You can change `runs` in {}.", here.config.place_to_change(Key::Runs, &here.home));
    match here.config.settings.runs {
        Runs::None
            if !here.config.problems.is_empty()
                && !matches!(
                    here.config.source(Key::Runs),
                    Source::User(_) | Source::Project(_) | Source::Environment(_)
                ) =>
        {
            line("Nobody runs them until the settings file that is named above can be read.")
        }
        Runs::None => line(&format!("Nobody runs them, since `runs` is `none`. {change}")),
        Runs::Agent => line(&format!("cg does not run them, since `runs` is `agent`. Instead, {AGENT} {change}")),
        Runs::Unconfined => line(&format!(
            "cg runs them in a copy of the project with no sandbox, since `runs` is `unconfined`. It leaves out those \
             that come from the project's own files. {change}"
        )),
        Runs::Auto => match Sandbox::try_out(&here.project, here.home.root()) {
            Ok(_) => line("cg can run them here: its sandbox passed the self-test."),
            Err(lack) => {
                line(&format!("cg cannot run them here, since it has no sandbox: {}. {}", lack.cause, lack.cure));
                line(&format!("Until there is a sandbox, {AGENT}"));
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
        line(format!("  {}  {}", check.shown(200), check.place()).trim_end());
    }
    if checks.len() > MOST_CHECKS {
        line(&format!("  and {} more, which `{program} checks` lists", checks.len() - MOST_CHECKS));
    }
}
