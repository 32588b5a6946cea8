-- One row per rule and call that it changes. The columns are those of history.Rewritten.
CREATE OR REPLACE TABLE replay.rewritten (
    history_id INTEGER,
    key UBIGINT,
    prompt_tokens BIGINT,
    previous_prompt_tokens BIGINT,
    kept_tokens BIGINT,
    summary_tokens BIGINT
)
