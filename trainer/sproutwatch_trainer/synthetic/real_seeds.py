"""What scenes borrow from photos: real seeds to give drawn radicles, and real grounds."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from sproutwatch.errors import SproutwatchError
from sproutwatch.scenes.bodies import OUTLINE_POINTS, Body
from sproutwatch.scenes.paint import blur, direction, fill, shade
from sproutwatch.util.images import read_rgb
from sproutwatch.vision.model import Model
from sproutwatch.vision.segmentation import SURE_SCORE, find_seeds
from sproutwatch_trainer.datasets.marked_photos import MarkedPhoto

_MAX_SEEDS_A_PHOTO, _MAX_LENGTH_PX = 80, 110
_USUAL_LENGTH_TO_GIRTH = 1.4
_GROUND_TRIES, _GROUNDS_A_PHOTO = 200, 25


@dataclass(frozen=True)
class RealParts:
    """Lots of cut-out seeds, each from one photo, and squares of ground without seeds."""

    lots: Sequence[Sequence[Body]] = ()
    grounds: Sequence[np.ndarray] = ()


def borrow_parts(dry_photos: list[Path], marked: list[MarkedPhoto], side_px: int) -> RealParts:
    """Of photos of dry seeds, those that the measuring model outlines with confidence."""
    model, lots = Model(task="measuring"), []
    for path in dry_photos:
        rgb = read_rgb(path)
        sure = [seed for seed in find_seeds(rgb, model) if seed.score >= SURE_SCORE]
        if not sure:
            raise SproutwatchError(f"no seeds could be found in {path}")
        lots.append([cut_body(rgb, seed.outline_xy) for seed in sure[:_MAX_SEEDS_A_PHOTO]])
    lots += [lot for photo in marked if (lot := dry_seeds_of(photo, model))]
    return RealParts(lots, [one for photo in marked for one in bare_grounds_of(photo, side_px)])


def dry_seeds_of(photo: MarkedPhoto, model: Model) -> list[Body]:
    """Those marked as ungerminated that the measuring `model` outlines."""
    seeds = find_seeds(photo.rgb, model, photo.seed_length_px / _USUAL_LENGTH_TO_GIRTH)
    centres_xy = np.array([(seed.xyxy[:2] + seed.xyxy[2:]) / 2 for seed in seeds]).reshape(-1, 2)
    near = photo.away_px(centres_xy)[:, photo.germinated == 0] < 0.2 * photo.seed_length_px
    return [cut_body(photo.rgb, seeds[row].outline_xy) for row in np.flatnonzero(near.any(axis=1))]


def bare_grounds_of(photo: MarkedPhoto, side_px: int) -> list[np.ndarray]:
    """Squares that hold no seed, at several scales, the nearest to the seeds first."""
    rng, size_wh = np.random.default_rng(0), np.array(photo.rgb.shape[1::-1])
    spans_px = np.minimum(photo.seed_length_px * rng.uniform(2.5, 7, _GROUND_TRIES), size_wh.min())
    corners_xy = rng.random((_GROUND_TRIES, 2)) * (size_wh - spans_px[:, None])
    offsets_xy = np.abs((corners_xy + spans_px[:, None] / 2)[:, None] - photo.centres_xy)
    clear_px = offsets_xy.max(axis=2).min(axis=1, initial=size_wh.max()) - spans_px / 2
    rows = [row for row in np.argsort(clear_px) if clear_px[row] > 0.6 * photo.seed_length_px]
    squares = np.c_[corners_xy, spans_px][rows[:_GROUNDS_A_PHOTO]].astype(int)
    windows = [photo.rgb[y : y + span, x : x + span] for x, y, span in squares]
    return [cv2.resize(one, (side_px, side_px), interpolation=cv2.INTER_AREA) for one in windows]


def cut_body(rgb: np.ndarray, ring_xy: np.ndarray) -> Body:
    """What lies within an outline, turned to lie along x, and one pixel long in a scene."""
    centre_xy, sides_px, turn_deg = cv2.minAreaRect(ring_xy.astype(np.float32))
    turn_deg += 90 * (sides_px[0] < sides_px[1])
    zoom = min(1, _MAX_LENGTH_PX / max(sides_px))
    width, height = (2 * int(side_px * zoom / 2) + 7 for side_px in sorted(sides_px)[::-1])
    middle_xy = (np.array([width, height]) - 1) / 2
    matrix = cv2.getRotationMatrix2D(np.subtract(centre_xy, 0.5).tolist(), turn_deg, zoom)
    matrix[:, 2] += middle_xy - centre_xy + 0.5
    colour = cv2.warpAffine(rgb, matrix, (width, height)) * np.float32(1 / 255)
    outline_xy = (ring_xy - 0.5) @ matrix[:, :2].T + matrix[:, 2] - middle_xy
    # Drawn in a little, so that none of the photo's own ground comes along.
    outline_xy *= 1 - 2 / np.ptp(outline_xy, axis=0)
    alpha = blur(fill((width, height), outline_xy + middle_xy), 0.5)
    length_px = np.ptp(outline_xy[:, 0])
    rgba = np.dstack([shade(colour, alpha), alpha])
    return by_angle(Body(rgba, length_px, outline_xy / length_px))


def by_angle(body: Body) -> Body:
    """The same body with the outline that sprouts are planned on: evenly round, from the tip."""
    half_wh = body.size_px / 2
    round_xy = body.outline_xy / half_wh
    wanted_rad = np.linspace(0, 2 * np.pi, OUTLINE_POINTS, endpoint=False)
    angles_rad, radii = np.arctan2(*round_xy.T[::-1]), np.linalg.norm(round_xy, axis=1)
    radii = np.interp(wanted_rad, angles_rad, radii, period=2 * np.pi)
    return Body(body.rgba, body.scale, (direction(wanted_rad) * radii).T * half_wh)
