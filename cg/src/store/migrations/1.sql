-- Numbers are never used twice, so an old `cg forget 7` cannot hit a newer correction.
CREATE TABLE corrections (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project TEXT NOT NULL,
    folders TEXT NOT NULL,
    text TEXT NOT NULL,
    fingerprint INTEGER NOT NULL,
    request TEXT NOT NULL,
    situations TEXT NOT NULL,
    host TEXT,
    origin TEXT NOT NULL,
    at INTEGER NOT NULL,
    times INTEGER NOT NULL,
    lasting INTEGER NOT NULL,
    retired_by INTEGER
);
CREATE INDEX corrections_by_project ON corrections (project);
CREATE INDEX corrections_by_fingerprint ON corrections (fingerprint);
CREATE INDEX overrides ON corrections (project, at) WHERE origin = 'override';

-- A shelf is one project's part of the search index.
CREATE TABLE shelves (
    id INTEGER PRIMARY KEY,
    project TEXT NOT NULL UNIQUE,
    documents INTEGER NOT NULL DEFAULT 0,
    length INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE postings (
    shelf INTEGER NOT NULL,
    term INTEGER NOT NULL,
    chunk INTEGER NOT NULL,
    entries BLOB NOT NULL,
    PRIMARY KEY (shelf, term, chunk)
) WITHOUT ROWID;

CREATE TABLE reviews (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at INTEGER NOT NULL,
    project TEXT NOT NULL,
    review TEXT NOT NULL
);
CREATE INDEX reviews_by_time ON reviews (at);

CREATE TABLE calls (at INTEGER NOT NULL);
