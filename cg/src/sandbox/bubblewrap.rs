//! The stage on Linux: the system's bubblewrap, with the workspace under an overlay.

use super::{
    Ending, Job, Mode, NoSandbox, OverlayFile, SELF_TEST_LIMIT, View, filter, layer, mounter, toolchains, watchdog,
};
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
    /// Where `cg` keeps its state.
    private: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
enum Way {
    #[strum(to_string = "with an overlay")]
    OwnOverlay,
    #[strum(to_string = "with an overlay that cg mounts")]
    MountedOverlay,
    #[strum(to_string = "with a copy of the workspace, which is slower")]
    Copy,
}

impl Bubblewrap {
    pub fn find(workspace: &Path, scratch: &Path, canary: &Path) -> Result<Bubblewrap, NoSandbox> {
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
        let private = files::real(canary.parent().unwrap_or(canary));
        let can_disable_userns = help.contains("--disable-userns");
        let mut cause = String::new();
        for way in ways {
            let candidate = Bubblewrap { program: program.clone(), way, can_disable_userns, private: private.clone() };
            match candidate.self_test(workspace, scratch, canary) {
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
    fn self_test(&self, workspace: &Path, scratch: &Path, canary: &Path) -> Result<()> {
        let network = std::fs::read_link("/proc/self/ns/net")?;
        let script = format!(
            "PATH=/usr/bin:/bin:$PATH; test \"$(readlink /proc/self/ns/net)\" != '{}' && test ! -e {} && \
             ! grep -qa 'CG_CANAR[Y]=' /proc/1/environ /proc/self/environ && grep -q 'CapEff:.0*$' /proc/self/status && \
             grep -q 'Seccomp:.2' /proc/self/status  && rm -r .cg-test && mkdir .cg-test && echo held",
            network.display(),
            // Where `cg`'s folder is in the workspace, the stage shows it as it does any other.
            paths::quoted(if files::real(canary).starts_with(workspace) { Path::new("/nonexistent") } else { canary }),
        );
        super::in_scratch(scratch, |scratch| {
            let empty = tempfile::tempdir()?;
            let workspace = if self.way == Way::Copy { files::real(empty.path()) } else { workspace.to_owned() };
            let laid = |name: &str, content| OverlayFile { path: workspace.join(".cg-test").join(name), content };
            let view = View { files: vec![laid("d/f", Some((Mode::Plain, Vec::new())))], workspace: workspace.clone() };
            super::ensure_held(&view, &script, |job| self.run(job, scratch))?;
            anyhow::ensure!(!workspace.join(".cg-test").exists(), "a write reached the workspace");
            Ok(())
        })
    }

    pub fn run(&self, job: &Job, scratch: &Path) -> Result<(Ending, String)> {
        let mut command = self.command(job, scratch)?;
        // Clearing the environment inside would still leave it in `/proc/1/environ`.
        command.env(CANARY_VARIABLE, "1").env_clear().envs(toolchains::variables());
        let filter = scratch.join("filter");
        std::fs::write(&filter, filter::program()?)?;
        let script = ["--", "/bin/sh", "-c", job.script];
        watchdog::run(command, std::fs::File::open(filter)?, &script, job.limits, scratch)
    }

    fn command(&self, job: &Job, scratch: &Path) -> Result<Command> {
        let workspace = &job.view.workspace;
        let own = scratch.join("workspace");
        let toolchains = toolchains::toolchains(job.script, workspace, &self.private);
        match self.way {
            Way::Copy => layer::write_copy(job.view, &own, job.limits.time)?,
            Way::OwnOverlay | Way::MountedOverlay => layer::write_layer(job.view, &own)?,
        }
        let views = scratch.join("views");
        let mut command = if self.way == Way::MountedOverlay {
            self.through_mounter(&views, job, &toolchains, &own)?
        } else {
            process::at(&self.program)
        };
        command.args(self.walls());
        for (number, (path, text)) in
            toolchains::settings().into_iter().enumerate().filter(|(_, (path, _))| !path.starts_with(workspace))
        {
            let copy = scratch.join(format!("settings-{number}"));
            std::fs::write(&copy, text)?;
            command.arg("--ro-bind").arg(copy).arg(path);
        }
        for (number, folder) in toolchains.iter().chain([workspace]).enumerate() {
            let is_workspace = number == toolchains.len();
            match self.way {
                Way::OwnOverlay if is_workspace => {
                    command.arg("--overlay-src").arg(folder).arg("--overlay-src").arg(&own).arg("--tmp-overlay")
                }
                Way::OwnOverlay => command.arg("--overlay-src").arg(files::real(folder)).arg("--tmp-overlay"),
                Way::MountedOverlay => command.arg("--bind").arg(mounter::view(&views, number)),
                Way::Copy if is_workspace => command.arg("--bind").arg(&own),
                Way::Copy => command.arg("--ro-bind").arg(folder),
            }
            .arg(folder);
        }
        command.arg("--chdir").arg(workspace.join(job.folder));
        Ok(command)
    }

    fn through_mounter(&self, views: &Path, job: &Job, toolchains: &[PathBuf], layer: &Path) -> Result<Command> {
        std::fs::create_dir(views)?;
        let mut command = process::at(std::env::current_exe()?);
        command.arg(mounter::ROLE).arg(views).arg(job.limits.disk.to_string());
        command.args(toolchains.iter().map(|folder| mounter::layers(&[&files::real(folder)])));
        command.arg(mounter::layers(&[layer, &job.view.workspace])).arg("--").arg(&self.program);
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
    use crate::sandbox::Limits;
    use std::time::Duration;

    /// The limits that a stop has are too wide to reach in a test.
    #[test]
    fn a_command_is_held_to_its_limits_on_disk_and_memory() {
        let folder = tempfile::tempdir().unwrap();
        let root = files::real(folder.path());
        let tools = Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("..")
            .join(crate::env::variable("CG_TOOLS").unwrap_or(".tools".into()));
        let sandbox = Bubblewrap {
            program: tools.join("bin/bwrap"),
            way: Way::OwnOverlay,
            can_disable_userns: false,
            private: root.join("own"),
        };
        let view = View { workspace: root.join("shop"), files: Vec::new() };
        std::fs::create_dir(&view.workspace).unwrap();
        let ending = |script, limits| {
            let job = Job { view: &view, folder: Path::new(""), script, limits };
            crate::sandbox::in_scratch(&root.join("own"), |scratch| sandbox.run(&job, scratch))
                .ok()
                .map(|(ending, _)| ending)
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
            Some(Ending::OverLimit("disk"))
        );
        assert_eq!(
            ending("{ head -c 99000000 /dev/zero; sleep 50; } | tail", Limits { memory: 32 << 20, ..wide }),
            Some(Ending::OverLimit("memory"))
        );
    }
}
