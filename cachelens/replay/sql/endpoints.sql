-- One row per endpoint, the most wasteful first. The columns are those of endpoints.Endpoint.
WITH own AS MATERIALIZED (
    SELECT
        workload_id(source, team, "user", agent_id, kind, endpoint) AS workload, endpoint, key, request_id,
        source, day, prompt_tokens, read_tokens, file_id, line, model_name, route, team, project, is_explicit, write_tokens, cost_usd,
        common_tokens, is_common_measured, common_place, endpoint_gap_seconds, flaws,
        cause, evidence, waste_usd, rebilled_tokens,
        -- Among its last tenth of calls, or its last three.
        row_number() OVER (PARTITION BY endpoint ORDER BY started_at DESC, file_rank DESC, line DESC, key)
            <= greatest(3, count(*) OVER (PARTITION BY endpoint) / 10) AS is_recent
    FROM $selected WHERE endpoint NOTNULL
),
by_flaw AS (
    SELECT
        workload, flaw AS cause, count(*) AS calls,
        arg_max(evidence, (rebilled_tokens, key)) FILTER (own.cause = flaw) AS evidence
    FROM (SELECT *, unnest(flaws) AS flaw FROM own) AS own
    GROUP BY workload, flaw HAVING bool_or(is_recent)  -- else it is mended already
),
flawed AS (
    SELECT workload, list({cause: cause, calls: calls, evidence: evidence} ORDER BY calls DESC, cause) AS flaws
    FROM by_flaw GROUP BY workload
),
summed AS (
    SELECT
        workload, min(endpoint) AS id, min(endpoint) AS name, min(source) AS source, min(model_name) AS model, min(route) AS route,
        min(team) AS team, min(project) AS project,
        bool_or(is_explicit) AS is_explicit, max(write_tokens) > 0 AS has_written,
        count(*) AS requests, count(cause) AS misses, min(day) AS first_day, max(day) AS last_day,
        sum(read_tokens) / nullif(sum(prompt_tokens), 0) AS hit_rate, quantile_disc(prompt_tokens, 0.5) AS prompt_tokens,
        usd_sum(cost_usd) AS cost_usd, waste_sum(waste_usd, cost_usd) AS waste_usd,
        quantile_disc(common_tokens, 0.5) AS shared_tokens, bool_and(is_common_measured) AS is_measured,
        arg_min(common_place, (common_tokens, key)) AS place,
        median(endpoint_gap_seconds) AS median_gap_seconds,
        arg_max(
            {id: public_id(request_id, key), file_id: file_id, line: line}, (coalesce(rebilled_tokens, 0), key)
        ) AS example
    FROM own GROUP BY workload
)
SELECT
    summed.*, coalesce(flaws, []) AS flaws,
    example.id AS example_request_id, path AS file, example.line AS line
FROM summed LEFT JOIN flawed USING (workload) JOIN results.files ON file_id = example.file_id
ORDER BY waste_usd DESC, cost_usd DESC, requests DESC, name
