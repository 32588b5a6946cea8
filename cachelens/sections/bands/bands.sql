-- One row per band of prompt sizes.
WITH edges AS (
    SELECT up_to_tokens, lag(up_to_tokens, 1, -1) OVER (ORDER BY up_to_tokens) AS below
    FROM (SELECT unnest($edges::BIGINT[]) AS up_to_tokens)
),
sizes AS (
    -- Every edge is a whole thousand, so the join has few rows to place.
    SELECT
        if(is_sum, NULL, (prompt_tokens + 999) // 1000 * 1000) AS tokens,
        count(*) FILTER (is_request) AS requests, count(cost_usd) FILTER (is_request) AS priced,
        sum(picodollars(cost_usd)) AS picos
    FROM $selected GROUP BY 1
)
SELECT
    up_to_tokens,
    sum(requests) AS requests,
    dollars(sum(picos)) AS cost_usd,
    if(below < 0, 0, below) AS above_tokens,
    cost_usd / nullif(sum(priced), 0) AS usd_per_call
FROM sizes LEFT JOIN edges ON tokens > below AND tokens <= up_to_tokens
GROUP BY up_to_tokens, below
ORDER BY up_to_tokens
