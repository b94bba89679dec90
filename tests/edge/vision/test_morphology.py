import numpy as np
import pytest

from sproutwatch.vision.instances import Instance, trace_rings
from sproutwatch.vision.masks import without_repeats
from sproutwatch.vision.morphology import measure_instance, measure_instances
from tests.seed_photos import ellipse

GREY = np.full((200, 300, 3), 119, np.uint8)


@pytest.mark.parametrize("turn_deg", [0, 17, 45, 90, 133])
def test_an_ellipse_measures_the_same_at_every_turn(turn_deg):
    seed = measure_instance(GREY, ellipse(150, 100, 80, 30, turn_deg))
    assert (seed.length_px, seed.width_px) == pytest.approx((80, 30), rel=0.002)
    assert (seed.x, seed.y, seed.angle_deg) == pytest.approx((150, 100, turn_deg), abs=0.5)
    assert seed.area_px2 == pytest.approx(np.pi * 40 * 15, rel=0.002)
    ramanujan_px = np.pi * (3 * 55 - np.sqrt((3 * 40 + 15) * (40 + 3 * 15)))
    assert seed.perimeter_px == pytest.approx(ramanujan_px, rel=0.004)
    assert seed.whole


def test_a_disc_is_round_and_has_the_colour_of_its_pixels():
    seed = measure_instance(GREY, ellipse(150, 100, 50, 50))
    assert seed.roundness == pytest.approx(1, abs=0.005)
    assert seed.rgb == pytest.approx((119,) * 3)
    assert seed.lab == pytest.approx([50, 0, 0], abs=0.1)


def test_cut_and_hidden_seeds_are_flagged():
    whole_xy = ellipse(150, 100, 60, 40).outline_xy
    hidden = measure_instance(GREY, Instance([whole_xy.clip(0, 165)], whole_xy))
    assert (hidden.partly_hidden, hidden.cut_by_edge) == (True, False)
    cut = measure_instance(GREY, Instance([(whole_xy + 90).clip(0, (300, 200))]))
    assert (cut.partly_hidden, cut.cut_by_edge) == (False, True)


def test_a_bite_where_a_neighbour_lies_is_hiding_and_a_touch_is_not():
    beneath, on_top, beside = (ellipse(x, 100, 60, 60) for x in (100, 145, 205))
    ring_xy = beneath.outline_xy
    bitten_xy = np.where(ring_xy[:, :1] > 122.5, (245, 0) + ring_xy * (-1, 1), ring_xy)
    seeds = measure_instances(GREY, [Instance([bitten_xy]), on_top, beside])
    assert [seed.partly_hidden for seed in seeds] == [True, False, False]


def test_rings_follow_pixel_edges_and_leave_out_holes():
    mask = np.zeros((20, 30), np.float32)
    mask[0:10, 5:30] = mask[15:18, 2:5] = 1
    mask[4:6, 10:12] = 0
    large, small = (Instance([ring]) for ring in trace_rings(mask))
    assert large.xyxy == pytest.approx([5, 0, 30, 10], abs=1e-6)
    assert small.xyxy == pytest.approx([2, 15, 5, 18])


def test_repeats_go_but_grains_that_cross_or_lie_side_by_side_stay():
    grain, beside = ellipse(100, 100, 90, 16, 45), ellipse(111, 89, 90, 16, 45)
    across, repeat = ellipse(100, 100, 90, 16, -45), ellipse(110, 110, 55, 15, 45)
    assert without_repeats([grain, beside, repeat, across]) == [grain, beside, across]
