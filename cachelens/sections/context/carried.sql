-- One row per bundle, place and source, with what it cost to send, and one for each of a bundle's
-- costliest tool results. A place is the 'base' prompt, what was 'added' later, or one 'result'. A
-- source is a key of `added_chars`, '+replies' or '+thinking'; null is the whole base prompt.
-- By session, each is summed apart, with the hash of its id for a bundle.
-- A run is a stretch of a thread with no compaction or cut.
WITH calls AS (
    SELECT
        if($by_session, hash(session_id), bundle) AS bundle,
        hash(thread, if($by_session, session_id, NULL)) AS thread,
        started_at, file_rank, line, key, prompt_tokens, base_tokens,
        output_tokens, thinking_tokens, added_chars, large_results,
        coalesce(cause IN resets_history_causes(), false) AS is_cut,
        if($is_selected, coalesce(input_usd + read_usd + write_usd, 0), 0) AS usd,
        input_tokens + write_tokens AS paid_tokens,
        (input_usd + write_usd) / greatest(paid_tokens, 1) AS paid_rate,
        read_rate
    FROM $chosen AS chosen
    WHERE is_request AND chosen.bundle IN (FROM listed($bundles))
        AND (NOT $has_period OR chosen.thread IN (SELECT thread FROM $selected WHERE $has_period))
),
ordered AS (
    SELECT
        * EXCLUDE (started_at, file_rank, line, base_tokens, output_tokens, thinking_tokens),
        row_number() OVER in_order AS position,
        lag(prompt_tokens) OVER in_order AS before,
        coalesce(lag(output_tokens) OVER in_order, 0) AS output,
        coalesce(lag(thinking_tokens) OVER in_order, 0) AS thought,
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
        bundle, key, thread, position, starts_run, loss, prompt_tokens, added_chars, large_results,
        -- A provider that does not keep all of the last output drops the thinking.
        least(growth, greatest(output - thought, 0)) AS replied,
        least(growth, output) - replied AS thinking,
        greatest(growth - output, 0) AS received,
        usd > 0 AS is_charged,
        growth_usd / greatest(growth, 1) AS new_rate,
        (usd - growth_usd) / greatest(prompt_tokens - growth, 1) AS old_rate,
        least(base, prompt_tokens - growth) * old_rate AS base_usd
    FROM charged
),
threads AS MATERIALIZED (
    SELECT
        bundle, thread, sum(picodollars(base_usd)) AS base_picos,
        bool_or(starts_run AND position > 1 OR loss != 0) AS has_shrunk
    FROM steps GROUP BY bundle, thread
),
scaled AS (
    SELECT *, 0 AS run, 0::DOUBLE AS later_loss
    FROM steps ANTI JOIN (FROM threads WHERE has_shrunk) USING (thread)
    UNION ALL
    SELECT
        *,
        sum(starts_run::INTEGER) OVER to_the_end::INTEGER - starts_run::INTEGER AS run,
        sum(loss) OVER to_the_end - loss AS later_loss
    FROM steps SEMI JOIN (FROM threads WHERE has_shrunk) USING (thread)
    WINDOW to_the_end AS (PARTITION BY thread ORDER BY position DESC ROWS UNBOUNDED PRECEDING)
),
carried AS MATERIALIZED (
    SELECT
        bundle, key, position, large_results, replied, thinking, received, is_charged,
        from_json(added_chars, '"MAP(VARCHAR, BIGINT)"') AS chars,
        greatest(list_sum(map_values(chars)), 1) AS all_chars,
        -- Doubles hold no factor much above e^700, so tokens lose their source at every 500.
        new_rate + coalesce(sum(old_rate * exp(later_loss % 500)) OVER later, 0) / exp(later_loss % 500)
            AS lifetime_rate,
        is_charged::INTEGER + coalesce(sum(is_charged::INTEGER) OVER later, 0) AS carrying_calls
    FROM scaled
    WINDOW later AS (
        PARTITION BY thread, run, floor(later_loss / 500) ORDER BY position DESC
        ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    )
),
added AS (
    SELECT
        bundle, is_charged, lifetime_rate,
        unnest(map_keys(chars)) AS source, unnest(map_values(chars)) * (received / all_chars) AS tokens
    FROM carried WHERE position > 1
    UNION ALL
    SELECT bundle, is_charged, lifetime_rate, unnest(['+replies', '+thinking']), unnest([replied, thinking])
    FROM carried WHERE replied + thinking > 0
),
-- No call shows how many tokens these are, so they go by their characters.
opening AS (
    SELECT
        bundle, base_picos, unnest(map_keys(chars)) AS source,
        unnest(map_values(chars))
            / greatest(list_sum(map_values(chars)), 1, $chars_per_token * prompt_tokens) AS part
    FROM (
        SELECT thread, prompt_tokens, from_json(added_chars, '"MAP(VARCHAR, BIGINT)"') AS chars
        FROM steps WHERE position = 1 AND added_chars NOTNULL
    )
    JOIN threads USING (thread)
),
listed_results AS (
    SELECT
        bundle, key, lifetime_rate, carrying_calls, received / all_chars AS tokens_per_char,
        unnest(map_entries(from_json(large_results, '"MAP(VARCHAR, BIGINT[])"'))) AS entry
    FROM carried WHERE large_results NOTNULL AND received * lifetime_rate > 0
),
results AS (
    SELECT *, entry.key AS source, unnest(entry.value) * tokens_per_char AS tokens FROM listed_results
)
SELECT bundle, 'base' AS place, sum(base_picos) AS picos FROM threads GROUP BY bundle
UNION ALL BY NAME
SELECT bundle, 'base' AS place, source, sum((part * base_picos::DOUBLE)::BIGINT) AS picos
FROM opening GROUP BY bundle, source
UNION ALL BY NAME
SELECT
    bundle, 'added' AS place, source,
    coalesce(sum(thousandths(if(is_charged, tokens, 0))), 0) AS token_thousandths,
    sum(picodollars(tokens * lifetime_rate)) AS picos
FROM added GROUP BY bundle, source
UNION ALL BY NAME
SELECT
    bundle, 'result' AS place, source, thousandths(tokens) AS token_thousandths,
    picodollars(tokens * lifetime_rate) AS picos, key, carrying_calls
FROM results
QUALIFY row_number() OVER (PARTITION BY bundle ORDER BY picos DESC, key, source) <= $results
