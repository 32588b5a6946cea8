-- One row per call that has only a session to go by. An id that never repeats links nothing.
SELECT
    key, session_id, started_at, answered_at, prompt_tokens, read_tokens, write_tokens,
    hash(model_name) AS setup
FROM calls
WHERE thread IS NULL AND session_id IN (
    SELECT session_id FROM calls WHERE thread IS NULL GROUP BY session_id HAVING count(*) > 1
)
ORDER BY session_id, started_at, file_rank, line, key
