import numpy as np
import pytest

from benchmarks.frozen_set import time_lapse
from sproutwatch.scenes.timelapse import Dish, Rig
from sproutwatch.vision.detections import BOX_MARGIN_PX
from sproutwatch_trainer.synthetic.scenes import random_scene


def test_a_seed_gives_the_same_scene_and_the_same_rig():
    assert random_scene(5).jpeg == random_scene(5).jpeg != random_scene(6).jpeg
    visited = Rig(5, (1, 1))
    visited.frame(40)
    assert np.array_equal(visited.frame(30), Rig(5, (1, 1)).frame(30))


def test_labels_are_what_was_drawn_plus_the_margin():
    sprites = [sprite for seed in range(25) for sprite in random_scene(seed).sprites]
    assert 0.3 < np.mean([sprite.radicle_px > 0 for sprite in sprites]) < 0.7
    errors_px = []
    for sprite in sprites:
        assert (sprite.radicle_mask.max() > 0) == (sprite.radicle_px > 0)
        ys, xs = np.nonzero(np.maximum(sprite.body_mask, sprite.radicle_mask) > 0.5)
        drawn = np.array([xs.min(), ys.min(), xs.max() + 1, ys.max() + 1]) + np.tile(
            sprite.corner_xy, 2
        )
        errors_px.append(
            np.abs(drawn + BOX_MARGIN_PX * np.array([-1, -1, 1, 1]) - sprite.xyxy).max()
        )
    # An awn is drawn, but is not part of the box.
    assert np.quantile(errors_px, 0.85) < 2


def test_a_radicle_shows_at_its_onset_and_grows():
    sown = next(sown for sown in Dish(np.random.default_rng(0)).seeds if sown.onset_h)
    lengths_px = [sown.radicle_px(sown.onset_h + after_h) for after_h in (-0.1, 0, 5)]
    assert 0 == lengths_px[0] < lengths_px[1] < lengths_px[2]


@pytest.mark.parametrize(
    ("number", "mean", "spread"), [(0, 116.56, 39.42), (4, 119.59, 26.32), (7, 156.96, 20.46)]
)
def test_the_frozen_time_lapses_have_not_changed(number, mean, spread):
    rig, step_h, _ = time_lapse(number)
    rgb = rig.frame(20 * step_h)
    assert (rgb.mean(), rgb.std()) == pytest.approx((mean, spread), abs=0.03)
