import errno

import pytest

from gridlens.core.errors import GridlensError
from gridlens.core.exchange.tables import save_table
from support import read_csv


def test_text_stays_text_and_numbers_stay_numbers(tmp_path):
    names = ["=1+1", "@cmd", "-5 kV", 'a,"b"', "绝缘子"]
    save_table([("name", "x"), *((name, -0.123456) for name in names)], tmp_path / "t.csv")
    rows = read_csv(tmp_path / "t.csv")
    assert [row["name"] for row in rows] == ["'=1+1", "'@cmd", "'-5 kV", 'a,"b"', "绝缘子"]
    assert rows[0]["x"] == "-0.1235"


def test_a_full_disk_keeps_the_earlier_file(tmp_path):
    def rows():
        yield ("new",)
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "t.csv").write_text("earlier")
    with pytest.raises(GridlensError, match="disk is full"):
        save_table(rows(), tmp_path / "t.csv")
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("t.csv", "earlier")]


@pytest.mark.parametrize("name", ["DJI_1.JPG", "line.gridlens"])
def test_a_photo_or_a_project_is_never_overwritten(tmp_path, name):
    (tmp_path / name).write_text("precious")
    with pytest.raises(GridlensError, match="photo or a project"):
        save_table([("a",)], tmp_path / name)
    assert (tmp_path / name).read_text() == "precious"
