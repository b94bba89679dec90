"""Measured seeds against caliper readings, compared as by Yang et al. (2021)."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sproutwatch.errors import SproutwatchError
from sproutwatch.measuring.photos import MeasuredPhoto
from sproutwatch.util.tables import Row, Table, read_table

SIZES = ("length", "width")
_MIN_FOR_R2 = 3


@dataclass(frozen=True)
class Reading:
    """One row of caliper readings."""

    source: str
    image: str
    seed: int
    sizes_mm: dict[str, float]


@dataclass(frozen=True)
class SizeAgreement:
    """How one size in the photos agrees with the calipers.

    Errors are without their sign, and `bias_mm` is photo less caliper. `left_out` counts readings
    of seeds that are cut or hidden, or whose photo failed.
    """

    size: str
    seeds: int
    left_out: int
    r2: float | None = None
    mean_error_mm: float | None = None
    mean_error_percent: float | None = None
    bias_mm: float | None = None


def read_calipers(path: Path, images: Collection[str]) -> list[Reading]:
    """A seed may have several rows, which are averaged later. An empty cell was not read."""
    table = read_table(path, ["seed"])
    if all(_size_column(table, size) is None for size in SIZES):
        raise SproutwatchError(f"{path} needs a column length_mm or width_mm")
    if table.column("image") is None and len(images) > 1:
        raise SproutwatchError(f"{path} needs a column image, since there are several photos")
    if not table.rows:
        raise SproutwatchError(f"{path} holds no readings")
    return [_reading(table, row, images) for row in table.rows]


def compare_with_calipers(
    photos: list[MeasuredPhoto], readings: list[Reading]
) -> list[SizeAgreement]:
    by_name = {photo.name: photo for photo in photos}
    for reading in readings:
        if (photo := by_name.get(reading.image)) and reading.seed > len(photo.seeds):
            raise SproutwatchError(
                f"{reading.source}: {photo.name} has {len(photo.seeds)} seeds, "
                f"so none is number {reading.seed}"
            )
    read = [size for size in SIZES if any(size in reading.sizes_mm for reading in readings)]
    return [_compare(size, by_name, readings) for size in read]


def _size_column(table: Table, size: str) -> int | None:
    return table.column(f"{size}_mm", f"{size} (mm)", size)


def _reading(table: Table, row: Row, images: Collection[str]) -> Reading:
    image_at, number = table.column("image"), table.number(row, table.column("seed") or 0)
    image = next(iter(images)) if image_at is None else row.cells[image_at]
    if image not in images:
        raise table.error(row, f"{image!r} is not among the photos")
    if number < 1 or number % 1:
        raise table.error(row, "seed must be a number from the overlay: 1, 2, 3…")
    columns = {size: _size_column(table, size) for size in (*SIZES, "height")}
    sizes_mm = {
        size: table.number(row, index)
        for size, index in columns.items()
        if index is not None and row.cells[index]
    }
    if min(sizes_mm.values(), default=1) <= 0:
        raise table.error(row, "a size must be above 0")
    # A seed may lie on either side, so the paper takes the mean of the two for its width.
    if {"width", "height"} <= sizes_mm.keys():
        sizes_mm["width"] = (sizes_mm["width"] + sizes_mm["height"]) / 2
    return Reading(f"{table.path}, row {row.number}", image, int(number), sizes_mm)


def _compare(size: str, photos: dict[str, MeasuredPhoto], readings: list[Reading]) -> SizeAgreement:
    repeats: dict[tuple[str, int], list[float]] = {}
    for reading in readings:
        if size in reading.sizes_mm:
            repeats.setdefault((reading.image, reading.seed), []).append(reading.sizes_mm[size])
    pairs_mm = [
        (getattr(photo.seeds[number - 1], f"{size}_px") * photo.mm_per_px, np.mean(values_mm))
        for (image, number), values_mm in repeats.items()
        if (photo := photos.get(image)) and photo.seeds[number - 1].whole
    ]
    if not pairs_mm:
        return SizeAgreement(size, 0, len(repeats))
    photo_mm, caliper_mm = np.transpose(pairs_mm)
    varied = len(pairs_mm) >= _MIN_FOR_R2 and np.ptp(pairs_mm, axis=0).all()
    errors_mm = photo_mm - caliper_mm
    return SizeAgreement(
        size,
        seeds=len(pairs_mm),
        left_out=len(repeats) - len(pairs_mm),
        r2=float(np.corrcoef(photo_mm, caliper_mm)[0, 1] ** 2) if varied else None,
        mean_error_mm=float(np.abs(errors_mm).mean()),
        mean_error_percent=float(100 * np.abs(errors_mm / caliper_mm).mean()),
        bias_mm=float(errors_mm.mean()),
    )
