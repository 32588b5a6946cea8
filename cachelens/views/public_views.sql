-- The views of `cachelens sql` and the Python API, described in docs/sql-and-python.md.
-- Columns are only ever added. They stand in a catalog of their own, apart from the working tables.
ATTACH ':memory:' AS cachelens;

CREATE VIEW memory.public_requests AS
SELECT
    public_id(request_id, key) AS request_id, to_timestamp(started_at) AS started_at, day, source, kind,
    session_id, agent_id, model_name AS model, route AS provider, deployment, project, branch, team,
    "user", api_key, client_version, policy, labels,
    input_tokens::BIGINT AS input_tokens, cache_read_tokens::BIGINT AS cache_read_tokens,
    cache_write_tokens::BIGINT AS cache_write_tokens, output_tokens::BIGINT AS output_tokens,
    prompt_tokens::BIGINT AS prompt_tokens, cost_usd, logged_cost_usd, gap_seconds, cause,
    rebilled_tokens::BIGINT AS rebilled_tokens, rebilled_usd, waste_usd, path AS file, line
FROM (
    -- The further billed passes of a request are part of it.
    SELECT * REPLACE (
        input_tokens + coalesce(more_input, 0) AS input_tokens,
        cache_read_tokens + coalesce(more_read, 0) AS cache_read_tokens,
        cache_write_tokens + coalesce(more_written, 0) AS cache_write_tokens,
        output_tokens + coalesce(more_output, 0) AS output_tokens,
        cost_usd + coalesce(more_usd, 0) AS cost_usd
    )
    FROM selected
    LEFT JOIN (
        SELECT
            file_id, line, sum(input_tokens) AS more_input, sum(read_tokens) AS more_read,
            sum(write_tokens) AS more_written, sum(output_tokens) AS more_output, sum(cost_usd) AS more_usd
        FROM selected WHERE NOT is_request GROUP BY ALL
    ) AS passes USING (file_id, line)
    WHERE is_request
)
JOIN scoped_files USING (file_id);

CREATE VIEW memory.public_misses AS
SELECT
    public_id(miss.request_id, miss.key) AS request_id,
    public_id(previous.request_id, previous.key) AS previous_request_id,
    to_timestamp(miss.started_at) AS started_at, day, miss.session_id, miss.model_name AS model,
    miss.project, miss.team, miss."user", miss.api_key, cause, is_expected, confidence, evidence, root,
    gap_seconds, rebilled_tokens::BIGINT AS rebilled_tokens, rebilled_usd, waste_usd, path AS file, miss.line
FROM selected AS miss
JOIN (SELECT key, request_id FROM diagnosed) AS previous ON previous.key = miss.previous_key
JOIN scoped_files ON scoped_files.file_id = miss.file_id
WHERE cause NOTNULL;

CREATE VIEW memory.public_sums AS
SELECT
    grouping(day) = 0 AS is_daily, day, session_id, min(project) AS project, min(team) AS team, min("user") AS "user",
    to_timestamp(min(started_at)) AS started_at, to_timestamp(max(started_at)) AS last_call_at,
    count(*) FILTER (is_request) AS requests,
    sum(input_tokens)::BIGINT AS input_tokens, sum(read_tokens)::BIGINT AS cache_read_tokens,
    sum(write_tokens)::BIGINT AS cache_write_tokens, sum(output_tokens)::BIGINT AS output_tokens,
    sum(read_tokens) / nullif(sum(prompt_tokens), 0) AS hit_rate,
    usd_sum(cost_usd) AS cost_usd,
    count(*) FILTER (is_request AND cost_usd IS NULL) AS unpriced_requests,
    count(cause) AS misses,
    usd_sum(if(cause IS NULL, 0 * cost_usd, rebilled_usd)) AS rebilled_usd,
    usd_sum(if(cause IS NULL, 0 * cost_usd, waste_usd)) AS waste_usd
FROM selected
GROUP BY GROUPING SETS (day, session_id);

CREATE VIEW cachelens.requests AS FROM memory.public_requests;
CREATE VIEW cachelens.misses AS FROM memory.public_misses;
CREATE VIEW cachelens.sessions AS SELECT * EXCLUDE (is_daily, day) FROM memory.public_sums WHERE NOT is_daily;
CREATE VIEW cachelens.daily AS
SELECT * EXCLUDE (is_daily, session_id, project, team, "user", started_at, last_call_at)
FROM memory.public_sums WHERE is_daily;
