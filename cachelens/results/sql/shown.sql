-- One row per call that was just diagnosed, while it is given labels and pseudonyms.
CREATE OR REPLACE TABLE results.shown AS FROM diagnosis.calls
