//! Reads a transcript from where the last reading stopped.

use super::subagents::Subagents;
use crate::host::{self, Reader};
use crate::ledger::Ledger;
use crate::lines::{self, Lines};
use crate::pause::{Pauses, Sieve};
use crate::step::Step;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// Of more unread bytes than this, the older part is only skimmed for the user's requests. The ledger keeps
/// recent steps alone, so little is lost, and a first look at a huge transcript stays quick.
pub const CLOSE_READING: u64 = 8 * 1024 * 1024;
/// The start of a transcript, which has the first request and the instruction files.
const OPENING: u64 = 1024 * 1024;
const ENOUGH_PROMPTS: usize = 40;
/// How far a fork of a fork is followed back.
const MOST_FORKS: u8 = 16;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Follower {
    path: PathBuf,
    pub offset: u64,
    pub reader: Reader,
    pub ledger: Ledger,
    subagents: Subagents,
    /// It has read something since it was loaded.
    #[serde(skip)]
    pub has_advanced: bool,
    /// Where it stood when it was loaded.
    #[serde(skip)]
    pub loaded_at: u64,
    #[serde(skip)]
    pub pauses: Pauses,
    lines: u64,
    pub damaged: u64,
    /// The number of the first line that could not be read, and why.
    pub first_damage: Option<(u64, String)>,
}

impl Follower {
    pub fn new(path: &Path, reader: Reader) -> Follower {
        Follower { path: path.to_owned(), reader, ..Follower::default() }
    }

    /// A damaged one counts as absent.
    pub(super) fn load(file: &Path) -> Option<Follower> {
        postcard::from_bytes(&std::fs::read(file).ok()?).ok()
    }

    /// It is not JSON, which would take a quarter of a stop's time to read.
    pub(super) fn save(&self, file: &Path) -> Result<()> {
        crate::files::swap(file, &postcard::to_stdvec(self)?)
    }

    /// Reads a transcript that nobody is writing. `at_stop` sees the ledger at each stop, the one at its end too.
    pub fn read_whole(
        path: &Path,
        pauses: Pauses,
        close_reading: u64,
        mut at_stop: impl FnMut(&Ledger),
    ) -> Result<Follower> {
        let mut follower = Follower { pauses, ..Follower::new(path, Reader::default()) };
        follower.read(close_reading, &mut at_stop)?;
        if follower.ledger.is_at_stop() {
            at_stop(&follower.ledger);
        }
        Ok(follower)
    }

    /// Whether reading can go on from here: the same file, and not rewritten shorter.
    pub fn follows(&self, path: &Path) -> bool {
        self.path == path && path.metadata().is_ok_and(|data| data.len() >= self.offset)
    }

    /// Reads what is new. `at_stop` sees the ledger at each stop that a later step confirms.
    pub fn read(&mut self, close_reading: u64, mut at_stop: impl FnMut(&Ledger)) -> Result<()> {
        self.subagents.catch_up(&self.path);
        let mut sieve = self.sieve();
        self.read_until(u64::MAX, MOST_FORKS, close_reading, &mut sieve, &mut at_stop)?;
        self.apply_subagents(None, &mut sieve);
        Ok(())
    }

    fn sieve(&self) -> Sieve {
        let mut sieve = self.pauses.sieve(Some(&self.path), self.ledger.last_time(), host::skill::is_switch);
        sieve.enter(|| self.ledger.folder.as_ref());
        sieve
    }

    fn apply_subagents(&mut self, before: Option<i64>, sieve: &mut Sieve) {
        while let Some(step) = self.subagents.next_before(before) {
            self.has_advanced = true;
            self.apply(sieve.pass(step, self.offset), 0);
        }
    }

    /// Finds the subagents that a step names, also those that a subagent has started.
    fn follow_subagents(&mut self, step: &Step) {
        match (step, self.reader.host()) {
            (Step::Spawned { subagent, .. }, Some(host)) => self.subagents.follow(host, &self.path, subagent),
            (Step::Delegated { steps, .. }, _) => steps.iter().for_each(|step| self.follow_subagents(step)),
            _ => {}
        }
    }

    /// A fork takes over the ledger of the session before it. Where that is not found, the step marks a gap.
    fn apply(&mut self, step: Step, forks: u8) {
        self.follow_subagents(&step);
        if let Step::Continues { id, bytes } = &step
            && let Some(mut earlier) = self.earlier_ledger(id, *bytes, forks)
        {
            earlier.id = self.ledger.id.take();
            self.ledger = earlier;
        } else {
            self.ledger.apply(step);
        }
    }

    fn earlier_ledger(&self, id: &str, bytes: u64, forks: u8) -> Option<Ledger> {
        let forks = forks.checked_sub(1)?;
        let mut earlier = Follower::new(&host::other_rollout(&self.path, id)?, Reader::default());
        earlier.pauses = self.pauses.clone();
        earlier.read_until(bytes, forks, CLOSE_READING, &mut earlier.sieve(), &mut |_| {}).ok()?;
        Some(earlier.ledger)
    }

