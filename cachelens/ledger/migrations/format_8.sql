UPDATE ledger_format SET version = 8;

ALTER TABLE sightings ADD COLUMN alias_key UBIGINT;

-- Of an export: the time up to which it holds all of its maker's calls.
ALTER TABLE files ADD COLUMN complete_until DOUBLE;
