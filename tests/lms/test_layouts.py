"""Each kind of download is recognised, and each student gets one lasting folder."""

import re
import struct
import time
import unicodedata
import zipfile
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tensorcourse.errors import CourseError
from tensorcourse.lms.collect import collect
from tensorcourse.lms.names import file_name, student_folder
from tensorcourse.lms.roster import Roster
from tests.lms.samples import (
    ASSIGNMENT,
    NOTEBOOK,
    blackboard,
    make_zip,
    moodle,
    snapshot,
    submitted,
    write_files,
)

STAMP = "2031-03-05 04:58:02.000000 UTC"
DOWNLOADS = {
    "canvas": (
        "Canvas",
        {f"doejane_LATE_4821_993101_{NOTEBOOK}": "a", "李雷_4822_993102_my work (1).ipynb": "b"},
        {"doejane_4821": {NOTEBOOK: "a"}, "李雷_4822": {"my work (1).ipynb": "b"}},
    ),
    "canvas anonymous": (
        "Canvas",
        {f"LATE_anon_aB3xZ_993101_{NOTEBOOK}": "a", "anon_qq7Rt_text.html": "b"},
        {"anon_aB3xZ": {NOTEBOOK: "a"}, "anon_qq7Rt": {"text.html": "b"}},
    ),
    "moodle folders": (
        "Moodle",
        {moodle("Jane Doe", 101): "a", "अनु राव_102_assignsubmission_file_/src/x.py": "b"},
        {"Jane_Doe": {NOTEBOOK: "a"}, "अनु_राव": {"src/x.py": "b"}},
    ),
    "moodle flat": (
        "Moodle",
        {f"Jane Doe_101_assignsubmission_file_{NOTEBOOK}": "a"},
        {"Jane_Doe": {NOTEBOOK: "a"}},
    ),
    "moodle blind": (
        "Moodle",
        {moodle("Participant", 101): "a", moodle("Participant", 102): "b"},
        {"participant_101": {NOTEBOOK: "a"}, "participant_102": {NOTEBOOK: "b"}},
    ),
    "blackboard": (
        "Blackboard",
        blackboard("j_doe", 3, work="old") | blackboard("j_doe", 4, work="a"),
        {"j_doe": {NOTEBOOK: "a", "timestamp.txt": STAMP}},
    ),
    "files": (
        "plain",
        {"ada.ipynb": "a", f"bo.li_{NOTEBOOK}.txt": "b", f"{ASSIGNMENT} - Cy Young.py": "c"},
        {
            "ada": {"ada.ipynb": "a"},
            "bo.li": {f"bo.li_{NOTEBOOK}.txt": "b"},
            "Cy_Young": {f"{ASSIGNMENT} - Cy Young.py": "c"},
        },
    ),
    "folders": (
        "plain",
        {f"ada/{NOTEBOOK}": "a", "bo/x/y.zip": "b"},
        {"ada": {NOTEBOOK: "a"}, "bo": {"x/y.zip": "b"}},
    ),
    "dates that look like Canvas ids": (
        "plain",
        {"ada_2031_11_x.py": "a", "bo_2031_11_x.py": "b"},
        {"ada_2031_11_x": {"ada_2031_11_x.py": "a"}, "bo_2031_11_x": {"bo_2031_11_x.py": "b"}},
    ),
}


@pytest.mark.parametrize("form", ["zip", "wrapped zip", "folder", "wrapped folder"])
@pytest.mark.parametrize("kind", DOWNLOADS)
def test_a_download_is_filed_and_a_repeat_changes_nothing(kind, form, folder, tmp_path):
    lms, files, expected = DOWNLOADS[kind]
    if "wrapped" in form:
        files = {f"Week 3/{name}": content for name, content in files.items()}
        files |= {"__MACOSX/Week 3/._x.ipynb": "", ".DS_Store": "", "Week 3/Thumbs.db": ""}
    download = (make_zip if "zip" in form else write_files)(tmp_path / "batch", files)

    first = collect(folder, ASSIGNMENT, download)
    assert (first.lms, set(first.new), first.unplaced) == (lms, set(expected), ())
    assert submitted(folder) == expected

    before = snapshot(folder)
    second = collect(folder, ASSIGNMENT, download)
    assert (second.new, second.updated, second.unchanged) == ((), (), first.new)
    assert snapshot(folder) == before


