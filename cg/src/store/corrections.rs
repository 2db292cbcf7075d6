//! The table of corrections. Every change goes through [`Editor`], which keeps the index in step.

use super::{Reach, Store, index::Pending, reach, rules};
use crate::correction::{self, Correction};
use crate::{paths, paths::Home, project::Project, text};
use anyhow::Result;
use rusqlite::{Connection, Params, Row, params};
use serde::{Serialize, de::DeserializeOwned};

const SELECT: &str = "SELECT id, project, folders, text, request, situations, host, origin, at, times, lasting, \
                      retired_by, rules, overruled, gloss, session, bound_to FROM corrections";
/// The rows under the project keys in a JSON list, or all rows for `NULL`.
const UNDER_KEYS: &str = "(?1 IS NULL OR project IN (SELECT value FROM json_each(?1)))";

#[derive(Default, Serialize)]
pub struct Counts {
    /// In use in this project.
    pub corrections: i64,
    pub lasting: i64,
    pub global: i64,
    pub overrides: i64,
    pub retired: i64,
    pub without_situations: i64,
    pub in_other_projects: i64,
    /// Imported with no origin or folder.
    pub unused: i64,
}

impl Store {
    pub fn correction(&self, id: i64) -> Result<Option<Correction>> {
        self.query(|db| get(db, id))
    }

    /// A project's corrections, retired ones too, in the order of saving.
    pub fn corrections(&self, project: &Project) -> Result<Vec<Correction>> {
        let filter = "WHERE project IN (SELECT value FROM json_each(?)) ORDER BY id";
        self.query(|db| select(db, filter, [self.keys(project)?]))
    }

    pub fn all_corrections(&self) -> Result<Vec<Correction>> {
        self.query(|db| select(db, "ORDER BY id", []))
    }

    /// Those of every project.
    pub fn corrections_with_rules(&self) -> Result<Vec<Correction>> {
        self.query(with_rules)
    }

    /// The most repeated first, and then the newest.
    pub fn standing(&self, reach: &Reach, most: usize) -> Result<Vec<Correction>> {
        let filter = "INDEXED BY standing WHERE project = ?1 AND lasting AND bound_to IS NULL AND retired_by IS NULL
            AND (?2 IS NULL OR EXISTS (SELECT 1 FROM json_each(?2) WHERE instr(folders, value)))
            ORDER BY times DESC, at DESC, id DESC LIMIT ?3";
        let folders = reach.folders.as_ref().map(serde_json::to_string).transpose()?;
        let mut all = Vec::new();
        for key in reach.keys() {
            let folders = folders.as_ref().filter(|_| reach.own.contains(&key));
            all.extend(self.query(|db| select(db, filter, params![key, folders, most as i64]))?);
        }
        all.sort_by_key(|correction| std::cmp::Reverse((correction.times, correction.at, correction.id)));
        all.truncate(most);
        Ok(all)
    }

    /// A number that changes with each change to the corrections.
    pub fn revision(&self) -> Result<u64> {
        self.value("SELECT number FROM revision", []).map(i64::cast_unsigned)
    }

    fn keys(&self, project: &Project) -> Result<String> {
        Ok(serde_json::to_string(&self.reach(project)?.keys())?)
    }

    /// The overrides that mean something only beside their findings, the newest first.
    pub fn bound_overrides(&self, reach: &Reach, limit: i64) -> Result<Vec<Correction>> {
        let filter =
            "WHERE project IN (SELECT value FROM json_each(?)) AND origin = 'override' AND bound_to IS NOT NULL
            ORDER BY at DESC, id DESC LIMIT ?";
        self.query(|db| select(db, filter, params![serde_json::to_string(&reach.own)?, limit]))
    }

    pub fn counts(&self, project: &Project) -> Result<Counts> {
        let sql = "SELECT count(*) FILTER (WHERE used), count(*) FILTER (WHERE used AND lasting),
                count(*) FILTER (WHERE used AND origin = 'override'), count(*) FILTER (WHERE here AND NOT used),
                count(*) FILTER (WHERE used AND situations = ''), count(*) FILTER (WHERE NOT here AND project != ''),
                count(*) FILTER (WHERE project = ''), count(*) FILTER (WHERE used AND project = '*')
            FROM (SELECT *, here AND retired_by IS NULL AS used
                FROM (SELECT *, project IN (SELECT value FROM json_each(?)) AS here FROM corrections))";
        self.query(|db| {
            let (corrections, lasting, overrides, retired, without_situations, in_other_projects, unused, global) =
                db.query_row(sql, [self.keys(project)?], |row| row.try_into())?;
            Ok(Counts {
                corrections,
                lasting,
                global,
                overrides,
                retired,
                without_situations,
                in_other_projects,
                unused,
            })
        })
    }

