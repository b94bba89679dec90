"""Measured seeds as tables and as COCO. A column's name ends in its unit."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from sproutwatch.measuring.photos import MeasuredPhoto
from sproutwatch.util.tables import csv_text
from sproutwatch.vision.coco import coco_annotations, coco_dataset
from sproutwatch.vision.morphology import MeasuredSeed

# Each size, and the power of the scale that converts it.
_SIZES = {"length": 1, "width": 1, "area": 2, "perimeter": 1}
_COLOURS = ("red", "green", "blue", "lab_l", "lab_a", "lab_b")
_DIGITS = 5


def size_columns(unit: str) -> list[str]:
    return [f"{size}_{unit}{'2' * (power - 1)}" for size, power in _SIZES.items()]


def unit_of(photos: list[MeasuredPhoto]) -> str:
    return "mm" if any(photo.mm_per_px for photo in photos) else "px"


def whole_sizes(photo: MeasuredPhoto) -> np.ndarray:
    """A row for each whole seed, in `size_columns` of the photo's best unit."""
    sizes = [_sizes(seed, photo.mm_per_px or 1) for seed in photo.whole_seeds]
    return np.reshape(sizes, (-1, len(_SIZES)))


def seeds_csv(photos: list[MeasuredPhoto]) -> str:
    header = [
        *("image", "seed", "class", "score", "x", "y"),
        *(size_columns("mm") if unit_of(photos) == "mm" else []),
        *size_columns("px"),
        *("roundness", "angle_deg", *_COLOURS, "cut_by_edge", "partly_hidden"),
    ]
    rows = [
        [photo.name, number, *_seed_cells(seed, photo.mm_per_px)]
        for photo in photos
        for number, seed in enumerate(photo.seeds, 1)
    ]
    return rounded_csv(header, rows)


def photos_csv(photos: list[MeasuredPhoto]) -> str:
    header = ["image", "seeds", "whole_seeds", "cut_by_edge", "partly_hidden", "mm_per_px"]
    header += [
        f"{kind}_{name}" for name in size_columns(unit_of(photos)) for kind in ("mean", "sd")
    ]
    return rounded_csv([*header, "warnings"], [_photo_cells(photo) for photo in photos])


def instances_json(photos: list[MeasuredPhoto], classes: Sequence[str], model_id: str) -> str:
    def picture(photo: MeasuredPhoto) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        image = {"file_name": photo.name, "width": photo.size_wh[0], "height": photo.size_wh[1]}
        rows = coco_annotations((seed.instance for seed in photo.seeds), classes)
        numbered = [row | {"seed": number} for number, row in enumerate(rows, 1)]
        return image | {"mm_per_px": photo.mm_per_px}, numbered

    return json.dumps(coco_dataset(map(picture, photos), classes, f"Model-labelled by {model_id}"))


def rounded_csv(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    def rounded(cell: Any) -> Any:
        return float(f"{cell:.{_DIGITS}g}") if isinstance(cell, float) else cell

    return csv_text(header, [list(map(rounded, row)) for row in rows])


def _sizes(seed: MeasuredSeed, per_px: float) -> list[float]:
    named = zip(size_columns("px"), _SIZES.values(), strict=True)
    return [getattr(seed, name) * per_px**power for name, power in named]


def _seed_cells(seed: MeasuredSeed, mm_per_px: float | None) -> list[Any]:
    return [
        *(seed.instance.name, seed.instance.score, seed.x, seed.y),
        *(_sizes(seed, mm_per_px) if mm_per_px else []),
        *_sizes(seed, 1),
        *(seed.roundness, seed.angle_deg),
        *(round(level, 1) for level in (*seed.rgb, *seed.lab)),
        *(int(seed.cut_by_edge), int(seed.partly_hidden)),
    ]


def _photo_cells(photo: MeasuredPhoto) -> list[Any]:
    cut = sum(seed.cut_by_edge for seed in photo.seeds)
    hidden = sum(seed.partly_hidden for seed in photo.seeds)
    cells = [photo.name, len(photo.seeds), len(photo.whole_seeds), cut, hidden, photo.mm_per_px]
    for values in whole_sizes(photo).T:
        cells.append(values.mean() if len(values) else None)
        cells.append(values.std(ddof=1) if len(values) > 1 else None)
    return [*cells, photo.warnings]
