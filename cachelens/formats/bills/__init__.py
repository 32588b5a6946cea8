"""A provider's billing export: Anthropic's cost or usage, or OpenAI's costs."""

from pathlib import Path

from cachelens.core.errors import CachelensError
from cachelens.formats.bills.api_pages import read_pages
from cachelens.formats.bills.items import Bill
from cachelens.formats.bills.overlap import drop_overlap
from cachelens.formats.bills.tables import read_table
from cachelens.inputs.streams import RefusedFile, open_log

MAX_BILL_BYTES = 256 << 20
_EXPECTED = "expected Anthropic's cost or usage report (API JSON or Console CSV), or OpenAI's costs"


def read_bill(path: Path) -> Bill:
    """From one file, or a folder of exports or their pages."""
    if not path.exists():
        raise CachelensError(f"{path} does not exist; {_EXPECTED}")
    bill = Bill()
    files = (
        sorted(each for each in path.glob("[!.]*") if each.is_file()) if path.is_dir() else [path]
    )
    for file in files:
        try:
            _read_file(file, bill)
        except RefusedFile as refusal:
            if file == path:
                raise CachelensError(f"{path}: {refusal}") from None
            bill.rejections.append((str(file), str(refusal)))
    if not bill.items:
        reason = " ({}: {})".format(*bill.rejections[0]) if bill.rejections else ""
        raise CachelensError(f"{path} holds no charges{reason}")
    if len(bill.kinds) > 1:
        raise CachelensError(f"{path} mixes {' and '.join(sorted(bill.kinds))}; give one at a time")
    drop_overlap(bill)
    return bill


def _read_file(path: Path, bill: Bill) -> None:
    with open_log(path) as stream:
        data = stream.read(MAX_BILL_BYTES + 1)
    if len(data) > MAX_BILL_BYTES:
        raise RefusedFile(f"larger than the limit of {MAX_BILL_BYTES >> 20} MB for a bill")
    if b"\0" in data[:1024]:
        raise RefusedFile("not UTF-8 text (a workbook, or UTF-16); save it as CSV UTF-8")
    text = data.decode("utf-8", "replace")
    read = read_pages if text.lstrip()[:1] in ("{", "[") else read_table
    if not read(text, str(path), bill):
        raise RefusedFile(f"not a known bill; {_EXPECTED}")
