UPDATE ledger_format SET version = 6;

ALTER TABLE files ADD COLUMN unknown_counts JSON;  -- see inputs/unknown_counts.py

ALTER TABLE sightings ADD COLUMN charged_usd DOUBLE;
ALTER TABLE sightings ADD COLUMN lacks_input_count BOOLEAN;
