-- One row per cause.
SELECT
    cause,
    count(*) AS misses,
    sum(rebilled_tokens) AS rebilled_tokens,
    usd_sum(rebilled_usd) AS rebilled_usd,
    steady_sum(rebilled_equivalents) AS rebilled_equivalents,
    any_value(is_expected) AS is_expected,
    count(*) FILTER (confidence = 'likely') AS likely_misses,
    bool_and(list_contains($agents, source)) AS is_of_agents,
    count(endpoint) AS endpoint_misses
FROM $selected
WHERE cause NOTNULL
GROUP BY cause
ORDER BY rebilled_usd DESC, rebilled_equivalents DESC, cause
