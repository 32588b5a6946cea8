-- Takes the links of the sessions that are plain chains.
INSERT INTO diagnosis.links
SELECT key, previous_key, first_key FROM diagnosis.chains
ANTI JOIN (FROM diagnosis.chains WHERE NOT is_plain) USING (session)
