-- One row per fault that explains several misses.
SELECT
    cause,
    root,
    count(*) AS misses,
    count(DISTINCT session_id) AS sessions,
    usd_sum(rebilled_usd) AS rebilled_usd,
    steady_sum(rebilled_equivalents) AS rebilled_equivalents,
    arg_max(public_id(request_id, key), (rebilled_tokens, key)) AS example_request_id
FROM selected
WHERE root NOTNULL AND NOT is_expected
GROUP BY cause, root
HAVING count(*) > 1
ORDER BY rebilled_usd DESC, rebilled_equivalents DESC, cause, root
LIMIT 50
