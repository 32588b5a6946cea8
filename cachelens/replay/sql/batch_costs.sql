-- One row per batch, policy, workload and lasting fault.
CREATE OR REPLACE TABLE replay.batch_costs (
    batch UBIGINT, policy_id INTEGER, source VARCHAR, team VARCHAR, is_subagent BOOLEAN, fault VARCHAR,
    picos DECIMAL(38, 0), actual_picos DECIMAL(38, 0), requests BIGINT, automatic_requests BIGINT,
    largest_prompt_tokens BIGINT
)
