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
    -- The further billed passes of a request are part of it.
    SELECT * REPLACE (
        input_tokens + coalesce(more_input, 0) AS input_tokens,
        cache_read_tokens + coalesce(more_read, 0) AS cache_read_tokens,
        cache_write_tokens + coalesce(more_written, 0) AS cache_write_tokens,
        output_tokens + coalesce(more_output, 0) AS output_tokens,
        cost_usd + coalesce(more_usd, 0) AS cost_usd
    )
    FROM selected($selection)
    LEFT JOIN (
        SELECT
            file_id, line, sum(input_tokens) AS more_input, sum(read_tokens) AS more_read,
            sum(write_tokens) AS more_written, sum(output_tokens) AS more_output, sum(cost_usd) AS more_usd
        FROM selected($selection) WHERE NOT is_request GROUP BY ALL
    ) AS passes USING (file_id, line)
    WHERE is_request
)
JOIN results.files USING (file_id)
