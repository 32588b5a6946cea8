-- One row per piece that a remaining call refers to.
CREATE OR REPLACE TABLE ledger.needed_pieces (hash UBIGINT)