@pytest.mark.parametrize(
    "name", [f"ada/{NOTEBOOK}", "ada/ps1.ipynb", "batch/ada.ipynb", f"submissions/ada/{NOTEBOOK}"]
)
def test_a_lone_student_is_not_taken_for_a_wrapper(name, collect_zip):
    assert collect_zip({name: "a"}).new == ("ada",)


def test_what_belongs_to_nobody_is_listed(collect_zip):
    plain = collect_zip({"ada.ipynb": "a", NOTEBOOK: "?", "notes.txt": "?", "bo/": ""})
    reasons = {item.path: item.reason for item in plain.unplaced}
    assert plain.new == ("ada",)
    assert reasons.keys() == {NOTEBOOK, "notes.txt", "bo/"}
    assert "whose" in reasons[NOTEBOOK]
    assert "empty" in reasons["bo/"]

    canvas = collect_zip({"doe_1_2_a.ipynb": "a", "index.html": "?", "extra.ipynb": "?"})
    assert [item.path for item in canvas.unplaced] == ["extra.ipynb", "index.html"]


def test_canvas_keeps_late_flags_and_invents_no_time(collect_zip, folder):
    collection = collect_zip(DOWNLOADS["canvas"][1])
    roster = Roster.load(folder)
    assert collection.late == ("doejane_4821",)
    assert roster.is_late("doejane_4821", ASSIGNMENT)
    assert not roster.is_late("doejane_4821", "04_reshape")
    assert not roster.is_late("李雷_4822", ASSIGNMENT)
    assert (roster.name("李雷_4822"), roster.name("nobody")) == ("李雷", "")
    assert "no submission times" in collection.notes[0]


def test_the_time_zone_can_be_corrected_and_is_remembered(collect_zip, folder):
    first = collect_zip(blackboard("jdoe", 4, zone="CST"))
    assert "--timezone" in first.notes[0]
    local = time.gmtime(time.mktime((2031, 3, 4, 23, 58, 2, 0, 0, -1)))
    assert submitted(folder)["jdoe"]["timestamp.txt"][:19] == time.strftime("%Y-%m-%d %X", local)

    collect_zip(blackboard("jdoe", 4, zone="CST"), timezone="Asia/Shanghai")
    assert collect_zip(blackboard("sroe", 4, zone="CST")).notes == ()
    stamps = {files["timestamp.txt"] for files in submitted(folder).values()}
    assert stamps == {"2031-03-04 15:58:02.000000 UTC"}
    with pytest.raises(CourseError, match="Unknown time zone"):
        collect_zip(blackboard("jdoe", 4), timezone="Mars/Olympus")


def test_a_receipt_gives_the_name_and_an_offset(collect_zip, folder):
    collect_zip(blackboard("zoe", 4, name="Zoë (Z) Ng", zone="GMT+05:30"))
    assert submitted(folder)["zoe"]["timestamp.txt"] == "2031-03-04 18:28:02.000000 UTC"
    assert Roster.load(folder).name("zoe") == "Zoë (Z) Ng"


def test_usernames_are_found_without_receipts(collect_zip):
    files = blackboard("j_doe", 4) | blackboard("jo", 4)
    assert collect_zip({n: c for n, c in files.items() if "ipynb" in n}).new == ("j_doe", "jo")


