import cv2
import numpy as np
import pytest

from sproutwatch.experiment import Layout
from sproutwatch.scenes.timelapse import Rig
from sproutwatch.vision.dishes import GridError, crop_dish, find_dishes


@pytest.fixture(scope="module")
def rig():
    return Rig(3)


def frame_with(rig, cells):
    everything = rig.stays
    rig.stays = [stay for stay in everything if stay.cell in cells]
    frame, rig.stays = rig.frame(0), everything
    return frame


@pytest.mark.parametrize(
    "cells",
    [
        "A1 A2 A3 A4 B1 B2 B3 B4 C1 C2 C3 C4",
        "A1 A2 A3 B1 B3 C1 C2 C3",  # the hole has a rim on every side
        "B2 B3 B4 C2 C3 C4",
        "A1 C4",
        "A3",
        "",
    ],
)
def test_dishes_are_named_by_their_cells_whichever_are_empty(rig, cells):
    found = find_dishes(frame_with(rig, cells.split()), Layout())
    assert list(found) == cells.split()
    for cell, outline in found.items():
        assert np.hypot(*(rig.centres_xy[cell] - (outline.x, outline.y))) < 15
        assert outline.radius_px == pytest.approx(300, rel=0.04)


def test_a_faint_rim_is_found_round_a_dish_full_of_dark_seeds():
    rgb = cv2.circle(np.full((648, 648, 3), 150, np.uint8), (324, 324), 300, (138,) * 3, 4)
    for x, y in np.mgrid[-4:5, -4:5].reshape(2, -1).T * 66:
        if np.hypot(x, y) < 250:
            cv2.ellipse(rgb, (324 + x, 324 + y), (34, 17), 7 * x + 3 * y, 0, 360, (40,) * 3, -1)
    [outline] = find_dishes(rgb, Layout()).values()
    assert (outline.x, outline.y, outline.radius_px) == pytest.approx((324, 324, 300), abs=8)


@pytest.mark.parametrize("zoom", [0.4, 1.27])
def test_a_dish_fills_its_crop_at_any_resolution(rig, zoom):
    frame = cv2.resize(rig.frame(0), None, fx=zoom, fy=zoom)
    found = find_dishes(frame, Layout())
    crop = crop_dish(frame, found["C4"], Layout())
    assert (len(found), crop.rgb.shape) == (12, (624, 624, 3))
    assert crop.zoom * zoom == pytest.approx(1, rel=0.04)
    middle = crop.corner_xy + 312 / crop.zoom
    assert np.hypot(*(middle / zoom - rig.centres_xy["C4"])) < 15


def test_a_tilted_off_centre_camera_gives_the_same_names(rig):
    tilt = cv2.getRotationMatrix2D((1000, 900), 4, 0.85)
    frame = cv2.warpAffine(rig.frame(0), tilt, rig.size_wh, borderMode=cv2.BORDER_REPLICATE)
    found = find_dishes(frame, Layout())
    assert len(found) == 12
    for cell, outline in found.items():
        assert np.hypot(*(tilt @ (*rig.centres_xy[cell], 1) - (outline.x, outline.y))) < 15


def test_larger_dishes_need_no_setting_and_a_wrong_grid_is_named(rig):
    assert list(find_dishes(Rig(0, (3, 2)).frame(0), Layout())) == [
        "A1",
        "A2",
        "A3",
        "B1",
        "B2",
        "B3",
    ]
    with pytest.raises(GridError, match="4 columns and 3 rows"):
        find_dishes(rig.frame(0), Layout(grid=(3, 2)))


def test_square_plates_and_a_tray_are_a_setting():
    frame = np.random.default_rng(0).normal(170, 3, (700, 1400, 3)).astype(np.uint8)
    for left in (60, 740):
        cv2.rectangle(frame, (left, 50), (left + 600, 650), (40, 45, 50), -1)
    plates = find_dishes(frame, Layout((2, 1), "square"))
    assert [(round(p.x, -1), round(p.radius_px, -1)) for p in plates.values()] == [
        (360, 300),
        (1040, 300),
    ]
    tray = Layout(shape="tray", size_mm=99)
    assert crop_dish(frame, find_dishes(frame, tray)["A1"], tray).zoom == pytest.approx(
        0.5, abs=0.01
    )
