//! Takes what was said and done during a pause out of a session's steps, so that it is never stored or sent.

use super::{Pauses, Span};
use crate::project::Project;
use crate::step::Step;
use crate::{files, text};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// A pause is known by its time, and also by the bytes that a transcript gained in it, since not all have times.
pub struct Sieve {
    pauses: Pauses,
    spans: Vec<Span>,
    parts: Vec<Part>,
    /// The time of the step that has come last.
    now: Option<i64>,
    /// Whether a prompt is one that only pauses or resumes.
    is_switch: fn(&str) -> bool,
}

/// The bytes of a transcript from the first hook of a pause to the first after it.
#[derive(Serialize, Deserialize)]
struct Part {
    from: u64,
    to: Option<u64>,
    /// A time within that pause.
    at: i64,
}

impl Pauses {
    /// For a session that is not yet known to be any project's. `now` is the time of its last step.
    pub fn sieve(&self, transcript: Option<&Path>, now: Option<i64>, is_switch: fn(&str) -> bool) -> Sieve {
        let parts = transcript.and_then(|path| files::load(&self.parts_of(path))).unwrap_or_default();
        Sieve { pauses: self.clone(), spans: Vec::new(), parts, now, is_switch }
    }

    /// Notes how long a transcript is when its hooks first find the project paused, or no longer so.
    pub fn note_change(&self, transcript: &Path, is_paused: bool) -> Result<()> {
        let (file, size) = (self.parts_of(transcript), transcript.metadata().map_or(0, |data| data.len()));
        let mut parts: Vec<Part> = files::load(&file).unwrap_or_default();
        match (parts.last_mut().filter(|part| part.to.is_none()), is_paused) {
            (None, true) => parts.push(Part { from: size, to: None, at: crate::clock::now_in_millis() }),
            (Some(open), false) => open.to = Some(size),
            _ => return Ok(()),
        }
        files::save(&file, &parts)
    }

    fn parts_of(&self, transcript: &Path) -> PathBuf {
        // By the end of its path alone, since hosts and users may reach it through different links.
        let name = transcript.parent().zip(transcript.file_name()).map(|(folder, name)| (folder.file_name(), name));
        self.folder.join("transcripts").join(text::key(&format!("{name:?}")))
    }
}

impl Sieve {
    /// Takes in the pauses of the project in a folder. Most users have never paused, and are spared the search for it.
    pub fn enter<F: AsRef<Path>>(&mut self, folder: impl FnOnce() -> Option<F>) {
        if let Some(folder) = self.pauses.folder.is_dir().then(folder).flatten() {
            self.spans = self.pauses.spans(&Project::of(folder.as_ref()));
        }
    }

    /// The steps of a transcript, each with the offset of its line.
    pub fn pass_all(mut self, steps: impl Iterator<Item = Result<(u64, Step)>>) -> impl Iterator<Item = Result<Step>> {
        steps.map(move |read| read.map(|(offset, step)| self.pass(step, offset)))
    }

    /// The step, or the mark that stands for it. `offset` is that of its line.
    pub fn pass(&mut self, step: Step, offset: u64) -> Step {
        match step {
            Step::Opened { ref folder, .. } if self.spans.is_empty() => self.enter(|| folder.as_ref()),
            Step::Time(time) => self.now = Some(time),
            Step::Delegated { subagent, steps } if !self.spans.is_empty() => {
                let own_time = self.now;
                let steps = steps.into_iter().map(|step| self.pass(step, offset)).collect();
                self.now = own_time;
                return Step::Delegated { subagent, steps };
            }
            // These say where the session stands, and hold nobody's words.
            Step::Opened { .. } | Step::Moved(_) | Step::Roots(_) | Step::Planning(_) | Step::Continues { .. } => {}
            Step::Loaded { .. } | Step::Compaction | Step::Delegated { .. } | Step::Tokens(_) => {}
            _ if !self.is_paused(offset) => {}
            Step::Prompt { ref text, .. } if (self.is_switch)(text) => {}
            _ => return Step::Paused { hides_work: matches!(step, Step::Call { .. } | Step::Result { .. }) },
        }
        step
    }

    fn is_paused(&self, offset: u64) -> bool {
        // A time in whole seconds may be any of its second.
        let latest = |time: i64| if time % 1000 == 0 { time + 999 } else { time };
        let holds_now = |span: &Span| self.now.is_some_and(|now| span.contains(&now) && span.contains(&latest(now)));
        // Some hosts write a prompt down before its hook has run, which the part then takes in.
        let has_ended = |part: &Part| {
            let span = self.spans.iter().find(|span| span.contains(&part.at));
            span.zip(self.now).is_some_and(|(span, now)| now >= span.end)
        };
        let holds_line = |part: &Part| (part.from..part.to.unwrap_or(u64::MAX)).contains(&offset) && !has_ended(part);
        self.spans.iter().any(holds_now) || self.parts.iter().any(holds_line)
    }
}
