-- One row per sighting, with its seed.
CREATE OR REPLACE VIEW ledger.members AS
SELECT *, if(coalesce(session_id, thread) IS NULL, key, hash(coalesce(session_id, thread))) AS seed
FROM {sightings}
