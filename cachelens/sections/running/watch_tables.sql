-- For `watch`: the calls that no longer change, and those logged since it began.
CREATE TABLE settled AS SELECT DISTINCT key FROM ledger.sightings;
CREATE TABLE watched (
    key UBIGINT, is_request BOOLEAN, read_tokens BIGINT, write_tokens BIGINT, prompt_tokens BIGINT,
    cost_usd DOUBLE, waste_usd DOUBLE
);
