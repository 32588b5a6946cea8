"""What was read, skipped and rejected."""

from msgspec import Struct, field, json, structs

from cachelens.core.database import sql
from cachelens.inputs.discovery import HARMLESS_REASONS
from cachelens.results.calls import Calls, once


class Problem(Struct):
    file: str
    line: int | None
    reason: str


class Fields(Struct):
    """Where the values of some files were found. A path of `.` is the record itself."""

    files: int
    response: str
    request: str | None = None
    timestamp: str | None = None
    session: str | None = None


class UnknownCount(Struct):
    """A count above zero, under a name that is neither used nor known to be harmless."""

    name: str
    files: int
    first_file: str


class Intake(Struct):
    """records = stored + duplicates + unbilled + ignored + rejected."""

    files: int
    skipped_files: int
    records: int
    duplicates: int
    rejected: int
    stored: int
    unbilled: int  # failed calls, and answers from a gateway's own cache
    ignored: int  # records that are not calls, such as prompts and tool results
    gone_files: int
    gone_requests: int
    gone_usd: float
    formats: dict[str, int]
    skipped: list[Problem] = field(default_factory=list)
    unreadable: list[Problem] = field(default_factory=list)
    rejections: list[Problem] = field(default_factory=list)
    unread_logs: list[Problem] = field(default_factory=list)  # their calls, or some, are missing
    unknown_counts: list[UnknownCount] = field(default_factory=list)
    fields: list[Fields] = field(default_factory=list)

    def without_problems(self) -> "Intake":
        """Their paths and quoted cells may be anyone's."""
        return structs.replace(
            self, skipped=[], unreadable=[], rejections=[], unread_logs=[], unknown_counts=[]
        )


@once
def intake(calls: Calls) -> Intake:
    result = calls.row(Intake, sql("sections/intake/intake"))
    result.formats = dict(sorted(result.formats.items()))
    result.unreadable = [Problem(name, None, why) for name, why in sorted(calls.unreadable.items())]
    result.skipped_files += len(result.unreadable)
    for path, skip_reason, rejections in calls.db.tuples(
        "SELECT path, skip_reason, rejections FROM results.files "
        "WHERE is_present AND (skip_reason NOTNULL OR rejected > 0) ORDER BY path"
    ):
        if skip_reason:
            result.skipped.append(Problem(path, None, skip_reason))
        else:
            result.rejections += [Problem(path, *each) for each in json.decode(rejections)]
    faults = calls.db.tuples(
        "SELECT path, NULL, fault FROM results.files WHERE is_present AND fault NOTNULL ORDER BY 1"
    )
    result.unread_logs = [*result.unreadable, *(Problem(*each) for each in faults)]
    if not calls.settings.redact:  # a key may be anything
        result.fields = calls.db.rows(Fields, sql("sections/intake/fields"))
    return result


def hidden_logs(calls: Calls) -> list[Problem]:
    """Returns the files that may hold calls that were not read. No gate passes with any."""
    return [each for each in intake(calls).unread_logs if each.reason not in HARMLESS_REASONS]
