"""Damaged and oversized downloads are refused or listed, and nothing leaves the class folder."""

import random
import stat
import zipfile

import pytest

from tensorcourse.errors import CourseError
from tensorcourse.lms import download as limits
from tensorcourse.lms.collect import collect
from tests.lms.samples import (
    ASSIGNMENT,
    blackboard,
    make_zip,
    moodle,
    read_files,
    submitted,
    write_files,
)
from tests.support import symlink


def test_no_name_leads_outside(collect_zip, folder, tmp_path):
    link = zipfile.ZipInfo("link/x.ipynb")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    names = ["../a.py", "bo/../../../a.py", f"{tmp_path}/a.py", "..\\a.py", "C:a.py", "C:\\a.py"]
    names += ["bo/" * 40 + "a.py", "b" * 900 + ".py", link]
    collection = collect_zip(dict.fromkeys(names, "bad") | {"ada\\work.ipynb": "good"})
    assert len(collection.unplaced) == len(names)
    assert submitted(folder) == {"ada": {"work.ipynb": "good"}}
    assert {path.name for path in tmp_path.iterdir()} == {"class", "batch.zip"}


def test_no_part_of_an_lms_name_leads_outside(collect_zip, folder):
    files = blackboard("..", 4)
    files = {n: c.replace("filename: 03", "filename: ../../03") for n, c in files.items()}
    collect_zip(files)
    collect_zip({"doe_1_2_..": "a"})
    work = submitted(folder)
    assert work["student"].keys() == {".._.._03_reductions.ipynb", "timestamp.txt"}
    assert work["doe_1"] == {"file": "a"}


def test_links_are_not_followed(folder, tmp_path):
    outside = write_files(tmp_path / "outside", {"private.py": "private"})
    download = write_files(tmp_path / "batch", {"ada/a.py": "a", "bo/b.py": "b"})
    symlink(download / "ada" / "link.py", outside / "private.py")
    symlink(download / "cy", outside)
    (folder / "submitted").mkdir()
    symlink(folder / "submitted" / "bo", outside)
    collection = collect(folder, ASSIGNMENT, download)
    assert {item.path for item in collection.unplaced} == {"ada/link.py", "bo/b.py", "cy"}
    assert submitted(folder) == {"ada": {"a.py": "a"}}
    assert read_files(outside) == {"private.py": "private"}


def test_clashing_file_names_are_all_kept(collect_zip, folder):
    names = ["a.py", "A.py", "a.py/b.py", "x?.py", "x*.py", "aux.py"]
    collect_zip({moodle("doe", 7, name): name for name in names})
    files = submitted(folder)["doe"]
    assert sorted(files.values()) == sorted(names)
    assert len({name.lower().split("/")[0] for name in files}) == len(names)


def test_a_damaged_entry_stops_no_other_and_replaces_nothing(folder, tmp_path):
    files = {"ada/a.py": "fragile", "ada/b.py": "b", "bo/a.py": "c"}
    whole = make_zip(tmp_path / "whole.zip", files)
    damaged = make_zip(tmp_path / "damaged.zip", files, day=2)
    damaged.write_bytes(damaged.read_bytes().replace(b"fragile", b"cracked"))
    [item] = collect(folder, ASSIGNMENT, damaged).unplaced
    assert (item.path, "damaged" in item.reason) == ("ada/a.py", True)
    assert submitted(folder) == {"ada": {"b.py": "b"}, "bo": {"a.py": "c"}}
    for download in (whole, damaged):
        collect(folder, ASSIGNMENT, download)
        assert submitted(folder)["ada"] == {"a.py": "fragile", "b.py": "b"}


def encrypted(content):
    flags = content.rindex(b"PK\x01\x02") + 8
    return content[:flags] + b"\x01" + content[flags + 1 :]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda content: content[:40], "truncated"),
        (lambda content: content[: content.rindex(b"PK\x01\x02")], "truncated"),
        (lambda content: b"<html>Please log in</html>", "not a zip"),
        (lambda content: b"", "not a zip"),
        (lambda content: b"PK\x05\x06" + bytes(18), "it is empty"),
        (encrypted, "encrypted"),
    ],
)
def test_an_unusable_zip_is_refused(spoil, message, folder, tmp_path):
    inner = make_zip(tmp_path / "inner.zip", {"work.ipynb": "a"}).read_bytes()
    content = make_zip(tmp_path / "batch.zip", {"ada.zip": inner}).read_bytes()
    (tmp_path / "batch.zip").write_bytes(spoil(content))
    with pytest.raises(CourseError, match=message):
        collect(folder, ASSIGNMENT, tmp_path / "batch.zip")
    assert not list(folder.iterdir())


def test_limits(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", limits.MB)
    files = {"ada.py": "a", "bo.py": bytes(3 * limits.MB)}
    download = make_zip(tmp_path / "batch.zip", files, compression=zipfile.ZIP_DEFLATED)
    with pytest.raises(CourseError, match="zip bomb"):
        collect(folder, ASSIGNMENT, download)

    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 2 * limits.MB)
    collection = collect(folder, ASSIGNMENT, download)
    assert collection.new == ("ada",)
    assert "over the limit" in collection.unplaced[0].reason

    monkeypatch.setattr(limits, "MAX_ENTRIES", 1)
    with pytest.raises(CourseError, match="more than 1 files"):
        collect(folder, ASSIGNMENT, download)


def test_wrong_places_are_refused(folder, tmp_path):
    download = make_zip(tmp_path / "batch.zip", {"ada.py": "a"})
    for arguments, message in [
        ((tmp_path / "none", ASSIGNMENT, download), "no class folder"),
        ((folder, "../x", download), "not the name of an assignment"),
        ((folder, ASSIGNMENT, tmp_path / "none.zip"), "no zip or folder"),
        ((folder, ASSIGNMENT, tmp_path), "overlaps"),
    ]:
        with pytest.raises(CourseError, match=message):
            collect(*arguments)


def test_random_damage_gives_true_files_or_a_refusal(tmp_path):
    files = {moodle("Zoë", 1): "one" * 9, moodle("Bo", 2): "two" * 9}
    download = make_zip(tmp_path / "batch.zip", files, compression=zipfile.ZIP_DEFLATED)
    content, generator, collected = download.read_bytes(), random.Random(0), set()
    for trial in range(300):
        spoiled = bytearray(content)
        spoiled[generator.randrange(len(content))] = generator.randrange(256)
        download.write_bytes(spoiled)
        (folder := tmp_path / str(trial)).mkdir()
        try:
            collect(folder, ASSIGNMENT, download)
        except CourseError:
            assert not list(folder.iterdir())
        collected |= set(read_files(folder / "submitted").values())
    assert collected == set(files.values())
