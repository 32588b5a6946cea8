-- One row per sum in Copilot CLI's events whose calls are in its database too.
WITH own AS MATERIALIZED (
    SELECT
        key, kind, vantage, session_id, started_at,
        whole_prompt(input_tokens, cache_read_tokens, cache_write_tokens) AS prompt_tokens
    FROM ledger.apart WHERE source = 'copilot-cli'
),
calls AS (FROM own WHERE vantage = 'client'),
-- A sum holds the calls since the one before it. Older versions kept no rows.
exits AS (
    SELECT session_id, started_at, lag(started_at, 1, 0) OVER (PARTITION BY session_id ORDER BY started_at) AS since
    FROM own WHERE kind = 'summary' GROUP BY session_id, started_at
)
SELECT own.key
FROM own JOIN exits USING (session_id, started_at)
ASOF JOIN calls ON calls.session_id = own.session_id AND calls.started_at <= own.started_at
WHERE own.kind = 'summary' AND calls.started_at > since
UNION
SELECT key FROM own SEMI JOIN calls USING (session_id, prompt_tokens)
WHERE kind = 'compaction' AND vantage = 'echo'
