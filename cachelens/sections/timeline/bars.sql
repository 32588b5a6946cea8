-- One row per bar of a session's chart. In a long session a bar stands for a run of calls, and
-- shows its costliest miss, or else its largest call.
WITH numbered AS (
    SELECT
        session_id, read_tokens, write_tokens, input_tokens, prompt_tokens, cause, rebilled_tokens,
        row_number() OVER (PARTITION BY session_id ORDER BY started_at, file_rank, line, key) AS call,
        ceil(count(*) OVER (PARTITION BY session_id) / $max_bars)::BIGINT AS calls_per_bar
    FROM selected($selection)
    WHERE session_id IN (SELECT unnest($session_ids::VARCHAR[])) AND is_request
)
SELECT
    session_id,
    (call - 1) // calls_per_bar * calls_per_bar + 1 AS first_call,
    calls_per_bar, read_tokens, write_tokens, input_tokens, cause
FROM numbered
QUALIFY row_number() OVER (
    PARTITION BY session_id, first_call ORDER BY rebilled_tokens DESC, prompt_tokens DESC, call
) = 1
ORDER BY session_id, first_call
