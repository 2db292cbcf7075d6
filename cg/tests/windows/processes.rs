//! Workers and reviewers under a host that holds a job, copies its handles or kills the hook.

use crate::session::Session;
use crate::support::server::{Say, Server};
use crate::support::{CG, eventually, write};
use serde_json::json;
use std::io::{Read, Write};
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::process::{Child, Stdio};
use std::sync::{Arc, Barrier};
use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, JOB_OBJECT_LIMIT_BREAKAWAY_OK, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE,
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation, SetInformationJobObject,
};

const RULE: &str = "From now on, never guess a rate.";

fn start_hook(session: &Session, event: &str) -> Child {
    let mut command = session.world.command(CG);
    command.args(["hook", "claude", event]).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap()
}

fn feed(session: &Session, hook: &mut Child) {
    let payload = session.payload(json!({"prompt": RULE, "last_assistant_message": "Done."}));
    hook.stdin.take().unwrap().write_all(payload.to_string().as_bytes()).unwrap();
}

/// All that is in it ends when it is closed.
fn job_with(process: &Child) -> OwnedHandle {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_BREAKAWAY_OK;
    // SAFETY: the job is new, and `limits` outlives the call that reads it.
    unsafe {
        let job = CreateJobObjectW(std::ptr::null(), std::ptr::null());
        let (place, size) = ((&raw const limits).cast(), size_of_val(&limits) as u32);
        assert_ne!(SetInformationJobObject(job, JobObjectExtendedLimitInformation, place, size), 0);
        assert_ne!(AssignProcessToJobObject(job, process.as_raw_handle()), 0);
        OwnedHandle::from_raw_handle(job)
    }
}

#[test]
fn a_worker_outlives_the_hosts_job_and_holds_none_of_its_pipes() {
    let gate = Arc::new(Barrier::new(2));
    let held = gate.clone();
    let server = Server::start(move |_| {
        held.wait();
        Say::text(json!({"is_correction": true, "lasting": true}))
    });
    let session = Session::new(&format!("reviewer = 'http'\nbase_url = '{}/v1'", server.url));
    let (mut reader, copy) = std::io::pipe().unwrap();
    // SAFETY: the handle is open.
    assert_ne!(unsafe { SetHandleInformation(copy.as_raw_handle(), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT) }, 0);
    let mut hook = start_hook(&session, "UserPromptSubmit");
    drop(copy);
    let job = job_with(&hook);
    feed(&session, &mut hook);
    assert!(hook.wait().unwrap().success());
    drop(job);

    // The worker still waits for the model, so a pipe that it held would not end.
    reader.read_to_end(&mut Vec::new()).unwrap();
    eventually("the worker asks", || server.requests().pop());
    gate.wait();
    eventually("it is saved", || session.world.cg(&["list"]).out.contains(RULE).then_some(()));
}

#[test]
fn a_reviewer_ends_with_the_hook() {
    let mut session = Session::new("reviewer = 'command'\nreview_timeout = 280\ncapture = false");
    let (script, held) = (session.world.scratch("busy.cmd"), session.world.scratch("held.txt"));
    write(&script, ":again\r\n@ping -n 2 127.0.0.1 >NUL\r\n@goto again\r\n");
    session.world.set("CORRECTIONGUY_REVIEWER_COMMAND", format!("\"{}\" > \"{}\"", script.display(), held.display()));
    session.work();
    let mut hook = start_hook(&session, "Stop");
    feed(&session, &mut hook);
    eventually("the review begins", || held.exists().then_some(()));
    let is_free =
        || std::os::windows::fs::OpenOptionsExt::share_mode(std::fs::File::options().read(true), 0).open(&held).ok();
    assert!(is_free().is_none());
    hook.kill().unwrap();
    hook.wait().unwrap();
    eventually("the reviewer lets go of its file", is_free);
}
