-- One row per billed call, priced.
CREATE OR REPLACE TABLE calls AS
WITH sized AS (
    SELECT
        *,
        coalesce(cache_read_tokens, 0) AS read_tokens,
        coalesce(cache_write_tokens, 0) AS write_tokens,
        input_tokens + read_tokens + write_tokens AS prompt_tokens,
        lacks_cache_counts AND cache_read_tokens IS NULL AS is_blind
    FROM with_terms
),

rated AS (
    SELECT
        sized.*,
        rates.* EXCLUDE (terms_key, above_tokens, up_to_tokens),
        -- Without its cache counts, a call would be priced as uncached. Its log knows better.
        if(is_blind AND logged_cost_usd > 0, NULL, 1) AS at_our_rates,
        at_our_rates * input_tokens * input_rate AS input_usd,
        read_tokens * read_rate AS read_usd,
        at_our_rates * coalesce(output_tokens, 0) * output_rate AS output_usd,
        at_our_rates * coalesce(web_searches, 0) * search_rate AS search_usd,
        -- How many tokens on the longer tier would explain the cost that the log states.
        (
            logged_cost_usd * (1 - discount)
            - (input_usd + read_usd + output_usd + search_usd + write_tokens * write_rate)
        ) / nullif(long_write_rate - write_rate, 0) AS implied_long_tokens
    FROM sized
    JOIN rates ON rates.terms_key = sized.terms_key
        AND prompt_tokens > above_tokens AND prompt_tokens <= up_to_tokens
),

split AS (
    SELECT * REPLACE (
        coalesce(
            long_write_tokens,
            CASE
                WHEN round(implied_long_tokens) BETWEEN 0 AND write_tokens
                    AND abs(implied_long_tokens - round(implied_long_tokens)) < 0.001
                    THEN round(implied_long_tokens)::INTEGER
            END
        ) AS long_write_tokens
    )
    FROM rated
)

SELECT
    * EXCLUDE (
        at_our_rates, lacks_cache_counts, implied_long_tokens, price_step_seconds, priced_at, discount, search_rate, is_copy, provider,
        refusal, region, service_tier
    ),
    write_tokens * write_rate
        + coalesce(long_write_tokens, 0) * (long_write_rate - write_rate) AS write_usd,
    -- Clients log a cost of 0 for models whose price they do not know.
    coalesce(
        input_usd + read_usd + write_usd + output_usd + search_usd,
        nullif(logged_cost_usd, 0) * (1 - discount)
    ) AS cost_usd
FROM split
