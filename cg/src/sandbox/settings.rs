//! The user's settings for their build tools, without the logins that stand among them.

use super::toolchains::{base_folder, cargo_home};
use crate::{files, paths, redact::redact, text};
use std::path::PathBuf;

const LARGEST: u64 = 1 << 20;

/// Each file with its clean text. Tools find their caches and their versions by these.
pub fn of_tools() -> Vec<(PathBuf, String)> {
    let (home, config) = (paths::user_home(), base_folder("XDG_CONFIG_HOME", ".config"));
    let of_cargo = ["config.toml", "config"].map(|name| cargo_home().join(name));
    let at_home = [".npmrc", ".tool-versions", "Library/Application Support/go/env", "Library/Preferences/pnpm/rc"];
    let in_config = ["go/env", "pnpm/rc", "pnpm/config.yaml"].map(|name| config.join(name));
    let read = |path: PathBuf| files::read_text(&path, LARGEST).ok().map(|text| (path, text));
    let whole = of_cargo.into_iter().chain(at_home.map(|name| home.join(name))).chain(in_config).filter_map(read);
    let of_mise = read(config.join("mise/config.toml")).and_then(|(path, text)| Some((path, only_tools(&text)?)));
    whole.chain(of_mise).map(|(path, text)| (path, without_logins(&text))).collect()
}

/// The rest of mise's settings may set any variable.
fn only_tools(settings: &str) -> Option<String> {
    let mut table: toml::Table = settings.parse().ok()?;
    table.retain(|name, _| name == "tools");
    Some(table.to_string())
}

/// A tool's settings file, less each line that has or names a secret.
pub fn without_logins(settings: &str) -> String {
    let is_login = |line: &str| {
        let name = line.split_once('=').or_else(|| line.split_once(": ")).map_or("", |(name, _)| name).to_lowercase();
        text::contains_any(&name, &["token", "auth", "password", "secret", "credential", "extraheader"])
    };
    let has_login_in_url = |line: &str| text::between(line, "://", "@").is_some_and(|login| !login.contains('/'));
    let is_clean = |line: &&str| !is_login(line) && !has_login_in_url(line) && redact(line) == *line;
    settings.lines().filter(is_clean).map(|line| format!("{line}\n")).collect()
}
