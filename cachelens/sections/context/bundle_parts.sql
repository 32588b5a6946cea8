-- One row per bundle, place and source, and one for each of a bundle's costliest tool results.
CREATE OR REPLACE TABLE sections.bundle_parts (
    bundle UBIGINT,
    place VARCHAR,   -- 'base', 'added' later, or a single 'result'
    source VARCHAR,  -- a key of `added_chars`, '+replies' or '+thinking'. Null is the whole base
    token_thousandths DECIMAL(38, 0), picos DECIMAL(38, 0),
    key UBIGINT, carrying_calls BIGINT  -- of a result: the first call that sent it, and how many did
)
