"""Sentences about what was read."""

from cachelens.core.units import plural, usd
from cachelens.sections.intake import Intake


def intake_summary(ingest: Intake) -> str:
    parts = [f"Read {plural(ingest.files, 'file')}"]
    if ingest.skipped_files:
        parts.append(f"skipped {ingest.skipped_files:,}")
    if ingest.rejected:
        parts.append(f"rejected {plural(ingest.rejected, 'record')}")
    text = ", ".join(parts) + "."
    if ingest.gone_requests:
        text += (
            f" The ledger adds {plural(ingest.gone_requests, 'call')} ({usd(ingest.gone_usd)}) "
            f"from {plural(ingest.gone_files, 'file')} now gone."
        )
    return text
