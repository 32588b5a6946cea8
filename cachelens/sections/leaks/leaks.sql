-- One row per thread whose read stays flat while shortfalls under the floor add up.
SELECT
    min(session_id) AS session_id,
    count(*) AS requests,
    max(read_tokens) AS flat_read_tokens,
    sum(shortfall_tokens) AS shortfall_tokens,
    usd_sum(shortfall_tokens * miss_premium_rate) AS cost_usd
FROM $selected
WHERE cause IS NULL
    AND read_tokens = previous_read_tokens
    AND read_tokens + write_tokens > 0
    -- Less is rounding: automatic caches are read in steps of 128 tokens.
    AND shortfall_tokens >= 128 AND shortfall_tokens < $min_tokens
GROUP BY thread, read_tokens
HAVING count(*) >= 3 AND sum(shortfall_tokens) >= $min_tokens
ORDER BY cost_usd DESC, shortfall_tokens DESC, thread
