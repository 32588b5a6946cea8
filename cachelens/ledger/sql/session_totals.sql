-- One row per sum that a client logged for a session and model.
CREATE OR REPLACE TABLE ledger.session_totals AS
SELECT session_id, model, labels
FROM stored_rows('sightings') SEMI JOIN ledger.files USING (file_id)
WHERE kind = 'session_total' AND session_id NOTNULL
