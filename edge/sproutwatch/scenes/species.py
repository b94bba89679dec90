"""What the seeds of one dish have in common, drawn at random over a range wider than nature's."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from sproutwatch.scenes.paint import hsv, log_uniform, sometimes


@dataclass(frozen=True)
class Species:
    """Sizes are in pixels of a dish crop. A strength of 0 means that the feature is absent."""

    length_px: float
    aspect: float
    squareness: float
    taper: float
    lumps: float
    spikes: float
    beak: float
    coat: np.ndarray
    second_coat: np.ndarray
    coat_spread: float
    mottling: float
    stripes: float
    spots: float
    veins: float
    pale_tip: float
    embryo: float
    crease: float
    gloss: float
    awn: float
    root: np.ndarray
    root_width: float
    root_opacity: float
    root_at_rad: float
    root_hook_rad: float
    root_curl: float
    sheath: float
    root_hairs: float
    extra_roots: int
    shoot: bool
    shoot_colour: np.ndarray
    # What some families have. Drawn apart from the rest, so that adding one changes no other.
    cork: float = 0
    margin: float = 0
    bristles: float = 0
    stalk: float = 0
    gape: float = 0
    root_hug: float = 0
    root_tint: float = 0
    root_outline: float = 0
    cotyledons: bool = False


def random_species(rng: Generator, length_px: float | None = None) -> Species:
    if length_px is None:
        length_px = log_uniform(rng, 8, 135) if rng.random() < 0.3 else log_uniform(rng, 16, 80)
    aspect = rng.uniform(1.0, 1.9) if rng.random() < 0.78 else rng.uniform(1.9, 3.8)
    aspect = min(aspect, length_px / 6)
    coat = _coat_colour(rng)
    lumpy = rng.random() < 0.22
    at_tip = rng.random() < 0.7
    species = Species(
        length_px=length_px,
        aspect=aspect,
        squareness=rng.uniform(1.7, 2.7),
        taper=sometimes(rng, 0.75, 0.03, 0.42),
        lumps=rng.uniform(0.04, 0.12) if lumpy else rng.uniform(0.004, 0.03),
        spikes=sometimes(rng, 0.5, 0.1, 0.35) if lumpy else 0,
        beak=sometimes(rng, 0.5, 0.05, 0.35),
        coat=coat,
        second_coat=_coat_colour(rng) if rng.random() < 0.5 else coat * rng.uniform(0.4, 1.3),
        coat_spread=rng.uniform(0.02, 0.16),
        mottling=sometimes(rng, 0.7, 0.15, 0.9),
        stripes=sometimes(rng, 0.2, 0.2, 0.8),
        spots=sometimes(rng, 0.12, 0.4, 1),
        veins=sometimes(rng, 0.3, 0.3, 0.9),
        pale_tip=sometimes(rng, 0.3, 0.2, 0.7),
        embryo=sometimes(rng, 0.4, 0.3, 0.9),
        crease=sometimes(rng, 0.2, 0.2, 0.6),
        gloss=sometimes(rng, 0.6, 0.2, 1.0),
        awn=sometimes(rng, 0.06, 0.15, 0.5),
        root=_root_colour(rng),
        root_width=rng.uniform(0.13, 0.36),
        root_opacity=rng.uniform(0.5, 1) if rng.random() < 0.4 else 1,
        root_at_rad=0 if at_tip else rng.uniform(-np.pi, np.pi),
        root_hook_rad=sometimes(rng, 0.25, -1.2, 1.2),
        root_curl=log_uniform(rng, 0.008, 0.07),
        sheath=sometimes(rng, 0.45, 0.2, 0.9),
        root_hairs=sometimes(rng, 0.25, 0.15, 0.6),
        extra_roots=int(sometimes(rng, 0.2, 1, 4)),
        shoot=rng.random() < 0.4,
        shoot_colour=_root_colour(rng) if rng.random() < 0.6 else leaf_colour(rng),
    )
    return _with_family_traits(rng.spawn(1)[0], species, lumpy)


def _with_family_traits(rng: Generator, species: Species, lumpy: bool) -> Species:
    species = replace(
        species,
        cork=sometimes(rng, 0.6 if lumpy else 0.06, 0.2, 0.8),
        margin=sometimes(rng, 0.1, 0.2, 0.7),
        bristles=sometimes(rng, 0.1, 0.3, 0.8),
        stalk=sometimes(rng, 0.12, 0.08, 0.3),
        gape=sometimes(rng, 0.4, 0.1, 1),
        root_hug=sometimes(rng, 0.2 if species.aspect < 2 else 0, 0.2, 1),
        root_tint=sometimes(rng, 0.4, 0.2, 0.8),
        root_outline=sometimes(rng, 0.25, 0.15, 0.5),
        cotyledons=rng.random() < 0.15,
    )
    # A thin root that curves round its seed looks just like the meniscus, which is far commoner.
    thin = species.root_width * species.length_px / species.aspect < 5
    return replace(species, root_hug=0) if thin else species


def _coat_colour(rng: Generator) -> np.ndarray:
    kind = rng.random()
    if kind < 0.4:  # straw, tan and yellow
        return hsv(rng.uniform(22, 62), rng.uniform(0.2, 0.7), rng.uniform(0.5, 0.95))
    if kind < 0.65:  # brown to black
        return hsv(rng.uniform(0, 45), rng.uniform(0.2, 0.85), rng.uniform(0.08, 0.55))
    if kind < 0.73:  # white
        return hsv(rng.uniform(20, 70), rng.uniform(0.03, 0.22), rng.uniform(0.7, 0.97))
    # Dressed seed is dyed, most often red or pink.
    hue_deg = rng.uniform(-30, 20) if kind < 0.88 else rng.uniform(0, 360)
    return hsv(hue_deg, rng.uniform(0.25, 0.8), rng.uniform(0.4, 0.95))


def _root_colour(rng: Generator) -> np.ndarray:
    saturation = rng.uniform(0, 0.18) if rng.random() < 0.7 else rng.uniform(0.18, 0.45)
    return hsv(rng.uniform(35, 95), saturation, rng.uniform(0.78, 1))


def leaf_colour(rng: Generator) -> np.ndarray:
    return hsv(rng.uniform(55, 115), rng.uniform(0.35, 0.8), rng.uniform(0.45, 0.85))
