-- One row per batch and policy, for the calls that it bills.
CREATE OR REPLACE TABLE replay.batch_costs (
    batch UBIGINT, policy_id INTEGER, saved_picos DECIMAL(38, 0), compactions BIGINT
)
