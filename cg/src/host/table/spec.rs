//! What a host's row must say. No field has a default, so the compiler lists what a new host needs.

use super::Hook;
use crate::config::table::Reviewer;
use serde_json::Value;

pub struct Spec {
    /// As in `cg hook <name>`.
    pub name: &'static str,
    pub title: &'static str,
    pub hooks: &'static [Hook],
    pub hook_file: HookFile,
    /// The key of the session's id in a payload. The launcher looks for it while there is no binary.
    pub session_key: &'static str,
    pub replies: Replies,
    pub waking: Waking,
    pub home: Folder,
    pub chats: Chats,
    pub instructions: Instructions,
    pub variables: Variables,
    pub install: Install,
    /// Whether it skips hooks until the user has trusted them, and how to find out.
    pub trust: Option<TrustQuery>,
    /// The reviewer that is this host's own program. Its models are those that subagents can be given.
    pub own_reviewer: Option<Reviewer>,
    /// The default of `tokenmaxxing` in this host's sessions.
    pub borrows_login: bool,
    /// Whether a subagent can be given a model.
    pub routes_subagents: bool,
    /// How the user invokes one of our skills, up to its name.
    pub skill_prefix: &'static str,
    /// Whether one event covers all the tool calls of a model's reply.
    pub batches: bool,
    /// Whether the hooks alone, with no transcript, tell of every call and its result.
    pub hooks_see_every_call: bool,
    /// Whether a subagent's events look like those of a session of its own.
    pub hides_parent: bool,
    /// Whether what we said at the start outlasts a compaction.
    pub keeps_prelude: bool,
    /// Whether a prompt in the transcript is known to be the user's.
    pub transcript_marks_user: bool,
}

impl Spec {
    /// Whether a hook can show text to the user alone.
    pub fn has_user_channel(&self) -> bool {
        !matches!(self.replies.notices, Notices::ThroughAgent)
    }
}

/// How an idle agent is started again, for a block that comes after its stop.
#[derive(Clone, Copy, PartialEq)]
pub enum Waking {
    /// It cannot be, so its stops are held.
    Never,
    /// The host runs the wake hook beside the stop's, in the background. It wakes by its exit status.
    BySecondHook,
    /// Our module calls the wake hook when a stop's reply says `pending`, and shows each reply's `status`.
    ByModule,
}

/// The file that tells the host when to call us.
pub struct HookFile {
    /// Where it is generated, in the repository.
    pub paths: &'static [&'static str],
    /// The launcher's folder, as a hook's command names it.
    pub launcher_folder: &'static str,
    pub on_windows: OnWindows,
    /// What stands under an event's name, given the command to run.
    pub entries: fn(&Hook, &str) -> Value,
    /// The whole file, given the entries by event.
    pub whole: fn(Value) -> Value,
}

/// How a host that may use PowerShell is given the command for it.
pub enum OnWindows {
    /// Under this key, beside the one for sh.
    Key(&'static str),
    /// In the one command, which both shells read.
    SameCommand,
    /// Likewise, and the payload comes down PowerShell's pipeline.
    SameCommandPiped,
    /// Likewise, and the host fills the launcher's folder in itself.
    SameCommandFilledIn,
    /// Our own module starts the launcher.
    ByModule,
}

/// Puts a text into the members of a reply. They must be exact: Codex drops a whole reply for one that it does not know.
pub type Shape = fn(&Hook, &str) -> Value;

pub struct Replies {
    /// Text for the agent.
    pub context: Shape,
    /// Refuses a stop.
    pub block: Shape,
    /// Refuses a tool call.
    pub deny: Shape,
    /// Whether `context` can be given at the start. If not, it waits for the first prompt.
    pub has_context_at_start: bool,
    /// Whether `context` is passed on from the hook before a call. If not, it waits for the one after.
    pub has_context_before_call: bool,
    /// Whether the user sees the reason for a block. If not, the notice gives it.
    pub shows_block: bool,
    pub notices: Notices,
}

/// How text gets to the user alone.
#[derive(Clone, Copy)]
pub enum Notices {
    /// It does not, so the agent is asked to pass it on.
    ThroughAgent,
    InReply(Shape),
    /// As a line of JSON before the reply, at a start, a prompt or a stop.
    OnOwnLine(Shape),
}

impl Notices {
    pub fn in_reply(self) -> Option<Shape> {
        if let Notices::InReply(shape) = self { Some(shape) } else { None }
    }
}

/// Where a host keeps its settings and chats.
pub struct Folder {
    /// A variable that names another place, and the way from there.
    pub variable: Option<(&'static str, &'static str)>,
    /// Below the user's home.
    pub usual: &'static str,
}

pub struct Chats {
    /// Where they are kept, if apart from the settings.
    pub home: Option<Folder>,
    /// Below that folder, or the host's.
    pub folder: &'static str,
    pub project: ChatProject,
    /// Whether `cg report` reads them.
    pub in_reports: bool,
}

/// How a transcript's project is known.
#[derive(PartialEq)]
pub enum ChatProject {
    InFirstRecord,
    /// It lies in a folder that is named after the project's path.
    InFolderName,
    /// A file of this name, beside the folder that it lies in, holds the path.
    NotedBeside(&'static str),
}

/// Where a host looks for instruction files.
pub struct Instructions {
    pub in_project: &'static [Load],
    pub above_project: &'static [Load],
    /// In the host's own folder.
    pub in_home: &'static [Load],
    /// The index of the memory that the host keeps for a project, below that project's folder of chats.
    pub memory_index: Option<&'static str>,
    /// Where its settings list the files that are not to be loaded.
    pub exclusions: Option<Exclusions>,
    pub hides_comments: bool,
}

/// The base of a row's instruction files, so that it lists only those that the host reads.
pub(super) const NO_INSTRUCTIONS: Instructions = Instructions {
    in_project: &[],
    above_project: &[],
    in_home: &[],
    memory_index: None,
    exclusions: None,
    hides_comments: false,
};

pub struct Exclusions {
    pub in_project: &'static [&'static str],
    pub in_home: &'static str,
    pub key: &'static str,
}

pub enum Load {
    File(&'static str),
    /// The first of these files that exists.
    FirstOf(&'static [&'static str]),
    /// Every Markdown file below this folder.
    Rules(&'static str),
}

pub struct Variables {
    /// Any of these marks a shell that the agent started.
    pub in_shell: &'static [&'static str],
    /// The host's session and credentials, which no reviewer gets.
    pub private: &'static [&'static str],
    /// Credentials that only the host's own reviewer gets.
    pub login: &'static [&'static str],
}

pub enum Install {
    /// Its CLI adds a marketplace, and then a plugin from it.
    Marketplace(Marketplace),
    /// Its CLI installs a package from a folder or a repository.
    PiPackage,
    /// We edit its `hooks.json` ourselves.
    CursorHooks,
    /// We put a module that loads ours in its folder of plugins.
    OpenCodeModule,
    /// Its CLI copies an extension from a folder.
    GeminiExtension,
}

/// The verbs are those of `<host> plugin`.
pub struct Marketplace {
    pub record: Record,
    pub add_plugin: &'static str,
    pub remove_plugin: &'static str,
    pub refresh_marketplace: &'static str,
    /// For a host that does not update a plugin when it is added again.
    pub update_plugin: Option<&'static str>,
}

/// Where a host writes down its marketplaces and plugins.
pub enum Record {
    SettingsJson,
    ConfigToml,
}

pub enum TrustQuery {
    CodexAppServer,
}
