-- One row per batch and tool, and one per batch, with no tool, for the base prompt.
CREATE OR REPLACE TABLE sections.batch_parts (
    batch UBIGINT, tool VARCHAR, token_thousandths DECIMAL(38, 0), picos DECIMAL(38, 0)
)
