-- Takes the unread writes of some bundles.
INSERT INTO sections.bundle_writes
WITH followed AS (
    SELECT previous_key AS key, max(read_tokens) AS next_read_tokens FROM chosen($selection)
    WHERE bundle IN (FROM listed($bundles)) GROUP BY previous_key
),
writes AS (
    SELECT
        bundle, next_read_tokens IS NULL AS is_last,
        write_tokens - least(write_tokens, greatest(coalesce(next_read_tokens, 0) - read_tokens, 0))
            AS unread,
        unread * (write_usd / write_tokens - input_rate) AS premium_usd
    FROM selected($selection) LEFT JOIN followed USING (key)
    WHERE write_tokens > 0 AND bundle IN (FROM listed($bundles))
)
SELECT bundle, sum(unread), sum(unread) FILTER (is_last), sum(picodollars(premium_usd)) FROM writes GROUP BY bundle
