"""A grade goes in the right row and column, or in none."""

import csv
import io

import pytest

from tensorcourse.errors import CourseError
from tensorcourse.lms.grades import Grade
from tests.lms.samples import (
    ASSIGNMENT,
    BLACKBOARD_SHEET,
    CANVAS_SHEET,
    MOODLE_SHEET,
    blackboard,
    moodle,
)

CANVAS, MOODLE = CANVAS_SHEET.format("", ""), MOODLE_SHEET.format("", "")
BOTH = [ASSIGNMENT, "04_reshape"]


def grades(*students, assignment=ASSIGNMENT):
    """The students score 1, 2, 3... out of 20."""
    return [Grade(name, assignment, n, 20, "graded") for n, name in enumerate(students, start=1)]


def cells(filled, header):
    return [row[header] for row in csv.DictReader(io.StringIO(filled.content.decode()))]


def unmatched(filled):
    return {item.student: item.reason for item in filled.columns[0].unmatched}


@pytest.mark.parametrize(
    "student", ["JNunez", "4822", "S002", "jose_nunez", "Núñez, José", "nunezjose", "josenunez"]
)
def test_a_folder_made_by_hand_matches(student, fill):
    assert fill(CANVAS, grades(student)).content.decode() == CANVAS_SHEET.format("", 1)


def test_an_e_mail_address_matches(collect_zip, fill):
    students = collect_zip({"jdoe@example.edu.ipynb": "a", "jnunez.ipynb": "b"}).new
    assert fill(MOODLE, grades(*students)).content.decode() == MOODLE_SHEET.format(1, 2)


def test_an_lms_id_outranks_a_name(collect_zip, fill):
    students = collect_zip({"doejane_4822_1_a.py": "a", "roesam_999_2_a.py": "b"}).new
    filled = fill(CANVAS, grades(*students))
    assert filled.content.decode() == CANVAS_SHEET.format("", 1)
    assert unmatched(filled) == {"roesam_999": "no row has their Canvas id '999'"}


def test_blackboard_matches_by_username(collect_zip, fill):
    students = collect_zip(blackboard("jnunez", 4) | blackboard("0042", 4)).new
    sheet = BLACKBOARD_SHEET.replace("sroe", "42")
    filled = fill(sheet.format("", ""), grades(*students))
    assert filled.content.decode() == sheet.format("", 2)
    assert "leading zeros" in unmatched(filled)["0042"]


def test_doubt_leaves_a_row_alone(collect_zip, fill):
    collect_zip({"anon_4821x_1_a.py": "a"})
    sheet = CANVAS + '"Doe, Jane",4824,4823,jdoe2,A,,\r\n'
    students = ["jdoe2", "Jane Doe", "4823", "jnunez", "Jose Nunez", "Sam", "anon_4821x"]
    filled = fill(sheet, grades(*students))
    assert cells(filled, "ps1 (12345)") == ["20.00", "", "", "", "1"]
    reasons = unmatched(filled)
    assert reasons.keys() == set(students[1:])
    assert reasons["Jane Doe"] == "could be any of Doe, Jane (line 3) and Doe, Jane (line 6)"
    assert "all fit the row" in reasons["jnunez"]
    assert "anonymous" in reasons["anon_4821x"]


def test_participant_ids_choose_the_assignment(collect_zip, fill):
    collect_zip({moodle("Jane Doe", 101): "a"})
    collect_zip({moodle("Jane Doe", 201): "b"}, assignment="04_reshape")
    both = [*grades("Jane_Doe"), Grade("Jane_Doe", "04_reshape", 7, 20, "graded")]
    assert cells(fill(MOODLE, both), "Grade") == ["1", "", ""]
    assert cells(fill(MOODLE.replace(" 10", " 20"), both), "Grade") == ["7", "", ""]
    with pytest.raises(CourseError, match="is for 03_reductions, not for 04_reshape"):
        fill(MOODLE, both, assignment="04_reshape")
    with pytest.raises(CourseError, match="is for another assignment"):
        fill(MOODLE.replace(" 10", " 30"), both)


def test_moodle_without_ids_needs_the_assignment(fill):
    both = [*grades("jdoe"), *grades("sroe", assignment="04_reshape")]
    with pytest.raises(CourseError, match="--assignment"):
        fill(MOODLE, both)
    assert cells(fill(MOODLE, both, assignment="04_reshape"), "Grade") == ["", "", "1"]


@pytest.mark.parametrize(
    ("in_zip", "in_sheet"),
    [("Li Wei", "Li Wei"), ("李伟", "??"), ("李伟", "æ\x9dŽä¼Ÿ"), ("Participant", "Li Wei")],
)
def test_moodle_namesakes_match_by_id(in_zip, in_sheet, collect_zip, fill):
    students = collect_zip({moodle(in_zip, 101): "a", moodle(in_zip, 103): "b"}).new
    sheet = MOODLE.replace("Jane Doe", in_sheet).replace("Sam Roe", in_sheet)
    assert cells(fill(sheet, grades(*students)), "Grade") == ["1", "", "2"]


