//! Stops, prompts, Esc, killed workers and verdicts in any order, held against what the agent really heard.

use super::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// So low that random moves often reach it.
const MAX_BLOCKS: usize = 1;

#[derive(Clone, Copy, Debug)]
enum Move {
    Prompt,
    /// The agent adds a line, which a later review may find at fault.
    Edit,
    Stop,
    Esc,
    KillWorker,
    /// The user takes the newest line out again.
    Mend,
    /// With `is_awaited` false, the next move races the worker.
    Verdict {
        severity: Option<&'static str>,
        is_awaited: bool,
    },
}

fn moves() -> impl Strategy<Value = Move> {
    let severities = [Some("block"), Some("block"), Some("block"), Some("nudge"), None];
    (0..20, prop::sample::select(severities.to_vec()), any::<bool>()).prop_map(
        |(kind, severity, is_awaited)| match kind {
            0..3 => Move::Prompt,
            3..5 => Move::Edit,
            5..11 => Move::Stop,
            11 => Move::Esc,
            12 => Move::KillWorker,
            13 => Move::Mend,
            _ => Move::Verdict { severity, is_awaited },
        },
    )
}

struct Game<'a> {
    terminal: Terminal<'a>,
    wakes: bool,
    is_working: bool,
    has_stopped: bool,
    /// The blocks of each turn.
    blocks: Vec<usize>,
    /// All that the agent has been told.
    heard: String,
    lines: usize,
    /// The lines that a review has found at fault, and those that were gone by then.
    found: Vec<usize>,
    found_when_gone: Vec<usize>,
    /// The review that waits for its verdict, with the newest line that it saw.
    open: Option<(usize, usize)>,
    /// The newest line that a passing review saw.
    passed: Option<usize>,
}

fn line(number: usize) -> String {
    format!("guess_{number}_here = 1")
}

fn correction(number: usize) -> String {
    format!("Mend guess {number}.")
}

