-- One row per call whose three token counts also occur in a log from another vantage.
WITH by_key AS (
    SELECT
        key,
        bit_or(
            CASE vantage WHEN 'gateway' THEN 1 WHEN 'client' THEN 2 WHEN 'app' THEN 4 ELSE 8 END
        ) AS vantages,
        max((input_tokens, coalesce(cache_read_tokens, 0), coalesce(cache_write_tokens, 0))) AS counts,
        min(started_at) AS started_at,
        any_value(request_id) AS request_id,
        min(file_rank::BIGINT << 40 | line) AS position
    FROM ledger.sightings
    WHERE kind != 'pass'
    GROUP BY key
)
SELECT key, vantages, hash(counts) AS counts_hash, started_at, request_id
FROM by_key
QUALIFY min(vantages) OVER (PARTITION BY counts) != max(vantages) OVER (PARTITION BY counts)
ORDER BY counts, started_at, position
