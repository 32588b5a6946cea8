-- One row per call of a client that an export holds under another key: that of its twin in a
-- gateway's log. The new key is the lower of two that are exported, so no chain is a circle.
WITH marked AS (
    SELECT
        key, file_id, source,
        -- A redacted export gives a session another name.
        if(bool_or(is_pseudonym(session_id)) OVER (), NULL, session_id) AS own_session,
        whole_prompt(input_tokens, cache_read_tokens, cache_write_tokens) AS prompt_tokens,
        unnest([request_id, if(vantage = 'telemetry', answered_at, started_at)::VARCHAR]) AS mark,
        NOT bool_or(format = 'cachelens-export') OVER (PARTITION BY key) AS is_raw
    FROM ledger.apart JOIN ledger.files USING (file_id)
    WHERE vantage IN ('client', 'telemetry', 'echo') AND kind NOT IN ('pass', 'run_total', 'event')
),
alike AS (
    SELECT unnest(list(key)) AS key, min((is_raw, key))[2] AS twin_key
    FROM marked WHERE mark NOTNULL
    GROUP BY source, own_session, prompt_tokens, mark
    HAVING NOT bool_and(is_raw) AND count(*) = count(DISTINCT file_id)
)
SELECT key, min(twin_key) FROM alike WHERE key != twin_key GROUP BY key
