-- One row per call of an agent's telemetry: what happened in its thread since the call before it.
CREATE OR REPLACE TABLE ledger.preludes AS
WITH reported AS MATERIALIZED (
    SELECT DISTINCT ON (key)
        key, kind, hash(coalesce(thread, session_id)) AS thread, started_at, agent_id, findings,
        starts_turn, added_chars, large_results NOTNULL AS is_large, compaction_seconds, auto_compacted_tokens
    FROM ledger.due_sightings
    WHERE vantage = 'telemetry' AND coalesce(thread, session_id) NOTNULL AND kind != 'summary'
    ORDER BY key, findings IS NULL, started_at
),
attached AS MATERIALIZED (
    SELECT events.* REPLACE (next_calls.key AS key)
    FROM (FROM reported WHERE kind = 'event') AS events
    ASOF JOIN (
        SELECT thread, started_at, min(key) AS key FROM reported WHERE kind = 'call' GROUP BY ALL
    ) AS next_calls ON next_calls.thread = events.thread AND next_calls.started_at >= events.started_at
),
by_source AS (
    SELECT key, source, least(sum(chars), (1 << 30))::INTEGER AS all_chars, list(chars) FILTER (is_large) AS sizes
    FROM (
        SELECT key, is_large, json_keys(added_chars)[1] AS source, (added_chars ->> '$.*')[1]::INTEGER AS chars
        FROM attached WHERE added_chars NOTNULL
    )
    GROUP BY ALL
),
sizes AS (
    SELECT
        key,
        to_json(map_from_entries(list_sort(list((source, all_chars))))) AS added_chars,
        to_json(map_from_entries(list_sort(list((source, list_sort(sizes))) FILTER (sizes NOTNULL))))
            AS large_results
    FROM by_source GROUP BY key
),
steps AS (
    SELECT
        key, bool_or(starts_turn) AS starts_turn, max(started_at) FILTER (added_chars NOTNULL) AS input_at,
        max(compaction_seconds) AS compaction_seconds, max(auto_compacted_tokens) AS auto_compacted_tokens,
        flatten(list_sort(list(findings::JSON[]) FILTER (findings NOTNULL))) AS findings
    FROM attached GROUP BY key
),
-- An event that names a subagent says so of its whole thread.
subagents AS (SELECT thread, min(agent_id) AS agent_id FROM reported WHERE kind = 'event' GROUP BY thread)
SELECT
    key, steps.* EXCLUDE (key), sizes.* EXCLUDE (key), subagents.agent_id,
    reported.findings::JSON[] AS verdicts
FROM reported LEFT JOIN steps USING (key) LEFT JOIN sizes USING (key) LEFT JOIN subagents USING (thread)
WHERE kind != 'event'
