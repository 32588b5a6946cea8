-- One row per billed call.
SELECT
    public_id(request_id, key) AS request_id, to_timestamp(started_at) AS started_at, day, source, kind,
    session_id, agent_id, model_name AS model, route AS provider, deployment, project, branch, team,
    "user", api_key, client_version, policy, labels,
    input_tokens::BIGINT AS input_tokens, cache_read_tokens::BIGINT AS cache_read_tokens,
    cache_write_tokens::BIGINT AS cache_write_tokens, output_tokens::BIGINT AS output_tokens,
    prompt_tokens::BIGINT AS prompt_tokens, cost_usd, logged_cost_usd, gap_seconds, cause,
    rebilled_tokens::BIGINT AS rebilled_tokens, rebilled_usd, waste_usd, path AS file, line
FROM (
    -- The further billed passes of a request are part of it. A pass with no request stands alone.
    WITH parts AS (
        SELECT
            key, is_request, input_tokens, read_tokens, write_tokens, output_tokens, cost_usd,
            hash(session_id, coalesce(request_id, file_id || ':' || line)) AS request
        FROM $selected
    ),
    passes AS (
        SELECT parts.*, coalesce(whole_key, key) AS whole_key
        FROM parts
        LEFT JOIN (SELECT request, min(key) AS whole_key FROM parts WHERE is_request GROUP BY request)
            USING (request)
        WHERE NOT is_request
    )
    SELECT * REPLACE (
        input_tokens + coalesce(more_input, 0) AS input_tokens,
        plus(cache_read_tokens, more_read) AS cache_read_tokens,
        plus(cache_write_tokens, more_written) AS cache_write_tokens,
        plus(output_tokens, more_output) AS output_tokens,
        plus(cost_usd, more_usd) AS cost_usd
    )
    FROM $selected
    LEFT JOIN (
        SELECT
            whole_key AS key, sum(input_tokens) AS more_input, sum(read_tokens) AS more_read,
            sum(write_tokens) AS more_written, sum(output_tokens) AS more_output, sum(cost_usd) AS more_usd
        FROM passes WHERE whole_key != passes.key GROUP BY whole_key
    ) USING (key)
    WHERE is_request OR key IN (SELECT whole_key FROM passes)
)
JOIN results.files USING (file_id)
