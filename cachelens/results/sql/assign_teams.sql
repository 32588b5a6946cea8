-- Puts the people of a cachelens.toml in their teams. The id of the logged team would name it again.
UPDATE results.shown SET
    team = assigned, labels = if(labels IS NULL, NULL, json_merge_patch(labels, $without_team_id))
FROM (
    SELECT key, coalesce(teams[lower("user")], teams[lower(labels ->> $user_id)]) AS assigned
    FROM results.shown, (SELECT from_json($teams, '"MAP(VARCHAR, VARCHAR)"') AS teams)
) AS found
WHERE found.key = shown.key AND assigned NOTNULL