    /// Opens the store and edits it. Damage that only the edit meets must not cost what is being saved.
    pub fn open_and_edit<T>(home: &Home, work: impl Fn(&mut Editor) -> Result<T>) -> Result<T> {
        let attempt = || Store::open(home)?.edit(&work);
        attempt().or_else(|error| if super::is_damage(&error) { attempt() } else { Err(error) })
    }

    /// Does all of `work` or none of it. No other process writes meanwhile.
    pub fn edit<T>(&self, work: impl FnOnce(&mut Editor) -> Result<T>) -> Result<T> {
        // The user is told "saved", so this must outlast a power cut.
        self.query(|db| Ok(db.pragma_update(None, "synchronous", "FULL")?))?;
        self.change(|db| {
            let result = Editor::within(db, work)?;
            self.note_change(db)?;
            Ok(result)
        })
    }

    fn note_change(&self, db: &Connection) -> Result<()> {
        db.execute("UPDATE revision SET number = random()", [])?;
        rules::discard(&self.path)
    }

    /// The corrections under these project keys, or all.
    pub fn count(&self, keys: Option<&[String]>) -> Result<i64> {
        let keys = keys.map(serde_json::to_string).transpose()?;
        self.value(&format!("SELECT count(*) FROM corrections WHERE {UNDER_KEYS}"), [&keys])
    }

    /// Deletes the corrections and history under these project keys, or all.
    pub fn clear(&self, keys: Option<&[String]>) -> Result<()> {
        self.change(|db| {
            let keys = keys.map(serde_json::to_string).transpose()?;
            db.execute(
                &format!("DELETE FROM postings WHERE shelf IN (SELECT id FROM shelves WHERE {UNDER_KEYS})"),
                [&keys],
            )?;
            for table in ["shelves", "corrections", "reviews", "identities", "portraits", "captures"] {
                db.execute(&format!("DELETE FROM {table} WHERE {UNDER_KEYS}"), [&keys])?;
            }
            self.note_change(db)
        })
    }
}

pub struct Editor<'a> {
    db: &'a Connection,
    pending: Pending,
    /// Those of the project that is being saved to.
    keys: Vec<String>,
}

impl Editor<'_> {
    /// Does `work` in a transaction that has begun, and brings the search index up to date.
    pub(super) fn within<T>(db: &Connection, work: impl FnOnce(&mut Editor) -> Result<T>) -> Result<T> {
        let mut editor = Editor { db, pending: Pending::default(), keys: Vec::new() };
        let result = work(&mut editor)?;
        editor.pending.write(db).map(|()| result)
    }

    pub(super) fn all(&self) -> Result<Vec<Correction>> {
        select(self.db, "", [])
    }

    /// Call before saving to a project, so that it is found again after a move. Returns how many corrections another
    /// project had left under its path.
    pub fn enter(&mut self, project: &Project) -> Result<usize> {
        if self.keys.first() == Some(&project.key) {
            return Ok(0);
        }
        let has_predecessor = reach::has_predecessor(self.db, project, &project.identities())?;
        let left = if has_predecessor { self.refile(project)? } else { 0 };
        reach::note_identities(self.db, project)?;
        self.keys = reach::own_keys(self.db, project)?;
        Ok(left)
    }

    fn refile(&mut self, project: &Project) -> Result<usize> {
        let former = correction::former_key(project);
        reach::refile(self.db, project, &former)?;
        let mut count = 0;
        for key in correction::keys(project) {
            for old in self.in_project(&key)? {
                self.put(&Correction { project: former.clone(), ..old })?;
                count += 1;
            }
        }
        Ok(count)
    }

    /// Whether both keys are of the project that was entered.
    pub fn are_one_project(&self, one: &str, other: &str) -> bool {
        [one, other].iter().all(|key| !key.starts_with("cwd:") && self.keys.iter().any(|own| own == key))
    }

    pub fn get(&self, id: i64) -> Result<Option<Correction>> {
        get(self.db, id)
    }

    /// The corrections of any project that have the same words.
    pub fn with_words_of(&self, correction: &Correction) -> Result<Vec<Correction>> {
        let words = correction.words();
        let mut found = select(self.db, "WHERE fingerprint = ?", [text::fingerprint(&words).cast_signed()])?;
        found.retain(|other| other.words() == words);
        Ok(found)
    }

    pub fn in_project(&self, key: &str) -> Result<Vec<Correction>> {
        select(self.db, "WHERE project = ?", [key])
    }

    /// Adds the correction, or replaces the one with its number if it has one. Returns the number.
    pub fn put(&mut self, new: &Correction) -> Result<i64> {
        if let Some(old) = self.get(new.id)? {
            self.pending.remove(&old);
        }
        let sql = "REPLACE INTO corrections VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let id = self.db.prepare_cached(sql)?.insert(params![
            new.id,
            new.project,
            new.folders.join("\n"),
            new.text,
            text::fingerprint(&new.words()).cast_signed(),
            new.request,
            new.situations.join("\n"),
            new.host.map(|host| host.name()),
            serde_json::to_value(new.origin)?.as_str(),
            new.at,
            new.times,
            new.lasting,
            new.retired_by,
            new.broken_rules.clone().map_or_else(|| as_column(&new.rules), Ok)?,
            as_column(&new.overruled)?,
            new.gloss,
            new.session,
            new.bound_to.as_ref().map(serde_json::to_string).transpose()?,
        ])?;
        self.pending.add(self.db, &Correction { id, ..new.clone() })?;
        Ok(id)
    }

    pub fn delete(&mut self, id: i64) -> Result<()> {
        if let Some(old) = self.get(id)? {
            self.pending.remove(&old);
            self.db.execute("DELETE FROM corrections WHERE id = ?", [id])?;
        }
        Ok(())
    }
}

