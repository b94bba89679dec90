"""Everything that one frame shows, before it is compared with any other frame."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from sproutwatch.experiment import Layout
from sproutwatch.vision.deduplicate import deduplicate
from sproutwatch.vision.detections import BOX_MARGIN_PX, Detections
from sproutwatch.vision.dishes import GridError, crop_dish, find_dishes
from sproutwatch.vision.model import Model
from sproutwatch.vision.quality import Quality, measure_quality, own_flaw
from sproutwatch.vision.rims import Rim


@dataclass(frozen=True)
class DishDetections:
    """One dish in one frame. Boxes and lengths are in the frame's pixels.

    `zoom` is the crop's pixels to one of the frame's. `too_small` means that the seeds are below
    the size that the model can judge.
    """

    cell: str
    rim: Rim
    zoom: float
    quality: Quality
    too_small: bool
    seeds: Detections

    @cached_property
    def places(self) -> np.ndarray:
        """The seeds' centres as complex numbers, in which a turn is one multiplication."""
        centres_xy = self.seeds.centres_xy.astype(float)
        return centres_xy[:, 0] + 1j * centres_xy[:, 1]

    @cached_property
    def body_wh(self) -> np.ndarray:
        boxes = self.seeds.body_xyxy
        return np.maximum(boxes[:, 2:] - boxes[:, :2] - 2 * BOX_MARGIN_PX / self.zoom, 1)

    @cached_property
    def lengths_px(self) -> np.ndarray:
        """The longer side of each seed's body, at the model's scale."""
        return self.body_wh.max(axis=1) * self.zoom

    @cached_property
    def logits(self) -> np.ndarray:
        """The evidence that each seed has germinated, as log-odds.

        The model is no surer of a long radicle than of a short one, but no beak or glint is long.
        So length adds to evidence that is already good, and makes it unmistakable.
        """
        chance = self.seeds.germinated_p.astype(float).clip(1e-5, 1 - 1e-5)
        logits = np.log(chance / (1 - chance))
        length_px = np.nan_to_num(self.seeds.radicle_px * self.zoom)
        return logits + np.clip((length_px - 8) / 4, 0, 3) * np.clip(logits - 1.5, 0, 1)

    @property
    def centre(self) -> complex:
        return complex(self.rim.x, self.rim.y)


@dataclass(frozen=True)
class FrameDetections:
    """`problem` says why a frame shows no dish, unless the bench is simply empty."""

    dishes: list[DishDetections] = field(default_factory=list)
    problem: str = ""


def detect_frame(rgb: np.ndarray, model: Model, layout: Layout) -> FrameDetections:
    try:
        dishes = find_dishes(rgb, layout)
    except GridError as error:
        return FrameDetections(problem=str(error))
    if not dishes:
        flaw = own_flaw(measure_quality(rgb)) if min(rgb.shape[:2]) >= 64 else "too small"
        return FrameDetections(problem=f"the picture is {flaw.replace('_', ' ')}" if flaw else "")
    return FrameDetections(
        [_detect_dish(rgb, cell, rim, model, layout) for cell, rim in dishes.items()]
    )


def _detect_dish(
    rgb: np.ndarray, cell: str, rim: Rim, model: Model, layout: Layout
) -> DishDetections:
    crop = crop_dish(rgb, rim, layout)
    found = deduplicate(model.detect(crop.rgb), model.card.min_score)
    if layout.shape != "tray":  # the corners of a crop show the neighbours' seeds
        offsets_xy = found.centres_xy / crop.zoom + crop.corner_xy - (rim.x, rim.y)
        away_px = np.linalg.norm(offsets_xy, 2 if layout.shape == "round" else np.inf, axis=1)
        found = found[away_px < 0.95 * rim.radius_px]
    too_small = len(found) > 0 and np.median(found.body_wh.max(axis=1)) < model.card.min_seed_px
    seeds = replace(
        found,
        xyxy=crop.to_frame(found.xyxy),
        body_xyxy=crop.to_frame(found.body_xyxy),
        radicle_px=found.radicle_px / np.float32(crop.zoom),
    )
    quality = measure_quality(crop.rgb, found)
    return DishDetections(cell, rim, crop.zoom, quality, bool(too_small), seeds)
