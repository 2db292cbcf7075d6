//! The user's edits, the agent's edits and git operations in any order: the agent's diff is exactly its changes.

use crate::agent::*;
use crate::support::{self, World};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::collections::BTreeSet;

const FILES: usize = 3;
const LINES: usize = 8;

/// Each names a file and a line in it.
#[derive(Clone, Copy, Debug)]
enum Move {
    AgentInserts(usize, usize),
    AgentInsertsByShell(usize, usize),
    AgentDeletesByShell(usize, usize),
    AgentCommits,
    AgentPulls {
        rebases: bool,
        file: usize,
    },
    AgentSwitchesAndReturns,
    AgentStashesAndPops,
    UserInsertsBetweenTurns(usize, usize),
    UserDeletesBetweenTurns(usize, usize),
    UserCommitsBetweenTurns,
    UserPullsBetweenTurns(usize),
    /// A command of the agent's may have written to any file before that, so these two go to a file of the user's.
    UserAppendsAfterEsc,
    UserAppendsWhileAgentThinks,
}

fn moves() -> impl Strategy<Value = Move> {
    (0..15, 0..FILES, 0..LINES).prop_map(|(kind, file, line)| match kind {
        0 | 1 => Move::AgentInserts(file, line),
        2 | 3 => Move::AgentInsertsByShell(file, line),
        4 => Move::AgentDeletesByShell(file, line),
        5 => Move::AgentCommits,
        6 => Move::AgentPulls { rebases: line % 2 == 0, file },
        7 => Move::AgentSwitchesAndReturns,
        8 => Move::AgentStashesAndPops,
        9 => Move::UserInsertsBetweenTurns(file, line),
        10 => Move::UserDeletesBetweenTurns(file, line),
        11 => Move::UserCommitsBetweenTurns,
        12 => Move::UserPullsBetweenTurns(file),
        13 => Move::UserAppendsAfterEsc,
        _ => Move::UserAppendsWhileAgentThinks,
    })
}

struct Game<'a> {
    agent: Agent<'a>,
    /// The changed lines of the agent's diff, with their markers.
    expected: BTreeSet<String>,
    deleted: BTreeSet<(usize, usize)>,
}

impl Game<'_> {
    fn play(&mut self, number: usize, step: Move) {
        let agent = &self.agent;
        let own = format!("agent_{number}");
        let rewrite =
            |file: usize, script: String| format!("sed '{script}' f{file}.py > t && cat t > f{file}.py && rm t");
        let insert = |file, line, text: &str| rewrite(file, format!("s/^anchor_{file}_{line}$/&\\\n{text}/"));
        let delete = |file, line| rewrite(file, format!("/^base_{file}_{line}$/d"));
        let commit = "git add f*.py && git commit -q --allow-empty -m work";
        let upstream = |file| format!("cd ../remote && echo upstream_{number} >> f{file}.py && git commit -qam up");
        let between = |command: &str| {
            agent.between_turns(command);
            agent.prompt("Go on.");
        };
        match step {
            Move::AgentInserts(file, line) => drop(agent.edit(
                &format!("f{file}.py"),
                &format!("anchor_{file}_{line}\n"),
                &format!("anchor_{file}_{line}\n{own}\n"),
            )),
            Move::AgentInsertsByShell(file, line) => drop(agent.sh(&insert(file, line, &own))),
            Move::AgentDeletesByShell(file, line) => {
                agent.sh(&delete(file, line));
                self.expected.extend(self.deleted.insert((file, line)).then(|| format!("-base_{file}_{line}")));
            }
            Move::AgentCommits => drop(agent.sh(commit)),
            Move::AgentPulls { rebases, file } => {
                agent.world.sh(&upstream(file));
                agent.sh(&format!("{commit} && git pull -q --no-edit --rebase={rebases} ../remote main"));
            }
            Move::AgentSwitchesAndReturns => {
                drop(agent.sh(&format!("{commit} && git checkout -q first && git checkout -q main")))
            }
            Move::AgentStashesAndPops => drop(agent.sh("git stash -q && { git stash pop -q || true; }")),
            Move::UserInsertsBetweenTurns(file, line) => between(&insert(file, line, &format!("user_{number}"))),
            Move::UserDeletesBetweenTurns(file, line) => {
                between(&delete(file, line));
                self.deleted.insert((file, line));
            }
            Move::UserCommitsBetweenTurns => between(commit),
            Move::UserPullsBetweenTurns(file) => between(&format!(
                "({}) && {commit} && git pull -q --no-edit --no-rebase ../remote main",
                upstream(file)
            )),
            Move::UserAppendsAfterEsc => {
                agent.interrupt();
                agent.meanwhile(&format!("echo user_{number} >> users.py"));
                agent.prompt("Go on.");
            }
            Move::UserAppendsWhileAgentThinks => agent.meanwhile(&format!("echo user_{number} >> users.py")),
        }
        self.expected
            .extend(matches!(step, Move::AgentInserts(..) | Move::AgentInsertsByShell(..)).then(|| format!("+{own}")));
    }
}

fn shop() -> World {
    let world = World::new();
    for file in 0..FILES {
        let lines: String = (0..LINES).map(|line| format!("anchor_{file}_{line}\nbase_{file}_{line}\n")).collect();
        support::write(&world.project.join(format!("f{file}.py")), lines + "end_1\nend_2\n");
    }
    world.sh("git add . && git commit -qm files && git branch first && git clone -q . ../remote");
    world
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, max_shrink_iters: 30, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_agents_diff_is_exactly_its_changes(steps in prop::collection::vec(moves(), 4..14)) {
        let world = shop();
        let mut game = Game { agent: Agent::dated(&world, "one"), expected: BTreeSet::new(), deleted: BTreeSet::new() };
        steps.iter().enumerate().for_each(|(number, step)| game.play(number, *step));
        let brief = game.agent.brief();
        let diff = section(&brief, "diff");
        let changed = diff.lines().filter_map(|line| line.strip_prefix("  ")).filter(|line| line.starts_with(['+', '-']));
        prop_assert_eq!(changed.map(str::to_owned).collect::<BTreeSet<_>>(), game.expected, "{}", diff);
        prop_assert!(!diff.contains("author unknown"), "{}", diff);
    }
}

#[test]
fn in_a_long_session_old_changes_are_folded_and_keep_their_authors() {
    let world = shop();
    let mut game = Game { agent: Agent::dated(&world, "one"), expected: BTreeSet::new(), deleted: BTreeSet::new() };
    let record = || support::files(&world.data()).into_iter().find(|path| path.ends_with("record")).unwrap();
    let mut sizes = Vec::new();
    for number in 0..120 {
        let (file, line) = (number % FILES, number % LINES);
        let step = match number {
            10 | 11 | 25 => Move::UserInsertsBetweenTurns(file, line),
            12 => Move::AgentDeletesByShell(file, line),
            _ if number % 2 == 0 => Move::AgentInserts(file, line),
            _ => Move::AgentInsertsByShell(file, line),
        };
        game.play(number, step);
        game.agent.stop("Done.");
        game.agent.prompt(&format!("Go on with {number}."));
        sizes.push(record().metadata().unwrap().len());
    }
    let brief = game.agent.brief();
    let changed = section(&brief, "diff").lines().filter_map(|line| line.strip_prefix("  "));
    assert_eq!(
        BTreeSet::from_iter(changed.filter(|line| line.starts_with(['+', '-'])).map(str::to_owned)),
        game.expected
    );
    assert!((sizes[119] - sizes[89]) * 3 < sizes[39] - sizes[9], "{sizes:?}");
}
