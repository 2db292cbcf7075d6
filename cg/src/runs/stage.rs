//! The two views of the workspace that a stop runs things in, and the time that they have between them.

use crate::sandbox::{self, Ending, Job, Limits, Mode, OverlayFile, Ran, Sandbox, View};
use crate::workspace::secrets;
use crate::workspace::snapshot::Snapshots;
use crate::{files, redact};
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// With less time than this, nothing is started.
const SHORTEST_RUN: Duration = Duration::from_millis(200);
/// These hold other settings beside a login, and a build may need those.
const MIXED_SETTINGS: &[&str] = &[".npmrc", ".yarnrc.yml"];

pub struct Stages {
    pub sandbox: Sandbox,
    now: View,
    /// `None` if it cannot be laid out.
    before: Option<View>,
    left: Mutex<Duration>,
    deadline: Instant,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Now,
    Before,
}

impl Stages {
    /// `root` is the worktree that the agent is in, and `before` the snapshots with the one that the work began at.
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
        let now = view(
            earlier
                .iter()
                .flatten()
                .map(|file| OverlayFile::live(&file.path))
                .filter(|file| file.content.is_some())
                .collect(),
        );
        Stages { sandbox, now, before: earlier.map(view), left: Mutex::new(limit), deadline }
    }

    pub fn time_left(&self) -> Duration {
        self.left
            .lock()
            .map_or(Duration::ZERO, |left| *left)
            .min(self.deadline.saturating_duration_since(Instant::now()))
    }

    /// `None` if there is no such stage.
    pub fn run(&self, side: Side, folder: &Path, script: &str) -> Option<Ran> {
        let view = if side == Side::Now { &self.now } else { self.before.as_ref()? };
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

/// A script could print a secret in any encoding, and its output goes to a model, so the files are not there at all.
fn without_logins(root: &Path, snapshots: Option<&Snapshots>) -> Vec<OverlayFile> {
    let (settings, stores): (Vec<_>, Vec<_>) =
        secrets::with_logins(root).into_iter().partition(|path| MIXED_SETTINGS.iter().any(|name| path.ends_with(name)));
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
