-- One row per band of gap between a call and its predecessor.
WITH gaps AS (
    SELECT
        list_min(list_filter($bounds_seconds, lambda bound: gap_seconds <= bound)) AS up_to_seconds,
        outlasts(gap_seconds, cache_ttl_seconds) AS is_past_ttl,
        cause = 'idle_ttl' AS is_expiry,
        rebilled_usd,
        rebilled_equivalents
    FROM selected($selection)
    WHERE gap_seconds NOTNULL AND is_request
)
SELECT
    up_to_seconds,
    count(*) AS gaps,
    count(*) FILTER (is_past_ttl) AS past_ttl,
    count(*) FILTER (is_expiry) AS expiries,
    usd_sum(if(is_expiry, rebilled_usd, 0)) AS rebilled_usd,
    steady_sum(if(is_expiry, rebilled_equivalents, 0)) AS rebilled_equivalents
FROM gaps
GROUP BY up_to_seconds
