-- One row, if the log has estimates: how far they lie above the billed prompt.
SELECT
    count(*) AS requests,
    median(estimated_tokens / prompt_tokens - 1) AS median_error,
    min(estimated_tokens / prompt_tokens - 1) AS lowest_error,
    max(estimated_tokens / prompt_tokens - 1) AS highest_error,
    -- The costly kind of error: the application believes that it is being cached.
    count(*) FILTER (prompt_tokens < documented_tokens AND estimated_tokens >= documented_tokens)
        AS wrongly_above_minimum
FROM $selected
WHERE estimated_tokens NOTNULL AND prompt_tokens > 0
HAVING count(*) > 0
