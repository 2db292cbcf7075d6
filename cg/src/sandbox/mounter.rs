//! For a bubblewrap that has no overlay: a fresh process mounts the overlays in a namespace of its own, and then
//! becomes bubblewrap. It must have one thread, which is why it is not the hook itself.

use anyhow::{Context, Result};
use rustix::mount::{MountFlags, mount};
use rustix::thread::{UnshareFlags, unshare_unsafe};
use std::ffi::{CString, OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

pub const ROLE: &str = "__mount";

/// Where the overlay with this number appears.
pub fn view(folder: &Path, number: usize) -> PathBuf {
    folder.join(format!("{number}/view"))
}

/// The folders of one overlay as a mount option, the topmost first.
pub fn layers(folders: &[PathBuf]) -> OsString {
    let escaped: Vec<_> = folders.iter().map(|folder| escape(folder)).collect();
    OsStr::from_bytes(&escaped.join(&b':')).to_owned()
}

/// The arguments are an empty folder, the size of what may be written, the overlays' layers, `--` and the command.
pub fn main(args: &[OsString]) -> ExitCode {
    let Err(error) = mount_and_run(args);
    eprintln!("{error:#}");
    ExitCode::from(127)
}

fn mount_and_run(args: &[OsString]) -> Result<std::convert::Infallible> {
    let end = args.iter().position(|arg| arg == "--").context("the command is missing")?;
    let ([folder, size, overlays @ ..], [_, program, rest @ ..]) = args.split_at(end) else {
        anyhow::bail!("an argument is missing")
    };
    let folder = Path::new(folder);
    enter_namespace().context("cannot make a user namespace")?;
    let flags = MountFlags::NOSUID | MountFlags::NODEV;
    mount("tmpfs", folder, "tmpfs", flags, &*CString::new([b"size=", size.as_bytes()].concat())?)?;
    for (number, lower) in overlays.iter().enumerate() {
        let view = view(folder, number);
        let [upper, work] = ["upper", "work"].map(|name| view.with_file_name(name));
        [&view, &upper, &work].into_iter().try_for_each(std::fs::create_dir_all)?;
        let options = [
            b"lowerdir=",
            lower.as_bytes(),
            b",upperdir=",
            &escape(&upper),
            b",workdir=",
            &escape(&work),
            b",userxattr",
        ]
        .concat();
        mount("overlay", &view, "overlay", flags, &*CString::new(options)?).context("cannot mount an overlay")?;
    }
    Err(crate::process::at(program).args(rest).exec().into())
}

fn enter_namespace() -> Result<()> {
    let user = rustix::process::getuid().as_raw();
    let group = rustix::process::getgid().as_raw();
    // SAFETY: the table of file descriptors is not among what is unshared.
    unsafe { unshare_unsafe(UnshareFlags::NEWUSER | UnshareFlags::NEWNS)? };
    std::fs::write("/proc/self/setgroups", "deny")?;
    std::fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    Ok(std::fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?)
}

fn escape(folder: &Path) -> Vec<u8> {
    let bytes = folder.as_os_str().as_bytes().iter();
    bytes.flat_map(|byte| b":,\\".contains(byte).then_some(b'\\').into_iter().chain([*byte])).collect()
}
