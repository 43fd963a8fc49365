"""Write a filled sheet in a form that its LMS reads, whatever a spreadsheet has made of it."""

import csv
import io
import re
from collections.abc import Mapping

from tensorcourse.lms.table import Row, SheetText
from tensorcourse.lms.worksheet import Worksheet

__all__ = ["for_upload"]

# What each reads as it is set up by default. The first of each is what others are turned into.
_DELIMITERS = {"Canvas": ",;", "Moodle": ",", "Blackboard": ",\t", "Brightspace": ",\t"}


def for_upload(
    worksheet: Worksheet, values: Mapping[Row, Mapping[int, str]]
) -> tuple[bytes, list[str]]:
    """The sheet with these cells written in, and a note on anything else that had to change."""
    lms, source, delimiter = worksheet.lms, worksheet.source, worksheet.delimiter
    cells = {row: dict(own) for row, own in values.items()}
    changes = []
    if lms != "Canvas":
        # An English site reads 7,5 as 7, in the cells that we leave as in those that we fill.
        for person in worksheet.people:
            for column in worksheet.columns:
                text = cells.get(person.row, {}).get(column.index, person.row.value(column.index))
                if re.fullmatch(r"\d+,\d+", text):
                    cells.setdefault(person.row, {})[column.index] = text.replace(",", ".")
                    changes = ["decimal points"]
    text = source.with_cells(cells, delimiter)
    if delimiter not in _DELIMITERS[lms] or worksheet.header_line > 1:
        rows = SheetText(text, source.encoding).rows(delimiter)
        if delimiter not in _DELIMITERS[lms]:
            delimiter = _DELIMITERS[lms][0]
            changes.append("commas between the cells")
        changes += ["its header in the first row"] * (worksheet.header_line > 1)
        rewritten = io.StringIO()
        csv.writer(rewritten, delimiter=delimiter).writerows(
            [cell.value for cell in row.cells] for row in rows if row.line >= worksheet.header_line
        )
        text = "\ufeff" * text.startswith("\ufeff") + rewritten.getvalue()
    encoding = source.encoding
    is_blackboards_own = lms == "Blackboard" and text.startswith("\ufeff") and "16" in encoding
    if encoding != "utf-8" and not is_blackboards_own:
        changes.append(f"UTF-8 text (it was read as {encoding}; check names with accents)")
        encoding = "utf-8"
    notes = [f"So that {lms} can read it, the sheet now has {', '.join(changes)}."]
    return text.encode(encoding), notes * bool(changes)
