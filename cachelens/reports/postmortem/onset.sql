-- One row: the call from which spending, or one cause's part of it, stays above its usual pace.
-- That is the lowest point of the running excess before its highest.
WITH running AS (
    SELECT
        started_at,
        if($cause::VARCHAR IS NULL, cost_usd, rebilled_usd) AS usd,
        sum(usd) OVER (ORDER BY started_at, key ROWS UNBOUNDED PRECEDING)
            - $usual_usd_per_second * (started_at - $start_seconds) AS excess_usd
    FROM $selected
    WHERE usd > 0 AND ($cause::VARCHAR IS NULL OR cause = $cause)
)
SELECT iso_time(arg_min(started_at, (excess_usd - usd, started_at))) AS began_at
FROM running
WHERE started_at <= (SELECT arg_max(started_at, (excess_usd, started_at)) FROM running)
