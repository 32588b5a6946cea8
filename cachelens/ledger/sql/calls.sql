-- One row per billed call. Each column comes from the best sighting that has it, but the parts of
-- the prompt come together from one: a log with no cache counts calls all of it input.
CREATE OR REPLACE TABLE ledger.calls AS
WITH rekeyed AS NOT MATERIALIZED (SELECT * EXCLUDE (fingerprints) FROM ledger.due_sightings WHERE kind != 'event'),

ranked AS (
    SELECT
        *,
        row_number() OVER (
            PARTITION BY key
            ORDER BY
                is_copy IS TRUE,
                list_position(['client', 'telemetry', 'gateway', 'echo', 'sdk', 'app'], vantage),
                cache_read_tokens IS NULL,
                output_tokens DESC,
                -- A span for an answer from the gateway's own cache repeats the id, with no cost.
                logged_cost_usd IS NULL,
                file_rank,
                line
        ) AS rank,
        (
            whole_prompt(input_tokens, cache_read_tokens, cache_write_tokens) = 0 OR lacks_input_count IS TRUE,
            coalesce(cache_read_tokens, cache_write_tokens) IS NULL,
            is_copy IS TRUE,
            vantage != 'client',
            -- Of two spans of one call, the smaller count of input has left out the cached tokens.
            if(source = 'sdk', -whole_prompt(input_tokens, cache_read_tokens, cache_write_tokens), -2e9),
            (cache_read_tokens > 0 IS NOT TRUE)::INTEGER + (cache_write_tokens > 0 IS NOT TRUE)::INTEGER,
            rank
        ) AS counts_rank
    FROM rekeyed SEMI JOIN ledger.repeated USING (key)
),

merged AS (
    SELECT *, is_present::INTEGER AS present_sightings FROM rekeyed ANTI JOIN ledger.repeated USING (key)
    UNION ALL BY NAME
    SELECT
        key,
        arg_min(
            COLUMNS(* EXCLUDE (
                key, rank, counts_rank, input_tokens, cache_read_tokens, cache_write_tokens,
                model, output_tokens, has_output_stub, lacks_input_count, is_present, labels
            )),
            rank
        ) AS '\0',
        arg_min_null(COLUMNS('^(input|cache_read|cache_write)_tokens$'), counts_rank) AS '\0',
        -- A client may know only an alias, where the gateway knows the model behind it.
        arg_min(model, (vantage != 'gateway', rank)) AS model,
        coalesce(max(output_tokens) FILTER (source != 'sdk' OR vantage = 'sdk'), max(output_tokens))
            AS output_tokens,
        arg_min(labels, ((labels ->> 'tags') IS NULL, rank)) AS labels,
        bool_and(has_output_stub IS TRUE) AS has_output_stub,
        bool_and(lacks_input_count IS TRUE) AS lacks_input_count,
        bool_or(is_present) AS is_present,
        count(*) FILTER (is_present)::INTEGER AS present_sightings
    FROM ranked
    GROUP BY key
)

-- Up to `labels`, the columns are those of records.Call.
SELECT
    key, alias_key, source, vantage, kind, is_copy, request_id, session_id, agent_id, thread, previous_key,
    continues_thread, started_at, answered_at, model, provider, deployment, deployment_name, speed, service_tier,
    region, refusal, input_tokens, cache_read_tokens, cache_write_tokens,
    if(long_write_tokens > coalesce(cache_write_tokens, 0), cache_write_tokens, long_write_tokens)
        AS long_write_tokens,
    output_tokens, web_searches, logged_cost_usd, lacks_cache_counts, estimated_tokens, base_tokens,
    caching, ttl_seconds, settings, findings, turns, starts_turn, added_positions, added_chars,
    has_output_stub, audio_input_tokens, audio_read_tokens, audio_output_tokens, image_output_tokens,
    logged_fees_usd, logged_write_usd, charged_usd, lacks_input_count,
    thinking_tokens, large_results, compaction_seconds, auto_compacted_tokens, launched_agents,
    project, branch, client_version, policy, operation, "user", team, api_key, labels,
    bundle, file_id, file_rank, line, is_present, present_sightings,
    NULL::DOUBLE AS run_cost_usd  -- see remainders.py
FROM merged
