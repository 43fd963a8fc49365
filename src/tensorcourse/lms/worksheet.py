"""Find the students and the grade columns in a sheet from an LMS."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from tensorcourse.errors import CourseError
from tensorcourse.lms.names import one_line, words
from tensorcourse.lms.table import Row, SheetText, read_sheet_text

__all__ = ["Column", "Person", "Worksheet", "parse_number", "read_worksheet"]

# Headers are compared as `_key` gives them. The first of each LMS is the one that identifies a row.
_REQUIRED = {
    "Canvas": ("id", "section"),
    "Moodle": ("identifier", "grade"),
    "Brightspace": ("endoflineindicator",),
    "Blackboard": ("username",),
}
_HANDLES = (
    *("id", "sisuserid", "sisloginid", "integrationid"),
    *("orgdefinedid", "username", "studentid", "idnumber", "emailaddress", "email"),
)
_NAMES = ("student", "studentname", "fullname", "lastname", "firstname")
_CANVAS_TOTAL = re.compile(r"(current|final|override) (score|points|grade|status)$", re.IGNORECASE)
_BLACKBOARD_COLUMN = re.compile(
    r"(?P<title>.*?)\s*(\[[^\[\]:]*:\s*(?P<points>[^\[\]]*)\]\s*)?\|\s*(?P<id>\d+)", re.DOTALL
)
_BRIGHTSPACE_COLUMN = re.compile(
    r"(?P<title>.+?) Points Grade(?:\s*<.*?(?:Max ?Points: ?(?P<points>[\d.,]+).*)?>)?",
    re.IGNORECASE,
)
_HEADER_SEARCH_ROWS = 50


@dataclass(frozen=True)
class Column:
    index: int
    header: str
    title: str
    id: str
    stated_points: str

    @property
    def points(self) -> float | None:
        return parse_number(self.stated_points)


@dataclass(frozen=True, eq=False)
class Person:
    """A student's row."""

    row: Row
    id: str
    name: str
    handles: tuple[str, ...]
    """Logins, student numbers and e-mail addresses."""
    group: str
    is_locked: bool
    is_draft: bool

    def __str__(self) -> str:
        return one_line(f"{self.name or self.id} (line {self.row.line})")


@dataclass(frozen=True)
class Worksheet:
    lms: str
    source: SheetText
    delimiter: str
    columns: list[Column]
    people: list[Person]
    decimal_mark: str
    header_line: int
    comments: int | None
    """The column of Moodle's feedback comments, if that kind of feedback is on."""


def parse_number(text: str) -> float | None:
    """A number with either decimal mark. None for 1,000 and 1.000, which can be read both ways."""
    text = unicodedata.normalize("NFKC", text)
    if re.fullmatch(r"\d([.,]\d+)?[Ee][+-]?\d\d?", text):
        return float(text.replace(",", "."))
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
        return None
    found = re.fullmatch(r"(\d{1,3}(?:[\s.,']\d{3})+?|\d{1,9})(?:[.,](\d+))?", text)
    return float(re.sub(r"\D", "", found[1]) + f".{found[2] or 0}") if found else None


def read_worksheet(sheet: Path) -> Worksheet:
    source = read_sheet_text(sheet)
    lms, delimiter, header = _find_header(sheet, source)
    rows = [row for row in source.rows(delimiter) if row.line > header.line]
    for row in rows:
        _check_alignment(sheet, row, header)
    keys = [_key(cell.value) for cell in header.cells]
    points_row = next((row for row in rows if _is_points_row(row)), None)
    people = [
        person for row in rows if row is not points_row and (person := _person(lms, row, keys))
    ]
    if not people:
        raise CourseError(f"{sheet} has a {lms} header, but no students under it.")
    for person in people:
        if re.fullmatch(r"\d([.,]\d+)?E\+\d+", person.id, re.IGNORECASE):
            raise CourseError(
                f"{sheet}, line {person.row.line}: Excel has rounded the id to {person.id}. "
                "Download the sheet again and give it unchanged."
            )
    if lms == "Moodle":
        columns = [_moodle_column(sheet, header, keys, people)]
    elif lms == "Canvas":
        columns = _canvas_columns(header, keys, points_row)
    elif lms == "Brightspace":
        titles = (
            (i, _BRIGHTSPACE_COLUMN.fullmatch(cell.value)) for i, cell in enumerate(header.cells)
        )
        columns = [
            Column(i, one_line(m[0]), m["title"], "", m["points"] or "") for i, m in titles if m
        ]
    else:
        columns = _blackboard_columns(header)
    if not columns:
        raise CourseError(f"{sheet} has no assignment column. Add one in {lms} and export again.")
    numbers = [column.stated_points for column in columns]
    numbers += [person.row.value(column.index) for column in columns for person in people]
    marks = [found[1] for text in numbers if (found := re.search(r"\d([.,])\d\d?$", text))]
    comments = keys.index("feedbackcomments") if "feedbackcomments" in keys else None
    return Worksheet(
        lms, source, delimiter, columns, people, max(".,", key=marks.count), header.line, comments
    )


