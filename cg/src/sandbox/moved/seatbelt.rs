//! The weaker stage on macOS. Loopback there is the user's own, so all of the network is denied.

use super::Confinement;
use crate::sandbox::{Job, NoSandbox, View, ensure_held, in_scratch, toolchains};
use crate::{files, paths};
use anyhow::{Result, ensure};
use std::ffi::OsString;
use std::path::Path;

const PROGRAM: &str = "/usr/bin/sandbox-exec";
const SYSTEM: &[&str] = &[
    "/System", "/Library/Developer", "/Library/Frameworks", "/Library/Java", "/Library/Apple",
    "/Applications/Xcode.app", "/private/etc", "/private/var/db/timezone", "/private/var/select", "/dev",
];
/// No service that reaches the Keychain is among the names.
const RULES: &str = r#"(version 1) (deny default) (allow process-exec process-fork sysctl-read file-read-metadata)
(allow signal process-info* (target same-sandbox)) (allow ipc-posix-sem ipc-posix-shm)
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.logger"))
(allow file-read* (literal "/")) (allow file-write-data (literal "/dev/null") (literal "/dev/zero"))"#;

impl Confinement {
    pub fn seatbelt(scratch: &Path, canary: &Path) -> Result<Confinement, NoSandbox> {
        if !Path::new(PROGRAM).exists() {
            return Err(NoSandbox { cause: "this system has none".into(), cure: "On Windows, run the agent in WSL2." });
        }
        let seatbelt = Confinement::Seatbelt(files::real(canary.parent().unwrap_or(canary)));
        let failed = |error| NoSandbox {
            cause: format!("Seatbelt's self-test failed: {error:#}"),
            cure: "Start the agent outside any other sandbox.",
        };
        in_scratch(scratch, |scratch| seatbelt.self_test(scratch, canary)).map_err(failed)?;
        Ok(seatbelt)
    }

    fn self_test(&self, scratch: &Path, canary: &Path) -> Result<()> {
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
        let view = View { workspace, files: Vec::new() };
        ensure_held(&view, &script, |job| self.run(job, scratch))?;
        ensure!(listener.accept().is_err(), "a connection got through");
        ensure!(files::list(&view.workspace).is_empty(), "a write reached the workspace");
        Ok(())
    }
}

/// Paths go in as parameters, so that no character in one can change the rules. The real workspace is denied, or an
/// editable install would run its code in place of the copy's.
pub fn arguments(job: &Job, scratch: &Path, private: &Path) -> Vec<OsString> {
    let system = toolchains::SYSTEM.iter().chain(SYSTEM).map(Into::into);
    let toolchains = toolchains::toolchains(job.script, &job.view.workspace, private);
    let settings = toolchains::settings()
        .into_iter()
        .filter(|(path, clean)| files::read_text(path, 1 << 20).is_ok_and(|text| text.trim() == clean.trim()));
    let readable = system
        .chain(toolchains)
        .chain(settings.map(|(path, _)| path))
        .map(|folder| ("allow file-read*", files::real(&folder)));
    let paths = readable
        .chain([("deny file-read*", job.view.workspace.clone()), ("allow file-read* file-write*", scratch.to_owned())]);
    let mut rules = RULES.to_owned();
    let mut args = vec![OsString::from(PROGRAM)];
    for (number, (rule, path)) in paths.enumerate() {
        rules += &format!("\n({rule} (subpath (param \"P{number}\")))");
        args.extend(["-D".into(), [format!("P{number}=").as_ref(), path.as_os_str()].join("".as_ref())]);
    }
    args.extend(["-p".into(), rules.into()]);
    args
}
