-- One row: the unread writes of all bundles.
SELECT
    coalesce(sum(tokens), 0) AS tokens,
    coalesce(sum(last_call_tokens), 0) AS last_call_tokens,
    coalesce(dollars(sum(premium_picos)), 0) AS premium_usd
FROM {writes}