def _key(header: str) -> str:
    return "".join(words(header))


def _find_header(sheet: Path, source: SheetText) -> tuple[str, str, Row]:
    for delimiter in ",;\t|":
        for row in islice(source.rows(delimiter), _HEADER_SEARCH_ROWS):
            keys = [_key(cell.value) for cell in row.cells]
            for lms, required in _REQUIRED.items():
                if len(keys) > 1 and set(required) <= set(keys):
                    if keys.count(required[0]) > 1:
                        raise CourseError(f"{sheet} has two columns called {required[0]!r}.")
                    return lms, delimiter, row
    raise CourseError(
        f"{sheet} has no header row that an LMS wrote in English: expected ID and Section "
        "(Canvas), Identifier and Grade (Moodle's grading worksheet), Username (Blackboard) "
        "or End-of-Line Indicator (Brightspace)."
    )


def _check_alignment(sheet: Path, row: Row, header: Row) -> None:
    if row.has_stray_quote:
        raise CourseError(f"{sheet}, line {row.line}: a quotation mark is not closed properly.")
    if len(row.cells) > len(header.cells):
        raise CourseError(
            f"{sheet}, line {row.line}: the row has {len(row.cells)} cells but the header has "
            f"{len(header.cells)}, so a grade could land in the wrong column."
        )


def _is_points_row(row: Row) -> bool:
    return any(_key(cell.value) == "pointspossible" for cell in row.cells[:8])


def _person(lms: str, row: Row, keys: list[str]) -> Person | None:
    def value(key: str) -> str:
        text = row.value(keys.index(key)) if key in keys else ""
        # Brightspace puts `#` before ids, so that a spreadsheet keeps them as text.
        return text.removeprefix("#") if lms == "Brightspace" else text

    identifier = value(_REQUIRED[lms][0])
    if lms == "Moodle":
        found = re.fullmatch(r"\D*(\d+)", identifier)
        identifier = found[1] if found else ""
    elif lms == "Canvas" and not re.fullmatch(r"[\d.,E+]*", identifier):
        return None  # A footer or a repeated header.
    handles = tuple(handle for key in _HANDLES if (handle := value(key)))
    if not identifier and not handles:
        return None
    return Person(
        row,
        id=re.sub(r"^(\d+)[.,]0{1,2}$", r"\1", identifier),
        name=", ".join(name for key in _NAMES if (name := value(key))),
        handles=handles,
        group=value("group"),
        is_locked=_key(value("gradecanbechanged")) == "no",
        is_draft="draft" in words(value("status")),
    )


def _canvas_columns(header: Row, keys: list[str], points_row: Row | None) -> list[Column]:
    columns = []
    for index, (text, _, _) in enumerate(header.cells):
        stated = points_row.value(index) if points_row else ""
        if not text or keys[index] in (*_HANDLES, *_NAMES, "section", "rootaccount", "notes"):
            continue
        if _CANVAS_TOTAL.search(text) or _key(stated) == "readonly":
            continue
        found = re.fullmatch(r"(.*?)\s*\((\d+)\)", text, re.DOTALL)
        title, id_ = found.groups() if found else (text, "")
        columns.append(Column(index, one_line(text), title, id_, stated))
    return columns


def _moodle_column(sheet: Path, header: Row, keys: list[str], people: list[Person]) -> Column:
    if "scale" in keys:
        raise CourseError(f"{sheet} is graded on a scale. Set the grade type to Point in Moodle.")
    maximum = keys.index("maximumgrade") if "maximumgrade" in keys else None
    texts = filter(None, (person.row.value(maximum) for person in people))
    stated = " or ".join({parse_number(text): text for text in texts}.values())
    index = keys.index("grade")
    title = one_line(header.value(index))
    return Column(index, title, title, "", stated)


def _blackboard_columns(header: Row) -> list[Column]:
    columns = []
    for index, (text, _, _) in enumerate(header.cells):
        found = _BLACKBOARD_COLUMN.fullmatch(text)
        if not found or _key(found["title"]) in ("total", "weightedtotal", "overallgrade"):
            continue
        # A column shown as a percentage or a letter does not take points, so it has none here.
        stated = re.sub(r"\s*score$", "", (found["points"] or "").strip().lower())
        if not stated.startswith("up to"):  # Calculated by Blackboard.
            columns.append(Column(index, one_line(text), found["title"], found["id"], stated))
    return columns
