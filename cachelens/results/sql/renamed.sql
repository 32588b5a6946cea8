-- One row per value of a column that is being redacted.
CREATE OR REPLACE TABLE results.renamed (before VARCHAR, after VARCHAR)
