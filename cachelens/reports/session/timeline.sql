-- One row per call, in order.
SELECT
    row_number() OVER (ORDER BY started_at, file_rank, line, key) AS number,
    public_id(request_id, key) AS request_id, iso_time(started_at) AS started_at, agent_id, kind,
    model_name AS model, gap_seconds, input_tokens, read_tokens AS cache_read_tokens,
    write_tokens AS cache_write_tokens, output_tokens, cost_usd, input_equivalents, cause, evidence,
    rebilled_tokens, rebilled_usd, rebilled_equivalents
FROM $selected
ORDER BY number
