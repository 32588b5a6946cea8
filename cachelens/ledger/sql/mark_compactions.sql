-- Marks the compactions that have no event: the prompt has shrunk after a summarizing call. Codex does
-- not name that call. But any other answers a prompt or a tool's result, and it or the next one does not.
UPDATE ledger.calls SET findings = with_findings(findings::JSON[], [$finding::JSON])
WHERE key IN (
    SELECT key
    FROM (SELECT *, whole_prompt(input_tokens, cache_read_tokens, cache_write_tokens) AS tokens FROM ledger.calls)
    WHERE continues_thread NOTNULL
    WINDOW by_time AS (PARTITION BY continues_thread ORDER BY answered_at, key)
    QUALIFY vantage != 'client' AND kind = 'call' AND tokens < 0.9 * lag(tokens) OVER by_time AND (
        lag(kind) OVER by_time = 'compaction'
        OR source = 'codex' AND (added_chars IS NULL OR lag(added_chars) OVER by_time IS NULL)
    )
)
