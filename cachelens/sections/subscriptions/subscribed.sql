-- One row per client that the logs show on a subscription. $providers are 'source/provider'.
SELECT source FROM (SELECT DISTINCT source, provider FROM $selected)
WHERE list_contains($providers::VARCHAR[], source || '/' || provider)
UNION
SELECT source FROM $selected
WHERE session_id IN (SELECT few(session_id) FROM results.limit_readings)
ORDER BY source
