//! The log file. A hook's stdout is its protocol, so nothing is ever logged there.

use crate::{files, paths::Home, redact::redact};
use std::io::{self, Write};
use std::path::PathBuf;
use tracing_subscriber::{filter::Targets, layer::SubscriberExt};

const MAX_BYTES: u64 = 512 * 1024;

pub fn start(home: &Home) {
    let path = home.data("cg.log");
    let subscriber = tracing_subscriber::fmt().with_target(false).with_writer(move || Log(path.clone())).finish();
    // The MCP library tells of each connection, which would bury the faults.
    let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), tracing::Level::INFO);
    let _ = tracing::subscriber::set_global_default(subscriber.with(ours));
}

/// Opens the file for each line, so a hook that logs nothing pays nothing.
struct Log(PathBuf);

impl Write for Log {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let clean = redact(&crate::decode::text(line));
        if files::append(&self.0, clean.as_bytes()).is_ok_and(|size| size > MAX_BYTES) {
            let _ = std::fs::rename(&self.0, self.0.with_extension("log.1"));
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
