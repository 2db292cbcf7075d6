//! How much of the suite a command runs.

use super::invocation::{Args, NAME_FLAGS};
use super::tools::Tool;
use crate::text;
use serde::{Deserialize, Serialize};

/// Operands that narrow nothing.
const EVERYTHING: &[&str] = &[
    "run", "discover", "watch", "*", ".", "./", "./...", "...", "src", "src/", "test", "test/", "tests", "tests/",
    "spec", "spec/",
];
/// How an argument that leaves tests out starts.
const LEAVING_OUT: &[&str] = &["--skip", "--deselect", "-skip", "not "];
/// Long flags after which a plain word still tells what runs.
const BEFORE_PLACE: &[&str] = &["--", "--lib", "--package", "--test", "--bin", "--workspace", "--release"];
const PACKAGE_FLAGS: &[&str] = &["-p", "--package", "--test", "--bin"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Scope {
    #[default]
    Whole,
    /// With the argument that leaves some out.
    AllBut(String),
    /// Some files or packages.
    Places(String),
    /// Tests picked by name.
    Names(String),
}

impl Scope {
    pub(super) fn of(tool: Option<&Tool>, args: Args) -> Scope {
        if let Some(names) = name_filter(tool, args) {
            return Scope::Names(names.to_owned());
        }
        if let Some(left_out) = args.iter().find(|arg| text::starts_with_any(arg, LEAVING_OUT)) {
            return Scope::AllBut(left_out.to_owned());
        }
        let picked = places(args).join(" ");
        let is_bare_name = tool.is_some_and(|tool| tool.operands_are_names) && !args.has(PACKAGE_FLAGS);
        let is_dotted_name = picked.rsplit_once('.').is_some_and(|(_, last)| last.starts_with("test_"));
        if picked.is_empty() {
            Scope::Whole
        } else if is_bare_name || is_dotted_name || picked.contains("::") {
            Scope::Names(picked)
        } else {
            Scope::Places(picked)
        }
    }
}

fn name_filter<'a>(tool: Option<&Tool>, args: Args<'a>) -> Option<&'a str> {
    let picks =
        |flag: &str| NAME_FLAGS.contains(&flag) && !tool.is_some_and(|tool| tool.not_name_flags.contains(&flag));
    let is_names = |value: &&str| !value.starts_with("not ") && !value.ends_with('/');
    args.iter().enumerate().find_map(|(at, arg)| match arg.split_once('=') {
        Some((flag, value)) => picks(flag).then_some(value),
        None if picks(arg) => args.0.get(at + 1).map(String::as_str).filter(is_names),
        None => None,
    })
}

fn places(args: Args<'_>) -> Vec<&str> {
    let takes_value = |flag: &str| flag.starts_with("--") && !BEFORE_PLACE.contains(&flag);
    // A plain word after a long flag is more likely its value than a place.
    let is_value = |word: &str| {
        !word.contains(['/', '.', ':']) && args.0.windows(2).any(|pair| pair[1] == word && takes_value(&pair[0]))
    };
    let is_everything = |word: &str| {
        EVERYTHING.contains(&word.replace('\\', "/").trim_start_matches("./")) || EVERYTHING.contains(&word)
    };
    args.operands().into_iter().filter(|word| !is_everything(word) && !is_value(word)).collect()
}
