-- One row per sum of a turn that OpenClaw had another agent run, where that agent's log has its calls.
WITH own AS MATERIALIZED (
    SELECT
        key, source, kind, vantage, session_id, project, started_at,
        whole_prompt(input_tokens, cache_read_tokens, cache_write_tokens) AS prompt_tokens
    FROM ledger.apart WHERE source IN ('openclaw', 'claude-code', 'codex', 'gemini-cli')
),
turns AS (FROM own WHERE source = 'openclaw' AND kind = 'summary' AND vantage = 'echo'),
-- The sum of a turn of Codex has the session of its rollout. A CLI is known only by its working
-- folder, or by the size of a call.
marks AS NOT MATERIALIZED (
    SELECT *, unnest([session_id, 'in ' || project, 'of ' || prompt_tokens]) AS mark FROM own
)
SELECT DISTINCT turn.key
FROM (FROM marks SEMI JOIN turns USING (key)) AS turn
ASOF JOIN (
    FROM marks WHERE kind = 'call' AND (source != 'openclaw' OR mark = session_id)
) AS call ON call.mark = turn.mark AND call.started_at <= turn.started_at
WHERE turn.started_at - call.started_at <= $slack_seconds
