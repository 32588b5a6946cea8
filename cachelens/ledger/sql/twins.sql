-- One row per call that another log holds under a different key, or with none in another form.
CREATE OR REPLACE TABLE ledger.twins (key UBIGINT, twin_key UBIGINT)
