-- One row per such call but the first of its session. Where every call of a session plainly
-- follows the one before, usage_links.py could find nothing else, and is spared the work.
CREATE OR REPLACE TABLE diagnosis.chains AS
WITH ordered AS (
    SELECT
        key, hash(session_id) AS session, started_at, prompt_tokens, read_tokens, write_tokens, setup,
        first_value(key) OVER so_far AS first_key,
        lag(key) OVER so_far AS previous_key,
        lag(setup) OVER so_far AS previous_setup,
        lag(coalesce(nullif(answered_at, 0), started_at)) OVER so_far AS previous_answered_at,
        lag(prompt_tokens) OVER so_far AS previous_prompt_tokens,
        lag(write_tokens) OVER so_far AS previous_write_tokens,
        lag(if(
            write_tokens = 0 AND read_tokens % $step_tokens = 0,
            prompt_tokens - prompt_tokens % $step_tokens,
            read_tokens + write_tokens
        )) OVER so_far AS left_tokens,
        lag(prompt_tokens, 2, 0) OVER so_far AS earlier_prompt_tokens
    FROM diagnosis.unlinked
    WINDOW so_far AS (
        PARTITION BY hash(session_id) ORDER BY started_at, file_rank, line, key ROWS UNBOUNDED PRECEDING
    )
)
SELECT
    key, previous_key, first_key, session,
    setup = previous_setup AND previous_answered_at > started_at IS NOT TRUE
        AND previous_prompt_tokens BETWEEN 1 AND prompt_tokens
        AND (
            read_tokens = 0 OR (write_tokens = 0 OR previous_write_tokens > 0)
                AND (read_tokens = left_tokens OR read_tokens > earlier_prompt_tokens)
        ) AS is_plain
FROM ordered WHERE previous_key NOTNULL
