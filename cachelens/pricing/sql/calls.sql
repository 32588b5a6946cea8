-- One row per billed call, priced.
CREATE OR REPLACE TABLE pricing.calls AS
WITH sized AS (
    SELECT
        *,
        coalesce(cache_read_tokens, 0) AS read_tokens,
        coalesce(cache_write_tokens, 0) AS write_tokens,
        input_tokens + read_tokens + write_tokens AS prompt_tokens,
        lacks_cache_counts AND cache_read_tokens IS NULL AS is_blind,
        -- Many calls, whose sizes are unknown. A client's own summary is of one or two.
        kind = 'summary' AND vantage != 'client' AS is_sum,
        if(is_sum, 0, prompt_tokens) AS tier_tokens
    FROM pricing.with_terms
),

rated AS (
    SELECT
        sized.*,
        rates.* EXCLUDE (terms_key, above_tokens, up_to_tokens),
        -- Without its cache counts, a call would be priced as uncached. Its log knows better.
        if(is_blind AND logged_cost_usd > 0, NULL, 1) AS at_our_rates,
        least(coalesce(audio_input_tokens, 0), input_tokens) * audio_input_premium AS media_input_usd,
        least(coalesce(audio_read_tokens, 0), read_tokens) * audio_read_premium AS media_read_usd,
        coalesce(audio_output_tokens, 0) * audio_output_premium
            + coalesce(image_output_tokens, 0) * image_output_premium AS media_output_usd,
        at_our_rates * input_tokens * input_rate + media_input_usd AS input_usd,
        read_tokens * read_rate + media_read_usd AS read_usd,
        at_our_rates * coalesce(output_tokens, 0) * output_rate + media_output_usd AS output_usd,
        0 * input_usd + coalesce(nullif(web_searches * search_rate, 0), logged_fees_usd * (1 - discount), 0)
            AS search_usd,
        -- How many tokens on the longer tier would explain what the log states for the write.
        -- That is evidence only if the rest of its cost is ours, and so holds no surcharge.
        -- Claude Code states only a whole cost, which a whole number of such tokens then bears out.
        logged_cost_usd * (1 - discount) - (input_usd + read_usd + output_usd + search_usd) AS left_usd,
        (
            CASE
                WHEN logged_write_usd IS NULL THEN if(source = 'claude-code', left_usd, NULL)
                WHEN abs(left_usd - logged_write_usd * (1 - discount)) <= 1e-9 + 0.001 * (input_usd + read_usd + output_usd)
                    THEN logged_write_usd * (1 - discount)
            END - write_tokens * write_rate
        ) / nullif(long_write_rate - write_rate, 0) AS implied_long_tokens
    FROM sized
    JOIN pricing.rates ON rates.terms_key = sized.terms_key
        AND tier_tokens > above_tokens AND tier_tokens <= up_to_tokens
),

split AS (
    SELECT * REPLACE (
        coalesce(
            long_write_tokens,
            CASE
                WHEN round(implied_long_tokens) BETWEEN 0 AND write_tokens
                    AND abs(implied_long_tokens - round(implied_long_tokens)) < 0.001
                    THEN round(implied_long_tokens)::INTEGER
                WHEN source = 'claude-code' AND vantage = 'echo' AND ttl_seconds > short_ttl_seconds()
                    THEN write_tokens  -- a span states only the lifetime
            END
        ) AS long_write_tokens,
        -- The user's own prices overrule the biller's word, but make no free call cost money.
        if(has_own_price AND charged_usd > 0, NULL, charged_usd) AS charged_usd
    )
    FROM rated
),

-- A stated charge is fees, and tokens at our rates times the ratio that makes the parts add up.
charged AS (
    SELECT
        *,
        write_cost(write_tokens, coalesce(long_write_tokens, 0), write_rate, long_write_rate) AS write_usd,
        input_usd + read_usd + write_usd + output_usd AS tokens_usd,
        CASE
            WHEN tokens_usd = 0 THEN charged_usd
            WHEN logged_fees_usd NOTNULL THEN least(logged_fees_usd, charged_usd)
            WHEN web_searches > 0 THEN greatest(charged_usd - tokens_usd, 0)
            ELSE 0
        END AS fees_usd,
        coalesce((charged_usd - fees_usd) / nullif(tokens_usd, 0), 1) AS rate_ratio
    FROM split
)

SELECT
    -- As logged
    key, bundle, file_id, line, is_present, present_sightings, source, kind, request_id, agent_id,
    started_at, model, provider, deployment, deployment_name, speed, service_tier, region, refusal,
    project, branch, client_version, policy, operation, "user", team, api_key, labels,
    input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, logged_cost_usd,
    estimated_tokens, base_tokens, caching, turns, starts_turn, added_chars,
    has_output_stub, lacks_input_count, run_cost_usd,
    thinking_tokens, large_results, compaction_seconds, auto_compacted_tokens, launched_agents,
    file_rank, vantage, session_id, thread, previous_key, continues_thread, answered_at,
    ttl_seconds, settings, findings, added_positions,
    -- As priced
    read_tokens, write_tokens, long_write_tokens, prompt_tokens, is_blind, is_sum,
    terms_key, priced_at, model_name, route, documented_tokens, long_ttl_seconds,
    -- Where a log cannot show writes, a call that reads nothing may have asked for caching.
    if(
        cache_style = 'explicit' AND caching IS NOT FALSE AND cache_read_tokens NOTNULL
            AND (cache_write_tokens IS NULL OR hides_writes AND is_agents_own(vantage) AND has_written IS NULL),
        'automatic', cache_style
    ) AS cache_style,
    charged_usd, rate_ratio,
    rate_ratio * COLUMNS(['input_rate', 'read_rate', 'input_usd', 'read_usd', 'write_usd', 'output_usd']) AS '\0',
    -- With no rates a charge cannot be split, so its fees are null as its other parts are.
    CASE WHEN charged_usd IS NULL THEN search_usd WHEN tokens_usd NOTNULL THEN fees_usd END AS search_usd,
    rate_ratio * (media_input_usd + media_read_usd + media_output_usd) AS media_usd,
    -- Clients log a cost of 0 for models whose price they do not know.
    coalesce(charged_usd, tokens_usd + search_usd, nullif(logged_cost_usd, 0) * (1 - discount)) AS cost_usd
FROM charged
LEFT JOIN (
    SELECT DISTINCT session_id, true AS has_written FROM ledger.calls
    WHERE is_agents_own(vantage) AND cache_write_tokens > 0
) USING (session_id)
