//! The stage on Linux: the system's bubblewrap, with the workspace under an overlay.

use super::shell::Shell;
use super::{Basis, Body, Entry, Inner, LayOut, Layout, Limits, NoSandbox, SELF_TEST_LIMIT, Scratch, Stage, View};
use super::{copy, filter, layer, mounter, toolchains, variables};
use crate::{files, paths, process};
use anyhow::Result;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

const INSTALL: &str = "Install bubblewrap, as with `sudo apt install bubblewrap`.";
const ALLOW: &str = "Allow user namespaces. Ubuntu 24.04 needs AppArmor's profile for bubblewrap, and most containers have none to give; docs/runs.md has the commands.";
/// Stands for the hook's own variables: it is set where they are, and a stage must not see it.
const CANARY_VARIABLE: &str = "CG_CANARY";

#[derive(derive_more::Display)]
#[display("bubblewrap, {way}")]
pub struct Bubblewrap {
    program: PathBuf,
    way: Way,
    /// Versions before 0.8 cannot keep a command from making namespaces of its own.
    can_disable_userns: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
enum Way {
    #[strum(to_string = "with an overlay")]
    OwnOverlay,
    #[strum(to_string = "with an overlay that cg mounts")]
    MountedOverlay,
    #[strum(to_string = "with a copy of the project, which is slower")]
    Copy,
}

/// A folder in a stage, with its layer or its copy if it has one.
struct Mount<'a> {
    folder: &'a Path,
    own: Option<&'a Path>,
}

impl Mount<'_> {
    /// The topmost first.
    fn layers(&self) -> Vec<PathBuf> {
        self.own.map(Path::to_owned).into_iter().chain([files::real(self.folder)]).collect()
    }
}

fn has_mount_inside(folder: &Path) -> bool {
    let (folder, mounts) = (files::real(folder), std::fs::read_to_string("/proc/self/mounts").unwrap_or_default());
    let mut points =
        mounts.lines().filter_map(|line| Some(PathBuf::from(line.split(' ').nth(1)?.replace("\\040", " "))));
    points.any(|point| point != folder && point.starts_with(&folder))
}

impl Bubblewrap {
    pub fn find(workspace: &Path, stages: &Path, canary: &Path) -> Result<Bubblewrap, NoSandbox> {
        // A clone could bring a program of that name, and put its folder on the PATH.
        let mut found = which::which_all("bwrap").into_iter().flatten();
        let program = found.find(|path| !path.starts_with(workspace) && !files::real(path).starts_with(workspace));
        let program = program.ok_or(NoSandbox { cause: "bubblewrap is not installed".into(), cure: INSTALL })?;
        let mut ask = process::at(&program);
        ask.arg("--help");
        let help = process::run(ask, b"", SELF_TEST_LIMIT).map(|output| output.text()).unwrap_or_default();
        let ways = [Way::OwnOverlay, Way::MountedOverlay, Way::Copy]
            .into_iter()
            .skip(usize::from(!help.contains("--tmp-overlay")));
        let can_disable_userns = help.contains("--disable-userns");
        let mut cause = String::new();
        for way in ways {
            let candidate = Bubblewrap { program: program.clone(), way, can_disable_userns };
            match candidate.self_test(workspace, stages, canary) {
                Ok(()) => return Ok(candidate),
                Err(error) => {
                    tracing::debug!("no stage {way}: {error:#}");
                    cause = format!("bubblewrap's self-test failed: {}", crate::text::label(&format!("{error:#}"), 160))
                }
            }
        }
        Err(NoSandbox { cause, cure: ALLOW })
    }

