-- One row per sighting, under the key that all sightings of its call share.
CREATE OR REPLACE VIEW ledger.rekeyed AS
WITH stitched AS (
    SELECT sighting.* REPLACE (
        coalesce(stitch.thread, sighting.thread) AS thread,
        coalesce(stitch.session_id, sighting.session_id) AS session_id,
        coalesce(sighting.previous_key, stitch.previous_key) AS previous_key,
        coalesce(sighting.findings, stitch.findings) AS findings
    )
    FROM ledger.apart AS sighting
    LEFT JOIN ledger.stitches AS stitch ON stitch.key = sighting.key
)
SELECT sighting.* REPLACE (
    coalesce(own.twin_key, sighting.key) AS key,
    coalesce(previous.twin_key, previous_key) AS previous_key
)
FROM stitched AS sighting
LEFT JOIN ledger.twins AS own ON own.key = sighting.key
LEFT JOIN ledger.twins AS previous ON previous.key = sighting.previous_key
ANTI JOIN (SELECT key FROM ledger.twins WHERE twin_key IS NULL) AS restated ON restated.key = sighting.key
