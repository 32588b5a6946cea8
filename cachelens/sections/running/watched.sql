-- For `watch`: keeps the running totals. The last lines of a response still add to its output.
DELETE FROM watched WHERE key IN (SELECT key FROM unsettled UNION ALL SELECT key FROM twins);
INSERT INTO watched
SELECT key, is_request, read_tokens, write_tokens, prompt_tokens, cost_usd, waste_usd
FROM own WHERE key IN (SELECT key FROM unsettled);

INSERT INTO settled
SELECT key FROM results.calls WHERE key IN (SELECT key FROM unsettled)
QUALIFY row_number() OVER (PARTITION BY file_id ORDER BY line DESC) > 50;