    /// Goes through the same code as any command. A copy is tried on an empty folder, to spare the time.
    fn self_test(&self, workspace: &Path, stages: &Path, canary: &Path) -> Result<()> {
        let network = std::fs::read_link("/proc/self/ns/net")?;
        let script = format!(
            "PATH=/usr/bin:/bin:$PATH; test \"$(readlink /proc/self/ns/net)\" != '{}' && test ! -e {} && \
             ! grep -qa 'CG_CANAR[Y]=' /proc/1/environ /proc/self/environ && grep -q 'CapEff:.0*$' /proc/self/status && \
             grep -q 'Seccomp:.2' /proc/self/status  && rm -r .cg-test && mkdir .cg-test && echo held",
            network.display(),
            // Where `cg`'s folder is in the workspace, the stage shows it as it does any other.
            paths::quoted(if files::real(canary).starts_with(workspace) { Path::new("/nonexistent") } else { canary }),
        );
        let empty = tempfile::tempdir()?;
        let workspace = if self.way == Way::Copy { files::real(empty.path()) } else { workspace.to_owned() };
        let laid = (workspace.join(".cg-test/d/f"), Entry::File(0o644, Body::Bytes(Default::default())));
        let view = View { workspace, ..View::default() };
        self.open_as(self.way, &view, &|_| Ok(Layout::from([laid.clone()])), stages)?.ensure_held(&script)?;
        anyhow::ensure!(!view.workspace.join(".cg-test").exists(), "a write reached the project");
        Ok(())
    }

    /// No overlay can be had of a folder with a mount inside, which the self-test shows of the workspace alone.
    pub fn open(&self, view: &View, wanted: Basis, lay_out: LayOut, stages: &Path) -> Result<Stage> {
        if wanted == Basis::Copied || self.way == Way::Copy {
            return self.open_as(Way::Copy, view, lay_out, stages);
        }
        self.open_as(self.way, view, lay_out, stages).or_else(|error| {
            tracing::debug!("no stage {}: {error:#}", self.way);
            self.open_as(Way::Copy, view, lay_out, stages)
        })
    }

    fn open_as(&self, way: Way, view: &View, lay_out: LayOut, stages: &Path) -> Result<Stage> {
        let scratch = Scratch::new(stages)?;
        let basis = if way == Way::Copy { Basis::Copied } else { Basis::Live };
        let mut mounts: Vec<_> = view.toolchains.folders.iter().map(|folder| Mount { folder, own: None }).collect();
        let owned: Vec<_> = (0..)
            .zip(view.folders())
            .map(|(number, folder)| (folder, scratch.path().join(format!("{number}"))))
            .collect();
        if basis == Basis::Copied {
            owned.iter().try_for_each(|(folder, own)| copy::tree(folder, own))?;
        }
        let layout = lay_out(basis)?;
        let write = if basis == Basis::Copied { layer::write_over } else { layer::write_layer };
        owned.iter().try_for_each(|(folder, own)| write(&layout, folder, own))?;
        mounts.retain(|mount| !owned.iter().any(|(folder, _)| mount.folder.starts_with(folder)));
        mounts.extend(owned.iter().map(|(folder, own)| Mount { folder, own: Some(own) }));
        let mut command = self.command(way, view, &mounts, scratch.path())?;
        // Clearing the environment inside would still leave it in `/proc/1/environ`.
        command.env(CANARY_VARIABLE, "1").env_clear().envs(variables::of_stage(&view.workspace));
        let filter = scratch.path().join("filter");
        std::fs::write(&filter, filter::program()?)?;
        let on_disk = (basis == Basis::Copied).then(|| scratch.path().to_owned());
        let shell = Shell::start(command, std::fs::File::open(filter)?, on_disk)?;
        Ok(Stage { inner: Inner::Shell(shell), basis, _scratch: scratch })
    }

