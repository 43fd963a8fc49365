"""A sheet comes back with its grades filled in and every other byte that its LMS accepts."""

import csv
import io

import pytest

from tensorcourse.errors import CourseError
from tensorcourse.lms.grades import Grade
from tests.lms.samples import ASSIGNMENT, BLACKBOARD_SHEET, CANVAS_SHEET, MOODLE_SHEET

SHEETS = {"Canvas": CANVAS_SHEET, "Moodle": MOODLE_SHEET, "Blackboard": BLACKBOARD_SHEET}
GRADES = [
    Grade("jdoe", ASSIGNMENT, 8.75, 10, "graded"),
    Grade("José Núñez", ASSIGNMENT, 0, 10, "graded"),
    Grade("sroe", ASSIGNMENT, None, 10, "unreadable"),
]
BLANK = CANVAS_SHEET.format("", "")


def resaved(text, change=lambda rows: rows, **dialect):
    rows = list(csv.reader(io.StringIO(text), delimiter="\t" if "\t" in text else ","))
    output = io.StringIO()
    csv.writer(output, **dialect).writerows(change(rows))
    return output.getvalue()


SAVES = {
    "as given": lambda text: text,
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-be"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "semicolons": lambda text: resaved(text, delimiter=";"),
    "tabs": lambda text: resaved(text, delimiter="\t"),
    "sep line": lambda text: "sep=;\r\n" + resaved(text, delimiter=";"),
    "all quoted": lambda text: resaved(text, quoting=csv.QUOTE_ALL),
    "old Mac line ends": lambda text: text.replace("\r\n", "\n").replace("\n", "\r"),
    "no last line end": lambda text: text.rstrip("\r\n"),
    "title and blank rows": lambda text: resaved(
        text, lambda rows: [["Grades, week 3"], [], rows[0], [""] * 5, *rows[1:], [], ["Total"]]
    ),
    "header case and padding": lambda text: resaved(
        text, lambda rows: [[f" {cell.upper()} " for cell in rows[0]], *rows[1:]]
    ),
}


# Who would reject or misread a sheet that was saved so.
NOT_FOR = {
    "UTF-16": {"Canvas", "Moodle"},
    "UTF-16 without a mark": set(SHEETS),
    "Windows-1252": set(SHEETS),
    "semicolons": {"Moodle", "Blackboard"},
    "tabs": {"Canvas", "Moodle"},
    "sep line": set(SHEETS),
    "title and blank rows": set(SHEETS),
}


def cells(text, lms):
    """As the LMS reads an upload: the header comes first, and only some separators are known."""
    header = text.splitlines()[0]
    delimiter = max({"Canvas": ",;", "Moodle": ",", "Blackboard": ",\t"}[lms], key=header.count)
    rows = csv.reader(io.StringIO(text), delimiter=delimiter)
    return [[cell.strip() for cell in row] for row in rows if len(row) > 1]


@pytest.mark.parametrize("save", SAVES)
@pytest.mark.parametrize("lms", SHEETS)
def test_only_the_grades_change_unless_the_lms_would_misread_the_sheet(lms, save, fill):
    filled = fill(SAVES[save](SHEETS[lms].format("", "")), GRADES)
    graded = SHEETS[lms].format("17.5", "0")
    if lms in NOT_FOR.get(save, ()):
        assert cells(filled.content.decode("utf-8-sig"), lms) == cells(graded, lms)
        assert f"So that {lms} can read it" in filled.notes[-1]
    else:
        expected = SAVES[save](graded)
        assert filled.content == (expected.encode() if isinstance(expected, str) else expected)
    [column] = filled.columns
    assert (filled.lms, column.points, column.filled, column.unmatched) == (lms, 20, 2, ())
    assert ["Sam" in row for row in column.rows_without_grade] == [True]


@pytest.mark.parametrize("delimiter", ",;")
def test_decimal_commas_are_followed(delimiter, fill):
    def save(*grades):
        text = CANVAS_SHEET.format(*grades)
        return resaved(
            text, lambda rows: [[c.replace(".", ",") for c in r] for r in rows], delimiter=delimiter
        )

    assert fill(save("", ""), GRADES).content == save("17.5", "0").encode()


