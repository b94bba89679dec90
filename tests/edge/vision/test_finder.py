"""The shipped models' answers do not depend on the picture's size, its scale or its emptiness."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sproutwatch.experiment import Layout
from sproutwatch.vision.close_ups import CLOSE_UP_PX, close_up
from sproutwatch.vision.finder import find_candidates
from sproutwatch.vision.frame import detect_frame
from sproutwatch.vision.model import Model
from support.sown_photos import sow

GROUNDS_RGB = [(25, 28, 30), (215, 215, 210), (60, 110, 170), (120, 120, 125)]


@pytest.fixture(scope="module")
def models():
    return Model(threads=1), Model(task="measuring", threads=1)


def _sure(model, rgb):
    """Each find's centre and score, from the network alone."""
    if model.card.task == "measuring":
        found = [(seed.xyxy, seed.score) for seed in model.segment(rgb, 0.7)[0]]
    else:
        seeds = model.detect(rgb)
        found = list(zip(seeds.body_xyxy, seeds.scores, strict=True))
    return np.array([[*(box[:2] + box[2:]) / 2, score] for box, score in found if score >= 0.5])


@settings(max_examples=8, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 1000),
    ground=st.sampled_from(GROUNDS_RGB),
    border=st.tuples(*[st.integers(0, 14).map(lambda steps: 32 * steps)] * 4),
)
def test_empty_ground_round_a_seed_changes_nothing(models, seed, ground, border):
    rgb = sow((256, 256), [(128, 128)], 40, [0], ground, seed, grain=0)
    wide = cv2.copyMakeBorder(rgb, *border, cv2.BORDER_REPLICATE)
    for model in models:
        [alone], [padded] = _sure(model, rgb), _sure(model, wide)
        assert padded[:2] - (border[2], border[0]) == pytest.approx(alone[:2], abs=1)
        assert padded[2] == pytest.approx(alone[2], abs=0.03)


def test_a_dense_picture_does_not_sway_a_seed_far_from_the_rest(models):
    crowd = [(x, y) for x in range(620, 1000, 50) for y in range(30, 240, 50)]
    alone, beside = (
        sow((1024, 256), places, 40, [0] * len(places), grain=0)
        for places in ([(128, 128)], [(128, 128), *crowd])
    )
    for model in models:
        found = _sure(model, beside)
        assert found[found[:, 0] < 400] == pytest.approx(_sure(model, alone), abs=0.01)


@pytest.mark.parametrize("length_px", [15, 45, 260])
def test_seeds_of_any_size_are_found_and_judged_with_nothing_to_set(models, length_px):
    places_xy = (np.mgrid[:4, :3].reshape(2, -1).T * 2.6 + 4) * length_px
    radicles = np.arange(12) % 2 * 0.7
    rgb = sow((16 * length_px, 13 * length_px), places_xy, length_px, radicles)
    finds = find_candidates(rgb, models[0]).deduplicated(0.5)
    away_px = np.linalg.norm(places_xy[:, None] - finds.centres_xy, axis=2)
    assert len(finds.seeds) == 12
    assert away_px.min(axis=1).max() < 0.15 * length_px
    assert finds.seeds.germinated[away_px.argmin(axis=1)].tolist() == (radicles > 0).tolist()


def test_the_rig_counts_half_millimetre_seeds_on_the_cameras_own_pixels(models):
    """An 85 mm plate at 27 px/mm, on which the usual crop would show them 3.5 px long."""
    places_xy = np.mgrid[:6, :5].reshape(2, -1).T * 230 + (620, 740)
    radicles = np.arange(30) % 3 * 0.8
    rgb = sow((2400, 2400), places_xy, 13.5, radicles, dishes=[(1200, 1200, 1147)])
    [dish] = detect_frame(rgb, models[0], Layout()).dishes
    away_px = np.linalg.norm(places_xy[:, None] - dish.seeds.centres_xy, axis=2)
    assert (len(dish.seeds), dish.too_small) == (30, False)
    assert away_px.min(axis=1).max() < 3
    assert dish.seeds.germinated[away_px.argmin(axis=1)].tolist() == (radicles > 0).tolist()


@pytest.mark.parametrize("diagonal_px", [20, 400])
def test_a_close_up_is_centred_on_its_seed(diagonal_px):
    rgb = cv2.circle(
        np.zeros((900, 1200, 3), np.uint8), (700, 400), diagonal_px // 4, (255,) * 3, -1
    )
    moments = cv2.moments(close_up(rgb, np.array([700.5, 400.5]), diagonal_px, 30)[..., 0])
    centre_xy = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    assert centre_xy == pytest.approx([(CLOSE_UP_PX - 1) / 2] * 2, abs=0.3)