    fn command(&self, way: Way, view: &View, mounts: &[Mount], scratch: &Path) -> Result<Command> {
        let views = scratch.join("views");
        // A copy of the workspace still goes with overlays of the toolchains, where those can be had.
        let is_overlaid = |mount: &Mount| way != Way::Copy || (mount.own.is_none() && !has_mount_inside(mount.folder));
        let mut command = match self.way {
            Way::MountedOverlay => self.through_mounter(&views, mounts.iter().filter(|mount| is_overlaid(mount)))?,
            _ => process::at(&self.program),
        };
        command.args(self.walls());
        for (number, (path, text)) in view.toolchains.settings.iter().enumerate() {
            let copy = scratch.join(format!("settings-{number}"));
            std::fs::write(&copy, text)?;
            command.arg("--ro-bind").arg(copy).arg(path);
        }
        view.toolchains.files.iter().for_each(|file| _ = command.arg("--ro-bind").args([file, file]));
        let mut overlays = 0..;
        for mount in mounts {
            match (is_overlaid(mount).then_some(self.way), mount.own) {
                (Some(Way::OwnOverlay), _) => {
                    mount.layers().iter().rev().for_each(|layer| _ = command.arg("--overlay-src").arg(layer));
                    command.arg("--tmp-overlay")
                }
                (Some(Way::MountedOverlay), _) => {
                    command.arg("--bind").arg(mounter::view(&views, overlays.next().unwrap_or(0)))
                }
                (_, Some(own)) => command.arg("--bind").arg(own),
                // Go cannot do with a cache that is read-only, and makes itself a new one.
                (_, None) if mount.folder.ends_with("go-build") => command.arg("--dir"),
                (_, None) => command.arg("--ro-bind").arg(mount.folder),
            }
            .arg(mount.folder);
        }
        view.toolchains.hidden.iter().for_each(|file| _ = command.args(["--ro-bind", "/dev/null"]).arg(file));
        command.arg("--chdir").arg(&view.workspace);
        Ok(command)
    }

    fn through_mounter<'a>(&self, views: &Path, overlays: impl Iterator<Item = &'a Mount<'a>>) -> Result<Command> {
        std::fs::create_dir(views)?;
        let mut command = process::at(std::env::current_exe()?);
        command.arg(mounter::ROLE).arg(views).arg(Limits::within(SELF_TEST_LIMIT).disk.to_string());
        command.args(overlays.map(|mount| mounter::layers(&mount.layers()))).arg("--").arg(&self.program);
        Ok(command)
    }

    /// A list of folders, and never the root: a socket under a read-only bind still takes connections.
    fn walls(&self) -> Vec<OsString> {
        let fixed = "--unshare-all --unshare-user --cap-drop ALL --die-with-parent --new-session --proc /proc --remount-ro /proc --dev /dev --dir /tmp --dir /var/tmp";
        let mut args: Vec<OsString> =
            fixed.split(' ').chain(self.can_disable_userns.then_some("--disable-userns")).map(Into::into).collect();
        for folder in toolchains::SYSTEM {
            match std::fs::read_link(folder) {
                Ok(target) => args.extend(["--symlink".into(), target.into(), folder.into()]),
                Err(_) => args.extend(["--ro-bind-try", folder, folder].map(Into::into)),
            }
        }
        args.extend(["--dir".into(), paths::user_home().into()]);
        args
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sandbox::{Ending, Limit};
    use std::time::Duration;

    /// The limits that a stop has are too wide to reach in a test.
    #[test]
    fn a_command_is_held_to_its_limits_on_disk_and_memory() {
        let folder = tempfile::tempdir().unwrap();
        let root = files::real(folder.path());
        let tools = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("..")
            .join(crate::env::variable("CG_TOOLS").unwrap_or(".tools".into()));
        let sandbox = Bubblewrap { program: tools.join("bin/bwrap"), way: Way::OwnOverlay, can_disable_userns: false };
        let view = View { workspace: root.join("shop"), ..View::default() };
        std::fs::create_dir(&view.workspace).unwrap();
        let ending = |script, limits| {
            let stage = sandbox.open_as(sandbox.way, &view, &|_| Ok(Layout::new()), &root.join("own"));
            stage.ok().map(|mut stage| stage.run(Path::new(""), script, limits).ending)
        };
        let wide = Limits::within(Duration::from_secs(60));
        if ending("true", wide) != Some(Ending::Passed) {
            assert_ne!(crate::env::variable("CI").as_deref(), Some("true"), "no sandbox can be had");
            let _ = std::io::Write::write_all(
                &mut std::io::stderr(),
                b"SKIPPED the limits on disk and memory: no sandbox can be had\n",
            );
            return;
        }
        assert_eq!(
            ending("head -c 99000000 /dev/zero > large; sleep 50", Limits { disk: 32 << 20, ..wide }),
            Some(Ending::Stopped { limit: Limit::Disk, was_compiling: false })
        );
        assert_eq!(
            ending("{ head -c 99000000 /dev/zero; sleep 50; } | tail", Limits { memory: 32 << 20, ..wide }),
            Some(Ending::Stopped { limit: Limit::Memory, was_compiling: false })
        );
    }
}
