-- One row per bundle: tokens that were written to the cache, and that no later call of the logs read.
CREATE OR REPLACE TABLE sections.bundle_writes (
    bundle UBIGINT, tokens BIGINT, last_call_tokens BIGINT, premium_picos DECIMAL(38, 0)
)
