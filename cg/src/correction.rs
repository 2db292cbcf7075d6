//! One correction of the user's, as it is kept.

use crate::rule::{MOST_RULES, Rule};
use crate::{clock, host::Host, project::Project, redact, text};
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::path::Path;

/// In bytes. Anything longer is a document, not a remark.
pub const LONGEST_TEXT: usize = 16_000;
pub const LONGEST_REQUEST: usize = 1_000;

/// In place of a project's key, for a correction that holds in all.
pub const GLOBAL: &str = "*";

/// How the key of a project starts once another has taken its path.
const FORMER: &str = "former:";

const MOST_SITUATIONS: usize = 12;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Correction {
    /// 0 until it is saved.
    pub id: i64,
    /// The user's words, exactly, secrets aside.
    #[serde(rename = "correction")]
    pub text: String,
    /// What the user had asked for.
    pub request: String,
    /// Short phrases on when it applies. They are searched and never shown to the agent.
    pub situations: Vec<String>,
    /// When it was last said.
    pub at: i64,
    pub times: i64,
    /// A habit, which the reviewer enforces, and not a fix for one piece of work.
    pub lasting: bool,
    pub origin: Origin,
    pub host: Option<Host>,
    /// The correction that reversed this one.
    pub retired_by: Option<i64>,
    pub rules: Vec<Rule>,
    /// What a terse remark means, in a model's words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gloss: Option<String>,
    /// A project's key, [`GLOBAL`], a folder's mark when only that is known, or nothing for a record that is kept unused.
    #[serde(rename = "global", serialize_with = "as_whether_global")]
    pub project: String,
    /// The session in which it was last said.
    #[serde(skip)]
    pub session: String,
    /// For an override that means something only beside its findings: their evidence, as far as it is known.
    #[serde(skip)]
    pub bound_to: Option<Vec<String>>,
    /// The fingerprints of the rules that the user has overruled once.
    #[serde(skip)]
    pub overruled: Vec<u64>,
    /// Its rules as they are stored, if they cannot be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub broken_rules: Option<String>,
    /// The marks of the folders where it was said.
    #[serde(skip)]
    pub folders: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// Typed to an agent.
    Typed,
    /// Given with the `actually` skill.
    Override,
    /// Given to `cg remember`.
    Remembered,
    #[default]
    Imported,
    /// Found in an old chat by `cg report --seed`.
    History,
    /// Remembered or imported from an agent's shell, so perhaps not the user's words.
    AgentShell,
    /// Read from the project's file, and never stored.
    Team,
}

fn as_whether_global<S: serde::Serializer>(project: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bool(project == GLOBAL)
}

impl Correction {
    /// A lasting correction, said now. This is where text is redacted on its way to the store.
    pub fn new(project: &Project, words: &str, request: &str, origin: Origin) -> Result<Correction> {
        let words = text::printable(words);
        let words = words.trim();
        ensure!(!words.is_empty(), "the correction is empty");
        ensure!(words.len() <= LONGEST_TEXT, "the correction is over the limit of {LONGEST_TEXT} bytes");
        Ok(Correction {
            text: redact::redact(words),
            request: redact::excerpt(request.trim(), LONGEST_REQUEST),
            at: clock::now(),
            times: 1,
            lasting: true,
            origin,
            project: project.key.clone(),
            folders: vec![mark(&project.folder)],
            ..Correction::default()
        })
    }

    pub fn add_situations(&mut self, situations: &[String]) {
        for situation in situations {
            let situation = text::one_line(&redact::excerpt(situation, 300));
            if !situation.is_empty() && !self.situations.contains(&situation) && self.situations.len() < MOST_SITUATIONS
            {
                self.situations.push(situation);
            }
        }
    }

    /// Of two rules about the same calls, the stricter stays. Returns whether there was room for all.
    pub fn add_rules(&mut self, rules: &[Rule]) -> bool {
        let mut has_room = true;
        for rule in rules {
            let count = self.rules.len();
            match self.rules.iter_mut().find(|old| old.is_like(rule)) {
                Some(old) => old.action = old.action.max(rule.action),
                None if count < MOST_RULES => self.rules.push(rule.clone()),
                None => has_room = false,
            }
        }
        has_room
    }

    pub fn is_global(&self) -> bool {
        self.project == GLOBAL
    }

    /// Whether the agent and the reviewer get it whatever the work.
    pub fn is_standing(&self) -> bool {
        self.is_used() && self.lasting && self.bound_to.is_none()
    }

    /// Its number, or for the team's a negative one that its words give.
    pub fn key(&self) -> i64 {
        if self.origin == Origin::Team { -1 - (text::fingerprint(&self.words()) >> 12).cast_signed() } else { self.id }
    }

    /// How a message to the user names it.
    pub fn name(&self) -> String {
        if self.origin == Origin::Team { "the team's correction".into() } else { format!("correction #{}", self.id) }
    }

    /// Its rules in plain words, as sentences that follow another.
    pub fn rules_in_words(&self) -> String {
        self.rules.iter().map(|rule| format!(" It {rule}.")).collect()
    }

    pub fn is_used(&self) -> bool {
        self.retired_by.is_none() && !self.project.is_empty()
    }

    /// What two corrections share when they are the same words again.
    pub fn words(&self) -> String {
        text::one_line(&self.text).trim_end_matches(['.', '!', '。', '！']).to_lowercase()
    }

    pub fn searchable(&self) -> String {
        let gloss = self.gloss.as_deref().unwrap_or_default();
        format!("{}\n{}\n{}\n{gloss}", text::ends(&self.text, 2_000), self.request, self.situations.join("\n"))
    }
}

/// The values of [`Correction::project`] that belong to this project by its path.
pub fn keys(project: &Project) -> Vec<String> {
    let main_worktree = Path::new(&project.key);
    let mut keys = vec![project.key.clone()];
    keys.extend(project.folders().into_iter().map(mark));
    if main_worktree != project.root {
        keys.push(mark(main_worktree));
    }
    keys
}

/// A new key for the project that stood where this one does.
pub fn former_key(project: &Project) -> String {
    format!("{FORMER}{}:{}", jiff::Timestamp::now().as_nanosecond(), project.key)
}

/// Where the project of such a key stood.
pub fn former_path(key: &str) -> Option<&str> {
    Some(key.strip_prefix(FORMER)?.split_once(':')?.1)
}

/// A folder's name as Off the Wall stores it. Its records keep no path, so this is how they are found again.
pub fn mark(folder: &Path) -> String {
    let path = folder.to_string_lossy();
    format!("cwd:{}", text::sha256(if cfg!(windows) { path.to_lowercase() } else { path.into_owned() }))
}
