"""`cachelens usage`, as CSV. It has no row of totals, so that a column can be summed."""

from typing import TextIO

from cachelens.render.tables import write_csv
from cachelens.reports.usage import FIGURES, Usage


def write(file: TextIO, report: Usage) -> None:
    header = ("period", *report.by, *FIGURES)
    write_csv(file, header, ([row[name] for name in header] for row in report.rows))
