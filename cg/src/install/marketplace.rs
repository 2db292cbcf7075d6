//! Claude Code, Codex and Copilot CLI, which each add a marketplace and then a plugin from it.

use super::{MAX_SETTINGS, Source, Step, read_json};
use crate::files;
use crate::host::{
    self, Host,
    table::{Marketplace, PLUGIN, Record},
};
use serde_json::Value;

/// What a host's settings say about us.
pub struct Entry {
    /// Where the marketplace comes from.
    source: Option<String>,
    pub enabled: Option<bool>,
}

pub fn id() -> String {
    format!("{PLUGIN}@{PLUGIN}")
}

pub fn entry(host: Host, market: &Marketplace) -> Entry {
    let home = host::home(host);
    match market.record {
        Record::ConfigToml => {
            let text = files::read_text(&home.join("config.toml"), MAX_SETTINGS).unwrap_or_default();
            let settings: Value = toml::from_str(&text).unwrap_or_default();
            let source = settings["marketplaces"][PLUGIN]["source"].as_str().map(str::to_owned);
            Entry { source, enabled: settings["plugins"].get(id()).map(|plugin| plugin["enabled"] != false) }
        }
        Record::SettingsJson => {
            let settings = read_json(&home.join("settings.json"));
            let source = &settings["extraKnownMarketplaces"][PLUGIN]["source"];
            let source = ["path", "url", "repo"].iter().find_map(|key| source[key].as_str()).map(str::to_owned);
            Entry { source, enabled: settings["enabledPlugins"][id()].as_bool() }
        }
    }
}

pub fn install(host: Host, market: &Marketplace, source: &Source) -> Vec<Step> {
    let location = source.location();
    // Removing what is already right would cost the user's trust in Codex's hooks.
    let is_added = entry(host, market).source.as_ref() == Some(&location);
    let mut steps = if is_added { Vec::new() } else { uninstall(host, market) };
    let refresh = is_added && source.url().is_some();
    if refresh {
        steps.push(Step::run(host, &["plugin", "marketplace", market.refresh_marketplace, PLUGIN]));
    } else if !is_added {
        steps.push(Step::run(host, &["plugin", "marketplace", "add", &location]));
    }
    steps.push(Step::run(host, &["plugin", market.add_plugin, &id()]));
    if is_added && let Some(update) = market.update_plugin {
        steps.push(Step::run(host, &["plugin", update, &id()]));
    }
    steps
}

pub fn uninstall(host: Host, market: &Marketplace) -> Vec<Step> {
    let Entry { source, enabled } = entry(host, market);
    let mut steps = Vec::new();
    // Copilot CLI keeps a disabled entry after an uninstall.
    if enabled == Some(true) || (enabled.is_some() && source.is_some()) {
        steps.push(Step::run(host, &["plugin", market.remove_plugin, &id()]));
    }
    if source.is_some() {
        steps.push(Step::run(host, &["plugin", "marketplace", "remove", PLUGIN]));
    }
    steps
}
