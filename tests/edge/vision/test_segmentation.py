"""The shipped measuring model, on photos that the renderer had no part in."""

import numpy as np
import pytest

from sproutwatch.errors import SproutwatchError
from sproutwatch.vision.model import SHIPPED_MEASURING_MODEL, SHIPPED_MODEL, Model
from sproutwatch.vision.morphology import measure_seeds
from tests.seed_photos import ellipse, photo_of, rows_of


@pytest.fixture(scope="module")
def model():
    return Model(task="measuring", threads=1)


def _sizes_px(found):
    return np.array([(seed.length_px, seed.width_px) for seed in found])


@pytest.mark.parametrize(
    ("columns", "rows", "length_px"), [(1, 1, 15), (1, 1, 300), (6, 5, 15), (4, 3, 300)]
)
def test_no_size_has_to_be_set(model, columns, rows, length_px):
    found = measure_seeds(photo_of(*rows_of(columns, rows, length_px)), model)
    assert len(found) == columns * rows
    assert _sizes_px(found).mean(axis=0) == pytest.approx([length_px, length_px / 1.5], rel=0.03)


def test_a_thousand_seeds_are_each_found_once_across_the_seams(model):
    seeds, size_wh = rows_of(40, 25, 40, pitch=1.02)
    found = measure_seeds(photo_of(seeds, size_wh), model)
    assert len(found) == 1000
    places_xy = [(seed.x, seed.y) for seed in found]
    assert np.abs(places_xy - np.array([one.outline_xy.mean(0) for one in seeds])).max() < 1
    assert np.abs(_sizes_px(found) / (40, 40 / 1.5) - 1).max() < 0.06


def test_sizes_do_not_depend_on_the_turn(model):
    dark_on_pale = photo_of(*rows_of(6, 5, 90, aspect=2.5), (110, 60, 40), (225, 225, 220))
    sizes_px = _sizes_px(measure_seeds(dark_on_pale, model))
    assert len(sizes_px) == 30
    assert (np.abs(sizes_px / sizes_px.mean(axis=0) - 1).mean(axis=0) < 0.01).all()


def test_the_seed_beneath_and_the_seed_at_the_edge_are_flagged(model):
    places = [(80, 100), (122, 100), (220, 100), (292, 100)]
    found = measure_seeds(photo_of([ellipse(*xy, 60, 50) for xy in places], (300, 200)), model)
    # Nothing in this picture shows which of the two is on top, so the upper may be flagged too.
    beneath, _upper, *apart = (seed.partly_hidden for seed in found)
    assert (beneath, apart) == (True, [False, False])
    assert [seed.cut_by_edge for seed in found] == [False, False, False, True]


@pytest.mark.parametrize("size_wh", [(1, 1), (20, 900), (640, 480)])
def test_a_bare_ground_has_no_seeds(model, size_wh):
    assert measure_seeds(photo_of([], size_wh), model) == []


def test_each_model_is_refused_for_the_others_task():
    with pytest.raises(SproutwatchError, match="not a germination detector"):
        Model(SHIPPED_MEASURING_MODEL)
    with pytest.raises(SproutwatchError, match="not a measuring model"):
        Model(SHIPPED_MODEL, task="measuring")
