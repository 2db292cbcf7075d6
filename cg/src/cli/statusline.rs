//! `cg statusline`: one line for a host's status line. A host calls it every second, so it reads only a session's state.

use crate::host::Host;
use crate::session::Session;
use crate::watch::{headline, signed};
use crate::{json, paths::Home};
use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use std::io::{IsTerminal, Write};

pub const HELP: &str = r#"Examples, for ~/.claude/settings.json:
  With no status line yet:
    "statusLine": {"type": "command", "command": "cg statusline", "refreshInterval": 1}
  Below the one that you have, with your own command in place of YOURS:
    "statusLine": {"type": "command", "command": "in=$(cat); printf '%s\\n' \"$(printf %s \"$in\" | YOURS)\"; printf %s \"$in\" | cg statusline", "refreshInterval": 1}"#;

const WANTED: &str =
    "`cg statusline` is for a coding agent to call, with the session's status as a JSON object on its standard input";

#[derive(Deserialize)]
struct Payload {
    session_id: Option<String>,
}

pub fn run() -> Result<()> {
    ensure!(!std::io::stdin().is_terminal(), "{WANTED}. See `cg statusline --help`");
    let payload = super::hook::payload().context(WANTED)?;
    let payload: Payload = json::parse(&payload).map_err(|error| anyhow!("{WANTED}: {}", json::cause(&error)))?;
    let id = payload.session_id.with_context(|| format!("{WANTED}: this one has no `session_id`"))?;
    let home = Home::find()?;
    let mut sessions = Host::all().map(|host| Session::named(&home, host, &id));
    let line = match sessions.find_map(|session| Some((session.state()?, session))) {
        Some((state, session)) => headline::now(&home, &session, &state, true).unwrap_or("watching".into()),
        None => "no hook has run in this session".into(),
    };
    let _ = writeln!(std::io::stdout(), "{}", signed(&line));
    Ok(())
}
