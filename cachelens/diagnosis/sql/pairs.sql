-- One row per call, beside its predecessor if it has one.
CREATE OR REPLACE TABLE diagnosis.pairs AS
-- A compaction call is logged in a file of its own, and continues the thread that it sums up.
-- The first call of a rotated file continues its own.
WITH continued AS (
    SELECT later.key, earlier.key AS continued_key
    FROM (FROM diagnosis.threads WHERE continues_thread NOTNULL) AS later
    ASOF JOIN (
        SELECT thread, started_at, max(key) AS key FROM diagnosis.threads
        WHERE kind = 'call' AND thread IN (SELECT continues_thread FROM diagnosis.threads)
        GROUP BY thread, started_at
    ) AS earlier ON earlier.thread = later.continues_thread AND later.started_at > earlier.started_at
),

-- A call that writes nothing shows no tier, and keeps that of the thread's latest write.
carried AS (
    SELECT
        key,
        last_value(written_ttl_seconds IGNORE NULLS) OVER (
            PARTITION BY thread ORDER BY started_at, file_rank, line ROWS UNBOUNDED PRECEDING
        ) AS carried_ttl_seconds
    FROM diagnosis.threads
    WHERE thread IN (SELECT thread FROM diagnosis.threads WHERE long_write_tokens > 0 AND ttl_seconds IS NULL)
    QUALIFY carried_ttl_seconds > short_ttl_seconds()
),

linked AS NOT MATERIALIZED (
    SELECT threads.* REPLACE (
        coalesce(previous_key, continued_key) AS previous_key,
        coalesce(ttl_seconds, carried_ttl_seconds) AS ttl_seconds
    )
    FROM diagnosis.threads LEFT JOIN continued USING (key) LEFT JOIN carried USING (key)
)

SELECT
    call.key, call.thread, call.session_id, call.ttl_seconds,
    does_cache, is_explicit, minimum_tokens,
    previous.key AS predecessor_key,
    previous.prompt_tokens AS previous_prompt_tokens,
    previous.read_tokens AS previous_read_tokens,
    previous.write_tokens AS previous_write_tokens,
    previous.output_tokens AS previous_output_tokens,
    if(call.started_at < previous.started_at, 0, call.started_at - previous.started_at) AS gap_seconds,
    coalesce(previous.ttl_seconds, if(is_explicit AND previous.key NOTNULL, short_ttl_seconds(), NULL))
        AS cache_ttl_seconds,
    least(previous.prompt_tokens, call.prompt_tokens) AS shared_tokens,
    CASE
        WHEN does_cache AND call.can_miss AND previous.key NOTNULL
            THEN greatest(0, shared_tokens - call.read_tokens)
    END AS shortfall_tokens
FROM linked AS call
JOIN diagnosis.models USING (model_key)
LEFT JOIN linked AS previous ON previous.key = nullif(call.previous_key, call.key)
