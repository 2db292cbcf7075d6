//! `docs/settings.md`, from the table of settings.

use crate::settings::{InProject, PER_REVIEWER, Reviewer, SETTINGS, Setting, TIERS, Type};

pub fn render() -> String {
    include_str!("settings.md")
        .replace("{rows}", &SETTINGS.iter().map(row).collect::<Vec<_>>().join("\n"))
        .replace("{reviewers}", &list(Reviewer::NAMES))
        .replace("{per_reviewer}", &list(&PER_REVIEWER))
        .replace("{tiers}", &list(&TIERS))
}

fn row(setting: &Setting) -> String {
    let values = match setting.kind {
        Type::Switch => "switch".to_owned(),
        Type::Number(least, most) => format!("{least} to {most}"),
        Type::Text => "text".to_owned(),
        Type::Secret => "text, never shown".to_owned(),
        Type::Url => "URL".to_owned(),
        Type::Choice(choices) => list(choices),
        Type::Reviewers => "list".to_owned(),
    };
    let in_project = match setting.in_project {
        InProject::Never => "",
        InProject::TurnOff => "turn it off",
        InProject::Lower => "lower it",
        InProject::Rarer => "raise it, or set 0",
        InProject::IfUnset => "set it, if you have not",
    };
    let default = if setting.default.is_empty() { String::new() } else { format!("`{}`", setting.default) };
    format!("| `{}` | {values} | {default} | {} | {in_project} |", setting.name, setting.meaning)
}

fn list(names: &[&str]) -> String {
    names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
