-- One row per sighting, under a key that no other call has.
CREATE OR REPLACE VIEW ledger.apart AS
SELECT sighting.* REPLACE (
    coalesce(own.key, sighting.key) AS key,
    coalesce(own.previous_key, sighting.previous_key) AS previous_key
)
FROM ledger.sightings AS sighting
LEFT JOIN ledger.namesakes AS own
    ON own.sighting_id = sighting_id(sighting.key, file_id, line, started_at, input_tokens)
