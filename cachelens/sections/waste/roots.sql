-- One row per fault that explains several misses.
WITH faults AS (
    SELECT
        cause, root, thread, any_value(session_id) AS session_id, count(*) AS misses,
        bool_or(is_independent) AS is_independent,
        usd_sum(rebilled_usd) AS usd, steady_sum(rebilled_equivalents) AS equivalents,
        max((rebilled_tokens, public_id(request_id, key))) AS example
    FROM $selected
    WHERE root NOTNULL AND NOT is_expected
        AND (endpoint IS NULL OR cause NOT IN spoils_shared_prompt_causes())  -- which has its own finding
    GROUP BY cause, root, thread
),
thread_sizes AS (
    SELECT thread, count(previous_key) AS pairs FROM $selected
    WHERE thread IN (SELECT few(thread) FROM faults) GROUP BY thread
)
SELECT
    cause,
    root,
    sum(faults.misses) AS misses,
    count(DISTINCT session_id) FILTER (NOT is_independent) AS sessions,
    usd_sum(usd) AS rebilled_usd,
    steady_sum(equivalents) AS rebilled_equivalents,
    max(example)[2] AS example_request_id,
    sum(faults.misses) = sum(pairs) AND max(pairs) > 1 AS is_on_every_call
FROM faults JOIN thread_sizes USING (thread)
GROUP BY cause, root
HAVING sum(faults.misses) > 1
ORDER BY rebilled_usd DESC, rebilled_equivalents DESC, cause, root
LIMIT 50
