-- One row per place and source, with what it cost to send in the period.
SELECT
    place,
    source,
    round(sum(token_thousandths)::HUGEINT::DOUBLE / 1e3)::BIGINT AS tokens,
    coalesce(dollars(sum(picos)), 0) AS cost_usd
FROM {carried} WHERE place != 'result' GROUP BY place, source
