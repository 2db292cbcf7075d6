//! `docs/settings.md`, from the table of settings.

use crate::config::table::{InProject, Key, PER_REVIEWER, Reviewer, Tier, Type};
use std::fmt::Display;
use strum::VariantNames;

pub fn render() -> String {
    include_str!("settings.md")
        .replace("{rows}", &Key::ALL.iter().map(row).collect::<Vec<_>>().join("\n"))
        .replace("{reviewers}", &list(Reviewer::NAMES))
        .replace("{per_reviewer}", &list(&PER_REVIEWER))
        .replace("{tiers}", &list(Tier::VARIANTS))
}

fn row(key: &Key) -> String {
    let setting = key.row();
    let values = match setting.kind {
        Type::Switch => "switch".to_owned(),
        Type::Number(least, most) => format!("{least} to {most}"),
        Type::AutoOrNumber(most) => format!("`auto`, or 0 to {most}"),
        Type::Text => "text".to_owned(),
        Type::Secret => "text, never shown".to_owned(),
        Type::Url => "URL".to_owned(),
        Type::Choice(choices) => list(choices),
        Type::Reviewers | Type::Commands | Type::Paths => "list".to_owned(),
    };
    let in_project = match setting.in_project {
        InProject::Never => "",
        InProject::Always => "set it",
        InProject::Narrow(choices) => &format!("set {}", list(choices)),
        InProject::TurnOff => "turn it off",
        InProject::Lower => "lower it",
        InProject::Rarer => "raise it, or set 0",
        InProject::IfUnset => "set it, if you have not",
    };
    let default = if setting.default.is_empty() { String::new() } else { format!("`{}`", setting.default) };
    format!("| `{key}` | {values} | {default} | {} | {in_project} |", setting.meaning)
}

fn list(names: &[impl Display]) -> String {
    names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
