//! The weaker stage on macOS. Loopback there is the user's own, so all of the network is denied.

use super::Confinement;
use crate::sandbox::{Layout, NoSandbox, View, toolchains};
use crate::{env, files, paths};
use anyhow::{Result, ensure};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

const PROGRAM: &str = "/usr/bin/sandbox-exec";
const SYSTEM: &[&str] = &[
    "/System", "/Library/Developer", "/Library/Frameworks", "/Library/Java", "/Library/Apple", "/Library/Preferences",
    "/Applications/Xcode.app", "/private/etc", "/private/var/db/timezone", "/private/var/select", "/dev",
];
/// The link that `xcode-select -p` reads.
const CHOSEN_XCODE: &str = "/private/var/db/xcode_select_link";
/// No service that reaches the Keychain is among the names, and no `sysctl` that shows another process's environment.
const RULES: &str = r#"(version 1) (deny default) (allow process-exec process-fork file-read-metadata)
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name "kern.argmax" "kern.boottime" "kern.hostname" "kern.maxfiles" "kern.maxfilesperproc" "kern.maxproc"
    "kern.ngroups" "kern.secure_kernel" "kern.usrstack64" "kern.version" "sysctl.proc_cputype" "sysctl.proc_translated"
    "vm.loadavg"))
(allow signal process-info* (target same-sandbox)) (allow ipc-posix-sem ipc-posix-shm)
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.logger"))
(allow file-read* (literal "/")) (allow file-write-data (literal "/dev/null") (literal "/dev/zero"))"#;

impl Confinement {
    pub fn seatbelt(stages: &Path, canary: &Path) -> Result<Confinement, NoSandbox> {
        if !Path::new(PROGRAM).exists() {
            return Err(NoSandbox { cause: "this system has none".into(), cure: "On Windows, run the agent in WSL2." });
        }
        let failed = |error| NoSandbox {
            cause: format!("Seatbelt's self-test failed: {error:#}"),
            cure: "Start the agent outside any other sandbox.",
        };
        Confinement::Seatbelt.self_test(stages, canary).map_err(failed)?;
        Ok(Confinement::Seatbelt)
    }

    fn self_test(self, stages: &Path, canary: &Path) -> Result<()> {
        let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
        listener.set_nonblocking(true)?;
        let folder = tempfile::tempdir()?;
        let workspace = files::real(folder.path());
        let script = format!(
            "PATH=/usr/bin:/bin; ! cat {} 2>/dev/null && ! env | grep -q '^LOGNAME=' && ! nc -z 127.0.0.1 {} 2>/dev/null && \
             ! touch {}/outside 2>/dev/null && touch inside && echo held",
            paths::quoted(canary),
            listener.local_addr()?.port(),
            paths::quoted(&workspace),
        );
        let view = View { workspace, ..View::default() };
        self.open(&view, &|_| Ok(Layout::new()), stages)?.ensure_held(&script)?;
        ensure!(listener.accept().is_err(), "a connection got through");
        ensure!(files::list(&view.workspace).is_empty(), "a write reached the project");
        Ok(())
    }
}

/// Paths go in as parameters, so that no character in one can change the rules. The real workspace is denied, or an
/// editable install would run its code in place of the copy's.
pub fn arguments(view: &View, scratch: &Path) -> Vec<OsString> {
    let system = toolchains::SYSTEM.iter().chain(SYSTEM).map(PathBuf::from);
    let toolchains = view.toolchains.folders.iter().chain(&view.toolchains.files).cloned();
    let readable = system.chain(xcode()).chain(toolchains).map(|path| ("allow file-read*", files::real(&path)));
    let denied = view.folders().into_iter().map(Path::to_owned).chain(view.toolchains.hidden.iter().cloned());
    // A later rule overrides an earlier one.
    let paths = readable
        .chain(denied.map(|path| ("deny file-read*", path)))
        .chain([("allow file-read* file-write*", scratch.to_owned())]);
    let mut rules = RULES.to_owned();
    let mut args = vec![OsString::from(PROGRAM)];
    for (number, (rule, path)) in paths.enumerate() {
        rules += &format!("\n({rule} (subpath (param \"P{number}\")))");
        args.extend(["-D".into(), [format!("P{number}=").as_ref(), path.as_os_str()].join("".as_ref())]);
    }
    args.extend(["-p".into(), rules.into()]);
    args
}

/// The Xcode in use, whose tools need the whole application around its `Contents/Developer`.
fn xcode() -> Option<PathBuf> {
    let tools = env::variable("DEVELOPER_DIR").map(PathBuf::from).or_else(|| std::fs::read_link(CHOSEN_XCODE).ok())?;
    let application = tools.ancestors().find(|above| above.extension().is_some_and(|end| end == "app"));
    Some(application.unwrap_or(&tools).to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_originals_are_denied_after_all_that_is_allowed_and_only_the_copy_is_written() {
        let mut view =
            View { workspace: "/opt/shop".into(), borrowed: vec!["/opt/main/.git".into()], ..View::default() };
        view.toolchains.folders.push("/opt".into());
        let arguments: Vec<_> =
            arguments(&view, "/stage".as_ref()).iter().map(|word| word.display().to_string()).collect();
        let rules = arguments.last().unwrap();
        let paths = arguments.iter().filter_map(|word| word.split_once("=/"));
        let rule_of = |name| rules.lines().find(|rule| rule.contains(&format!("\"{name}\""))).unwrap();
        let last: Vec<_> =
            paths.map(|(name, path)| (rule_of(name).split(" (").next().unwrap(), path)).rev().take(4).collect();
        let (read, deny) = ("(allow file-read*", "(deny file-read*");
        assert_eq!(
            last,
            [("(allow file-read* file-write*", "stage"), (deny, "opt/shop"), (deny, "opt/main/.git"), (read, "opt")]
        );
        assert_eq!(rules.matches('(').count(), rules.matches(')').count());
        assert!(!rules.contains("kern.proc") && !rules.contains("network"));
    }
}
