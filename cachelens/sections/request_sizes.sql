-- One row per log that holds requests, with about how many tokens of text that is.
SELECT path, sum(prompt_tokens)
FROM (SELECT unnest(request_file_ids) AS file_id, prompt_tokens FROM results.calls) JOIN results.files USING (file_id)
GROUP BY path
