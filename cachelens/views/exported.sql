-- One row per selected call: its record as it was read, then what this run made of it.
CREATE OR REPLACE TABLE views.exported AS
SELECT
    merged.* EXCLUDE (bundle, file_id, line, file_rank, is_present, present_sightings, run_cost_usd) REPLACE (
        selected.model AS model, selected.project AS project, selected.branch AS branch,
        selected."user" AS "user", selected.team AS team, selected.api_key AS api_key,
        selected.labels AS labels
    ),
    requests.fingerprints,
    selected.cost_usd, cause, confidence, evidence, rebilled_tokens, rebilled_usd,
    row_number() OVER (ORDER BY merged.file_rank, merged.line, NOT is_request, key) AS position
FROM ledger.calls AS merged JOIN $selected AS selected USING (key) LEFT JOIN ledger.requests USING (key)
