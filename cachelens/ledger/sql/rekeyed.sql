-- One row per sighting, under the key that all sightings of its call share.
CREATE OR REPLACE VIEW ledger.rekeyed AS
SELECT sighting.* REPLACE (
    coalesce(own.twin_key, sighting.key) AS key,
    coalesce(previous.twin_key, previous_key) AS previous_key
)
FROM ledger.apart AS sighting
LEFT JOIN ledger.twins AS own ON own.key = sighting.key
LEFT JOIN ledger.twins AS previous ON previous.key = sighting.previous_key
