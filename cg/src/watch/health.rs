//! Signs of life and of trouble that the hooks leave for `cg status` and `cg doctor`.

use crate::{clock, files, host::Host, paths, paths::Home, redact::excerpt};
use serde::{Deserialize, Serialize};

pub const STOP_NOT_REVIEWED: &str = "This turn was not reviewed";

#[derive(Default, Serialize, Deserialize)]
pub struct Misread {
    pub count: u64,
    pub at: i64,
    pub cause: String,
    told_at: i64,
}

pub fn note_run(home: &Home, host: Host) {
    let _ = files::open_private(&home.data("hosts").join(host.name()))
        .map(|file| file.set_modified(std::time::SystemTime::now()));
}

/// Forgets when the hooks last ran. After an uninstall, a past run says nothing of the hooks.
pub fn forget_runs(home: &Home, host: Host) {
    let _ = std::fs::remove_file(home.data("hosts").join(host.name()));
}

pub fn last_run(home: &Home, host: Host) -> Option<i64> {
    files::modified(&home.data("hosts").join(host.name()))
}

/// Counts a payload that was not understood. Returns whether to tell the user now, which is once a day.
pub fn note_misread(home: &Home, host: Host, cause: &str, can_tell: bool) -> bool {
    let earlier = misread(home, host).unwrap_or_default();
    let at = clock::now();
    let tells = can_tell && !clock::within(earlier.told_at, at, clock::DAY);
    let now = Misread {
        count: earlier.count + 1,
        at,
        cause: excerpt(cause, 300),
        told_at: if tells { at } else { earlier.told_at },
    };
    files::save(&misread_file(home, host), &now).is_ok() && tells
}

/// The last payload that was not understood, if it came within a week.
pub fn misread(home: &Home, host: Host) -> Option<Misread> {
    files::load(&misread_file(home, host))
        .filter(|misread: &Misread| clock::within(misread.at, clock::now(), 7 * clock::DAY))
}

fn misread_file(home: &Home, host: Host) -> std::path::PathBuf {
    home.data("hosts").join(format!("{}.misread", host.name()))
}

pub fn fault_notice(lost: &str, cause: &str) -> String {
    format!(
        "{lost}: {}. To find out what to do, run `{} doctor`.",
        excerpt(cause, 500).trim_end_matches('.'),
        paths::program()
    )
}
