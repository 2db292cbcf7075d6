-- Projects that share an identity are one: see project/identities.rs.
ALTER TABLE signs RENAME TO identities;
ALTER TABLE identities RENAME COLUMN sign TO identity;
