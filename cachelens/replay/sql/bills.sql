-- The cache model. One row per policy and call: what it would have read, written and cost.
CREATE OR REPLACE VIEW replay.bills AS
WITH affected AS (
    SELECT steps.*, policy_id FROM replay.steps
    JOIN (
        SELECT * REPLACE (unnest(if(near_pause IS NULL, [true, false], [near_pause])) AS near_pause)
        FROM replay.policies WHERE bills_every_call OR len(fixed_causes) > 0
    ) AS policies ON policies.workload = steps.workload
        AND near_pause = (greatest(coalesce(idle_seconds, 'infinity'), gap_seconds) >= 0.9 * short_ttl_seconds())
    ANTI JOIN replay.rewritten USING (policy_id, key)
    WHERE bills_every_call OR fault NOTNULL AND list_contains(fixed_causes, fault)
    UNION ALL BY NAME
    SELECT
        steps.* REPLACE (
            coalesce(rewritten.shared_tokens, 0) AS shared_tokens, false AS is_cut,
            if(is_undone, NULL, fault) AS fault
        ),
        policy_id, kept_tokens, is_undone, summarized_tokens, summary_tokens, idle_summary_tokens,
        is_summarized_uncached, extra_calls,
        rewritten.prompt_tokens AS new_prompt, rewritten.previous_prompt_tokens AS new_previous
    FROM replay.rewritten JOIN replay.steps USING (key)
),

planned AS (
    SELECT
        affected.*, model AS target, caching, caches_whole_prompt IS TRUE AS caches_whole_prompt,
        coalesce(keepalive_seconds, 0) AS keepalive_seconds,
        policies.ttl_seconds AS asked_ttl_seconds,
        coalesce(new_prompt, prompt_tokens) AS prompt,
        coalesce(new_previous, previous_prompt_tokens) AS previous_prompt,
        fault NOTNULL AND (
            list_contains(fixed_causes, fault) OR fault = 'model_switch' AND model != '' AND replaced_model IS NULL
        ) AS is_fixed,
        mends_shared_prompt IS TRUE AND common_tokens NOTNULL AS mends,
        is_cut OR fault NOTNULL AND NOT is_fixed OR is_flawed IS TRUE AND NOT mends AS is_broken
    FROM affected JOIN replay.policies USING (policy_id, workload)
    WHERE is_selected AND (replaced_model IS NULL OR replaced_model = model_name)
),

ruled AS (
    SELECT
        planned.*,
        if(target = '', coalesce(rate_ratio, 1), 1) * COLUMNS('^(input|read|write|long_write|output)_rate$') AS '\0',
        if(target = '', does_cache, cache_style NOTNULL) AS can_cache,
        -- An automatic cache cannot be turned off, given a lifetime, or kept alive.
        if(target = '', is_explicit, cache_style = 'explicit') AS is_asked_for,
        if(target = '', minimum_tokens, coalesce(documented_tokens, 0)) AS minimum,
        can_cache AND (NOT is_asked_for OR coalesce(caching, is_on OR mends OR NOT is_explicit)) AS is_caching,
        if(is_asked_for, asked_ttl_seconds, NULL) AS new_ttl_seconds,
        if(is_asked_for, keepalive_seconds, 0) AS pinged_seconds,

        -- Tokens past the last breakpoint stay there, unless the policy moves it.
        is_asked_for AND is_explicit AND NOT caches_whole_prompt AS keeps_tail,
        CASE
            WHEN is_asked_for AND (mends OR common_tokens NOTNULL AND cached_tokens = 0 AND caching)
                THEN common_tokens
            WHEN NOT keeps_tail OR cached_tokens = 0 AND (caching OR prompt_tokens < minimum_tokens) THEN prompt
            ELSE prompt - (prompt_tokens - cached_tokens)
        END AS marked,
        CASE
            WHEN common_tokens NOTNULL THEN common_tokens
            WHEN NOT keeps_tail OR previous_cached_tokens = 0
                AND (caching OR previous_prompt_tokens < minimum_tokens) THEN previous_prompt
            ELSE previous_prompt - (previous_prompt_tokens - previous_cached_tokens)
        END AS previous_marked
    FROM planned
    JOIN replay.rates USING (target, terms_key)
    WHERE prompt > above_tokens AND prompt <= up_to_tokens
),

