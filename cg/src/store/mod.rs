//! One SQLite file holds the corrections, their search index, the review history and the call budget.

mod budget;
pub mod corrections;
pub mod history;
pub mod index;
pub mod misses;
mod portrait;
mod reach;
mod rules;
pub mod spool;
pub mod terms;
mod upgrades;

pub use corrections::Counts;
pub use reach::Reach;

use crate::lock_timeout::Contended;
use crate::paths::{self, Home};
use crate::{clock, files, notices};
use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, ErrorCode, OpenFlags, Transaction, TransactionBehavior};
use std::fs;
use std::path::{Path, PathBuf};

const FILE: &str = "store.db";
const SET_ASIDE: &str = "store.damaged-";
/// Left by whoever meets damage, so that opening need not read the whole file each time.
const SUSPECT: &str = ".suspect";
/// Step N makes format N. A released step is never edited.
const MIGRATIONS: &[&str] = &[
    include_str!("migrations/1.sql"),
    include_str!("migrations/2.sql"),
    include_str!("migrations/3.sql"),
    include_str!("migrations/4.sql"),
];
const FORMAT: i64 = MIGRATIONS.len() as i64;

static STORE: Contended = Contended::new();

pub struct Store {
    db: Connection,
    path: PathBuf,
}

impl Store {
    /// Opens the store for writing. A damaged one is set aside and reported, and a new one takes its place.
    pub fn open(home: &Home) -> Result<Store> {
        let path = home.data(FILE);
        let suspect = beside(&path, SUSPECT);
        if !suspect.exists()
            && let Ok(store) = Store::connect(&path)
            && store.format().is_ok_and(|format| format == FORMAT)
        {
            return store.for_writing();
        }
        let _turn = files::lock_within(&home.data("store.lock"), STORE.timeout()).inspect_err(|_| STORE.give_up())?;
        let store = match Store::prepare(&path, suspect.exists()) {
            Err(error) if is_damage(&error) => set_aside(home, &path).and_then(|()| Store::prepare(&path, false)),
            other => other,
        }?;
        let _ = fs::remove_file(suspect);
        store.for_writing()
    }

    /// Opens the store without changing it.
    pub fn read(home: &Home) -> Result<Option<Store>> {
        let path = home.data(FILE);
        if !path.try_exists().with_context(|| format!("cannot read {}", path.display()))? {
            return Ok(None);
        }
        let mut store = Store::connect(&path)?;
        let mut format = store.format();
        if format.as_ref().is_err_and(is_read_only) && !beside(&path, "-wal").exists() {
            store = Store::connect_frozen(&path)?;
            format = store.format();
        }
        Ok(match format? {
            0 => None,
            FORMAT => Some(store),
            _ => Some(Store::open(home).or_else(|_| store.migrated_in_memory())?),
        })
    }

    /// A migrated copy of an older store that cannot be written, as in an agent's sandbox.
    fn migrated_in_memory(&self) -> Result<Store> {
        let mut db = Connection::open_in_memory()?;
        self.query(|old| Ok(rusqlite::backup::Backup::new(old, &mut db)?.step(-1)?))?;
        let copy = Store { db, path: self.path.clone() };
        copy.migrate(self.format()?)?;
        Ok(copy)
    }

    fn migrate(&self, format: i64) -> Result<()> {
        self.change(|db| {
            MIGRATIONS.iter().skip(format as usize).try_for_each(|step| db.execute_batch(step))?;
            upgrades::run(db, format)?;
            Ok(db.pragma_update(None, "user_version", FORMAT)?)
        })
    }

    /// Reads every page.
    pub fn check(&self) -> Result<()> {
        self.query(|db| {
            let verdict: String = db.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
            if verdict == "ok" { Ok(()) } else { Err(damage(&verdict)) }
        })?;
        self.check_index()
    }

    /// Rebuilds the file and empties the write-ahead log, so that deleted text is in neither.
    pub fn purge(&self) -> Result<()> {
        self.query(|db| {
            db.execute_batch("VACUUM")?;
            let busy: bool = db.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
            ensure!(!busy, "another program is reading it, so deleted text stays in its log until that one ends");
            Ok(())
        })
    }

