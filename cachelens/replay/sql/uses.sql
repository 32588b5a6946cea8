-- One row per workload, day, model, client version and lifetime, at any time: see uses.Use.
SELECT
    workload_id(source, calls.team, "user", agent_id, kind, endpoint) AS workload,
    source, if(is_of_agent(source), NULL, calls.team) AS team, if(is_of_agent(source), "user", NULL) AS person,
    is_delegated(agent_id, kind) AS is_subagent, endpoint,
    day, provider, model, model_name, client_version,
    CASE
        WHEN write_tokens = 0 OR kind = 'compaction' THEN NULL
        WHEN is_explicit THEN if(long_write_tokens > 0, $long_ttl_seconds, short_ttl_seconds())
        WHEN has_options(is_explicit, long_ttl_seconds)
            THEN if(long_write_tokens > 0, long_retention_seconds(), $short_retention_seconds)
    END AS lifetime_seconds,
    coalesce(min(started_at), 0) AS first_at, coalesce(max(started_at), 0) AS last_at,
    count(*) FILTER (is_request) AS requests,
    count(*) FILTER (is_request AND is_explicit IS NOT TRUE) AS automatic_requests,
    usd_sum(cost_usd) AS cost_usd,
    usd_sum(if(input_usd NOTNULL AND NOT is_sum, cost_usd, NULL)) AS replayable_usd,
    sum(read_tokens) AS read_tokens, sum(write_tokens) AS write_tokens,
    bool_or(kind = 'keepalive') AS has_keepalive, count(large_results) > 0 AS has_large_results,
    max(if(is_sum, 0, prompt_tokens)) AS largest_prompt_tokens,
    coalesce(arg_max(started_at, if(is_sum, 0, prompt_tokens)), 0) AS largest_at,
    max(if(
        cause = 'idle_ttl' AND cache_ttl_seconds = $long_ttl_seconds, previous_prompt_tokens, 0
    )) AS largest_expired_tokens,
    sum(if(cause IN drops_oldest_causes(), prompt_tokens, 0)) AS cut_tokens,
    count(*) FILTER (cause IN drops_oldest_causes()) AS cuts,
    coalesce(max(turns), 0) AS most_turns, NOT bool_and(is_independent) AS has_sessions
FROM $selected AS calls
GROUP BY ALL
ORDER BY first_at, workload, model, provider, client_version, lifetime_seconds
