-- One row per call whose prompt's size also occurs in a log from another vantage.
WITH by_key AS (
    SELECT
        key,
        bit_or(
            CASE vantage WHEN 'gateway' THEN 1 WHEN 'client' THEN 2 WHEN 'app' THEN 4 WHEN 'sdk' THEN 16 ELSE 8 END
        ) AS vantages,
        max(whole_prompt(input_tokens, cache_read_tokens, cache_write_tokens)) AS prompt_tokens,
        max([coalesce(cache_read_tokens, 0), coalesce(cache_write_tokens, 0)])
            FILTER (coalesce(cache_read_tokens, cache_write_tokens) NOTNULL) AS cache_counts,
        max(output_tokens) AS output_tokens,
        arg_min(model, (vantage != 'gateway', file_rank)) AS model,
        min(started_at) AS started_at,
        min(request_id) AS request_id,
        min(file_rank::BIGINT << 40 | line) AS position
    FROM ledger.rekeyed
    WHERE kind NOT IN ('pass', 'run_total')
    GROUP BY key
)
SELECT * EXCLUDE (position)
FROM by_key
QUALIFY min(vantages) OVER (PARTITION BY prompt_tokens) != max(vantages) OVER (PARTITION BY prompt_tokens)
ORDER BY prompt_tokens, started_at, position
