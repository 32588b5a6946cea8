-- One row per policy and call that it changes. The columns are those of history.Rewritten.
CREATE OR REPLACE TABLE replay.rewritten (
    policy_id INTEGER, key UBIGINT,
    prompt_tokens BIGINT, previous_prompt_tokens BIGINT, shared_tokens BIGINT, kept_tokens BIGINT,
    is_undone BOOLEAN, summarized_tokens BIGINT, summary_tokens BIGINT, idle_summary_tokens BIGINT,
    is_summarized_uncached BOOLEAN, extra_calls DOUBLE
)
