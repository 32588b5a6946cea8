-- One row per source and vantage, as restated.Writer.
SELECT
    source, vantage, bool_or(kind = 'summary' AND service_tier = 'batch') IS TRUE AS has_batches,
    count(turns) > 0 AS has_turns, bool_or(format = 'cachelens-export') AS is_exported,
    bool_or(may_have_twin(kind, vantage)) AS has_calls,
    bool_or(is_metric(kind, vantage, answered_at)) AS has_metrics, bool_or(kind = 'event') AS has_events,
    count(alias_key) > 0 AS has_aliases, bool_or(format != source) AS is_relayed
FROM stored_rows('sightings') JOIN ledger.files USING (file_id)
WHERE kind NOT IN ('session_total', 'limit_total')
GROUP BY source, vantage
