-- One row per workload and cause of waste.
SELECT
    workload_id(source, team, agent_id, endpoint) AS workload, cause, count(*) AS misses,
    count(*) FILTER (confidence = 'likely') AS likely_misses, usd_sum(waste_usd) AS usd
FROM selected($selection) WHERE waste_usd > 0
GROUP BY ALL
ORDER BY cause, workload