    /// The damaged stores that were set aside, with their logs.
    pub fn set_aside_files(home: &Home) -> Vec<PathBuf> {
        let ours = |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(SET_ASIDE));
        files::list(home.root()).into_iter().filter(ours).collect()
    }

    /// A read-only connection would leave SQLite's two side files behind, so readers use this one too.
    fn connect(path: &Path) -> Result<Store> {
        let db = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)
            .with_context(|| format!("cannot open {}", path.display()))?;
        db.busy_timeout(STORE.timeout())?;
        Ok(Store { db, path: path.to_owned() })
    }

    /// For a folder that takes no new file, where SQLite cannot make its side files.
    fn connect_frozen(path: &Path) -> Result<Store> {
        let name = path.to_string_lossy().replace('%', "%25").replace('?', "%3f").replace('#', "%23");
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let db = Connection::open_with_flags(format!("file:{name}?immutable=1"), flags)
            .with_context(|| format!("cannot open {}", path.display()))?;
        Ok(Store { db, path: path.to_owned() })
    }

    fn prepare(path: &Path, suspect: bool) -> Result<Store> {
        // SQLite gives its side files the mode of this one.
        if !path.exists() {
            files::open_private(path)?;
        }
        let store = Store::connect(path)?;
        let format = store.format()?;
        if suspect {
            store.check()?;
        }
        if format < FORMAT {
            store.query(|db| Ok(db.pragma_update(None, "journal_mode", "WAL")?))?;
            store.migrate(format)?;
            rules::discard(path)?;
        }
        Ok(store)
    }

    fn for_writing(self) -> Result<Store> {
        let settings = "PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 4000000";
        self.query(|db| Ok(db.execute_batch(settings)?))?;
        Ok(self)
    }

    fn format(&self) -> Result<i64> {
        let format = self.query(|db| Ok(db.pragma_query_value(None, "user_version", |row| row.get(0))?))?;
        ensure!(
            (0..=FORMAT).contains(&format),
            "{} was written by a newer Correction Guy (format {format}; this one knows {FORMAT}) and is left alone. \
             Update this one",
            self.path.display()
        );
        // A store that was cut short shows here.
        self.query(|db| Ok(db.execute_batch("SELECT 1 FROM sqlite_schema LIMIT 0")?))?;
        Ok(format)
    }

    /// Every use of the connection passes here, so that each failure names the file and damage is noted.
    fn query<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        work(&self.db).map_err(|error| {
            let path = self.path.display();
            if is_busy(&error) {
                STORE.give_up();
                let _ = self.db.busy_timeout(STORE.timeout());
                return error.context(format!("another process holds {path}"));
            }
            if !is_damage(&error) {
                return error.context(format!("cannot use {path}"));
            }
            let _ = files::open_private(&beside(&self.path, SUSPECT));
            error.context(format!("{path} is damaged; the next save sets it aside and starts a new one"))
        })
    }

    /// The one value that a query gives.
    fn value<T: rusqlite::types::FromSql>(&self, sql: &str, values: impl rusqlite::Params) -> Result<T> {
        self.query(|db| Ok(db.query_row(sql, values, |row| row.get(0))?))
    }

    /// Does all of `work` or none of it.
    fn change<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.query(|db| {
            let transaction = Transaction::new_unchecked(db, TransactionBehavior::Immediate)?;
            let result = work(&transaction)?;
            transaction.commit()?;
            Ok(result)
        })
    }
}

fn set_aside(home: &Home, path: &Path) -> Result<()> {
    let kept = home.data(&format!("{SET_ASIDE}{}-{}.db", clock::now(), std::process::id()));
    for side in ["-wal", "-shm"] {
        let _ = fs::rename(beside(path, side), beside(&kept, side));
    }
    fs::rename(path, &kept).with_context(|| format!("{} is damaged and cannot be set aside", path.display()))?;
    notices::post_everywhere(
        home,
        &format!(
            "The file of saved corrections and reviews was damaged, so a new, empty one was started. The old one is set aside as {}; \
             `.recover` in the sqlite3 shell may get its text back.",
            paths::quoted(&kept)
        ),
    );
    Ok(())
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn code(error: &anyhow::Error) -> Option<ErrorCode> {
    error.downcast_ref::<rusqlite::Error>()?.sqlite_error_code()
}

pub fn is_busy(error: &anyhow::Error) -> bool {
    error.is::<files::Busy>() || matches!(code(error), Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked))
}

pub fn is_damage(error: &anyhow::Error) -> bool {
    matches!(code(error), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}

fn is_read_only(error: &anyhow::Error) -> bool {
    matches!(code(error), Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen))
}

fn damage(what: &str) -> anyhow::Error {
    let corrupt = rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_CORRUPT);
    rusqlite::Error::SqliteFailure(corrupt, Some(crate::text::label(what, 200))).into()
}
