"""Times from the names and tags that cameras and people really give to pictures."""

import pytest
from PIL import ExifTags, Image

from sproutwatch.analysis.recordings.reader import read_recording
from sproutwatch.errors import SproutwatchError


def make(folder, names, taken=None):
    for at, name in enumerate(names.split("|")):
        exif = Image.Exif()
        if taken:
            exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = taken[at]
        (folder / name).parent.mkdir(exist_ok=True)
        Image.new("RGB", (8, 8)).save(folder / name, exif=exif)
    return folder


def hours(folder, **options):
    shots = read_recording(folder, **{"zone_name": "UTC"} | options).shots
    return [(shot.series, (shot.at_s - shots[0].at_s) / 3600) for shot in shots]


@pytest.mark.parametrize(
    "names",
    [
        "rig_20260504_080000.jpg|rig_20260504_083000.jpg|rig_20260504_100000.jpg",
        "2026-05-04T08-00-00.png|2026-05-04T08-30-00.png|2026-05-04T10-00-00.png",
        "2026-05-04_0800.JPG|2026-05-04_0830.JPG|2026-05-04_1000.JPG",
        "Photo 2026-05-04 at 11.30.00 AM.jpg|Photo 2026-05-04 at 12.00.00 PM.jpg"
        "|Photo 2026-05-04 at 1.30.00 PM.jpg",
        "PXL_20260504_080000123.jpg|PXL_20260504_083000456.jpg|PXL_20260504_100000789.jpg",
        "000001_20260504T080000Z.jpg|000002_20260504T083000Z.jpg|000003_20260504T100000Z.jpg",
        "a/20260504_2330.jpg|b/20260505_0000.jpg|b/20260505_0130.jpg",
        "1777881600.jpg|1777883400.jpg|1777888800.jpg",
        "img8.jpg|img9.jpg|IMG12.JPG",
        "img/zm1_11_img001.jpg|img/zm1_11_img002.jpg|img/zm1_11_img005.jpg|img/._x.jpg",
        "001_dish7.jpg|002_dish7.jpg|005_dish7.jpg",
    ],
)
def test_one_series_with_a_gap(tmp_path, names):
    assert hours(make(tmp_path, names), interval_s=1800) == [("", 0), ("", 0.5), ("", 2)]


@pytest.mark.parametrize(
    ("names", "series"),
    [
        ("zm1_1_img001.jpg|zm1_1_img002.jpg|zm1_2_img001.jpg|zm1_2_img002.jpg", ["zm1_1", "zm1_2"]),
        ("A1_day0.jpg|A1_day1.jpg|A2_day0.jpg|A2_day1.jpg", ["A1", "A2"]),
        ("a/1.jpg|a/2.jpg|b/1.jpg|b/2.jpg", ["a", "b"]),
        (
            "d1_20260504_0800.jpg|d1_20260504_0830.jpg|d2_20260504_0800.jpg|d2_20260504_0830.jpg",
            ["d1", "d2"],
        ),
    ],
)
def test_several_dishes_in_one_folder_stay_apart(tmp_path, names, series):
    expected = [(name, hour) for hour in (0, 0.5) for name in series]
    assert hours(make(tmp_path, names), interval_s=1800) == expected


def test_more_dishes_than_frames_are_still_told_from_them(tmp_path):
    names = "|".join(f"zm1_{dish}_img{frame:03d}.jpg" for dish in (1, 2, 3) for frame in (1, 2))
    assert {name for name, _ in hours(make(tmp_path, names), interval_s=1800)} == {
        "zm1_1",
        "zm1_2",
        "zm1_3",
    }


def test_exif_comes_before_numbers_and_a_damaged_file_is_skipped(tmp_path):
    make(tmp_path, "IMG_1.jpg|IMG_3.jpg", ["2026:05:04 08:00:00", "2026:05:04 11:00:00"])
    (tmp_path / "IMG_2.jpg").write_bytes(bytes(100))
    assert hours(tmp_path, interval_s=1800) == [("", 0), ("", 3)]
    assert "IMG_2.jpg is not a picture" in read_recording(tmp_path).skipped[0]
    assert hours(tmp_path, interval_s=1800, source="number")[-1] == ("", 1)


def test_the_end_of_summer_time_needs_the_zone(tmp_path):
    taken = [f"2026:10:25 {time}:00" for time in ("01:30", "02:30", "02:30", "03:30")]
    make(tmp_path, "1.jpg|2.jpg|3.jpg|4.jpg", taken)
    assert [hour for _, hour in hours(tmp_path, zone_name="Europe/Berlin")] == [0, 1, 2, 3]
    with pytest.raises(SproutwatchError, match=r"3\.jpg has the same time as 2\.jpg"):
        hours(tmp_path)


def test_a_table_settles_the_times(tmp_path):
    make(tmp_path, "late.jpg|early.jpg")
    (tmp_path / "times.csv").write_text("\ufeffMy times\n\nFile;Hours\nLATE.jpg;2,5\nearly;1\n")
    assert hours(tmp_path, times_table=tmp_path / "times.csv") == [("", 0), ("", 1.5)]


@pytest.mark.parametrize(
    ("names", "options", "cause"),
    [
        ("1.jpg|2.jpg", {}, "give --interval"),
        ("1.jpg|2.jpg|overview.jpg", {"interval_s": 1}, "overview.jpg has no time"),
        ("img1.jpg|img2.jpg|img2 (1).jpg", {"interval_s": 1}, "not named like the others"),
        ("04-05-2026_0800.jpg|05-05-2026_0800.jpg", {"interval_s": 1}, "day or month first"),
        ("1_20260504_0900.jpg|2_20260504_0800.jpg", {}, "is timed before"),
        ("20260504_0001.jpg|20260504_0002.jpg", {"interval_s": 1}, "or in a frame number"),
        ("20260504_0900.jpg|label.jpg", {}, "label.jpg is not"),
    ],
)
def test_what_is_ambiguous_is_refused(tmp_path, names, options, cause):
    with pytest.raises(SproutwatchError, match=cause):
        hours(make(tmp_path, names), **options)
