-- One row per source and vantage, as restated.Writer.
SELECT
    source, vantage, bool_or(kind = 'summary' AND service_tier = 'batch') IS TRUE AS has_batches,
    count(turns) > 0 AS has_turns, bool_or(format = 'cachelens-export') AS is_exported
FROM stored_rows('sightings') JOIN ledger.files USING (file_id)
WHERE kind NOT IN ('session_total', 'limit_total')
GROUP BY source, vantage
