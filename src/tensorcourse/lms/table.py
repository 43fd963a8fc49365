"""Read delimited text so that single cells can be replaced and every other byte kept.

The `csv` module cannot do this: it forgets how each cell was quoted and each line ended.
"""

import codecs
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tensorcourse.errors import CourseError

__all__ = ["Row", "SheetText", "read_sheet_text"]

MAX_SHEET_BYTES = 20 * 1024 * 1024

# Encodings with a stated byte order keep the mark as a character, and so write it back.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}
_NOT_TEXT = {
    b"PK\x03\x04": "an Excel workbook (.xlsx) or another zip",
    b"\xd0\xcf\x11\xe0": "a binary Excel workbook",
    b"%PDF": "a PDF",
}
_LINE_END = re.compile(r"\r\n|\r|\n")


class Cell(NamedTuple):
    value: str
    start: int
    end: int


@dataclass(frozen=True, eq=False)
class Row:
    line: int
    cells: list[Cell]
    has_stray_quote: bool

    def value(self, column: int | None) -> str:
        """A cell's text without padding; "" for a column that the sheet or this row lacks."""
        return self.cells[column].value if column is not None and column < len(self.cells) else ""


@dataclass(frozen=True)
class SheetText:
    text: str
    encoding: str

    def rows(self, delimiter: str) -> Iterator[Row]:
        """The rows that are not blank."""
        plain = rf"[^{re.escape(delimiter)}\r\n]"
        cell = re.compile(rf' *"(?P<quoted>(?:[^"]|"")*+)" *(?!{plain})|{plain}*')
        position, line = len(self.text) - len(self.text.lstrip("\ufeff")), 1
        while position < len(self.text):
            start, cells, has_stray_quote = position, [], False
            while found := cell.match(self.text, position):
                quoted = found["quoted"]
                has_stray_quote |= quoted is None and found[0].lstrip().startswith('"')
                value = found[0] if quoted is None else quoted.replace('""', '"')
                cells.append(Cell(value.strip(), *found.span()))
                position = found.end() + (2 if self.text.startswith("\r\n", found.end()) else 1)
                if not self.text.startswith(delimiter, found.end()):
                    break
            if any(cell.value for cell in cells):
                yield Row(line, cells, has_stray_quote)
            line += len(_LINE_END.findall(self.text, start, position))

    def with_cells(self, values: Mapping[Row, Mapping[int, str]], delimiter: str) -> bytes:
        """The sheet's bytes with these numbers written in, each quoted as its cell was."""
        pieces, position = [], 0
        for row in sorted(values, key=lambda row: row.line):
            last = len(row.cells) - 1
            for column, value in sorted(values[row].items()):
                if column < len(row.cells):
                    _, start, end = row.cells[column]
                    padding = ""
                else:  # Excel drops the empty cells at the end of some rows.
                    start = end = row.cells[-1].end
                    padding, last = delimiter * (column - last), column
                needs_quotes = '"' in self.text[start:end] or delimiter in value
                pieces += [self.text[position:start], padding]
                pieces.append(f'"{value}"' if needs_quotes else value)
                position = end
        return "".join([*pieces, self.text[position:]]).encode(self.encoding, "surrogateescape")


def read_sheet_text(sheet: Path) -> SheetText:
    try:
        with sheet.open("rb") as file:
            content = file.read(MAX_SHEET_BYTES + 1)
    except OSError as error:
        raise CourseError(f"{sheet} cannot be read: {error.strerror}.") from error
    for signature, kind in _NOT_TEXT.items():
        if content.startswith(signature):
            raise CourseError(
                f"{sheet} is {kind}, not a text sheet. Give the file as your LMS wrote it, "
                'or save it as "CSV UTF-8".'
            )
    if len(content) > MAX_SHEET_BYTES:
        raise CourseError(f"{sheet} is over the limit of {MAX_SHEET_BYTES >> 20} MB for a sheet.")
    encoding = _encoding(content)
    try:
        errors = "surrogateescape" if encoding in ("utf-8", "cp1252") else "strict"
        return SheetText(content.decode(encoding, errors), encoding)
    except UnicodeDecodeError as error:
        raise CourseError(f"{sheet} is truncated or damaged {encoding} text.") from error


def _encoding(content: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if content.startswith(mark):
            return encoding
    if b"\0" in content[:2]:
        return "utf-16-be" if content[0] == 0 else "utf-16-le"
    try:
        content.decode()
    except UnicodeDecodeError:
        # Another code page garbles names as we see them, but its bytes are still written back.
        return "cp1252"
    return "utf-8"
