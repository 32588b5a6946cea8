-- One row per band of gap between a call and its predecessor.
WITH gaps AS (
    -- Every bound is a whole second, so few rows are left to place.
    SELECT
        ceil(gap_seconds) AS seconds,
        count(*) AS gaps,
        count(*) FILTER (outlasts(gap_seconds, cache_ttl_seconds)) AS past_ttl,
        count(*) FILTER (cause = 'idle_ttl') AS expiries,
        sum(picodollars(if(cause = 'idle_ttl', rebilled_usd, 0))) AS picos,
        sum(thousandths(rebilled_equivalents)) FILTER (cause = 'idle_ttl') AS thousandths
    FROM $selected
    WHERE gap_seconds NOTNULL AND is_request
    GROUP BY seconds
)
SELECT
    list_min(list_filter($bounds_seconds, lambda bound: seconds <= bound)) AS up_to_seconds,
    sum(gaps) AS gaps, sum(past_ttl) AS past_ttl, sum(expiries) AS expiries,
    dollars(sum(picos)) AS rebilled_usd,
    coalesce(sum(thousandths)::DOUBLE / 1e3, 0) AS rebilled_equivalents
FROM gaps
GROUP BY up_to_seconds
