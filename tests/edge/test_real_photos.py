"""The shipped measuring model on real touching lentils and beans, which are model-labelled."""

import pytest

from sproutwatch.vision.model import Model
from support.data import MASKS, needs_real_photos


@needs_real_photos
def test_counts_masks_and_sizes():
    pytest.importorskip("torch")
    from sproutwatch_trainer.datasets.loading import load_samples
    from sproutwatch_trainer.evaluation.masks import mask_figures, segment_all

    samples = load_samples([MASKS])
    outcomes = segment_all(Model(task="measuring", threads=1), samples)
    figures = mask_figures(outcomes)
    assert figures["count_error"] <= 0.01
    assert figures["ap50"] >= 0.97
    assert figures["ap75"] >= 0.90
    # The beans' labels take in their shadows.
    named = zip(samples, outcomes, strict=True)
    lentils = mask_figures([one for sample, one in named if "lentils" in sample.image.name])
    assert max(lentils["length_error"], lentils["width_error"]) <= 0.03