    fn read_until(
        &mut self,
        end: u64,
        forks: u8,
        close_reading: u64,
        sieve: &mut Sieve,
        at_stop: &mut dyn FnMut(&Ledger),
    ) -> Result<()> {
        let mut lines = host::chats::open(&self.path, self.offset)?;
        let skim_until =
            if lines.is_document { 0 } else { lines::start_of_last(&self.path, self.offset..end, close_reading)? };
        let mut may_leap = skim_until > self.offset + 4 * OPENING;
        let opening_ends = self.offset + OPENING;
        while self.offset < end
            && let Some(line) = lines.next().with_context(|| format!("cannot read {}", self.path.display()))?
        {
            if line.is_being_written() {
                return Ok(());
            }
            let skim = self.offset < skim_until;
            let read = if skim && !self.reader.may_hold_prompt(line.bytes) {
                Ok(Vec::new())
            } else {
                self.reader.line_of(&self.path, line.bytes)
            };
            match read {
                Err(error) => {
                    self.note_damage(if line.is_too_long { lines::too_long() } else { crate::json::cause(&error) })
                }
                Ok(mut steps) => {
                    steps.retain(|step| !skim || outlasts_skimming(step));
                    steps.into_iter().for_each(|step| self.take(step, forks, sieve, at_stop));
                }
            }
            if skim {
                self.ledger.skip_steps();
            }
            self.lines += 1;
            self.has_advanced = true;
            self.offset = lines.offset;
            if self.offset > opening_ends
                && self.ledger.prompts > 0
                && std::mem::take(&mut may_leap)
                && self.offset < skim_until
            {
                lines = self.leap(skim_until..end)?.unwrap_or(lines);
                self.offset = lines.offset;
            }
        }
        self.offset = lines.offset;
        Ok(())
    }

    /// If the part that is read closely has more requests than a ledger keeps, all before it can be left unread.
    fn leap(&mut self, close: std::ops::Range<u64>) -> Result<Option<Lines>> {
        let open = || {
            let mut lines = Lines::open(&self.path, close.start)?;
            lines.next()?;
            anyhow::Ok(lines)
        };
        let mut lines = open()?;
        let mut reader = self.reader.clone();
        let mut prompts = 0;
        while prompts < ENOUGH_PROMPTS
            && lines.offset < close.end
            && let Some(line) = lines.next()?
        {
            if reader.may_hold_prompt(line.bytes) {
                let steps = reader.line(line.bytes).unwrap_or_default();
                prompts += steps.iter().filter(|step| matches!(step, Step::Prompt { .. })).count();
            }
        }
        let leapt = (prompts >= ENOUGH_PROMPTS).then(open).transpose()?;
        self.ledger.has_uncounted_prompts |= leapt.is_some();
        Ok(leapt)
    }

    fn take(&mut self, step: Step, forks: u8, sieve: &mut Sieve, at_stop: &mut dyn FnMut(&Ledger)) {
        let step = sieve.pass(step, self.offset);
        match step {
            Step::Time(time) => self.apply_subagents(Some(time), sieve),
            // With no times to go by, a subagent's steps come before its report.
            Step::Result { ref id, .. } if self.ledger.is_undated_subagent(id) => self.apply_subagents(None, sieve),
            _ if self.ledger.stops_before(&step) => at_stop(&self.ledger),
            _ => {}
        }
        self.apply(step, forks);
    }

    fn note_damage(&mut self, cause: String) {
        self.damaged += 1;
        self.first_damage.get_or_insert((self.lines + 1, cause));
        self.ledger.apply(Step::Gap);
    }
}

fn outlasts_skimming(step: &Step) -> bool {
    let is_request = matches!(
        step,
        Step::Prompt { .. } | Step::Expansion { .. } | Step::Plan(_) | Step::Planning(_) | Step::Loaded { .. }
    );
    is_request || matches!(step, Step::Opened { .. } | Step::Time(_) | Step::Moved(_) | Step::Continues { .. })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    const SAMPLES: [&str; 7] = [
        "stops/039.jsonl",
        "hosts/claude/transcripts/user-turns.jsonl",
        "hosts/codex/rollouts/false-done.jsonl",
        "hosts/pi/blocked-branched-compacted.jsonl",
        "hosts/cursor/transcript.jsonl",
        "hosts/copilot/false-done.jsonl",
        "hosts/gemini/blocked.jsonl",
    ];

    fn sample(index: usize) -> Vec<u8> {
        std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(SAMPLES[index])).unwrap()
    }

    /// Reads the file as it grows to each of `lengths`, saving and loading the follower in between.
    fn ledger_after(bytes: &[u8], lengths: &[usize]) -> String {
        let [file, saved] = [(); 2].map(|()| tempfile::NamedTempFile::new().unwrap());
        let mut follower = Follower::new(file.path(), Reader::default());
        for length in lengths {
            std::fs::write(file.path(), &bytes[..*length]).unwrap();
            follower.read(CLOSE_READING, |ledger| drop(crate::claims::leads(ledger))).unwrap();
            follower.save(saved.path()).unwrap();
            follower = Follower::load(saved.path()).unwrap();
        }
        format!("{:?} {}", crate::claims::leads(&follower.ledger), serde_json::to_string(&follower.ledger).unwrap())
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn reading_in_pieces_equals_reading_at_once(index in 0..SAMPLES.len(), cuts in prop::collection::vec(any::<prop::sample::Index>(), 1..6)) {
            let bytes = sample(index);
            let mut lengths: Vec<_> = cuts.iter().map(|cut| cut.index(bytes.len())).chain([bytes.len()]).collect();
            lengths.sort_unstable();
            prop_assert_eq!(ledger_after(&bytes, &lengths), ledger_after(&bytes, &[bytes.len()]));
        }

        #[test]
        fn any_corruption_reads_without_a_panic(index in 0..SAMPLES.len(), hits in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..40)) {
            let mut bytes = sample(index);
            for (place, byte) in hits {
                let at = place.index(bytes.len());
                bytes[at] = byte;
            }
            prop_assert!(ledger_after(&bytes, &[bytes.len()]).contains("entries"));
        }
    }
}
