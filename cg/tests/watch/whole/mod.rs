//! Whole replies, briefs and screens, held to snapshots. After a change that is meant, run the tests with
//! `INSTA_UPDATE=always` and read the diff.

mod briefs;
mod replies;
mod screens;
mod wording;

use crate::support::{self, World};

/// What differs from run to run, and what stands for it.
const MASKS: [(&str, &str); 8] = [
    (r#""evidence":"[0-9a-f]{16}""#, r#""evidence":"[id]""#),
    (r"\d{4}-\d\d-\d\d \d\d:\d\d", "[time]"),
    (r"\b\d\d? [A-Z][a-z]+ \d{4}\b", "[date]"),
    (r"\b\d{4}-\d\d-\d\d\b", "[date]"),
    (r"\b1[7-9]\d{8}\b", "[seconds]"),
    (r#""millis":\d+"#, r#""millis":[n]"#),
    (r"\b\d+(\.\d)? (s|min)\b", "[span]"),
    (r"cg \d+\.\d+\.\d+", "cg [version]"),
];

#[track_caller]
fn assert_snapshot(world: &World, name: &str, text: &str) {
    let scratch = world.home.parent().unwrap().to_str().unwrap();
    let program = std::fs::canonicalize(support::CG).unwrap();
    let program = program.to_str().unwrap();
    let text = text
        .replace(shlex::try_quote(program).unwrap().as_ref(), "[cg]")
        .replace(program, "[cg]")
        .replace(support::repository().to_str().unwrap(), "[checkout]")
        .replace(scratch, "[tmp]");
    insta::with_settings!({filters => MASKS.to_vec(), prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name, text);
    });
}
