import csv
import io
import subprocess
import sys

import pytest

from tensorcourse.lms.grades import Grade, grades_csv
from tests.lms.samples import ASSIGNMENT


def test_ungraded_is_blank_and_zero_is_zero():
    grades = [
        Grade("李雷_7", ASSIGNMENT, 0.1 + 0.2, 10, "graded", is_late=True),
        Grade('Doe, "J"', ASSIGNMENT, None, 10, "unreadable"),
        Grade("roe", ASSIGNMENT, 0, 10, "graded", late_penalty=2.5, is_late=True),
    ]
    assert grades_csv(grades, {"李雷_7": "李雷"}).decode() == (
        "\ufeffstudent,name,assignment,score,max_score,status,late,late_penalty\r\n"
        '"Doe, ""J""",,03_reductions,,10,unreadable,,0\r\n'
        "roe,,03_reductions,0,10,graded,yes,2.5\r\n"
        "李雷_7,李雷,03_reductions,0.3,10,graded,yes,0\r\n"
    )


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    "text", ["=1+1", "+1", "-1", "@A1", "\t=1", "\r =1", "＝1", "a;=1", "a\n=1"]
)
def test_student_text_is_never_a_formula(text, delimiter):
    content = grades_csv([Grade(text, ASSIGNMENT, 1, 1, "graded")], {text: text})
    _, row = csv.reader(io.StringIO(content.decode("utf-8-sig")), delimiter=delimiter)
    assert not [cell for cell in row if cell.strip().startswith(tuple("=+-@＝"))]


def test_neither_torch_nor_nbgrader_is_imported():
    code = (
        "import sys, tensorcourse.lms.collect, tensorcourse.lms.sheets;"
        "sys.exit(bool({'torch', 'nbgrader'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
