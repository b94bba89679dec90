from dataclasses import replace

import cv2
import numpy as np

from sproutwatch.vision.detections import RADICLE_POINTS, Detections
from sproutwatch_trainer.datasets.sample import Sample
from sproutwatch_trainer.training.batches import Batches
from sproutwatch_trainer.training.recipe import Recipe


def one_seed(folder, centre_xy):
    rgb = cv2.ellipse(
        np.zeros((300, 400, 3), np.uint8), centre_xy, (30, 12), 0, 0, 360, (255,) * 3, -1
    )
    cv2.imwrite(str(folder / "seed.png"), rgb)
    xyxy = np.tile(centre_xy, 2) + np.array([-38, -20, 39, 21])
    path_xy = np.linspace((30, 0), (50, 0), RADICLE_POINTS) + centre_xy + 0.5
    labels = Detections.from_labels(xyxy, [1], xyxy, 20, [path_xy])
    return Sample(folder / "seed.png", labels, "dish")


def test_boxes_follow_the_seed_through_every_change(tmp_path):
    pictures, targets = Batches([one_seed(tmp_path, (150, 170))], Recipe(batch_size=80), 160)[0, 0]
    widths_px = []
    for rgb, target in zip(pictures.numpy(), targets, strict=True):
        if len(target.xyxy) and 0 < target.xyxy.min() < target.xyxy.max() < 160:
            x, y, w, h = cv2.boundingRect((rgb[..., 1] > 120).astype(np.uint8))
            np.testing.assert_allclose(
                target.xyxy[0], [x - 8, y - 8, x + w + 8, y + h + 8], atol=1.5
            )
            assert abs(target.radicle_px[0] / 20 - max(w, h) / 61) < 0.05
            base_xy, tip_xy = target.radicle_xy[0, [0, -1]].numpy() - (x + w / 2, y + h / 2)
            assert abs(np.hypot(*base_xy) - max(w, h) / 2) < 1.5
            np.testing.assert_allclose(tip_xy, base_xy * 50 / 30, atol=1)
            widths_px.append(w)
    assert len(widths_px) > 30 and min(widths_px) < 24 and max(widths_px) > 66


def test_a_seed_cut_by_the_window_teaches_no_class(tmp_path):
    _, targets = Batches([one_seed(tmp_path, (150, 170))], Recipe(batch_size=60, warp=False), 96)[
        0, 0
    ]
    seen = [target for target in targets if len(target.xyxy)]
    lengths_px = [float((target.xyxy[0, 2:] - target.xyxy[0, :2]).max()) for target in seen]
    unknown = [bool(target.germinated.isnan()) for target in seen]
    assert any(unknown) and not all(unknown)
    assert all(flag for flag, px in zip(unknown, lengths_px, strict=True) if px < 68)


def test_scenes_take_their_share_however_many_there_are(tmp_path):
    real = one_seed(tmp_path, (200, 150))
    scene = replace(real, labels=real.labels[[]], synthetic=True)
    recipe = Recipe(batch_size=100, synthetic_share=0.3, warp=False)
    _, targets = Batches([real] + [scene] * 500, recipe, 416)[0, 0]
    assert 18 < sum(len(target.xyxy) == 0 for target in targets) < 42
