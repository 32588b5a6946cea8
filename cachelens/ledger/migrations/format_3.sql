UPDATE ledger_format SET version = 3;

ALTER TABLE sightings ADD COLUMN thinking_tokens INTEGER;
ALTER TABLE sightings ADD COLUMN large_results JSON;
ALTER TABLE sightings ADD COLUMN compaction_seconds DOUBLE;
ALTER TABLE sightings ADD COLUMN launched_agents JSON;
