-- No time is logged before a run's first call. It takes the next one, now that twins are matched.
UPDATE ledger.calls SET started_at = dates.started_at
FROM (
    SELECT undated.key, dated.started_at
    FROM (
        FROM ledger.calls WHERE started_at IS NULL AND vantage = 'echo' AND session_id IN (
            SELECT session_id FROM ledger.calls SEMI JOIN ledger.remainders USING (key)
        )
    ) AS undated
    ASOF JOIN (FROM ledger.calls WHERE started_at NOTNULL) AS dated
        ON dated.session_id = undated.session_id AND dated.file_id = undated.file_id
        AND dated.line > undated.line
) AS dates
WHERE dates.key = calls.key;

-- Output alone is a further pass of the run's last call. With a prompt, it is calls of its own.
DELETE FROM ledger.calls WHERE key IN (SELECT key FROM ledger.remainders WHERE list_max(counts) = 0);

UPDATE ledger.calls SET
    kind = if(list_max(counts[1:3]) = 0 AND request_id NOTNULL, 'pass', 'summary'),
    request_id = if(list_max(counts[1:3]) = 0, request_id, NULL),
    input_tokens = counts[1], cache_read_tokens = counts[2], cache_write_tokens = counts[3],
    output_tokens = counts[4], web_searches = nullif(counts[5], 0),
    long_write_tokens = remainders.long_write_tokens,
    run_cost_usd = remainders.run_cost_usd,
    labels = NULL
FROM ledger.remainders WHERE remainders.key = calls.key;
