-- `rules` and `overruled` are JSON lists, or empty. `bound_to` is one too, for an override that does not stand alone.
ALTER TABLE corrections ADD COLUMN rules TEXT NOT NULL DEFAULT '';
ALTER TABLE corrections ADD COLUMN overruled TEXT NOT NULL DEFAULT '';
ALTER TABLE corrections ADD COLUMN gloss TEXT;
ALTER TABLE corrections ADD COLUMN session TEXT NOT NULL DEFAULT '';
ALTER TABLE corrections ADD COLUMN bound_to TEXT;
UPDATE corrections SET bound_to = '[]' WHERE origin = 'override';

CREATE INDEX standing ON corrections (project, times, at) WHERE lasting AND bound_to IS NULL AND retired_by IS NULL;
CREATE INDEX with_rules ON corrections (id) WHERE rules != '';

-- Projects that share a sign are one: see project/signs.rs.
CREATE TABLE signs (sign TEXT NOT NULL, project TEXT NOT NULL, PRIMARY KEY (sign, project)) WITHOUT ROWID;

-- It changes with each change to the corrections.
CREATE TABLE revision (number INTEGER NOT NULL);
INSERT INTO revision VALUES (random());

-- The last number that a finding was given.
CREATE TABLE numbering (findings INTEGER NOT NULL);
INSERT INTO numbering VALUES (0);

CREATE TABLE captures (at INTEGER NOT NULL, project TEXT NOT NULL, tokens INTEGER NOT NULL);
