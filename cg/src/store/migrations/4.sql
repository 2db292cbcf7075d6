-- What stood at each project's path when it was last seen, as JSON: see store/portrait.rs.
CREATE TABLE portraits (project TEXT PRIMARY KEY, portrait TEXT NOT NULL) WITHOUT ROWID;
