-- One row for the base prompt and one per tool, with what it cost to send in the period.
SELECT
    if(tool IS NULL, 'base', 'tool') AS part,
    tool,
    round(sum(token_thousandths)::HUGEINT::DOUBLE / 1e3)::BIGINT AS tokens,
    coalesce(dollars(sum(picos)), 0) AS cost_usd
FROM sections.batch_parts GROUP BY tool
