-- One row for each of the tool results that cost most to carry.
WITH costliest AS (
    FROM {carried} WHERE place = 'result' ORDER BY picos DESC, key, source LIMIT $results
)
SELECT
    costliest.source AS tool,
    round(token_thousandths::HUGEINT::DOUBLE / 1e3)::BIGINT AS tokens,
    carrying_calls AS calls,
    dollars(picos) AS cost_usd,
    public_id(request_id, key) AS request_id,
    session_id, project, iso_time(started_at) AS started_at, path AS file, line
FROM costliest JOIN results.calls USING (key) JOIN results.files USING (file_id)
ORDER BY picos DESC, key, tool
