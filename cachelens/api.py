"""The Python API. The commands are thin layers over it."""

from typing import Self

from cachelens.analyzers import spend
from cachelens.analyzers.analysis import analyze
from cachelens.analyzers.explanation import explain
from cachelens.report import Report
from cachelens.workspace import Workspace


class Logs:
    """Priced and diagnosed calls."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Free the memory. Reports and frames that were already made stay usable."""
        self._workspace.db.close()

    def analyze(self) -> Report:
        analysis = analyze(self._workspace)
        session_ids = [session.session_id for session in analysis.sessions]
        return Report(
            "analysis", analysis, bars=spend.session_bars(self._workspace.db, session_ids)
        )

    def explain(self, request_id: str) -> Report:
        """The evidence for one miss. The start of an id is enough."""
        return Report("explanation", explain(self._workspace, request_id))
