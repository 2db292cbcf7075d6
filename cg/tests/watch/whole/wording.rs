//! The words that only the code knows stay off the screen.

use crate::support::{self, World};

/// They are in `docs/architecture.md`, and mean nothing to a user.
const INNER_WORDS: &[&str] = &[
    "breaker", "brief", "capture", "judge", "judged", "launcher", "ledger", "monitor", "nudge", "nudged", "payload",
    "prelude", "probe", "probes", "receipt", "stage", "worker", "unverified_assumption", "missed_requirement",
    "integration_error", "wrong_file", "no_reviews",
];

/// Outside backticks, flags, paths and JSON, where they are the names of settings and values.
fn inner_words(screen: &str) -> Vec<String> {
    let prose = screen.lines().filter(|line| !line.starts_with('{')).flat_map(|line| line.split('`').step_by(2));
    let words = prose.flat_map(str::split_whitespace).filter(|word| !word.starts_with('-') && !word.contains('/'));
    let words = words.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase());
    words.filter(|word| INNER_WORDS.contains(&word.as_str())).collect()
}

#[test]
fn no_help_has_one() {
    let world = World::new();
    let top = world.cg(&["--help"]).ok().out;
    let listed =
        top.lines().skip_while(|line| *line != "Commands:").skip(1).map_while(|line| line.split_whitespace().next());
    let commands = Vec::from_iter(listed.filter(|command| *command != "help"));
    assert!(commands.len() > 20 && inner_words(&top).is_empty(), "{top}");
    for command in commands {
        assert_eq!(inner_words(&world.cg(&[command, "--help"]).ok().out), [""; 0], "cg {command} --help");
    }
}

#[test]
fn no_screen_has_one() {
    let folder = support::repository().join("cg/tests/watch/whole/snapshots");
    let is_screen = |file: &std::path::PathBuf| file.file_name().unwrap().to_str().unwrap().starts_with("screens");
    let screens = Vec::from_iter(support::files(&folder).into_iter().filter(is_screen));
    assert!(!screens.is_empty());
    for file in screens {
        let text = std::fs::read_to_string(&file).unwrap();
        // `cg config` lists the settings by their names.
        for screen in text.split("\n$ ").filter(|screen| !screen.starts_with("cg config")) {
            assert_eq!(inner_words(screen), [""; 0], "{screen}");
        }
    }
}
