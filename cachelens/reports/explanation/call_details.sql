-- One row for each of these calls.
SELECT
    key, public_id(request_id, key) AS request_id, session_id, iso_time(started_at) AS started_at,
    shown_model(model, model_name) AS model, route AS provider, deployment, deployment_name,
    prompt_tokens, input_tokens,
    read_tokens AS cache_read_tokens, write_tokens AS cache_write_tokens, output_tokens, cost_usd,
    path AS file, line
FROM results.calls JOIN results.files USING (file_id)
WHERE key IN (FROM listed($keys))
ORDER BY key
