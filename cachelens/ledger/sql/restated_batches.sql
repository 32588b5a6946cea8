-- One row per call that the logs hold twice over: in a batch's sum, and among its results.
-- A gateway's sum stays, since it names the caller. The provider's own gives way to the results.
WITH batched AS MATERIALIZED (
    SELECT DISTINCT ON (key, file_id)
        key, file_id, kind, vantage, model, started_at, answered_at, output_tokens,
        whole_prompt(input_tokens, cache_read_tokens, cache_write_tokens) AS prompt_tokens,
        if(kind = 'summary', regexp_replace(request_id, '_batch_cost$', ''), labels ->> 'batch') AS batch_id
    FROM ledger.apart WHERE service_tier = 'batch'
),
sums AS (FROM batched WHERE kind = 'summary' AND prompt_tokens > 0),
results AS (FROM batched WHERE kind != 'summary'),
files AS (
    SELECT file_id, sum(prompt_tokens) AS prompt_tokens, sum(output_tokens) AS output_tokens
    FROM results GROUP BY file_id
),
whole_files AS (
    SELECT key, vantage, files.file_id FROM sums JOIN files USING (prompt_tokens, output_tokens)
),
-- Results name no batch, so in a file of several they are known by their model and time.
running AS (
    SELECT model, started_at, sum(sum(prompt_tokens)) OVER (PARTITION BY model ORDER BY started_at) AS tokens
    FROM (SELECT DISTINCT ON (key) * FROM results WHERE started_at NOTNULL) GROUP BY model, started_at
)
SELECT key FROM results
WHERE batch_id IN (SELECT batch_id FROM sums WHERE vantage = 'gateway')
    OR file_id IN (SELECT file_id FROM whole_files WHERE vantage = 'gateway')
UNION
SELECT key FROM sums
ASOF LEFT JOIN running AS before ON before.model = sums.model AND before.started_at < sums.started_at
ASOF LEFT JOIN running AS after ON after.model = sums.model AND after.started_at <= sums.answered_at
WHERE key NOT IN (SELECT key FROM sums WHERE vantage = 'gateway') AND (
    key IN (SELECT key FROM whole_files) OR after.tokens - coalesce(before.tokens, 0) >= prompt_tokens
)
