-- One row per call of Cline or Roo Code that a copy of its task holds too, with the key to keep.
-- A task is named after its folder, and so is each key. A request's time is in milliseconds.
SELECT key, min(key) OVER (PARTITION BY kind, started_at, prompt_tokens, model) AS twin_key
FROM (
    SELECT DISTINCT
        key, kind, started_at, model,
        whole_prompt(input_tokens, cache_read_tokens, cache_write_tokens) AS prompt_tokens
    FROM ledger.apart
    WHERE source IN ('cline', 'roo-code') AND request_id IS NULL AND started_at NOTNULL
)
QUALIFY key != twin_key
