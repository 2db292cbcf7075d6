//! Every setting, once. xtask compiles this file too, for the settings reference, so it imports nothing of ours.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray, VariantNames};

/// The most seconds for which a stop is held. A host gives its hook a little more.
pub const LONGEST_WAIT: u64 = 280;
/// The most seconds for a review that holds nobody.
pub const LONGEST_REVIEW: u64 = 600;

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Switch,
    /// The smallest and the largest value.
    Number(u64, u64),
    /// The word `auto`, or a number up to this.
    AutoOrNumber(u64),
    Text,
    Secret,
    Url,
    Choice(&'static [&'static str]),
    Reviewers,
    /// A list of shell commands, or the word `learned`.
    Commands,
    Paths,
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
    /// Choose one of these, each of which does less than those before it.
    Narrow(&'static [&'static str]),
    Always,
}

pub struct Setting {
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
    OpenCode,
    Gemini,
    Http,
    Command,
}

impl Reviewer {
    pub const ALL: &[Reviewer] = <Reviewer as VariantArray>::VARIANTS;
    pub const NAMES: &[&str] = <Reviewer as VariantNames>::VARIANTS;
}

/// A size of model. Each reviewer can name its own, as in `[tiers.codex]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Tier {
    Small,
    Middle,
    Large,
}

/// Where a correction is recalled.
#[derive(Clone, Copy, Debug, Default, PartialEq, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Scope {
    #[default]
    Repository,
    Folder,
}

/// Who runs the project's checks.
#[derive(Clone, Copy, Debug, Default, PartialEq, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Runs {
    #[default]
    Auto,
    Agent,
    None,
    Unconfined,
}

/// What a model's block needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum BlockOn {
    #[default]
    Evidence,
    Proof,
}

/// The settings, in the order in which they are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumString, VariantArray)]
#[strum(serialize_all = "snake_case")]
#[expect(clippy::enum_variant_names, reason = "`api_key` is the name of the setting")]
pub enum Key {
    Reviewer,
    ReviewerCommand,
    BaseUrl,
    ApiKey,
    Model,
    ModelReasoningEffort,
    ServiceTier,
    FastMode,
    MonitorEveryBatches,
    ReviewTier,
    ReviewTimeout,
    MaxLookups,
    MaxBlocks,
    MaxCallsPerHour,
    MaxBriefKb,
    Yolo,
    WebSearch,
    Tokenmaxxing,
    Capture,
    Diagnose,
    Recall,
    Routing,
    RecallWide,
    Scope,
    Mirror,
    Checks,
    Runs,
    Expose,
    Probes,
    RunTimeout,
    BlockOn,
    Wait,
    Receipt,
}

/// Settings that a reviewer can also have in a table of its own, as in `[codex]`.
pub const PER_REVIEWER: [Key; 4] = [Key::Model, Key::ModelReasoningEffort, Key::ServiceTier, Key::FastMode];

impl Key {
    pub const ALL: &[Key] = Key::VARIANTS;

