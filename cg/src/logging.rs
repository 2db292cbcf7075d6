//! The log file. A hook's stdout is its protocol, so nothing is ever logged there.

use crate::{files, paths::Home, redact::redact};
use std::fmt::{Debug, Write};
use std::path::PathBuf;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber, field::Field};

const MAX_BYTES: u64 = 512 * 1024;

pub fn start(home: &Home) {
    let _ = tracing::subscriber::set_global_default(Log(home.data("cg.log")));
}

/// Opens the file for each line, so a hook that logs nothing pays nothing. The stock subscriber sets up a store of
/// spans, which we have none of, at a cost that every hook would feel.
struct Log(PathBuf);

impl Subscriber for Log {
    /// The MCP library tells of each connection, which would bury the faults.
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target().split("::").next() == Some(env!("CARGO_CRATE_NAME")) && *metadata.level() <= Level::INFO
    }

    fn event(&self, event: &Event) {
        let mut line = format!("{:.6} {:>5}", jiff::Timestamp::now(), event.metadata().level());
        event.record(&mut |_: &Field, value: &dyn Debug| _ = write!(line, " {value:?}"));
        let clean = redact(&crate::text::printable(&line)) + "\n";
        if files::append(&self.0, clean.as_bytes()).is_ok_and(|size| size > MAX_BYTES) {
            let _ = std::fs::rename(&self.0, self.0.with_extension("log.1"));
        }
    }

    fn new_span(&self, _: &Attributes) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn enter(&self, _: &Id) {}

    fn exit(&self, _: &Id) {}
}