def test_moodle_gets_decimal_points_even_in_cells_that_stay(fill):
    sheet = MOODLE_SHEET.format("", "").replace('submission",,', 'submission",7.5,')
    commas = resaved(
        sheet, lambda rows: [[c.replace(".5", ",5") for c in r] for r in rows], delimiter=";"
    )
    filled = fill(commas.replace("20.00", "20,00"), GRADES)
    assert [row[4] for row in cells(filled.content.decode(), "Moodle")[1:]] == ["17.5", "0", "7.5"]


def test_a_cell_marked_not_applicable_stays(fill):
    filled = fill(CANVAS_SHEET.format("N/A", ""), GRADES)
    assert filled.content.decode() == CANVAS_SHEET.format("N/A", "0")
    assert filled.columns[0].filled == 1 and "marked N/A" in filled.notes[0]


@pytest.mark.parametrize("points", ["20", "20.00000", "2.00E+01", "２０", '"20,0"'])
def test_points_are_read_however_they_are_spelled(points, fill):
    assert fill(BLANK.replace("20.00", points), GRADES).columns[0].points == 20


def test_a_short_row_is_extended(fill):
    header = "Student,ID,Section,a (1),b (2)\n"
    filled = fill(header + "Jose Nunez,7,A\n", GRADES, column="b", points=5)
    assert filled.content.decode() == header + "Jose Nunez,7,A,,0\n"


def test_excused_ungraded_and_equal_cells_stay(fill):
    sheet = CANVAS_SHEET.format("17.50", "EX").replace("B,,", "B,3,")
    filled = fill(sheet, GRADES)
    assert filled.content == sheet.encode()
    assert ["excused" in note for note in filled.notes] == [True]


def test_a_replaced_grade_is_mentioned(fill):
    filled = fill(CANVAS_SHEET.format("12", ""), GRADES)
    assert filled.notes == ("03_reductions, Doe, Jane (line 3): 17.5 replaces the sheet's 12.",)


def test_grades_that_moodle_would_drop(fill):
    sheet = MOODLE_SHEET.replace("Yes,-,\n", "No,-,\n")
    filled = fill(sheet.format("", ""), [Grade("jdoe", ASSIGNMENT, 11, 10, "graded"), GRADES[1]])
    assert filled.content.decode() == sheet.format("20", "")
    assert "would ignore 22" in filled.notes[0]
    assert "locked" in filled.notes[1]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PK\x03\x04....", "xlsx"),
        (b"\xd0\xcf\x11\xe0....", "Excel workbook"),
        (b"", "no header"),
        (MOODLE_SHEET.replace("Identifier", "Kennung"), "English"),
        (BLANK.encode("utf-16")[:-1], "truncated"),
        (BLANK.partition("\n")[0], "no students"),
        (BLANK.replace('Sam"', "Sam"), "line 5: a quotation mark"),
        (BLANK.replace('"Roe, Sam"', "Roe, Sam"), "line 5: the row has 8 cells"),
        (BLANK.replace("4821", "1.2346E+14"), "Excel has rounded"),
        (BLANK.replace("20.00", ""), "--points"),
        (BLANK.replace("20.00", "1.000"), "'1.000'.*--points"),
        (MOODLE_SHEET.replace("20.00", "10", 1), "'10 or 20.00'.*--points"),
        (BLACKBOARD_SHEET.replace("20 Score] |6", "20 Percentage] |6"), "--points"),
        (BLANK.replace("ps1 (12345)", "Final Score"), "no assignment column"),
        (MOODLE_SHEET.replace("Maximum Grade", "Scale"), "scale"),
        (BLANK.replace("jdoe", "x").replace("José", "Ana"), "No graded student matches"),
    ],
    ids=lambda value: value[:20],
)
def test_an_unusable_sheet_is_refused_with_the_cause(content, message, fill):
    with pytest.raises(CourseError, match=message):
        fill(content, GRADES)


@pytest.mark.parametrize("points", [0, -1, float("nan"), float("inf")])
def test_points_must_be_positive(points, fill):
    with pytest.raises(CourseError, match="--points"):
        fill(BLANK, GRADES, points=points)
