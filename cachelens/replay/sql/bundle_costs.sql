-- One row per bundle and policy, for the calls that it bills.
CREATE OR REPLACE TABLE replay.bundle_costs (
    bundle UBIGINT, policy_id INTEGER, saved_picos DECIMAL(38, 0), compactions BIGINT
)