pub(super) fn get(db: &Connection, id: i64) -> Result<Option<Correction>> {
    Ok(select(db, "WHERE id = ?", [id])?.pop())
}

fn select(db: &Connection, filter: &str, values: impl Params) -> Result<Vec<Correction>> {
    db.prepare_cached(&format!("{SELECT} {filter}"))?.query_and_then(values, from_row)?.collect()
}

fn from_row(row: &Row) -> Result<Correction> {
    let lines = |column: usize| row.get(column).map(|text: String| text.lines().map(str::to_owned).collect());
    let stored_rules: String = row.get(12)?;
    let rules = from_column(&stored_rules);
    Ok(Correction {
        broken_rules: rules.is_none().then_some(stored_rules),
        rules: rules.unwrap_or_default(),
        overruled: from_column(&row.get::<_, String>(13)?).unwrap_or_default(),
        gloss: row.get(14)?,
        session: row.get(15)?,
        bound_to: row.get::<_, Option<String>>(16)?.map(|list| from_column(&list).unwrap_or_default()),
        id: row.get(0)?,
        project: row.get(1)?,
        folders: lines(2)?,
        text: row.get(3)?,
        request: row.get(4)?,
        situations: lines(5)?,
        host: row.get::<_, Option<String>>(6)?.and_then(named),
        origin: named(row.get(7)?).unwrap_or_default(),
        at: row.get(8)?,
        times: row.get(9)?,
        lasting: row.get(10)?,
        retired_by: row.get(11)?,
    })
}

fn named<T: DeserializeOwned>(name: String) -> Option<T> {
    serde_json::from_value(name.into()).ok()
}

pub(super) fn with_rules(db: &Connection) -> Result<Vec<Correction>> {
    select(db, "WHERE rules != '' ORDER BY id", [])
}

fn as_column<T: Serialize>(list: &[T]) -> serde_json::Result<String> {
    if list.is_empty() { Ok(String::new()) } else { serde_json::to_string(list) }
}

fn from_column<T: DeserializeOwned>(column: &str) -> Option<Vec<T>> {
    if column.is_empty() { Some(Vec::new()) } else { serde_json::from_str(column).ok() }
}

impl std::fmt::Display for Counts {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.corrections {
            0 => write!(
                f,
                "nothing saved in this project yet; correct the agent, or run `{} remember TEXT`",
                paths::program()
            ),
            all => write!(
                f,
                "{all} in this project, with {} shown in every session and {} saved by /actually",
                self.lasting, self.overrides
            ),
        }?;
        let others = [
            (self.global, "of them global"),
            (self.retired, "replaced by later ones"),
            (self.in_other_projects, "in other projects (`list --all`)"),
            (self.unused, "imported but not usable"),
        ];
        others.iter().filter(|(count, _)| *count > 0).try_for_each(|(count, what)| write!(f, "; {count} {what}"))
    }
}
