-- One row per call of the threads whose history a policy may change, as history.Step.
WITH rules AS (
    SELECT workload, min(watched_tokens) AS watched_tokens, bool_or(has_limits) AS has_limits
    FROM replay.policies GROUP BY workload
)
SELECT
    key, previous_key, thread, prompt_tokens, previous_prompt_tokens, previous_output_tokens,
    base_tokens, starts_turn, is_cut, is_compacted, is_summarized, shared_tokens, large_results,
    if(is_explicit AND idle_seconds >= $idle_seconds, ttl_seconds, NULL) AS resting_ttl_seconds,
    workload
FROM replay.steps
WHERE is_in_conversation AND ($takes_all OR thread IN (
    SELECT thread FROM replay.steps JOIN rules USING (workload)
    WHERE previous_key NOTNULL AND (prompt_tokens > watched_tokens OR has_limits AND large_results NOTNULL)
))
ORDER BY thread, started_at, file_rank, line, is_request DESC, key
