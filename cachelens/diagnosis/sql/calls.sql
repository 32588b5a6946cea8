-- One row per billed call, with its predecessor's figures and its miss, if it has them.
CREATE OR REPLACE TABLE diagnosed AS
SELECT
    calls.* EXCLUDE (previous_key, settings, findings, answered_at, continues_thread, added_positions),
    regexp_matches(findings::VARCHAR, '"(history_cut|sliding_window)"') AS has_cut_signal,
    pairs.* EXCLUDE (key, previous_key),
    verdicts.* EXCLUDE (key, previous_key),
    coalesce(verdicts.previous_key, pairs.previous_key) AS previous_key,
    is_expected(cause) AS is_expected,
    kind != 'pass' AS is_request,
    to_timestamp(started_at)::DATE AS day,
    -- What a token that was not read cost above one that was.
    greatest((input_usd + write_usd) / nullif(input_tokens + write_tokens, 0) - read_rate, 0)
        + 0 * read_rate AS miss_premium_rate,
    rebilled_tokens * miss_premium_rate AS rebilled_usd,
    if(is_expected, 0 * rebilled_usd, rebilled_usd) AS waste_usd,
    -- In uncached input tokens, at Claude's ratios: a cost for logs that name no model.
    input_tokens + 1.25 * write_tokens::DOUBLE + 0.75 * coalesce(long_write_tokens, 0) AS paid_equivalents,
    paid_equivalents + 0.1 * read_tokens AS input_equivalents,
    rebilled_tokens * (paid_equivalents / nullif(input_tokens + write_tokens, 0) - 0.1)
        AS rebilled_equivalents
FROM calls
LEFT JOIN pairs USING (key)
LEFT JOIN verdicts USING (key);

DROP TABLE calls;