def test_folders_last_across_assignments(collect_zip):
    collect_zip({moodle("Jane Doe", 101): "a", moodle("Sam Roe", 102): "b"})
    collect_zip({"doejane_4821_1_a.ipynb": "a"})
    later = {"assignment": "04_reshape"}
    assert collect_zip({moodle("Sam Roe", 101): "c"}, **later).new == ("Sam_Roe",)
    assert collect_zip({"marriedjane_4821_2_a.ipynb": "d"}, **later).new == ("doejane_4821",)
    assert collect_zip({"jane doe.ipynb": "e"}, **later).new == ("Jane_Doe",)


def test_moodle_namesakes_are_never_merged(collect_zip):
    assert collect_zip({moodle("Li Wei", 101): "a"}).new == ("Li_Wei",)
    both = collect_zip({moodle("Li Wei", 101): "a", moodle("Li Wei", 102): "b"})
    assert (both.unchanged, both.new) == (("Li_Wei",), ("Li_Wei_102",))
    assert "shared" in both.notes[1]
    assert collect_zip({moodle("Li Wei", 201): "c"}, assignment="04").new == ("Li_Wei_201",)


def test_similar_names_get_folders_of_their_own(collect_zip, folder):
    names = ["Zoë", unicodedata.normalize("NFD", "Zoë"), "zoë", "a+b", "a*b", "a b", "NUL", "[]"]
    for assignment in (ASSIGNMENT, "04_reshape"):
        collect_zip({f"{name}/x.py": name for name in names}, assignment=assignment)
    work = submitted(folder)
    assert len({unicodedata.normalize("NFC", name).lower() for name in work}) == len(names)
    assert submitted(folder, "04_reshape") == work


def test_a_name_repacked_on_a_mac_is_the_same_student(collect_zip):
    collect_zip({"Zoë.ipynb": "a"})
    assert collect_zip({unicodedata.normalize("NFD", "Zoë.ipynb"): "a"}).unchanged == ("Zoë",)


@pytest.mark.parametrize(
    ("raw", "unicode_field", "name"),
    [("Иван".encode(), False, "Иван"), (b"Ren\x82", False, "René"), (b"\x88\xa2", True, "Иван")],
)
def test_names_without_the_utf8_flag(raw, unicode_field, name, folder, tmp_path):
    placeholder = "Q" * len(raw)
    info = zipfile.ZipInfo(f"{placeholder}.py")
    if unicode_field:
        field = struct.pack("<BI", 1, zlib.crc32(raw + b".py")) + f"{name}.py".encode()
        info.extra = struct.pack("<HH", 0x7075, len(field)) + field
    download = make_zip(tmp_path / "batch.zip", {info: "a"})
    download.write_bytes(download.read_bytes().replace(placeholder.encode(), raw))
    assert collect(folder, ASSIGNMENT, download).new == (name,)


@given(st.text(max_size=300) | st.sampled_from(["..", "con", "COM1.txt", "a.", "字" * 300]))
def test_any_text_gives_a_portable_name(text):
    for name in (student_folder(text), file_name(text)):
        assert 0 < len(name.encode()) < 150
        assert not re.search(r'[\x00-\x1f/\\:*?"<>|]|[. ]$|^(con|com1)(\.|$)', name.lower())
    assert not re.search(r"[\[\]+, {}]|^[-.]", student_folder(text))


@pytest.mark.parametrize(
    ("file", "user"),
    [
        ("group_1_4821_993101_ps1.ipynb", "4821"),
        ("team_2031_48_99_ps1.ipynb", "48"),
        ("lab_12_4821_993101_ps1.ipynb", "4821"),
        ("otters_314_LATE_4821_993101_ps1.ipynb", "4821"),
        ("otters_3_4821_text.html", "4821"),
        ("doejane_4821_993101_2031_ps1.ipynb", "4821"),
        ("group_4821_993101_03_reductions.ipynb", "4821"),
    ],
)
def test_a_number_in_a_canvas_name_is_not_an_id(file, user, collect_zip, folder):
    collect_zip({file: "work"})
    [student] = Roster.load(folder).students.values()
    assert student.ids == {"canvas": user}
