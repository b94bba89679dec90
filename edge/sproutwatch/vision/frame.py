"""Everything that one frame shows, before it is compared with any other frame."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sproutwatch.experiment import Layout
from sproutwatch.vision.detections import BOX_MARGIN_PX, Detections, log_odds
from sproutwatch.vision.dishes import Crop, GridError, crop_dish, cut_window, find_dishes
from sproutwatch.vision.finder import MAX_ZOOM, USUAL_GIRTHS_PX, Finds, judge, scan, search_girth_px
from sproutwatch.vision.model import Model
from sproutwatch.vision.quality import Quality, measure_quality, own_flaw
from sproutwatch.vision.rims import Rim
from sproutwatch.vision.tiles import resized

# Beyond this share of a dish's radius, a find is a reflection in its wall.
_FLOOR_SHARE = 0.95
# Seeds are rescaled only just into the usual range. A dish whose seeds swell across its edge then
# keeps nearly the same scale from frame to frame, which the tracker relies on.
_RESCALED_GIRTHS_PX = (20.0, 70.0)
_SPARE_PIXELS_ZOOM = 0.8


@dataclass(frozen=True)
class DishDetections:
    """One dish in one frame. Boxes and lengths are in the frame's pixels.

    `zoom` is the model's pixels to one of the frame's. `too_small` means that the seeds are below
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

    def lengths_px(self, frame_px: float) -> np.ndarray:
        """The longer side of each seed's body, in pixels that are `frame_px` of the frame's."""
        return self.body_wh.max(axis=1) / frame_px

    @cached_property
    def logits(self) -> np.ndarray:
        """The evidence that each seed has germinated, as log-odds."""
        return log_odds(self.seeds.germinated_p)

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


def describe_dish(cell: str, rim: Rim, finds: Finds, crop: Crop, model: Model) -> DishDetections:
    """What is stored of a dish: its `finds`, and the quality of a `crop` at their scale."""
    lengths_px = finds.seeds.body_wh.max(axis=1)
    too_small = len(lengths_px) > 0 and np.median(lengths_px) < model.card.min_seed_px
    seeds = finds.in_picture()
    quality = measure_quality(crop.rgb, crop.from_frame(seeds))
    return DishDetections(cell, rim, finds.zoom, quality, bool(too_small), seeds)


def _detect_dish(
    rgb: np.ndarray, cell: str, rim: Rim, model: Model, layout: Layout
) -> DishDetections:
    def seeds_in(crop: Crop) -> Finds:
        finds = Finds(scan(crop.rgb, model).seeds, crop.zoom, crop.corner_xy)
        if layout.shape != "tray":  # the corners of a crop show the neighbours' seeds
            finds = finds[rim.holds(finds.centres_xy, layout.shape, _FLOOR_SHARE)]
        return judge(finds, rgb, model).deduplicated(model.card.min_score)

    crop = crop_dish(rgb, rim, layout)
    finds = seeds_in(crop)
    if _may_gain_by_rescaling(finds):
        window_wh = np.round(np.array(crop.rgb.shape[1::-1]) / crop.zoom).astype(int)
        native = cut_window(rgb, crop.corner_xy, window_wh)
        girth_px = search_girth_px(native, model)
        if girth_px and not USUAL_GIRTHS_PX[0] < girth_px * crop.zoom < USUAL_GIRTHS_PX[1]:
            wanted_px = np.clip(girth_px * crop.zoom, *_RESCALED_GIRTHS_PX)
            zoom = min(float(wanted_px) / girth_px, MAX_ZOOM)
            crop = Crop(resized(native, zoom), crop.corner_xy, zoom)
            finds = seeds_in(crop)
    return describe_dish(cell, rim, finds, crop, model)


def _may_gain_by_rescaling(finds: Finds) -> bool:
    """Seeds too large for the usual crop, or too small where the camera has more pixels to give."""
    too_large = (finds.sure_girth_px or 0) > USUAL_GIRTHS_PX[1]
    return too_large or (finds.zoom < _SPARE_PIXELS_ZOOM and not finds.suit_the_scale())
