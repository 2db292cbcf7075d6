//! The sessions in OpenCode 2's database, which is only ever read.

use crate::host::chats::Chat;
use anyhow::{Context, Result};
use rusqlite::{Connection, OpenFlags, OptionalExtension};
use std::path::Path;

const SESSIONS: &str = "SELECT id, time_updated FROM session_v2 WHERE parent_id IS NULL";
/// In the form of `opencode session export`.
const EXPORT: &str = "
    SELECT json_object(
        'info', json_object('id', id, 'directory', directory),
        'messages', json((
            SELECT json_group_array(json_set(data, '$.type', type) ORDER BY seq) FROM session_message WHERE session_id = ?1
        ))
    ) FROM session_v2 WHERE id = ?1";

pub fn sessions(database: &Path) -> Result<Vec<Chat>> {
    if !database.exists() {
        return Ok(Vec::new());
    }
    read(database, |connection| {
        let chat =
            |row: &rusqlite::Row| Ok(Chat { path: database.join(row.get::<_, String>(0)?), changed: row.get(1)? });
        connection.prepare(SESSIONS)?.query_map([], chat)?.collect()
    })
}

pub fn export(database: &Path, id: &str) -> Result<Vec<u8>> {
    let found =
        read(database, |connection| connection.query_row(EXPORT, [id], |row| row.get::<_, String>(0)).optional())?;
    Ok(found.with_context(|| format!("{} has no session {id}", database.display()))?.into_bytes())
}

fn read<T>(database: &Path, query: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T> {
    Connection::open_with_flags(database, OpenFlags::SQLITE_OPEN_READ_ONLY)
        .and_then(|connection| query(&connection))
        .with_context(|| format!("cannot read {} as a database of OpenCode 2", database.display()))
}
