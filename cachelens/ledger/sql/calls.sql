-- One row per billed call. Each column comes from the best sighting that has it.
CREATE OR REPLACE TABLE ledger.calls AS
WITH rekeyed AS NOT MATERIALIZED (SELECT * EXCLUDE (fingerprints) FROM ledger.due_sightings),

repeated AS MATERIALIZED (SELECT key FROM rekeyed GROUP BY key HAVING count(*) > 1),

ranked AS (
    SELECT
        *,
        row_number() OVER (
            PARTITION BY key
            ORDER BY
                is_copy IS TRUE,
                list_position(['client', 'gateway', 'echo', 'app'], vantage),
                cache_read_tokens IS NULL,
                output_tokens DESC,
                -- A span for an answer from the gateway's own cache repeats the id, with no cost.
                logged_cost_usd IS NULL,
                file_rank,
                line
        ) AS rank
    FROM rekeyed SEMI JOIN repeated USING (key)
),

merged AS (
    SELECT *, is_present::INTEGER AS present_sightings FROM rekeyed ANTI JOIN repeated USING (key)
    UNION ALL BY NAME
    SELECT
        key,
        arg_min(COLUMNS(* EXCLUDE (key, rank, model, output_tokens, is_present)), rank) AS '\0',
        -- A client may know only an alias, where the gateway knows the model behind it.
        arg_min(model, (vantage != 'gateway', rank)) AS model,
        max(output_tokens) AS output_tokens,
        bool_or(is_present) AS is_present,
        count(*) FILTER (is_present)::INTEGER AS present_sightings
    FROM ranked
    GROUP BY key
)

-- Up to `labels`, the columns are those of records.Call.
SELECT
    key, source, vantage, kind, is_copy, request_id, session_id, agent_id, thread, previous_key,
    continues_thread, started_at, answered_at, model, provider, deployment, speed, service_tier,
    region, refusal, input_tokens, cache_read_tokens, cache_write_tokens, long_write_tokens,
    output_tokens, web_searches, logged_cost_usd, lacks_cache_counts, estimated_tokens, base_tokens,
    caching, ttl_seconds, settings, findings, turns, starts_turn, added_positions, added_chars,
    has_output_stub, audio_input_tokens, audio_read_tokens, audio_output_tokens, image_output_tokens,
    logged_fees_usd, logged_write_usd,
    project, branch, client_version, policy, "user", team, api_key, labels,
    file_id, file_rank, line, is_present, present_sightings
FROM merged
