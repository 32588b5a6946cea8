-- One row per total of a run and model: what it adds to the calls.
CREATE OR REPLACE TABLE ledger.remainders (
    key UBIGINT, counts INTEGER[], long_write_tokens INTEGER, run_cost_usd DOUBLE
)
