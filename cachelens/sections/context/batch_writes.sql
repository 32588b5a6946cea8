-- One row per batch: tokens that were written to the cache, and that no later call of the logs read.
CREATE OR REPLACE TABLE sections.batch_writes (
    batch UBIGINT, tokens BIGINT, last_call_tokens BIGINT, premium_picos DECIMAL(38, 0)
)
