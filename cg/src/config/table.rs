//! Every setting, once. xtask compiles this file too, for the settings reference, so it imports nothing of ours.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray, VariantNames};

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Switch,
    /// The smallest and the largest value.
    Number(u64, u64),
    Text,
    Secret,
    Url,
    Choice(&'static [&'static str]),
    Reviewers,
}

/// What a project's file, which came with a clone, may do to a setting.
#[derive(Clone, Copy, PartialEq)]
pub enum InProject {
    Never,
    TurnOff,
    Lower,
    /// Raise an interval, or set it to 0 for never.
    Rarer,
    /// Choose it, unless the user has.
    IfUnset,
}

pub struct Setting {
    pub name: &'static str,
    pub kind: Type,
    pub default: &'static str,
    pub in_project: InProject,
    pub meaning: &'static str,
}

/// A way to reach a model. `auto` prefers them in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[derive(Display, EnumString, IntoStaticStr, VariantArray, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Reviewer {
    Codex,
    Claude,
    Pi,
    Http,
    Command,
}

impl Reviewer {
    pub const ALL: &[Reviewer] = <Reviewer as VariantArray>::VARIANTS;
    pub const NAMES: &[&str] = <Reviewer as VariantNames>::VARIANTS;
}

/// Settings that a reviewer can also have in a table of its own, as in `[codex]`.
pub const PER_REVIEWER: [&str; 4] = ["model", "model_reasoning_effort", "service_tier", "fast_mode"];
pub const TIERS: [&str; 3] = ["small", "middle", "large"];

const fn row(
    name: &'static str,
    kind: Type,
    default: &'static str,
    in_project: InProject,
    meaning: &'static str,
) -> Setting {
    Setting { name, kind, default, in_project, meaning }
}

use InProject::{IfUnset, Lower, Never, Rarer, TurnOff};
use Type::{Choice, Number, Reviewers, Secret, Switch, Text, Url};

#[rustfmt::skip]
pub const SETTINGS: &[Setting] = &[
    row("reviewer", Reviewers, "auto", Never, "`auto`, `none`, or an ordered list of `codex`, `claude`, `pi`, `http` and `command`. `none` means no model call at all."),
    row("reviewer_command", Text, "", Never, "For `command`: a shell command that reads the prompt on stdin and prints JSON."),
    row("base_url", Url, "", Never, "For `http`: an OpenAI-compatible server, such as `http://localhost:11434/v1`."),
    row("api_key", Secret, "", Never, "For `http`: sent as a bearer token."),
    row("model", Text, "", Never, "The first reviewer's model (under `auto`, Codex's). Unset, the stop check uses the middle tier, and the monitor and capture the small one."),
    row("model_reasoning_effort", Text, "medium", Never, "Passed to the same reviewer."),
    row("service_tier", Text, "", Never, "Passed to the same reviewer."),
    row("fast_mode", Switch, "false", Never, "Turns on Codex's fast mode."),
    row("monitor_every_batches", Number(0, 1_000_000), "10", Rarer, "Tool batches between two looks by the monitor. 0 turns it off."),
    row("review_timeout", Number(1, 280), "120", Lower, "Seconds for the whole chain of reviewers."),
    row("max_blocks", Number(0, 100), "3", Lower, "Blocks in one user turn, after which the agent may stop."),
    row("max_calls_per_hour", Number(0, 1_000_000), "120", Lower, "Model calls by hooks, over all sessions. The monitor gives way first, then capture."),
    row("max_brief_kb", Number(8, 900), "48", Lower, "The most that one review sends, in thousands of bytes, instructions included."),
    row("yolo", Switch, "false", Never, "Drops the reviewer's read-only sandbox."),
    row("tokenmaxxing", Switch, "true", TurnOff, "Borrows a pooled Codex login when `tokenmaxxing` is installed. Off by default on Pi."),
    row("capture", Switch, "true", TurnOff, "Saves the corrections that you type."),
    row("recall", Switch, "true", TurnOff, "Shows saved corrections to the agent and the reviewer."),
    row("routing", Switch, "true", TurnOff, "Sends a helper call that names no model back once."),
    row("recall_wide", Switch, "false", IfUnset, "A lower bar for showing a correction."),
    row("scope", Choice(&["repository", "folder"]), "repository", IfUnset, "`folder` recalls only what was saved in the exact working folder."),
    row("mirror", Url, "", Never, "Where the launcher downloads releases: `<mirror>/v<version>/<archive>`."),
];
