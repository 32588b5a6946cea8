-- One row per selected call: what it costs when the logs are replayed as they are.
CREATE OR REPLACE TABLE replay.baseline AS SELECT key, picodollars(usd) AS picos FROM replay.bills
