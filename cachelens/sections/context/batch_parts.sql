-- One row per batch, place and source, and one for each of a batch's costliest tool results.
CREATE OR REPLACE TABLE sections.batch_parts (
    batch UBIGINT,
    place VARCHAR,   -- 'base', 'added' later, or a single 'result'
    source VARCHAR,  -- a key of `added_chars`, '+replies' or '+thinking'. Null is the whole base
    token_thousandths DECIMAL(38, 0), picos DECIMAL(38, 0),
    key UBIGINT, carrying_calls BIGINT  -- of a result: the first call that sent it, and how many did
)
