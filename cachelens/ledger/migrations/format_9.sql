UPDATE ledger_format SET version = 9;

ALTER TABLE sightings ADD COLUMN deployment_name VARCHAR;
ALTER TABLE sightings ADD COLUMN operation VARCHAR;
