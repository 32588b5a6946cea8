-- One row per thread that asked for caching and never got it.
SELECT
    min(session_id) AS session_id,
    min(model_name) AS model,
    count(*) AS requests,
    max(prompt_tokens) AS largest_prompt_tokens,
    max(documented_tokens) AS minimum_tokens,
    usd_sum(cost_usd) AS cost_usd
FROM $selected
WHERE thread IN (
    SELECT few(thread) FROM results.calls WHERE caching AND cache_read_tokens = 0 AND write_tokens = 0
)
GROUP BY thread
HAVING max(read_tokens + write_tokens) = 0 AND count(*) > 1
ORDER BY cost_usd DESC, requests DESC, thread
