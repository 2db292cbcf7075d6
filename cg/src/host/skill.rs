//! Our two skills, as a user invokes them in a prompt.

use super::table::PLUGIN;

/// The skill that overrules a finding.
pub const ACTUALLY: &str = "actually";

/// What the user can ask of us through the plugin's own skill. None of it is work for the agent.
#[derive(Debug, PartialEq)]
pub enum OwnCommand<'a> {
    /// One of `cg`'s other commands, and what follows it.
    Other(&'static str, &'a str),
    /// With the length of time as it was typed, if one was.
    Pause(Option<&'a str>),
    Resume,
    Status,
    /// Asks for a diagnosis, with the symptom if one was typed.
    Why(&'a str),
}

impl OwnCommand<'_> {
    pub fn parse(prompt: &str) -> Option<OwnCommand<'_>> {
        let words = invocation(prompt, PLUGIN)?;
        let (verb, rest) = words.split_once(char::is_whitespace).unwrap_or((words, ""));
        match (verb.to_lowercase().as_str(), rest.trim()) {
            ("pause", "") => Some(OwnCommand::Pause(None)),
            ("pause", length) => Some(OwnCommand::Pause(Some(length.trim_start_matches("for ")))),
            ("resume", "") => Some(OwnCommand::Resume),
            ("status", "") => Some(OwnCommand::Status),
            ("why" | "why?" | "why:", symptom) => Some(OwnCommand::Why(symptom)),
            ("save" | "remember", rest) => Some(OwnCommand::Other("remember", rest)),
            // These words may also open a task for the agent.
            (verb, rest) if rest.is_empty() || rest.starts_with(|c: char| c.is_ascii_digit() || "-#".contains(c)) => {
                let verbs = ["list", "edit", "share", "forget", "explain", "log", "stats", "wrong"];
                verbs.into_iter().find(|known| *known == verb).map(|verb| OwnCommand::Other(verb, rest))
            }
            _ => None,
        }
    }
}

/// The words after the skill's name, if the prompt invokes it in the way of any host.
pub fn invocation<'a>(text: &'a str, skill: &str) -> Option<&'a str> {
    let text = text.trim().strip_prefix(['/', '$', '@'])?;
    let (name, words) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    let name =
        name.strip_prefix("skill:").or_else(|| name.strip_prefix(PLUGIN)?.strip_prefix([':', '/'])).unwrap_or(name);
    (name.trim_end_matches([',', ':']) == skill).then(|| words.trim())
}

/// Whether a prompt only pauses, resumes or asks which of the two holds.
pub fn is_switch(prompt: &str) -> bool {
    OwnCommand::parse(prompt).is_some_and(|command| !matches!(command, OwnCommand::Other(..) | OwnCommand::Why(_)))
}

pub fn is_ours(skill: &str) -> bool {
    [PLUGIN, ACTUALLY].iter().any(|name| invocation(&format!("/{skill}"), name).is_some())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_skill_is_known_in_each_hosts_spelling_and_only_at_the_start() {
        for text in [
            "/actually tabs", "/correctionguy:actually tabs", "/skill:actually\ntabs", "$correctionguy:actually tabs",
            " $actually tabs ", "@actually tabs",
        ] {
            assert_eq!(super::invocation(text, "actually"), Some("tabs"), "{text}");
        }
        for text in ["actually tabs", "see /actually tabs", "/actually-not tabs", "/other:actually tabs"] {
            assert_eq!(super::invocation(text, "actually"), None, "{text}");
        }
    }
}
