"""The tables of OpenCode's database. Rows come out in the shape of an export.

A session's first line is its own row, and the others are its messages. Tables that are not named
here hold login tokens.

A session that OpenCode 2 took over stands in both sets, and its calls have the same keys in each.
"""

from cachelens.inputs.sqlite_layout import Tables

_OF_SESSION = ("id", "parent_id", "directory", "title", "version", "time_created")
_SESSIONS = """SELECT session_id || '', count(*), CAST(total(time_updated) AS INTEGER)
    FROM {} NOT INDEXED WHERE session_id NOTNULL GROUP BY session_id"""
_HEADER = """SELECT json_object('id', :session, 'parentID', parent_id, 'directory', directory,
        'title', title, 'version', version, 'time', json_object('created', time_created))
    FROM (SELECT 1 FROM {1} WHERE session_id = :session LIMIT 1) LEFT JOIN {0} ON id = :session"""

# A message is not touched when only its parts change, but they matter only to a later call.
VERSION_1 = Tables(
    columns={
        "session": _OF_SESSION,
        "message": ("id", "session_id", "time_created", "time_updated", "data"),
        "part": ("id", "message_id", "data"),
    },
    sessions=_SESSIONS.format("message"),
    records=(
        _HEADER.format("session", "message"),
        """SELECT '{"id":' || json_quote(id) || ',"info":' || coalesce(data, '') || ',"parts":['
            || coalesce((SELECT group_concat(data) FROM part WHERE message_id = message.id), '')
            || ']}'
        FROM message WHERE session_id = :session ORDER BY time_created, id""",
    ),
)

VERSION_2 = Tables(
    columns={
        "session_v2": _OF_SESSION,
        "session_message": ("id", "session_id", "type", "seq", "time_updated", "data"),
    },
    sessions=_SESSIONS.format("session_message"),
    records=(
        _HEADER.format("session_v2", "session_message"),
        """SELECT '{"id":' || json_quote(id) || ',"type":' || json_quote(type) || ','
            || substr(ltrim(coalesce(data, '')), 2)
        FROM session_message WHERE session_id = :session AND data IS NOT '{}' ORDER BY seq""",
    ),
    telling_table="session_v2",
)
