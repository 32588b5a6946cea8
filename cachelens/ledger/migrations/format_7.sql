UPDATE ledger_format SET version = 7;

ALTER TABLE sightings ADD COLUMN auto_compacted_tokens INTEGER;
