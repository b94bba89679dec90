"""120 time-lapses that no model is trained or tuned on. Change nothing here.

They share the training scenes' brushes but none of their settings: twelve species written out to
resemble crops, five real grounds, roots that speed up, and the camera below. One in five is sown
thickly, one in five runs for five days, and one in three has drops, a pen mark or mould.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from sproutwatch.scenes import grounds
from sproutwatch.scenes.optics import Optics
from sproutwatch.scenes.paint import hsv, to_uint8
from sproutwatch.scenes.species import Species
from sproutwatch.scenes.sprites import random_seed
from sproutwatch.scenes.timelapse import Dish, Rig, Sown, Stay, scatter

COUNT, _FIRST_SEED = 120, 9_100_000
_ABSENT = "spikes beak stripes spots veins pale_tip embryo crease awn root_at_rad root_hook_rad"
_PLAIN = Species(
    **dict.fromkeys(f"{_ABSENT} sheath root_hairs extra_roots".split(), 0),
    length_px=30,
    aspect=1.3,
    squareness=2.05,
    taper=0.1,
    lumps=0.015,
    coat=hsv(35, 0.5, 0.7),
    second_coat=hsv(28, 0.6, 0.45),
    coat_spread=0.07,
    mottling=0.3,
    gloss=0.4,
    root=hsv(55, 0.1, 0.95),
    root_width=0.25,
    root_opacity=0.9,
    root_curl=0.025,
    shoot=False,
    shoot_colour=hsv(75, 0.2, 0.9),
)
_GRASS = {"sheath": 0.5, "shoot": True, "embryo": 0.4, "root_hairs": 0.3}
_DICOT = {"gape": 0.6, "cotyledons": True}
SPECIES = {
    name: replace(_PLAIN, length_px=length_px, aspect=aspect, coat=hsv(*coat), **traits)
    for name, (length_px, aspect, coat, traits) in {
        "rye": (54, 3.0, (42, 0.35, 0.6), _GRASS | {"extra_roots": 3, "crease": 0.4}),
        "wheat": (46, 2.0, (33, 0.55, 0.75), _GRASS | {"extra_roots": 2, "crease": 0.5}),
        "maize": (68, 1.3, (44, 0.75, 0.9), _GRASS | {"taper": 0.3, "pale_tip": 0.4}),
        "sorghum": (30, 1.2, (15, 0.6, 0.55), _GRASS | {"beak": 0.15, "root_tint": 0.5}),
        "rape": (16, 1.05, (15, 0.5, 0.18), _DICOT | {"root_hug": 0.6, "root_hairs": 0.4}),
        "cress": (19, 2.0, (18, 0.75, 0.5), _DICOT | {"root_width": 0.35, "root_hairs": 0.3}),
        "tomato": (24, 1.3, (38, 0.45, 0.7), {"bristles": 0.5, "beak": 0.15, "root_hug": 0.3}),
        "beet": (32, 1.15, (30, 0.5, 0.4), {"lumps": 0.1, "cork": 0.5, "root_width": 0.14}),
        "lettuce": (27, 3.4, (40, 0.15, 0.35), _DICOT | {"stripes": 0.4, "root_width": 0.45}),
        "pea": (52, 1.08, (75, 0.35, 0.7), {"gape": 0.4, "root_at_rad": 1.3, "root_hug": 0.4}),
        "sunflower": (74, 2.1, (30, 0.15, 0.15), {"taper": 0.35, "margin": 0.3, "gape": 0.8}),
        "cucumber": (62, 2.4, (45, 0.22, 0.88), {"taper": 0.2, "beak": 0.1, "gloss": 0.1}),
    }.items()
}
GROUNDS = {
    "black cloth": hsv(200, 0.15, 0.13),
    "white paper": hsv(50, 0.03, 0.85),
    "grey paper": hsv(220, 0.05, 0.55),
    "blue paper": hsv(212, 0.55, 0.55),
    "green paper": hsv(135, 0.4, 0.5),
}


@dataclass(frozen=True)
class _Quickening(Sown):
    """A root that starts at a quarter of its final speed."""

    def radicle_px(self, age_h):
        if self.onset_h is None or age_h < self.onset_h:
            return 0
        hours = age_h - self.onset_h
        return 1.5 + self.growth_px_per_h * (hours - 6 * (1 - math.exp(-hours / 8)))


class _LiddedDish(Dish):
    lid = None

    def picture(self, hour):
        if self.lid is None:
            return super().picture(hour)
        picture = super().picture(hour) * np.float32(1 / 255)
        seed, drops, ink = self.lid
        grounds.draw_drops_and_ink(np.random.default_rng(seed), picture, drops, ink)
        return to_uint8(picture)


def time_lapse(number):
    """The rig, the hours between its 25 frames, and what sort of dish it is."""
    seed = _FIRST_SEED + number
    rng = np.random.default_rng(seed)
    name, ground = list(SPECIES)[number % 12], list(GROUNDS)[number % 5]
    sort = str(rng.choice(["10 to 25 apart", "50 touching", "5 days"], p=[0.6, 0.2, 0.2]))
    species, thick, long = SPECIES[name], sort == "50 touching", sort == "5 days"
    dish = _LiddedDish(rng, 0, species, GROUNDS[ground])
    trouble = rng.choice(["drops", "pen", "mould", ""], p=[1 / 9] * 3 + [2 / 3])
    dish.wetness = replace(dish.wetness, mould=0.4 * (trouble == "mould"))
    if trouble in ("drops", "pen"):
        dish.lid = seed, trouble == "drops", trouble == "pen"
    typical_h = rng.uniform(14, 34)
    dish.seeds = [
        _Quickening(
            random_seed(rng, species, centre_xy, dish.wetness.light_rad),
            typical_h * rng.lognormal(0, 0.3) if rng.random() < 0.8 else None,
            rng.uniform(1.2, 3.5),
        )
        for centre_xy in _places_xy(rng, species, thick)
    ]
    optics = Optics(
        haze=rng.uniform(0, 0.25),
        haze_colour=hsv(200, 0.1, 0.8),
        gains_rgb=rng.uniform(0.85, 1.05) * rng.normal(1, 0.03, 3),
        gamma=rng.uniform(0.85, 1.1),
        blur_px=rng.uniform(0.5, 1.1),
        sharpening=rng.uniform(0, 0.8),
        noise=rng.uniform(0.004, 0.015),
    )
    rig = Rig(seed, (1, 1), optics)
    rig.stays = [Stay(dish, "A1")]
    return rig, 5 if long else 2, (ground, sort)


def _places_xy(rng, species, thick):
    reach_px, count = 250 - species.length_px / 2, 50 if thick else int(rng.integers(10, 26))
    spacing_px = max(1.5 * species.length_px, 60)
    if thick:
        spacing_px = species.length_px / species.aspect**0.3
        reach_px = min(reach_px, 5 * spacing_px)
    offsets_xy = rng.uniform(-reach_px, reach_px, (4000, 2))
    inside_xy = offsets_xy[np.linalg.norm(offsets_xy, axis=1) < reach_px]
    return scatter(rng, 312 + inside_xy, count, spacing_px)