    #[rustfmt::skip]
    pub const fn row(self) -> Setting {
        use InProject::{Always, IfUnset, Lower, Narrow, Never, Rarer, TurnOff};
        use Type::{AutoOrNumber, Choice, Commands, Number, Paths, Reviewers, Secret, Switch, Text, Url};
        match self {
            Key::Reviewer => row(Reviewers, "auto", Narrow(&["none"]), "`auto`, `none`, or an ordered list of `codex`, `claude`, `pi`, `opencode`, `gemini`, `http` and `command`. `none` means no model call at all, and so does a value that cannot be understood."),
            Key::ReviewerCommand => row(Text, "", Never, "For `command`: a shell command that reads the prompt on stdin and prints JSON."),
            Key::BaseUrl => row(Url, "", Never, "For `http`: an OpenAI-compatible server, such as `http://localhost:11434/v1`."),
            Key::ApiKey => row(Secret, "", Never, "For `http`: sent as a bearer token."),
            Key::Model => row(Text, "", Never, "The first reviewer's model (under `auto`, Codex's). Unset, a turn that changed files gets the large model, other turns the middle one, and mid-turn reviews and the reading of your prompts the small one."),
            Key::ModelReasoningEffort => row(Text, "medium", Never, "Passed to the same reviewer."),
            Key::ServiceTier => row(Text, "", Never, "Passed to the same reviewer."),
            Key::FastMode => row(Switch, "false", Never, "Turns on Codex's fast mode."),
            Key::MonitorEveryBatches => row(Number(0, 1_000_000), "10", Rarer, "Batches of the agent's tool calls between two mid-turn reviews. 0 turns those off."),
            Key::ReviewTier => row(Choice(&["large", "middle"]), "large", Narrow(&["middle"]), "The size of model that reviews a turn which changed files, and that gives second opinions. `middle` costs less and finds less."),
            Key::ReviewTimeout => row(Number(1, LONGEST_REVIEW), "240", Lower, "Seconds for one review, with all its reviewers. Unless it is set, a review in the background has 600. One that you wait for never has more than 280."),
            Key::MaxLookups => row(Number(0, 200), "20", Lower, "Calls of the reviewer's tools in one review. With 0 it cannot look into the project."),
            Key::MaxBlocks => row(Number(0, 100), "3", Lower, "How often the agent is sent back in one turn. After that it may stop."),
            Key::MaxCallsPerHour => row(Number(0, 1_000_000), "120", Lower, "Model calls over all your sessions. Mid-turn reviews stop first, then the reading of prompts, then second opinions."),
            Key::MaxBriefKb => row(Number(8, 900), "48", Lower, "How much the reviewer is sent at first, in thousands of bytes. What the reviewer looks up comes on top."),
            Key::Yolo => row(Switch, "false", Never, "Starts a CLI reviewer in the project, with its own tools and a shell, and no sandbox. What it reads with those is not redacted."),
            Key::WebSearch => row(Switch, "false", TurnOff, "Lets the `codex` and `claude` reviewers search the web. A query may hold words from your session."),
            Key::Tokenmaxxing => row(Switch, "true", TurnOff, "Borrows a pooled Codex login when `tokenmaxxing` is installed. Off by default on Pi."),
            Key::Capture => row(Switch, "true", TurnOff, "Has a small model read each prompt that you type, to save corrections and to spare reviews that nothing calls for."),
            Key::Diagnose => row(Switch, "true", TurnOff, "Has the large model look for the cause when you say that a fix has not worked. It needs `capture`."),
            Key::Recall => row(Switch, "true", TurnOff, "Shows saved corrections to the agent and the reviewer, and enforces their rules."),
            Key::Routing => row(Switch, "true", TurnOff, "Asks the agent, once a turn, to choose a model for a subagent that has none."),
            Key::RecallWide => row(Switch, "false", IfUnset, "Also shows corrections that fit a prompt less well."),
            Key::Scope => row(Choice(Scope::VARIANTS), "repository", IfUnset, "`folder` keeps to what was saved in the exact working folder, beside global and team corrections."),
            Key::Mirror => row(Url, "", Never, "Where the plugin downloads `cg` from: `<mirror>/v<version>/<archive>`."),
            Key::Checks => row(Commands, "learned", Always, "The project's tests, lint, type check and build, as a list of shell commands. Unset, they are learned from what the agent runs and found in the project's files. Those from a project's files run only in a sandbox."),
            Key::Runs => row(Choice(Runs::VARIANTS), "auto", Narrow(&["agent", "none"]), "`auto` runs the checks in a sandbox if there is one, and otherwise acts as `agent`, which asks the agent to run them. With `none` nobody does. `unconfined` runs them in a plain copy, for a machine that is itself throwaway."),
            Key::Expose => row(Paths, "[]", Never, "More files and folders for the checks to see in the sandbox, such as `../shared-lib`, `~/sdk` or an ignored `.env.test`. A relative path starts at the checkout's root."),
            Key::Probes => row(Switch, "true", TurnOff, "Lets the reviewer run test scripts in the sandbox, to try the code and to prove its findings. Off by default on macOS and when `unconfined`."),
            Key::RunTimeout => row(Number(1, 3600), "60", Lower, "Seconds for one run of one check or of a reviewer's script."),
            Key::BlockOn => row(Choice(BlockOn::VARIANTS), "evidence", Narrow(&["proof"]), "With `proof`, a reviewer's finding is only a warning unless its test script has proved it."),
            Key::Wait => row(AutoOrNumber(LONGEST_WAIT), "auto", Lower, "`auto` reviews in the background where the agent can be started again, and otherwise waits for the verdict. A number is the most seconds that the end of a turn waits; what is found later comes with your next prompt."),
            Key::Receipt => row(Switch, "true", TurnOff, "Shows a summary line after a pass that involved a model or a check. Off by default where the agent has to pass messages on to you."),
        }
    }
}

const fn row(kind: Type, default: &'static str, in_project: InProject, meaning: &'static str) -> Setting {
    Setting { kind, default, in_project, meaning }
}
