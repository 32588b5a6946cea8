-- One row per part of the prompt, with what it cost to send in the period: the base prompt, each
-- tool's results, and the whole. A run is a stretch of a thread with no compaction or cut.
WITH steps AS (
    SELECT
        thread, prompt_tokens, added_chars,
        row_number() OVER in_order AS position,
        lag(prompt_tokens) OVER in_order AS before,
        min(least(prompt_tokens, base_tokens)) OVER (in_order ROWS UNBOUNDED PRECEDING) AS base,
        coalesce(
            before IS NULL OR cause IN ('compaction', 'history_cut', 'sliding_window')
                OR prompt_tokens - base < (before - base) / 2,
            false
        ) AS starts_run,
        if(starts_run, 0, greatest(prompt_tokens - before, 0)) AS growth,
        -- What is left of the growth after the model's own reply is split by characters.
        greatest(growth - coalesce(lag(output_tokens) OVER in_order, 0), 0) AS received,
        -- A prompt that shrinks a little takes from all of its history alike.
        if(starts_run OR prompt_tokens >= before, 0, ln(greatest(0.5, (prompt_tokens - base) / (before - base))))
            AS log_kept,
        if(is_in_period(started_at), coalesce(input_usd + read_usd + write_usd, 0), 0) AS usd,
        -- New tokens are charged what the call paid for unread ones; old tokens share the rest.
        coalesce(
            if(usd = 0, 0, least(growth, input_tokens + write_tokens) * (input_usd + write_usd)
                / greatest(input_tokens + write_tokens, 1)
                + greatest(growth - input_tokens - write_tokens, 0) * read_rate),
            0
        ) AS growth_usd,
        (usd - growth_usd) / greatest(prompt_tokens - growth, 1) AS old_rate
    FROM chosen
    WHERE is_request AND thread IN (SELECT thread FROM selected)
    WINDOW in_order AS (PARTITION BY thread ORDER BY started_at, file_rank, line, key)
),
scaled AS (
    SELECT
        *,
        sum(starts_run::INTEGER) OVER so_far AS run,
        -sum(log_kept) OVER so_far AS lost,
        -- Doubles hold no factor much below e^-700. Tokens lose their tool at each such boundary.
        floor(lost / 500) AS era,
        exp(era * 500 - lost) AS kept
    FROM steps
    WINDOW so_far AS (PARTITION BY thread ORDER BY position ROWS UNBOUNDED PRECEDING)
),
carried AS (
    SELECT
        added_chars,
        received,
        usd > 0 AS is_charged,
        growth_usd / growth + coalesce(sum(old_rate * kept) OVER (
            PARTITION BY thread, run, era ORDER BY position DESC
            ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
        ), 0) / kept AS lifetime_rate
    FROM scaled
    QUALIFY received > 0 AND added_chars NOTNULL AND lifetime_rate > 0
),
results AS (
    SELECT
        is_charged, lifetime_rate,
        from_json(added_chars, '"MAP(VARCHAR, BIGINT)"') AS chars,
        received / greatest(list_sum(map_values(chars)), 1) AS tokens_per_char,
        unnest(map_entries(chars)) AS result
    FROM carried
)
SELECT
    'tool' AS part,
    result.key AS tool,
    round(steady_sum(if(is_charged, result.value * tokens_per_char, 0)))::BIGINT AS tokens,
    usd_sum(result.value * tokens_per_char * lifetime_rate) AS cost_usd
FROM results WHERE result.key != '' GROUP BY tool
UNION ALL
SELECT 'base', NULL, NULL, coalesce(usd_sum(least(base, prompt_tokens - growth) * old_rate), 0) FROM steps
