//! `cg hook`: prints the host's exact reply or nothing. It exits 0 whatever happens, except to wake an agent.

use crate::host::{
    self, Host, Kind, Reply,
    table::{Hook, Moment, WAKE_STATUS, WAKES_FLAG, Waking},
};
use crate::lock_timeout::Waiter;
use crate::watch::{self, health};
use crate::{env, json, logging, model, paths::Home};
use anyhow::{Result, ensure};
use std::ffi::OsString;
use std::io::{Read, Write};
use std::process::ExitCode;

const MAX_PAYLOAD: u64 = 64 * 1024 * 1024;

pub fn main(args: &[OsString]) -> ExitCode {
    // A reviewer that we started must not start us.
    if env::variable(model::NESTED).is_some() {
        return ExitCode::SUCCESS;
    }
    let arg = |at: usize| args.get(at).and_then(|arg| arg.to_str()).unwrap_or_default();
    let Some(host) = Host::named(arg(0)) else {
        let _ = writeln!(
            std::io::stderr(),
            "usage: cg hook <{}> <event>, with the event as JSON on stdin",
            Vec::from_iter(Host::all().map(Host::name)).join("|")
        );
        return ExitCode::SUCCESS;
    };
    // A newer plugin may send an event that this version has never heard of.
    let Some(hook) = host.spec().hooks.iter().find(|hook| hook.event.eq_ignore_ascii_case(arg(1))) else {
        let _ = writeln!(std::io::stderr(), "cg: nothing to do for this event of {}", host.spec().title);
        return ExitCode::SUCCESS;
    };
    crate::lock_timeout::set(if hook.moment == Moment::Wake { Waiter::Worker } else { Waiter::Hook });
    std::panic::set_hook(Box::new(|panic| tracing::error!("a hook {panic}")));
    let reply = std::panic::catch_unwind(|| answer(host, hook, arg(2) == WAKES_FLAG))
        .unwrap_or_else(|_| fault(hook, "cg met an internal error, which its log has"));
    if hook.moment == Moment::Wake && host.spec().waking == Waking::BySecondHook {
        let Some(reason) = reply.block() else { return ExitCode::SUCCESS };
        let _ = writeln!(std::io::stderr(), "{reason}");
        return ExitCode::from(WAKE_STATUS);
    }
    if let Some(output) = reply.written(host, hook) {
        let _ = writeln!(std::io::stdout(), "{output}");
    }
    ExitCode::SUCCESS
}

fn answer(host: Host, hook: &Hook, has_wake_hook: bool) -> Reply {
    let home = match Home::find() {
        Ok(home) => home,
        Err(error) => return fault(hook, &format!("{error:#}")),
    };
    logging::start(&home);
    match payload().and_then(|payload| host::event(host, hook, &payload)) {
        Ok(None) => Reply::default(),
        Ok(Some(mut event)) => {
            if let Kind::Stop(end) = &mut event.kind {
                end.has_wake_hook |= has_wake_hook && host.spec().waking != Waking::Never;
            }
            if !matches!(hook.moment, Moment::Call | Moment::Tools | Moment::Wake | Moment::End) {
                health::note_run(&home, host);
            }
            if matches!(hook.moment, Moment::Stop | Moment::Wake) {
                crate::process::shutdown::listen(&home);
            }
            watch::handle(home, event)
        }
        Err(error) => {
            let cause = error.downcast_ref().map_or_else(|| error.to_string(), json::cause);
            let cause = format!("the {} message from {} was not understood ({cause})", hook.event, host.spec().title);
            tracing::warn!("{cause}");
            let can_tell =
                host.spec().has_user_channel() && matches!(hook.moment, Moment::Start | Moment::Prompt | Moment::Stop);
            if health::note_misread(&home, host, &cause, can_tell) { notice(hook, &cause) } else { Reply::default() }
        }
    }
}

pub(super) fn payload() -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(16 * 1024);
    std::io::stdin().lock().take(MAX_PAYLOAD + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_PAYLOAD, "it is over the limit of {} MiB", MAX_PAYLOAD >> 20);
    ensure!(crate::decode::text(&bytes).trim_start().starts_with('{'), "it is not a JSON object");
    Ok(bytes)
}

/// With no session to remember it in, a fault is told only where a review is lost.
fn fault(hook: &Hook, cause: &str) -> Reply {
    if hook.moment == Moment::Stop { notice(hook, cause) } else { Reply::default() }
}

fn notice(hook: &Hook, cause: &str) -> Reply {
    let lost = if hook.moment == Moment::Stop { health::STOP_NOT_REVIEWED } else { "Something went wrong" };
    Reply { to_user: vec![watch::signed(&health::fault_notice(lost, cause))], ..Reply::default() }
}