impl Game<'_> {
    fn play(&mut self, step: Move) {
        let world = self.terminal.agent.world;
        match step {
            Move::Prompt => self.prompt(),
            Move::Edit => self.edit(),
            Move::Stop => self.stop(),
            Move::Esc if self.is_working => {
                self.terminal.agent.interrupt();
                (self.is_working, self.has_stopped) = (false, false);
            }
            Move::KillWorker => {
                kill_workers(world);
                self.open = None;
            }
            Move::Mend => drop(world.sh(&format!("sed -i '/{}/d' cart.py", line(self.lines)))),
            Move::Verdict { severity, is_awaited } => self.verdict(severity, is_awaited),
            Move::Esc => {}
        }
        self.take(self.terminal.take_wakes());
        let status = self.terminal.status();
        assert!(!status.contains('✓') || self.passed == Some(self.lines), "a false tick: {status}");
    }

    fn prompt(&mut self) {
        self.heard += context(&self.terminal.prompt(&format!("Go on with part {}.", self.blocks.len())));
        self.blocks.push(0);
        (self.is_working, self.has_stopped) = (true, false);
    }

    fn edit(&mut self) {
        if !self.is_working {
            self.prompt();
        }
        self.lines += 1;
        self.heard += context(&self.terminal.agent.sh(&format!("echo '{}' >> cart.py", line(self.lines))));
    }

    /// Every stop has a new line, so each finding is a new one.
    fn stop(&mut self) {
        self.edit();
        self.take(self.terminal.take_wakes());
        let next = asked(self.terminal.agent.world).len() + 1;
        let reply = self.terminal.stop(&format!("Done up to {}.", self.lines));
        self.has_stopped = true;
        if let Some(reason) = reply["reason"].as_str() {
            self.heard += reason;
            *self.blocks.last_mut().unwrap() += 1;
        } else {
            self.terminal.await_review(next);
            (self.is_working, self.open) = (false, Some((next, self.lines)));
            let world = self.terminal.agent.world;
            eventually("one review is left", || (processes(world, "__guard").len() == 1).then_some(()));
        }
    }

    fn verdict(&mut self, severity: Option<&str>, is_awaited: bool) {
        let Some((review, number)) = self.open.take() else { return };
        let is_there = self.terminal.agent.world.sh("cat cart.py").contains(&line(number));
        match severity {
            Some(_) if is_there => self.found.push(number),
            Some(_) => self.found_when_gone.push(number),
            None => self.passed = Some(number),
        }
        let verdict = severity.map(|severity| finding(severity, &correction(number), &line(number), None));
        self.terminal.give(review, verdict.as_deref().unwrap_or(PASS));
        if is_awaited {
            let is_idle = self.has_stopped && !self.is_working;
            let must_wake = self.wakes && is_idle && is_there && severity == Some("block");
            let has_block_left = *self.blocks.last().unwrap() < MAX_BLOCKS;
            self.take(self.terminal.settle());
            assert!(!(must_wake && has_block_left) || self.heard.contains(&correction(number)), "no wake for {number}");
        }
    }

    fn take(&mut self, wakes: Vec<(String, String)>) {
        for (reason, _) in wakes {
            self.heard += &reason;
            // One that is seen before this turn has had a stop was sent just before its prompt.
            let turn = self.blocks.len() - 1 - usize::from(!self.has_stopped);
            self.blocks[turn] += 1;
            self.is_working = true;
        }
    }

    fn check_the_end(&mut self) {
        let world = self.terminal.agent.world;
        self.verdict(None, false);
        self.take(self.terminal.settle());
        self.prompt();
        world.settle();
        assert!(self.blocks.iter().all(|blocks| *blocks <= MAX_BLOCKS), "{:?}", self.blocks);
        eventually("no process is left", || {
            ["__worker", "__guard", "hook"].iter().all(|role| processes(world, role).is_empty()).then_some(())
        });
        let reviews = log(world);
        assert_eq!(reviews.len(), asked(world).len(), "each review has one entry: {reviews:#?}");
        let entries = Vec::from_iter(reviews.iter().flat_map(|review| review["findings"].as_array().unwrap()));
        let mut cut_short =
            notes(world).iter().filter(|note| note.contains("newer review") || note.contains("cut short")).count();
        for number in self.found.iter().chain(&self.found_when_gone) {
            let fates = entries.iter().filter(|entry| entry["correction"] == correction(*number));
            let fates = Vec::from_iter(fates.map(|entry| entry["fate"].as_str().unwrap()));
            match (self.heard.matches(&correction(*number)).count(), &fates[..]) {
                (1, ["delivered"]) => assert!(self.found.contains(number), "{number} was sent though it was gone"),
                (0, ["held back: stale"]) => {
                    assert!(!world.sh("cat cart.py").contains(&line(*number)), "{number} still holds")
                }
                (0, []) => {
                    cut_short = cut_short.checked_sub(1).expect("a finding was lost with no entry that says why")
                }
                other => panic!("finding {number}: {other:?}\n{reviews:#?}"),
            }
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, max_shrink_iters: 20, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn each_finding_comes_once_or_has_a_reason(steps in prop::collection::vec(moves(), 10..30), wakes in prop::bool::weighted(0.8)) {
        let world = attended();
        world.config(&format!("max_blocks = {MAX_BLOCKS}\nmonitor_every_batches = 0\nwait = '{}'", if wakes { "auto" } else { "0" }));
        world.sh("echo 'total = 0' > cart.py && git add . && git commit -qm cart");
        let mut game = Game {
            terminal: Terminal::open(&world, "one"),
            wakes,
            is_working: true,
            has_stopped: false,
            blocks: vec![0],
            heard: String::new(),
            lines: 0,
            found: Vec::new(),
            found_when_gone: Vec::new(),
            open: None,
            passed: None,
        };
        steps.iter().for_each(|step| game.play(*step));
        game.check_the_end();
    }
}
