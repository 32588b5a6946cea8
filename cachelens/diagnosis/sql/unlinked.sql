-- One row per call that has only a session to go by.
CREATE OR REPLACE VIEW diagnosis.unlinked AS
SELECT
    key, session_id, started_at, answered_at, prompt_tokens, read_tokens, write_tokens,
    hash(model_name, tools_root) AS setup, agent_id NOTNULL AS is_subagent, file_rank, line
FROM pricing.calls LEFT JOIN ledger.requests USING (key)
WHERE thread IS NULL AND has_messages IS NOT TRUE AND session_id IN (FROM diagnosis.real_sessions)
    AND (previous_key IS NULL OR previous_key NOT IN (SELECT key FROM pricing.calls))
