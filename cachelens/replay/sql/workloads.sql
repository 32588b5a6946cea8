-- One row per workload with a price.
WITH daily AS MATERIALIZED (
    SELECT
        workload_id(source, team, agent_id, kind, endpoint) AS id,
        source, team, is_delegated(agent_id, kind) AS is_subagent, endpoint AS endpoint_name, day,
        count(*) FILTER (is_request) AS requests,
        count(*) FILTER (is_request AND is_explicit IS NOT TRUE) AS automatic_requests,
        sum(picodollars(cost_usd)) AS picos,
        sum(read_tokens) AS read_tokens,
        sum(write_tokens) FILTER (is_explicit) AS written,
        coalesce(sum(long_write_tokens) FILTER (is_explicit), 0) AS long_written,
        bool_or(kind = 'keepalive') AS has_keepalive,
        max(prompt_tokens) FILTER (NOT is_sum) AS largest_prompt_tokens,
        sum(prompt_tokens) FILTER (cause IN drops_oldest_causes()) AS cut_tokens,
        count(*) FILTER (cause IN drops_oldest_causes()) AS cuts
    FROM $selected GROUP BY ALL
),
dated AS (SELECT *, day > max(day) OVER (PARTITION BY id) - 7 AS is_recent FROM daily),
summed AS (
    SELECT
        id, source, team, is_subagent, endpoint_name,
        sum(requests) AS requests, sum(automatic_requests) AS automatic_requests,
        dollars(sum(picos)) AS cost_usd,
        sum(read_tokens) AS read_tokens, coalesce(sum(written), 0) AS write_tokens,
        sum(long_written) FILTER (is_recent) / nullif(sum(written) FILTER (is_recent), 0) AS recent_long_share,
        sum(long_written) / nullif(sum(written), 0) AS long_share,
        bool_or(has_keepalive) AS has_keepalive,
        coalesce(max(largest_prompt_tokens), 0) AS largest_prompt_tokens,
        (sum(cut_tokens) / nullif(sum(cuts), 0))::BIGINT AS cut_to_tokens
    FROM dated GROUP BY ALL
)
SELECT
    *,
    count(endpoint_name) OVER (PARTITION BY source, team) > 0 AS is_beside_endpoints,
    -- The lifetime of nine tenths of the writes: in its last week, or else in all.
    CASE
        WHEN recent_long_share >= 0.9 THEN $long_ttl_seconds
        WHEN recent_long_share <= 0.1 THEN short_ttl_seconds()
        WHEN long_share >= 0.9 THEN $long_ttl_seconds
        WHEN long_share <= 0.1 THEN short_ttl_seconds()
    END AS ttl_seconds
FROM summed WHERE cost_usd NOTNULL
ORDER BY source, team, endpoint_name NULLS FIRST, is_subagent
