//! What starting and watching a process takes on Windows.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};
use windows_sys::Win32::Foundation::{HANDLE, HANDLE_FLAG_INHERIT, SetHandleInformation, WAIT_TIMEOUT};
use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, OpenProcess, PROCESS_SYNCHRONIZE,
    WaitForSingleObject,
};

pub const CMD: &str = "cmd";
/// With `/S`, cmd drops the outer quotes of what follows and changes nothing else.
pub const CMD_FLAGS: [&str; 3] = ["/D", "/S", "/C"];
const APART: u32 = CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW;
/// Handles are multiples of four, and no call lists them. A host with more than this many open is rare.
const HANDLES: usize = 4096;

/// cmd does not read the `\"` that other programs take for a quote.
pub fn add_args(command: &mut Command, program: &OsStr, args: &[OsString]) {
    match args.split_last() {
        Some((line, flags)) if program == CMD && flags == CMD_FLAGS => {
            command.args(flags).raw_arg(OsString::from_iter([OsStr::new("\""), line, OsStr::new("\"")]))
        }
        _ => command.args(args),
    };
}

/// Windows hands a child every inheritable handle, so also the host's pipes and any copies of them.
pub fn set_apart(command: &mut Command) {
    for number in 1..=HANDLES {
        // SAFETY: this only clears a flag, and a number that is no handle makes the call fail.
        unsafe { SetHandleInformation((number * 4) as HANDLE, HANDLE_FLAG_INHERIT, 0) };
    }
    command.creation_flags(APART);
}

/// A host may end all that is in the hook's job. A job that lets nothing out refuses the first try.
pub fn spawn_outside_job(command: &mut Command) -> io::Result<Child> {
    let outside = command.creation_flags(APART | CREATE_BREAKAWAY_FROM_JOB).spawn();
    outside.or_else(|_| command.creation_flags(APART).spawn())
}

pub struct Process(OwnedHandle);

impl Process {
    pub fn open(id: u32) -> Option<Process> {
        // SAFETY: a handle that is not null is new, and ours to close.
        unsafe {
            let handle = OpenProcess(PROCESS_SYNCHRONIZE, 0, id);
            (!handle.is_null()).then(|| Process(OwnedHandle::from_raw_handle(handle)))
        }
    }

    pub fn is_running(&self) -> bool {
        // SAFETY: the handle is open for as long as `self` lives.
        unsafe { WaitForSingleObject(self.0.as_raw_handle(), 0) == WAIT_TIMEOUT }
    }
}
