-- One row per billed call, with its predecessor's figures and its miss, if it has them.
-- The columns are described in results/sql/store.sql.
CREATE OR REPLACE VIEW diagnosis.calls AS
WITH paid AS (
    SELECT
        *,
        nullif(input_tokens + write_tokens, 0) AS paid_tokens,
        input_tokens + write_cost(
            write_tokens::DOUBLE, coalesce(long_write_tokens, 0), write_ratio(), long_write_ratio()
        ) AS paid_equivalents
    FROM pricing.calls
),
verdicts AS (
    SELECT verdicts.*, previous.request_id AS previous_request_id
    FROM diagnosis.verdicts LEFT JOIN pricing.calls AS previous ON previous.key = verdicts.previous_key
)
SELECT
    key, bundle, file_id, file_rank, line, is_present, present_sightings, source, kind, request_id, agent_id,
    started_at, model, provider, deployment, deployment_name, speed, service_tier, region, refusal,
    project, branch, client_version, policy, operation, "user", team, api_key, labels,
    input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, logged_cost_usd,
    estimated_tokens, base_tokens, caching, turns, starts_turn, added_chars,
    has_output_stub, lacks_input_count, run_cost_usd,
    thinking_tokens, large_results, compaction_seconds, auto_compacted_tokens, launched_agents,
    read_tokens, write_tokens, long_write_tokens, prompt_tokens, is_blind, is_sum,
    terms_key, priced_at, model_name, route, cache_style, documented_tokens, long_ttl_seconds,
    input_rate, read_rate, input_usd, read_usd, output_usd, search_usd,
    media_usd, write_usd, cost_usd, charged_usd, rate_ratio,
    CASE WHEN cost_usd IS NULL THEN if(request_id IS NULL, key, hash(request_id)) END AS unpriced_id,
    pairs.session_id, pairs.thread, pairs.ttl_seconds, does_cache, is_explicit, minimum_tokens,
    predecessor_key, previous_prompt_tokens, previous_read_tokens, previous_write_tokens,
    previous_output_tokens, pairs.gap_seconds, cache_ttl_seconds, shortfall_tokens,
    cause, confidence, evidence, root, rivals, spots, stopped_at, parts, rebilled_tokens,
    endpoint, common_tokens, shares.is_measured AS is_common_measured, place AS common_place, flaws,
    tool_names, opening_hashes,
    hash(pairs.session_id) IN (SELECT hash(session_id) FROM diagnosis.pairs WHERE predecessor_key NOTNULL)
        AS has_conversation,
    shares.gap_seconds AS endpoint_gap_seconds, shares.ttl_seconds AS endpoint_ttl_seconds,
    shares.previous_key NOTNULL AS is_endpoint_warm,
    coalesce(verdicts.previous_key, predecessor_key, shares.previous_key) AS previous_key,
    previous_request_id,
    requests.file_ids AS request_file_ids,
    kind != 'pass' AS is_request,
    if(vantage IN ('client', 'telemetry', 'echo') AND answered_at > started_at, answered_at, started_at) AS dated_at,
    to_timestamp(dated_at)::DATE AS day,
    list_has_any(findings ->> '$[*].cause', drops_oldest_causes()) AS has_cut_signal,
    cause IN expected_causes() AS is_expected,
    -- Adding a multiple of the rate keeps this null for an unpriced call.
    greatest((input_usd + write_usd) / paid_tokens - read_rate, 0) + 0 * read_rate AS miss_premium_rate,
    rebilled_tokens * miss_premium_rate AS rebilled_usd,
    if(is_expected, 0 * rebilled_usd, rebilled_usd) AS waste_usd,
    paid_equivalents + read_ratio() * read_tokens AS input_equivalents,
    rebilled_tokens * (paid_equivalents / paid_tokens - read_ratio()) AS rebilled_equivalents
FROM paid
JOIN diagnosis.pairs USING (key)
LEFT JOIN diagnosis.shares USING (key)
LEFT JOIN verdicts USING (key)
LEFT JOIN ledger.requests USING (key)
