-- Verdicts that take more than one pair of calls.
DELETE FROM verdicts
WHERE cause IN ('provider_side', 'unexplained') AND key IN (SELECT key FROM concurrent);

INSERT INTO verdicts BY NAME
SELECT
    key, previous_key, rebilled_tokens,
    'concurrent_write' AS cause,
    false AS is_expected,
    if(is_exact, 'proven', 'likely') AS confidence,
    printf('a call with the same prefix had started %.2f s earlier and not yet answered', lead_seconds)
        || if(is_exact, '', '; the size of the prefix is estimated') AS evidence,
    'parallel calls start on a cold prefix' AS root,
    '[]' AS rivals
FROM concurrent ANTI JOIN verdicts USING (key);

-- A window that is measured in tokens drops a varying number of messages on every turn.
UPDATE verdicts SET cause = 'sliding_window', root = 'the window slides on every turn'
WHERE cause = 'history_cut' AND spots NOTNULL
    AND previous_key IN (SELECT key FROM verdicts WHERE cause IN ('history_cut', 'sliding_window'));
