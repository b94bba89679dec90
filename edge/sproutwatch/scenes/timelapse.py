"""A whole rig through time: dishes in a grid, seeds that swell and sprout, and what people do."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from sproutwatch.experiment import DEFAULT_GRID, cell_name
from sproutwatch.scenes import grounds
from sproutwatch.scenes.optics import Optics, photograph, random_optics
from sproutwatch.scenes.paint import hsv, tint, to_uint8
from sproutwatch.scenes.species import Species, random_species
from sproutwatch.scenes.sprites import Seed, Sprite, draw_sprite, lay_sprites, random_seed
from sproutwatch.scenes.water import random_wetness

RADIUS_PX = 300
_TILE_PX = 624
_PITCH_PX = 626
_FIRST_RADICLE_PX = 2.0


@dataclass(frozen=True)
class Sown:
    """A seed whose radicle shows `onset_h` after water contact, or never if that is None."""

    seed: Seed
    onset_h: float | None
    growth_px_per_h: float

    def radicle_px(self, age_h: float) -> float:
        if self.onset_h is None or age_h < self.onset_h:
            return 0
        return _FIRST_RADICLE_PX + self.growth_px_per_h * (age_h - self.onset_h)


class Dish:
    """One sown dish. Its own coordinates are those of a 624 px tile."""

    def __init__(
        self,
        rng: Generator,
        seeds: int = 10,
        species: Species | None = None,
        ground_colour: np.ndarray | None = None,
        sown_h: float = 0,
    ) -> None:
        self.sown_h = sown_h
        self.wetness = replace(random_wetness(rng), mould=0)
        species = species or _visible_species(rng)
        if ground_colour is None:
            ground_colour = hsv(rng.uniform(150, 230), rng.uniform(0, 0.3), rng.uniform(0.1, 0.25))
        size_wh, middle_xy = (_TILE_PX, _TILE_PX), np.full(2, _TILE_PX / 2)
        self._empty = grounds.draw_table(rng, size_wh, hsv(45, 0.25, 0.65))
        ground = grounds.draw_ground(rng, size_wh, ground_colour)
        grounds.draw_dish(rng, self._empty, ground, middle_xy, RADIUS_PX)
        self._glitter = grounds.draw_glitter(rng, size_wh) * _disc(0.86 * RADIUS_PX)
        reach_px = 0.84 * RADIUS_PX - species.length_px / 2
        offsets_xy = rng.uniform(-reach_px, reach_px, (seeds * 200, 2))
        candidates_xy = middle_xy + offsets_xy[np.linalg.norm(offsets_xy, axis=1) < reach_px]
        spacing_px = max(1.15 * species.length_px, 1.1 * reach_px / math.sqrt(max(seeds, 1)))
        typical_h, viable = rng.uniform(16, 32), rng.uniform(0.6, 1)
        self.seeds = [
            Sown(
                random_seed(rng, species, centre_xy, self.wetness.light_rad),
                typical_h * rng.lognormal(0, 0.2) if rng.random() < viable else None,
                rng.uniform(0.9, 2.2),
            )
            for centre_xy in scatter(rng, candidates_xy, seeds, spacing_px)
        ]
        self._drawn: dict[int, tuple[object, Sprite]] = {}

    def picture(self, hour: float) -> np.ndarray:
        age_h = max(hour - self.sown_h, 0)
        picture = self._empty.copy()
        if age_h < 2:
            tint(picture, self.wetness.glint_colour, self._glitter * (1 - age_h / 2) * 0.7)
        lay_sprites(picture, [self._sprite(index, age_h) for index in range(len(self.seeds))])
        return to_uint8(picture)

    def _sprite(self, index: int, age_h: float) -> Sprite:
        sown = self.seeds[index]
        swelling = round(1 + 0.08 * (1 - math.exp(-age_h / 5)), 2)
        state = (id(sown), sown.radicle_px(age_h), swelling)
        if index not in self._drawn or self._drawn[index][0] != state:
            self._drawn[index] = state, draw_sprite(sown.seed, state[1], self.wetness, swelling)
        return self._drawn[index][1]


@dataclass(frozen=True)
class Stay:
    """A dish stands in a cell from `from_h` up to, but not at, `until_h`."""

    dish: Dish
    cell: str
    from_h: float = 0
    until_h: float = math.inf
    turn_deg: float = 0
    nudge_xy: tuple[float, float] = (0, 0)


class Rig:
    """Starts with a sown dish in every cell; change `stays` to script what happens to them."""

    def __init__(
        self, seed: int = 0, grid: tuple[int, int] = DEFAULT_GRID, optics: Optics | None = None
    ) -> None:
        self._seed = seed
        rng = np.random.default_rng(seed)
        self.size_wh = (grid[0] * 648, grid[1] * 648)
        table_colour = hsv(rng.uniform(30, 55), rng.uniform(0.1, 0.4), rng.uniform(0.55, 0.8))
        self._table = to_uint8(grounds.draw_table(rng, self.size_wh, table_colour))
        self._optics = optics or replace(random_optics(rng), blur_px=0.6, noise=0.006)
        self.centres_xy = {
            cell_name(column, row): np.array(self.size_wh) / 2
            + (np.array([column, row]) - (np.array(grid) - 1) / 2) * _PITCH_PX
            + rng.uniform(-6, 6, 2)
            for row in range(grid[1])
            for column in range(grid[0])
        }
        self.stays = [Stay(Dish(rng), cell) for cell in self.centres_xy]

    def frame(self, hour: float) -> np.ndarray:
        rgb, disc = self._table.copy(), (_disc(RADIUS_PX + 1) > 0).astype(np.uint8)
        for stay in self.stays:
            if stay.from_h <= hour < stay.until_h:
                left, top = self._corner_xy(stay)
                tile = stay.dish.picture(hour)
                if stay.turn_deg:
                    tile = cv2.warpAffine(tile, _turn(stay), tile.shape[:2], flags=cv2.INTER_CUBIC)
                window = rgb[top : top + _TILE_PX, left : left + _TILE_PX]
                window[:] = cv2.copyTo(tile, disc, window.copy())
        rng = np.random.default_rng((self._seed, round(hour * 3600)))
        # Exposure and white balance drift a little from frame to frame.
        gains_rgb = self._optics.gains_rgb * rng.normal(1, 0.015, 3)
        return photograph(rng, rgb, replace(self._optics, gains_rgb=gains_rgb))

    def places_xy(self, stay: Stay) -> np.ndarray:
        """Where the dish's seeds lie in the frame during this stay."""
        centres = np.array([(*sown.seed.centre_xy, 1) for sown in stay.dish.seeds]).reshape(-1, 3)
        return centres @ _turn(stay).T + self._corner_xy(stay)

    def _corner_xy(self, stay: Stay) -> np.ndarray:
        corner_xy = np.round(self.centres_xy[stay.cell] + stay.nudge_xy - _TILE_PX / 2)
        return corner_xy.clip(0, np.array(self.size_wh) - _TILE_PX).astype(int)


def scatter(
    rng: Generator, candidates_xy: np.ndarray, count: int, spacing_px: float
) -> list[np.ndarray]:
    """Up to `count` of the candidate places, no two much closer than `spacing_px`."""
    chosen: list[np.ndarray] = []
    for place_xy in candidates_xy:
        if len(chosen) == count:
            break
        least_px = spacing_px * rng.uniform(1, 1.15)
        if not chosen or np.linalg.norm(chosen - place_xy, axis=1).min() >= least_px:
            chosen.append(place_xy)
    return chosen


def _visible_species(rng: Generator) -> Species:
    """A species that stands out from a dark cloth, as anyone would choose the cloth to ensure."""
    while True:
        species = random_species(rng, rng.uniform(20, 60))
        if species.coat.max() > 0.5:
            return species


def _turn(stay: Stay) -> np.ndarray:
    return cv2.getRotationMatrix2D((_TILE_PX / 2, _TILE_PX / 2), stay.turn_deg, 1)


def _disc(radius_px: float) -> np.ndarray:
    middle = (_TILE_PX // 2, _TILE_PX // 2)
    return cv2.circle(np.zeros((_TILE_PX, _TILE_PX), np.float32), middle, round(radius_px), 1, -1)
