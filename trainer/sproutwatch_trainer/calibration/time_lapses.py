"""Random time-lapses of one dish, kept in a folder with the truth about each seed."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator
from pydantic import BaseModel

from sproutwatch.scenes.grounds import random_ground_colour
from sproutwatch.scenes.optics import random_optics
from sproutwatch.scenes.paint import hsv, log_uniform, to_uint8
from sproutwatch.scenes.species import Species, random_species
from sproutwatch.scenes.sprites import random_seed
from sproutwatch.scenes.timelapse import Dish, Rig, Sown, Stay, scatter
from sproutwatch.util.files import write_atomically
from sproutwatch.util.images import encode_jpeg
from sproutwatch_trainer.calibration import spoils

# Far from the random seeds of the training scenes and of the benchmarks.
_FIRST_SEED = 5_300_000
_FRAMES = 20
_STEPS_H = (0.5, 1, 2, 2, 2.5, 3, 4, 6)
# Dishes take these in turn, so that a few dishes have some of each.
_SPOILS = (
    *(None, spoils.growing_droplets, None, spoils.fog, None, spoils.coloured_nights, None),
    *(spoils.growing_droplets, spoils.soft_focus, None, spoils.drying_paper, spoils.glare, None),
)
_TOUCHING_SHARE, _WHITE_PAPER_SHARE, _STALLING_SHARE = 0.35, 0.2, 0.04


class TimeLapse(BaseModel):
    """The truth about a drawn dish. Hours count from water contact; places are in its frames."""

    kind: str
    hours: list[float]
    places_xy: list[tuple[float, float]]
    onsets_h: list[float | None]


def frame_path(folder: Path, index: int) -> Path:
    return folder / f"{index:02}.jpg"


def keep_time_lapse(folder: Path, number: int) -> TimeLapse:
    """Draw time-lapse `number` into `folder`, unless it is there already."""
    truth_path = folder / "truth.json"
    if not truth_path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        rig, truth = _random_rig(number)
        for index, hour in enumerate(truth.hours):
            frame_path(folder, index).write_bytes(encode_jpeg(rig.frame(hour)))
        # Last, so that a time-lapse that was cut short is drawn again.
        write_atomically(truth_path, truth.model_dump_json().encode())
    return TimeLapse.model_validate_json(truth_path.read_bytes())


@dataclass(frozen=True)
class _Sprouting(Sown):
    """A root that may start as a slow bulge, and may stop growing."""

    lag_h: float
    longest_px: float

    def radicle_px(self, age_h: float) -> float:
        if self.onset_h is None or age_h < self.onset_h:
            return 0
        grown_h = age_h - self.onset_h
        pace = 0.1 + 0.9 * grown_h**2 / (grown_h**2 + self.lag_h**2)
        return min(2 + self.growth_px_per_h * pace * grown_h, self.longest_px)


class _SpoiltDish(Dish):
    """`on_paper` spoils the bare dish, and `on_lid` the dish with its seeds."""

    on_paper: spoils.Spoil | None = None
    on_lid: spoils.Spoil | None = None

    def picture(self, hour: float) -> np.ndarray:
        wet = self._empty
        if self.on_paper:
            self._empty = self.on_paper(wet, hour)
        picture, self._empty = super().picture(hour), wet
        if self.on_lid:
            return to_uint8(self.on_lid(picture * np.float32(1 / 255), hour))
        return picture


def _random_rig(number: int) -> tuple[Rig, TimeLapse]:
    rng = np.random.default_rng(_FIRST_SEED + number)
    species = random_species(rng, log_uniform(rng, 15, 75))
    dish = _SpoiltDish(rng, 0, species, _ground_colour(rng, species))
    hours, typical_h = _schedule(rng)
    touching = rng.random() < _TOUCHING_SHARE
    dish.seeds = _sow(rng, dish, species, _places_xy(rng, species, touching), typical_h)
    mishap = _SPOILS[number % len(_SPOILS)]
    if mishap is spoils.drying_paper:
        dish.on_paper = mishap(rng, hours[-1])
    elif mishap:
        dish.on_lid = mishap(rng, hours[-1])
    rig = Rig(_FIRST_SEED + number, (1, 1), random_optics(rng))
    rig.stays = [Stay(dish, "A1")]
    truth = TimeLapse(
        kind=f"{'touching' if touching else 'apart'}, {mishap.__name__ if mishap else 'clean'}",
        hours=hours,
        places_xy=rig.places_xy(rig.stays[0]).tolist(),
        onsets_h=[sown.onset_h for sown in dish.seeds],
    )
    return rig, truth


def _ground_colour(rng: Generator, species: Species) -> np.ndarray:
    """Any ground that the seeds can be seen against. White paper is common, and hides roots."""
    white = hsv(rng.uniform(0, 360), 0.04, rng.uniform(0.75, 0.92))
    colour = white if rng.random() < _WHITE_PAPER_SHARE else random_ground_colour(rng)
    while np.abs(colour - species.coat).sum() < 0.25:
        colour = random_ground_colour(rng)
    return colour


def _schedule(rng: Generator) -> tuple[list[float], float]:
    """The hours of the pictures, and the typical hour of an onset."""
    step_h = float(rng.choice(_STEPS_H))
    hours = step_h * np.arange(_FRAMES)
    if step_h >= 2:
        return hours.tolist(), rng.uniform(0.25, 0.7) * hours[-1]
    # Frequent pictures would be too many to draw, so they skip to the hours that matter.
    typical_h = rng.uniform(14, 26)
    hours[4:] += typical_h - 9 * step_h
    return hours.tolist(), typical_h


def _places_xy(rng: Generator, species: Species, touching: bool) -> list[np.ndarray]:
    count, spacing_px = int(rng.integers(10, 23)), 1.3 * species.length_px + 25
    reach_px = 250 - species.length_px / 2
    if touching:
        count = int(rng.integers(20, 46))
        spacing_px = rng.uniform(0.95, 1.25) * species.length_px / species.aspect**0.4
        reach_px = min(reach_px, rng.uniform(0.65, 1) * spacing_px * math.sqrt(count))
    offsets_xy = rng.uniform(-reach_px, reach_px, (2000, 2))
    inside_xy = offsets_xy[np.linalg.norm(offsets_xy, axis=1) < reach_px]
    return scatter(rng, 312 + inside_xy, count, spacing_px)


def _sow(
    rng: Generator, dish: Dish, species: Species, places_xy: list[np.ndarray], typical_h: float
) -> list[Sown]:
    viable, spread = rng.uniform(0.4, 0.95), rng.uniform(0.15, 0.4)
    growth_px_per_h, lag_h = log_uniform(rng, 0.7, 4), log_uniform(rng, 0.5, 20)
    return [
        _Sprouting(
            random_seed(rng, species, centre_xy, dish.wetness.light_rad),
            typical_h * rng.lognormal(0, spread) if rng.random() < viable else None,
            growth_px_per_h * rng.lognormal(0, 0.35),
            lag_h * rng.lognormal(0, 0.35),
            rng.uniform(6, 25) if rng.random() < _STALLING_SHARE else math.inf,
        )
        for centre_xy in places_xy
    ]
