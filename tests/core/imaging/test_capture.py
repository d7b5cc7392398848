import pytest

from gridlens.core.imaging.capture import Capture, read_capture, shot_of
from gridlens.core.imaging.photo import Photo
from support import geotagged, noise


def captured(tmp_path, exif):
    noise().save(tmp_path / "a.jpg", exif=exif)
    return read_capture(str(tmp_path / "a.jpg"))


def test_time_place_and_camera_come_from_the_file(tmp_path):
    expected = Capture("2026-05-04T10:20:30", -33.5, -70.25, 81.5, "DJI M3T")
    assert captured(tmp_path, geotagged(-33.5, -70.25)) == expected


@pytest.mark.parametrize("position", [(0, 0), (95, 10)])
def test_a_position_without_a_fix_and_an_unset_clock_cost_nothing_else(tmp_path, position):
    capture = captured(tmp_path, geotagged(*position, taken="0000:00:00 00:00:00"))
    assert (capture.position, capture.taken, capture.camera) == ("", "", "DJI M3T")


def test_a_shot_is_the_files_of_one_number_folder_and_moment():
    names = [
        "a/DJI_20260504102031_0007_T.JPG",
        "a/DJI_20260504102030_0007_W_tower 4.JPG",
        "a/dji_20260504102030_0007_z.jpg",
        "b/DJI_20260504102030_0007_V.JPG",
        "a/DJI_20260504150000_0007_V.JPG",
        "a/DJI_20260504102032_0008_V.JPG",
    ]
    photos = [Photo(name, name, 1, 1, 1) for name in names]
    shot = [("Wide", photos[1]), ("Zoom", photos[2]), ("Thermal", photos[0])]
    assert [shot_of(each, photos) for each in photos] == [shot] * 3 + [[]] * 3
