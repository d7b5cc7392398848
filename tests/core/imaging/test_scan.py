import os
from types import SimpleNamespace

import pytest

from gridlens.core.imaging import cards
from gridlens.core.imaging.scan import scan


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(name)


def test_a_card_gives_its_photos_in_natural_order_and_reports_the_rest(tmp_path):
    make(tmp_path, "10.JPG", "2.heic", "clip.MP4", "Thumbs.db", "._2.heic", ".Trashes/1.jpg")
    found = scan([tmp_path, tmp_path / "10.JPG"])
    assert [path.name for path in found.photos] == ["2.heic", "10.JPG"]
    assert [(p.name, why) for p, why in found.skipped] == [
        ("clip.MP4", "not a supported photo type (.mp4)")
    ]


@pytest.mark.parametrize(
    "expected",
    [
        {"a/1.jpg": "a", "b/1.jpg": "b", "loose.jpg": None},
        {"a/monday/1.jpg": "a", "a/friday/1.jpg": "a", "b/1.jpg": "b"},
        {"train/a/1.jpg": "a", "Test/a/2.jpg": "a", "val/b/1.jpg": "b"},
        {"unzipped/a/1.jpg": "a", "unzipped/b/1.jpg": "b"},
        {"1.jpg": "dropped", "day 2/2.jpg": "dropped"},
        {"images/train/a/1.jpg": "a", "images/val/b/1.jpg": "b", "cover.jpg": None},
        {"train/a/1.jpg": "a", "train/b/1.jpg": "b", "test/1.jpg": None},
        {"train/1.jpg": "train", "tram/1.jpg": "tram"},
    ],
)
def test_folders_name_classes(tmp_path, expected):
    root = tmp_path / "dropped"
    make(root, *expected)
    assert scan([root]).photos == {root / name: label for name, label in expected.items()}


def test_an_unreadable_folder_is_reported_and_the_rest_is_found(tmp_path, monkeypatch):
    make(tmp_path, "locked/1.jpg", "open/1.jpg")
    listing = os.scandir

    def refusing(folder):  # permissions do not stop an administrator, who may be running this
        if folder == tmp_path / "locked":
            raise PermissionError(13, "Permission denied")
        return listing(folder)

    monkeypatch.setattr(os, "scandir", refusing)
    found = scan([tmp_path])
    assert list(found.photos) == [tmp_path / "open/1.jpg"]
    assert found.skipped == [(tmp_path / "locked", "the folder cannot be read: Permission denied")]


@pytest.mark.skipif(os.name == "nt", reason="links need privileges on Windows")
def test_a_link_neither_loops_nor_renames_a_class(tmp_path):
    make(tmp_path, "a/1.jpg")
    (tmp_path / "a/again").symlink_to(tmp_path)
    (tmp_path / "0 latest").symlink_to(tmp_path / "a")
    assert scan([tmp_path]).photos == {tmp_path / "a/1.jpg": "a"}


def test_a_card_is_told_from_a_fixed_disk(tmp_path, monkeypatch):
    drives = [
        SimpleNamespace(mountpoint=str(tmp_path / "card"), fstype="exfat", opts="rw"),
        SimpleNamespace(mountpoint=str(tmp_path), fstype="ext4", opts="rw"),
    ]
    monkeypatch.setattr(cards.psutil, "disk_partitions", lambda all: drives)
    assert cards.card_holding([tmp_path / "card/DCIM"]) == tmp_path / "card"
    assert cards.card_holding([tmp_path / "cardigan"]) is None


def test_copying_never_overwrites_and_never_repeats(tmp_path):
    make(tmp_path, "monday/DJI_1.JPG", "friday/DJI_1.JPG")
    wanted = tmp_path / "copies/DJI_1.JPG"
    days = "monday", "friday", "friday"
    copies = [cards.copy_photo(tmp_path / day / "DJI_1.JPG", wanted) for day in days]
    assert [path.name for path in copies] == ["DJI_1.JPG", "DJI_1 2.JPG", "DJI_1 2.JPG"]
    assert [path.read_text() for path in copies[:2]] == ["monday/DJI_1.JPG", "friday/DJI_1.JPG"]
