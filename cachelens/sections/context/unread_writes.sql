-- One row: tokens that were written to the cache, and that no later call of the logs read.
WITH followed AS (
    SELECT previous_key AS key, max(read_tokens) AS next_read_tokens FROM chosen($selection) GROUP BY previous_key
),
writes AS (
    SELECT
        next_read_tokens IS NULL AS is_last,
        write_tokens - least(write_tokens, greatest(coalesce(next_read_tokens, 0) - read_tokens, 0))
            AS unread,
        unread * (write_usd / write_tokens - input_rate) AS premium_usd
    FROM selected($selection) LEFT JOIN followed USING (key)
    WHERE write_tokens > 0
)
SELECT
    coalesce(sum(unread), 0) AS tokens,
    coalesce(sum(unread) FILTER (is_last), 0) AS last_call_tokens,
    coalesce(usd_sum(premium_usd), 0) AS premium_usd
FROM writes
