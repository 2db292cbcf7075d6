//! The two views of the workspace that a stop runs things in, and the time that they have between them.

use crate::ledger::marks;
use crate::sandbox::{self, Ending, Job, Limits, Mode, OverlayFile, Ran, Sandbox, View};
use crate::shell::paths::is_test_path;
use crate::workspace::snapshot::Snapshots;
use crate::{files, redact};
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// The least time in which a run is started.
const SHORTEST_RUN: Duration = Duration::from_millis(200);
/// These hold other settings beside a login, and a build may need those.
const MIXED_SETTINGS: &[&str] = &[".npmrc", ".yarnrc.yml"];

pub struct Stages {
    pub sandbox: Sandbox,
    now: View,
    /// `None` if it cannot be laid out.
    before: Option<View>,
    /// `None` if the agent has added no test.
    old_tests: Option<View>,
    left: Mutex<Duration>,
    deadline: Instant,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Now,
    Before,
    /// The code as it is now, without the tests that the agent has added.
    OldTests,
}

impl Stages {
    /// Lays out the views of the worktree `root`. `before` has the snapshots, with the one that the work began at.
    pub fn new(
        sandbox: Sandbox,
        root: &Path,
        before: Option<(&Snapshots, usize)>,
        limit: Duration,
        deadline: Instant,
    ) -> Stages {
        let earlier = before.and_then(|(all, mark)| {
            all.lay_out(mark).inspect_err(|error| tracing::warn!("no stage before the work: {error:#}")).ok()
        });
        let hidden = without_logins(root, before.map(|(all, _)| all));
        let view =
            |files: Vec<OverlayFile>| View { workspace: root.to_owned(), files: [files, hidden.clone()].concat() };
        // A changed file goes into the layer of `now` too, for the sake of its time.
        let changed = || earlier.iter().flatten().map(|old| (old, OverlayFile::live(&old.path)));
        let overlay = |with_new_tests: bool| {
            let pick =
                |(old, now): (&OverlayFile, OverlayFile)| match !with_new_tests && only_adds_tests(root, old, &now) {
                    true => Some(old.clone()),
                    false => now.content.is_some().then_some(now),
                };
            view(changed().filter_map(pick).collect())
        };
        let old_tests = changed().any(|(old, now)| only_adds_tests(root, old, &now)).then(|| overlay(false));
        Stages { now: overlay(true), old_tests, sandbox, before: earlier.map(view), left: Mutex::new(limit), deadline }
    }

    pub fn time_left(&self) -> Duration {
        self.left
            .lock()
            .map_or(Duration::ZERO, |left| *left)
            .min(self.deadline.saturating_duration_since(Instant::now()))
    }

    /// Runs a script on one side. `None` if there is no such stage.
    pub fn run(&self, side: Side, folder: &Path, script: &str) -> Option<Ran> {
        let view = match side {
            Side::Now => &self.now,
            Side::Before => self.before.as_ref()?,
            Side::OldTests => self.old_tests.as_ref()?,
        };
        let time = self.time_left();
        if time < SHORTEST_RUN {
            return Some(Ran { ending: Ending::TimedOut, output: String::new(), took: Duration::ZERO });
        }
        let ran = self.sandbox.run(&Job { view, folder, script, limits: Limits::within(time) });
        if let Ok(mut left) = self.left.lock() {
            *left = left.saturating_sub(ran.took);
        }
        Some(ran)
    }
}

/// Whether a file's change keeps every old line, and adds to a test file or adds one run of lines that opens a test.
fn only_adds_tests(root: &Path, old: &OverlayFile, now: &OverlayFile) -> bool {
    let text = |file: &OverlayFile| file.content.as_ref().map(|(_, bytes)| crate::decode::text(bytes).into_owned());
    let (before, Some(after)) = (text(old).unwrap_or_default(), text(now)) else { return false };
    let diff = similar::TextDiff::configure().timeout(Duration::from_millis(100)).diff_lines(&before, &after);
    let changes: Vec<_> = diff.ops().iter().filter(|change| change.tag() != similar::DiffTag::Equal).collect();
    let opens_test = |change: &similar::DiffOp| {
        let mut added = after.lines().skip(change.new_range().start).take(change.new_range().len());
        added.find(|line| line.contains(char::is_alphabetic)).is_some_and(marks::opens_test)
    };
    let is_test_file = is_test_path(&old.path.strip_prefix(root).unwrap_or(&old.path).to_string_lossy());
    changes.iter().all(|change| change.tag() == similar::DiffTag::Insert && (is_test_file || opens_test(change)))
}

/// The overlay that hides the workspace's logins. A script could print a secret in any encoding, so they are not there at all.
fn without_logins(root: &Path, snapshots: Option<&Snapshots>) -> Vec<OverlayFile> {
    let (settings, stores): (Vec<_>, Vec<_>) =
        redact::with_logins(root).into_iter().partition(|path| MIXED_SETTINGS.iter().any(|name| path.ends_with(name)));
    let nested = snapshots
        .into_iter()
        .flat_map(|all| all.repositories.iter().map(|repository| all.root.join(repository.folder.to_string())));
    let of_git = nested
        .chain([root.to_owned()])
        .map(|repository| files::real(&crate::project::private_folder(&repository)).join("config"));
    let cleaned = settings.into_iter().chain(of_git).filter_map(|path| {
        let text = files::read_text(&path, 1 << 20).ok()?;
        let clean = sandbox::without_logins(&text);
        (clean.trim() != text.trim()).then(|| OverlayFile { path, content: Some((Mode::Plain, clean.into_bytes())) })
    });
    let gone = stores
        .into_iter()
        .filter(|path| redact::is_secret_file(&path.to_string_lossy()))
        .map(|path| OverlayFile { path, content: None });
    gone.chain(cleaned).collect()
}
