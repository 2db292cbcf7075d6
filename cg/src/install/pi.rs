//! Pi, which lists its packages by where they come from.

use super::{Source, Step, read_json, source::is_plugin};
use crate::files;
use crate::host::{self, Host, table::PLUGIN};
use std::path::Path;

/// Our entries in Pi's settings, as `pi remove` takes them.
pub fn packages() -> Vec<String> {
    let home = host::home(Host::Pi);
    let settings = read_json(&home.join("settings.json"));
    let entries = settings["packages"].as_array().into_iter().flatten();
    let ours = |source: &str| {
        if !source.contains(':') || Path::new(source).is_absolute() {
            let folder = files::real(&home.join(source));
            let is_ours = is_plugin(&folder) || (folder.ends_with(PLUGIN) && !folder.exists());
            return is_ours.then(|| folder.to_string_lossy().into_owned());
        }
        is_plugin(&home.join("git").join(clone_folder(source))).then(|| source.to_owned())
    };
    entries.filter_map(|entry| ours(entry.as_str().or(entry["source"].as_str())?)).collect()
}

/// Pi clones `git:https://host/owner/name.git@tag` to `host/owner/name`.
fn clone_folder(source: &str) -> String {
    let address = source.split_once("://").map_or(source.trim_start_matches("git:"), |(_, rest)| rest);
    let (authority, path) = address.split_once('/').unwrap_or_default();
    let authority = authority.rsplit('@').next().unwrap_or_default();
    let parts = authority.split(':').filter(|part| part.parse::<u16>().is_err());
    let path = path.split('@').next().unwrap_or_default().trim_end_matches('/').trim_end_matches(".git");
    parts.chain([path]).collect::<Vec<_>>().join("/")
}

pub fn install(source: &Source) -> Vec<Step> {
    let location = source.url().map_or_else(|| source.location(), |url| format!("git:{url}"));
    // A second copy would fire every hook twice.
    let others = packages().into_iter().filter(|package| *package != location);
    let removals = others.map(|package| Step::run(Host::Pi, &["remove", &package]));
    removals.chain([Step::run(Host::Pi, &["install", &location])]).collect()
}

pub fn uninstall() -> Vec<Step> {
    packages().iter().map(|package| Step::run(Host::Pi, &["remove", package])).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_spelling_of_a_repository_has_one_folder() {
        for source in ["git:example.com/a/b@v1", "git:https://example.com:8443/a/b.git", "git:git@example.com:a/b.git"]
        {
            assert_eq!(super::clone_folder(source), "example.com/a/b");
        }
    }
}
