"""What the detector finds in real photos and in scenes, with the truth of each find."""

import numpy as np

from sproutwatch.util.images import read_rgb
from sproutwatch.vision.detections import box_iou
from sproutwatch.vision.finder import scan
from sproutwatch.vision.model import Model
from sproutwatch_trainer.datasets.marked_photos import MarkedPhoto
from sproutwatch_trainer.datasets.sample import Sample
from sproutwatch_trainer.datasets.splitting import spread
from sproutwatch_trainer.opinion.examples import MAX_FALSE_IOU, Find
from sproutwatch_trainer.progress import tracked

# The search for the scale shows the detector each photo too small and too large as well.
_SEED_LENGTHS_PX = (56, 25, 110)
# In seed lengths: a find this near to a mark is that seed, and one this far from all is none.
_SAME_SEED, _NO_SEED = 0.25, 0.6
_BARE_PLACES_A_PHOTO, _SCENES_SEARCHED = 10, 800
# At each scale, those that the detector is surest of. The rest are all alike: bare ground.
_FALSE_FINDS_A_SCALE = (60, 15, 15)


def real_finds(photos: list[MarkedPhoto], scenes: list[Sample], model: Model) -> list[list[Find]]:
    """Lists to be drawn from alike: half real seeds, a quarter each real and drawn false finds."""
    seeds = [find for photo in photos for find in _seeds(photo, model)]
    false = [find for photo in photos for find in _false_in_photo(photo, model)]
    searched = tracked(spread(scenes, _SCENES_SEARCHED), "finding false seeds")
    drawn = [find for scene in searched for find in _false_in_scene(scene, model)]
    return [finds for finds in (seeds, seeds, false, drawn) if finds]


def _places(photo: MarkedPhoto, model: Model, length_px: float) -> tuple[np.ndarray, np.ndarray]:
    """The centre and diagonal, in the photo, of each find at this scale, best first."""
    finds = scan(photo.rgb, model, length_px / photo.seed_length_px)
    finds = finds[np.argsort(-finds.seeds.scores)]
    return finds.centres_xy, finds.diagonals_px


def _seeds(photo: MarkedPhoto, model: Model) -> list[Find]:
    """In the detector's own boxes, or where it missed a seed in a box of the usual size."""
    centres_xy, diagonals_px = _places(photo, model, _SEED_LENGTHS_PX[0])
    matches = photo.away_px(centres_xy) < _SAME_SEED * photo.seed_length_px
    found = matches.any(axis=1)
    usual_px = float(np.median(diagonals_px[found])) if found.any() else photo.seed_length_px
    seeds = []
    for own, mark_xy, germinated in zip(matches.T, photo.centres_xy, photo.germinated, strict=True):
        centre_xy, diagonal_px = (
            (centres_xy[own][0], diagonals_px[own][0]) if own.any() else (mark_xy, usual_px)
        )
        seeds.append(Find(photo.rgb, centre_xy, diagonal_px, 1, germinated))
    return seeds


def _false_in_photo(photo: MarkedPhoto, model: Model) -> list[Find]:
    rng = np.random.default_rng(0)
    bare_xy = rng.uniform(0, photo.rgb.shape[1::-1], (_BARE_PLACES_A_PHOTO, 2))
    finds = _off_seeds(photo, bare_xy, photo.seed_length_px * rng.uniform(0.5, 2, len(bare_xy)))
    for length_px, most in zip(_SEED_LENGTHS_PX, _FALSE_FINDS_A_SCALE, strict=True):
        finds += _off_seeds(photo, *_places(photo, model, length_px))[:most]
    return finds


def _off_seeds(photo: MarkedPhoto, centres_xy: np.ndarray, diagonals_px: np.ndarray) -> list[Find]:
    false = (photo.away_px(centres_xy) > _NO_SEED * photo.seed_length_px).all(axis=1)
    boxes = zip(centres_xy[false], diagonals_px[false], strict=True)
    return [Find(photo.rgb, *box, 0) for box in boxes]


def _false_in_scene(scene: Sample, model: Model) -> list[Find]:
    rgb = read_rgb(scene.image)
    finds = scan(rgb, model)
    overlaps = box_iou(finds.seeds.tight_xyxy, scene.labels.tight_xyxy)
    false = finds[overlaps.max(axis=1, initial=0) < MAX_FALSE_IOU]
    return [Find(rgb, *box, 0) for box in zip(false.centres_xy, false.diagonals_px, strict=True)]