timed AS (
    SELECT
        *,
        if(is_caching AND marked >= minimum, greatest(marked, 0), 0) AS cacheable,
        least(if(previous_marked >= minimum, previous_marked, 0), kept_tokens) AS intact,
        coalesce(new_ttl_seconds, previous_ttl_seconds) AS lifetime,
        -- A keep-alive ping goes out at nine tenths of the lifetime, and renews it.
        floor(least(previous_idle_seconds, pinged_seconds) / (0.9 * lifetime)) AS earlier_pings,
        floor(least(idle_seconds, pinged_seconds) / (0.9 * coalesce(new_ttl_seconds, ttl_seconds))) AS pings,
        NOT coalesce(outlasts(gap_seconds, (1 + 0.9 * earlier_pings) * lifetime), has_expired) AS is_in_time,
        CASE
            WHEN NOT is_asked_for THEN NOT has_expired
            -- A cache that the logs show outliving its lifetime would have done so again.
            ELSE is_in_time OR is_explicit AND previous_cached_tokens > 0 AND NOT has_expired
                AND lifetime >= previous_ttl_seconds
        END AS is_alive
    FROM ruled
),

-- Inlined, `read` would be worked out again at each of its uses: five times the time.
split AS MATERIALIZED (
    SELECT
        *,
        if(is_alive AND NOT is_broken AND intact >= minimum, intact, 0) AS own_read,
        CASE
            WHEN is_fixed AND fault = 'concurrent_write' THEN shared_tokens + raced_tokens
            WHEN previous_prompt IS NULL AND common_tokens IS NULL THEN shared_tokens
            WHEN is_alive OR lifetime >= previous_ttl_seconds THEN least(shared_tokens, kept_tokens)
            ELSE 0
        END AS shared_read,
        least(cacheable, greatest(own_read, shared_read)) AS read,
        if(
            is_caching AND is_alive AND NOT is_broken AND is_summarized_uncached IS NOT TRUE,
            least(greatest(previous_marked, 0), summarized_tokens), 0
        ) AS summarized_read,
        CASE
            WHEN new_ttl_seconds NOTNULL THEN (new_ttl_seconds > short_ttl_seconds())::DOUBLE
            WHEN is_asked_for = is_explicit THEN long_share
            ELSE 0
        END AS long_part
    FROM timed
)

SELECT
    policy_id, key, bundle, thread, line, read, cost_usd AS actual_usd, input_rate,
    if(is_asked_for OR has_written, cacheable - read, 0) AS written,
    (summary_tokens NOTNULL)::INTEGER + (idle_summary_tokens NOTNULL)::INTEGER - (is_undone IS TRUE)::INTEGER
        AS compactions,
    -- A compaction reads the history, from the cache if that is warm, and writes a summary.
    coalesce(
        summarized_read * read_rate + (summarized_tokens - summarized_read) * input_rate
            + summary_tokens * output_rate,
        0
    ) + coalesce(
        cacheable * read_rate + (prompt - cacheable + output_tokens) * input_rate
            + idle_summary_tokens * output_rate,
        0
    ) AS summaries_usd,
    (prompt - read - written) * input_rate + read * read_rate
        + write_cost(written, written * long_part, write_rate, long_write_rate)
        + pings * cacheable * read_rate
        + coalesce(extra_calls, 0) * (cacheable * read_rate + (prompt - cacheable) * input_rate)
        + summaries_usd AS input_usd,
    if(has_rates, input_usd + output_tokens * output_rate + extra_usd, cost_usd) AS usd
FROM split
