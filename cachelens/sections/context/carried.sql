-- Takes what the base prompt and each tool's results cost to send, in some batches.
-- A run is a stretch of a thread with no compaction or cut.
INSERT INTO sections.batch_parts
WITH calls AS (
    SELECT
        batch, hash(thread) AS thread, started_at, file_rank, line, key, prompt_tokens, base_tokens,
        output_tokens, added_chars,
        coalesce(cause IN resets_history_causes(), false) AS is_cut,
        if(is_in_period($selection, started_at), coalesce(input_usd + read_usd + write_usd, 0), 0) AS usd,
        input_tokens + write_tokens AS paid_tokens,
        (input_usd + write_usd) / greatest(paid_tokens, 1) AS paid_rate,
        read_rate
    FROM chosen($selection)
    WHERE is_request AND batch IN (FROM listed($batches))
        AND (NOT has_period($selection) OR thread IN (SELECT thread FROM selected($selection)))
),
ordered AS (
    SELECT
        * EXCLUDE (started_at, file_rank, line, key, base_tokens, output_tokens),
        row_number() OVER in_order AS position,
        lag(prompt_tokens) OVER in_order AS before,
        lag(output_tokens) OVER in_order AS reply,
        min(least(prompt_tokens, base_tokens)) OVER (in_order ROWS UNBOUNDED PRECEDING) AS base
    FROM calls
    WINDOW in_order AS (PARTITION BY thread ORDER BY started_at, file_rank, line, key)
),
grown AS (
    SELECT
        *,
        before IS NULL OR is_cut OR prompt_tokens - base < (before - base) / 2 AS starts_run,
        if(starts_run, 0, greatest(prompt_tokens - before, 0)) AS growth
    FROM ordered
),
charged AS (
    SELECT
        *,
        -- New tokens are charged what the call paid for unread ones; old tokens share the rest.
        if(usd = 0, 0, least(growth, paid_tokens) * paid_rate + greatest(growth - paid_tokens, 0) * read_rate)
            AS growth_usd,
        -- A prompt that shrinks a little takes from all of its history alike.
        if(starts_run OR growth > 0, 0, ln((before - base + 1) / (prompt_tokens - base + 1))) AS loss
    FROM grown
),
steps AS MATERIALIZED (
    SELECT
        batch, thread, position, starts_run, loss,
        -- What is left of the growth after the model's own reply.
        greatest(growth - coalesce(reply, 0), 0) AS received,
        if(received > 0, added_chars, NULL) AS added_chars,
        usd > 0 AS is_charged,
        growth_usd / greatest(growth, 1) AS new_rate,
        (usd - growth_usd) / greatest(prompt_tokens - growth, 1) AS old_rate,
        least(base, prompt_tokens - growth) * old_rate AS base_usd
    FROM charged
),
scaled AS (
    SELECT
        *,
        sum(starts_run::INTEGER) OVER to_the_end - starts_run::INTEGER AS run,
        sum(loss) OVER to_the_end - loss AS later_loss
    FROM steps
    WINDOW to_the_end AS (PARTITION BY thread ORDER BY position DESC ROWS UNBOUNDED PRECEDING)
),
carried AS (
    SELECT
        batch, added_chars, received, is_charged,
        -- Doubles hold no factor much above e^700, so tokens lose their tool at every 500.
        new_rate + coalesce(sum(old_rate * exp(later_loss % 500)) OVER (
            PARTITION BY thread, run, floor(later_loss / 500) ORDER BY position DESC
            ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
        ), 0) / exp(later_loss % 500) AS lifetime_rate
    FROM scaled
    QUALIFY added_chars NOTNULL AND lifetime_rate > 0
),
parsed AS (
    SELECT * EXCLUDE (added_chars), from_json(added_chars, '"MAP(VARCHAR, BIGINT)"') AS chars FROM carried
),
results AS (
    SELECT
        batch, is_charged, lifetime_rate,
        unnest(map_keys(chars)) AS tool,
        unnest(map_values(chars)) * (received / greatest(list_sum(map_values(chars)), 1)) AS tokens
    FROM parsed
)
SELECT
    batch, tool,
    coalesce(sum(thousandths(if(is_charged, tokens, 0))), 0),
    sum(picodollars(tokens * lifetime_rate))
FROM results WHERE tool != '' GROUP BY batch, tool
UNION ALL
SELECT batch, NULL, NULL, sum(picodollars(base_usd)) FROM steps GROUP BY batch
