UPDATE ledger_format SET version = 2;

ALTER TABLE files ADD COLUMN fault VARCHAR;  -- why a file that seems to be a log was not read whole

ALTER TABLE sightings ADD COLUMN audio_input_tokens INTEGER;
ALTER TABLE sightings ADD COLUMN audio_read_tokens INTEGER;
ALTER TABLE sightings ADD COLUMN audio_output_tokens INTEGER;
ALTER TABLE sightings ADD COLUMN image_output_tokens INTEGER;
ALTER TABLE sightings ADD COLUMN logged_fees_usd DOUBLE;
ALTER TABLE sightings ADD COLUMN logged_write_usd DOUBLE;
ALTER TABLE sightings ADD COLUMN has_output_stub BOOLEAN;

-- In format 1, the checkpoint of a text log could hold words from its last lines.
UPDATE files SET checkpoint = NULL;
