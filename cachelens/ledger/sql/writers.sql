-- One row per source and vantage, with whether it has the sum of a batch.
SELECT source, vantage, bool_or(kind = 'summary' AND service_tier = 'batch')
FROM ledger.sightings GROUP BY source, vantage
