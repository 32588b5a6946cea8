-- One row per bundle: the tokens that were written to the cache, and that no later call read.
WITH followed AS (
    SELECT previous_key AS key, max(read_tokens) AS next_read_tokens FROM $chosen
    WHERE bundle IN (FROM listed($bundles)) GROUP BY previous_key
),
writes AS (
    SELECT
        bundle, next_read_tokens IS NULL AS is_last,
        write_tokens - least(write_tokens, greatest(coalesce(next_read_tokens, 0) - read_tokens, 0))
            AS unread,
        unread * (write_usd / nullif(write_tokens, 0) - input_rate) AS premium_usd
    FROM $selected LEFT JOIN followed USING (key)
    WHERE bundle IN (FROM listed($bundles))
)
SELECT
    bundle, sum(unread) AS tokens, sum(unread) FILTER (is_last) AS last_call_tokens,
    sum(picodollars(premium_usd)) AS premium_picos
FROM writes GROUP BY bundle
