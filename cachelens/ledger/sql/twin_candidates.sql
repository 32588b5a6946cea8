-- One row per call whose prompt's size also occurs in a log from another vantage.
WITH by_key AS (
    SELECT
        key,
        bit_or(
            1 << (list_position(['gateway', 'client', 'app', 'echo', 'sdk', 'telemetry'], vantage) - 1)
        ) AS vantages,
        max(whole_prompt(input_tokens, cache_read_tokens, cache_write_tokens)) AS prompt_tokens,
        max([coalesce(cache_read_tokens, 0), coalesce(cache_write_tokens, 0)])
            FILTER (coalesce(cache_read_tokens, cache_write_tokens) NOTNULL) AS cache_counts,
        max(output_tokens) AS output_tokens,
        arg_min(model, (vantage != 'gateway', file_rank)) AS model,
        min(started_at) AS started_at,
        bool_and((vantage = 'telemetry' AND started_at = answered_at) IS TRUE) AS is_dated_by_end,
        min(request_id) AS request_id,
        -- A redacted export gives a session another name.
        min(if(is_pseudonym(session_id), NULL, hash(session_id))) FILTER (session_id NOTNULL) AS session,
        min(file_rank::BIGINT << 40 | line) AS position
    FROM ledger.rekeyed
    WHERE kind NOT IN ('pass', 'run_total') AND may_have_twin(kind, vantage)
    GROUP BY key
)
SELECT * EXCLUDE (position)
FROM by_key
QUALIFY min(vantages) OVER (PARTITION BY prompt_tokens) != max(vantages) OVER (PARTITION BY prompt_tokens)
ORDER BY prompt_tokens, started_at, position
