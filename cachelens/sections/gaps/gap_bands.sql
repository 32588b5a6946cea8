-- One row per band of gap between a call and its predecessor.
WITH gaps AS (
    SELECT
        CASE
            WHEN gap_seconds <= 10 THEN 10
            WHEN gap_seconds <= 60 THEN 60
            WHEN gap_seconds <= 300 THEN 300
            WHEN gap_seconds <= 900 THEN 900
            WHEN gap_seconds <= 3600 THEN 3600
            WHEN gap_seconds <= 21600 THEN 21600
        END AS up_to_seconds,
        gap_seconds > cache_ttl_seconds AS is_past_ttl,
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
