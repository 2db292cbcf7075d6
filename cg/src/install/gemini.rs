//! Gemini CLI, which copies an extension from a folder.

use super::{Source, Step};
use crate::host::{self, Host, table::PLUGIN};

/// Spares the question whose "yes" would have it trust the working folder for good.
const TRUST_FOR_ONE_RUN: &str = "GEMINI_CLI_TRUST_WORKSPACE";

pub fn installed() -> bool {
    host::home(Host::Gemini).join("extensions").join(PLUGIN).is_dir()
}

/// It refuses to install over an earlier copy.
pub fn install(source: &Source) -> Vec<Step> {
    let folder = source.exported("adapters/gemini");
    let args = ["extensions", "install", &folder.to_string_lossy(), "--consent"].map(str::to_owned);
    let install = Step::Run { program: Host::Gemini.name(), args: args.into(), flag: Some(TRUST_FOR_ONE_RUN) };
    uninstall().into_iter().chain([install]).collect()
}

pub fn uninstall() -> Vec<Step> {
    Vec::from_iter(installed().then(|| Step::run(Host::Gemini, &["extensions", "uninstall", PLUGIN])))
}
