-- One row per model of each session with such a total: what its merged calls hold.
SELECT
    session_id, model,
    [
        sum(input_tokens), sum(coalesce(cache_read_tokens, 0)), sum(coalesce(cache_write_tokens, 0)),
        sum(coalesce(output_tokens, 0)), sum(coalesce(web_searches, 0))
    ]
FROM ledger.calls
WHERE key NOT IN (FROM listed($keys))
    AND session_id IN (SELECT session_id FROM ledger.calls WHERE key IN (FROM listed($keys)))
GROUP BY ALL
