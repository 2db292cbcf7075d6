//! Turns transcript lines into steps, once it has seen whose transcript it is.

use super::{Host, claude, codex, dialect, gemini};
use crate::step::Step;
use crate::{json, text};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Format {
    Host(Host),
    /// Our own record of hook payloads: a step on each line.
    Journal,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Reader {
    format: Option<Format>,
    memory: Memory,
}

/// What a host's reader keeps from one record to the next.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Memory {
    pub branches: Branches,
    pub claude: claude::transcript::State,
    pub codex: codex::transcript::State,
    pub gemini: gemini::transcript::State,
}

impl Reader {
    pub fn journal() -> Reader {
        Reader { format: Some(Format::Journal), ..Reader::default() }
    }

    pub fn host(&self) -> Option<Host> {
        match self.format? {
            Format::Host(host) => Some(host),
            Format::Journal => None,
        }
    }

    /// The steps of one line. A line that cannot be read changes nothing.
    pub fn line(&mut self, line: &[u8]) -> serde_json::Result<Vec<Step>> {
        if self.format.is_none() {
            self.format = FormatProbe::of(line)?.host().map(Format::Host);
        }
        let mut steps = Vec::new();
        match self.format {
            Some(Format::Host(host)) => (dialect::of(host).record)(line, &mut self.memory, &mut steps)?,
            Some(Format::Journal) => steps.push(json::parse(line)?),
            None => {}
        }
        Ok(steps)
    }

    /// The steps of a line of the transcript at `path`. The opening gets its folder, if the host notes that elsewhere.
    pub fn line_of(&mut self, path: &Path, line: &[u8]) -> serde_json::Result<Vec<Step>> {
        let mut steps = self.line(line)?;
        if let (Some(Step::Opened { folder: folder @ None, .. }), Some(host)) = (steps.first_mut(), self.host()) {
            *folder = super::chats::noted_folder(host, path);
        }
        Ok(steps)
    }

    /// The steps of the transcript at `path` from `offset` on, each with its line's offset. Unreadable lines have none.
    pub fn steps(
        mut self,
        path: &Path,
        offset: u64,
    ) -> anyhow::Result<impl Iterator<Item = anyhow::Result<(u64, Step)>>> {
        let mut lines = super::chats::open(path, offset)?;
        let next = move || {
            let offset = lines.offset;
            lines.next().transpose().map(|line| Ok((offset, self.line_of(path, line?.bytes).unwrap_or_default())))
        };
        Ok(std::iter::from_fn(next).flat_map(|steps| match steps {
            Ok((offset, steps)) => steps.into_iter().map(|step| Ok((offset, step))).collect(),
            Err(error) => vec![Err(error)],
        }))
    }

    /// Keeps the reader small, for a transcript that is only read for its calls.
    pub fn forget_branches(&mut self) {
        self.memory.branches = Branches::default();
    }

    /// A glance at the start of a line, for skimming a long transcript for what the user said.
    pub fn may_hold_prompt(&self, line: &[u8]) -> bool {
        let start = crate::decode::text(&line[..line.len().min(700)]);
        match self.format {
            Some(Format::Host(host)) => (dialect::of(host).may_hold_prompt)(&start),
            Some(Format::Journal) => start.contains("\"Prompt\""),
            None => true,
        }
    }
}

/// What tells one host's records from another's.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct FormatProbe {
    #[serde(rename = "type")]
    pub kind: String,
    pub role: Option<IgnoredAny>,
    pub message: Option<IgnoredAny>,
    pub messages: Option<IgnoredAny>,
    pub content: Option<IgnoredAny>,
    pub payload: Option<IgnoredAny>,
    pub data: Option<IgnoredAny>,
    pub info: Option<IgnoredAny>,
    pub time: Option<IgnoredAny>,
    pub attachment: Option<IgnoredAny>,
    pub record_type: Option<IgnoredAny>,
    #[serde(rename = "projectHash")]
    pub project_hash: Option<IgnoredAny>,
    /// The record is a list, and the other fields are those of its first item.
    #[serde(skip)]
    pub is_list: bool,
}

impl FormatProbe {
    fn of(record: &[u8]) -> serde_json::Result<FormatProbe> {
        if !record.starts_with(b"[") {
            return json::parse(record);
        }
        Ok(FormatProbe {
            is_list: true,
            ..json::parse::<Vec<FormatProbe>>(record)?.into_iter().next().unwrap_or_default()
        })
    }

    /// The first host in the table whose record this could be.
    fn host(&self) -> Option<Host> {
        Host::all().find(|host| (dialect::of(*host).owns)(self))
    }
}

/// Notices when a transcript that is a tree goes back to an earlier record.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Branches {
    /// Recent records, each with the number of prompts that stood after it.
    records: VecDeque<(u64, u64)>,
    prompts: u64,
}

impl Branches {
    const REMEMBERED: usize = 1024;

    /// Call with the steps of one record. Only a prompt starts a branch; tool results name odd parents.
    pub fn follow(&mut self, id: Option<&str>, parent: Option<&str>, steps: &mut Vec<Step>) {
        if let Some(at) = steps.iter().position(|step| matches!(step, Step::Prompt { .. })) {
            let parent = parent.map(text::fingerprint);
            let then = self.records.iter().rev().find(|(id, _)| Some(*id) == parent).map(|(_, prompts)| *prompts);
            if let Some(then) = then.filter(|then| *then < self.prompts) {
                steps.insert(at, Step::Rewind(self.prompts - then));
                self.prompts = then;
            }
            self.prompts += 1;
        }
        self.records.extend(id.map(|id| (text::fingerprint(id), self.prompts)));
        if self.records.len() > Self::REMEMBERED {
            self.records.pop_front();
        }
    }
}
