import pytest

from tensorcourse.lms.collect import collect
from tensorcourse.lms.roster import Roster
from tensorcourse.lms.sheets import fill_sheet
from tests.lms.samples import ASSIGNMENT, make_zip


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "class"
    path.mkdir()
    return path


@pytest.fixture
def collect_zip(folder, tmp_path):
    def run(files, *, day=1, assignment=ASSIGNMENT, timezone=None):
        download = make_zip(tmp_path / "batch.zip", files, day=day)
        return collect(folder, assignment, download, timezone=timezone)

    return run


@pytest.fixture
def fill(folder, tmp_path):
    def run(content, grades, **options):
        sheet = tmp_path / "sheet.csv"
        sheet.write_bytes(content.encode() if isinstance(content, str) else content)
        return fill_sheet(sheet, grades, Roster.load(folder), **options)

    return run
