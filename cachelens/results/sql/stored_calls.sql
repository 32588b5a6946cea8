-- Stores diagnosed calls. A gateway's ids for a team, a user and a key leave the labels.
INSERT INTO store.calls BY NAME
SELECT
    * EXCLUDE (has_conversation)
    REPLACE (if(labels IS NULL, NULL, nullif(json_merge_patch(labels, $without_ids), '{{}}')) AS labels),
    labels ->> $team AS team_id, labels ->> $user AS user_id, labels ->> $api_key AS api_key_id,
    NOT has_conversation AND NOT is_of_agent(source) AS is_independent,
    workload_id(source, team, "user", agent_id, kind, endpoint) AS lane_id
FROM {calls}