def test_a_team_is_matched_by_group_and_not_by_its_id(collect_zip, fill):
    students = collect_zip({moodle("Red team", 3): "a", moodle("Violet", 4): "b"}).new
    sheet = "Identifier,Full name,Group,Grade,Maximum Grade\n" + "".join(
        f"Participant {number},{name},{group},,20\n"
        for number, (name, group) in enumerate(
            [("Ada", "Red team"), ("Bo", "Red team"), ("Cy", "Blue"), ("Di", "Blue")], start=1
        )
    )
    filled = fill(sheet, grades(*students))
    assert cells(filled, "Grade") == ["1", "1", "", ""]
    assert unmatched(filled).keys() == {"Violet"}


def fill_columns(fill, titles, assignments, **options):
    headers = [f"{title} ({number})" for number, title in enumerate(titles, start=1)]
    sheet = (
        f"Student,ID,Section,{','.join(headers)}\nPoints Possible,,{',20' * len(titles)}\n"
        f"Jane Doe,7,A{',' * len(titles)}\n"
    )
    given = [Grade("Jane Doe", name, int(name[:2]), 20, "graded") for name in assignments]
    filled = fill(sheet, given, **options)
    return [cells(filled, header)[1] for header in headers], filled


@pytest.mark.parametrize(
    ("titles", "assignments", "options", "expected"),
    [
        (["ps1"], [ASSIGNMENT], {}, ["3"]),
        (["Exam", "Reductions"], [ASSIGNMENT], {}, ["", "3"]),
        (["Reductions", ASSIGNMENT], [ASSIGNMENT], {}, ["", "3"]),
        (["HW 4: Reshape", "Exam", ASSIGNMENT], BOTH, {}, ["4", "", "3"]),
        (["Reshape", "Reductions"], BOTH, {"assignment": ASSIGNMENT}, ["", "3"]),
        (["Reshape", "Reductions"], BOTH, {"column": "reshape"}, ["4", ""]),
        (["ps1"], BOTH, {"assignment": "04_reshape", "points": 5}, ["1"]),
        (["ps1", "ps1"], [ASSIGNMENT], {"column": "2"}, ["", "3"]),
    ],
)
def test_the_column_is_chosen(titles, assignments, options, expected, fill):
    assert fill_columns(fill, titles, assignments, **options)[0] == expected


def test_the_result_says_what_went_where(fill):
    _, filled = fill_columns(fill, ["Reductions", "ps2"], BOTH)
    assert [(c.assignment, c.column) for c in filled.columns] == [(ASSIGNMENT, "Reductions (1)")]
    assert "No column is named after 04_reshape" in filled.notes[0]


@pytest.mark.parametrize(
    ("titles", "assignments", "options", "message"),
    [
        (["ps1", "ps2"], [ASSIGNMENT], {}, "Pass --column"),
        (["Reductions quiz", "ps2"], [ASSIGNMENT], {}, "Pass --column"),
        (["05_masks"], [ASSIGNMENT], {}, "Pass --column"),
        (["Reshape"], BOTH, {"assignment": ASSIGNMENT}, "Pass --column"),
        (["ps1"], BOTH, {}, "Pass --assignment;"),
        (["Reductions", "Lab: reductions"], [ASSIGNMENT], {}, "could go in any of"),
        (["Reductions"], [ASSIGNMENT, "09_reductions"], {}, "One column fits several"),
        (["ps1", "ps1"], [ASSIGNMENT], {"column": "ps1"}, "2 grade columns"),
        (["ps1"], [ASSIGNMENT], {"column": "ID"}, "No grade columns"),
        (["ps1"], [ASSIGNMENT], {"assignment": "05_masks"}, "05_masks has no grades"),
        (["Reshape", "Reductions"], BOTH, {"points": 5}, "Pass --assignment"),
        (["ps1"], [], {}, "no grades yet"),
    ],
)
def test_an_open_choice_names_the_option(titles, assignments, options, message, fill):
    with pytest.raises(CourseError, match=message):
        fill_columns(fill, titles, assignments, **options)


def test_teams_differ_by_what_moodle_keeps_of_their_names(collect_zip, fill):
    teams = {"Team C++": "Team C++", "Team C#": "Team C#", "team c#": "team c#", "R&D: 1": "RD 1"}
    sheet = "Identifier,Full name,Group,Grade,Maximum Grade\n" + "".join(
        f"Participant {number},Member {number},{team},,10\n" for number, team in enumerate(teams)
    )
    done = collect_zip(
        {moodle(teams[name], 50 + n): name for n, name in enumerate(["Team C++", "R&D: 1"])}
    )
    grades = [Grade(name, ASSIGNMENT, 3 + ("C" in name), 10, "graded") for name in done.new]
    rows = fill(sheet, grades).content.decode().splitlines()[1:]
    assert [row.split(",")[3] for row in rows] == ["4", "", "", "3"]
