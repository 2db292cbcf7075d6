//! One correction of the user's, as it is kept.

use crate::{clock, host::Host, project::Project, redact, text};
use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::path::Path;

/// In bytes. Anything longer is a document, not a remark.
pub const LONGEST_TEXT: usize = 16_000;
pub const LONGEST_REQUEST: usize = 1_000;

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
    /// A project's key, a folder's mark when only that is known, or nothing for a record that is kept unused.
    #[serde(skip)]
    pub project: String,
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

    pub fn is_used(&self) -> bool {
        self.retired_by.is_none() && !self.project.is_empty()
    }

    /// What two corrections share when they are the same words again.
    pub fn words(&self) -> String {
        text::one_line(&self.text).trim_end_matches(['.', '!', '。', '！']).to_lowercase()
    }

    pub fn searchable(&self) -> String {
        format!("{}\n{}\n{}", text::ends(&self.text, 2_000), self.request, self.situations.join("\n"))
    }
}

/// The values of [`Correction::project`] that belong to this project.
pub fn keys(project: &Project) -> Vec<String> {
    let main_worktree = Path::new(&project.key);
    let mut keys = vec![project.key.clone()];
    keys.extend(project.folders().into_iter().map(mark));
    keys.extend(project.former_key());
    if main_worktree != project.root {
        keys.push(mark(main_worktree));
    }
    keys
}

/// A folder's name as Off the Wall stores it. Its records keep no path, so this is how they are found again.
pub fn mark(folder: &Path) -> String {
    let path = folder.to_string_lossy();
    format!("cwd:{}", text::sha256(if cfg!(windows) { path.to_lowercase() } else { path.into_owned() }))
}
