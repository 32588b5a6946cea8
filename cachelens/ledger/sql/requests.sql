-- One row per call whose request is logged, with one fingerprint per form.
CREATE OR REPLACE TABLE ledger.requests AS
WITH listed AS (
    SELECT key, file_id, file_rank, line, unnest(fingerprints::JSON[]) AS fingerprint
    FROM ledger.due_sightings
    WHERE fingerprints NOTNULL
),
by_form AS (
    SELECT
        key,
        fingerprint ->> 'form' AS form,
        arg_min(fingerprint, (file_rank, line)) AS fingerprint,
        arg_min(file_id, (file_rank, line)) AS file_id
    FROM listed GROUP BY key, form
)
SELECT
    key,
    to_json(list(fingerprint ORDER BY form)) AS fingerprints,
    list(file_id ORDER BY form) AS file_ids,
    bool_or(json_exists(fingerprint, 'offers')) AS has_messages,
    min(fingerprint ->> 'tools') AS tools_root
FROM by_form GROUP BY key
