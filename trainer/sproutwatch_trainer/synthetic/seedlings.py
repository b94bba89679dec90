"""The seeds of other labs' photos: crop families, thick and hairy roots, and green seedlings."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from sproutwatch.scenes.bodies import Body
from sproutwatch.scenes.paint import blur, hsv, log_uniform, ramp, sometimes, stroke, tint, wander
from sproutwatch.scenes.species import Species, random_species
from sproutwatch.scenes.sprites import Seed
from sproutwatch.scenes.sprouts import MAX_RADICLE_PX, Sprout, plan_sprouts


def random_crop_species(rng: Generator, length_px: float) -> Species:
    """Any species, but most often one of the families that labs test."""
    species = random_species(rng, length_px)
    families = (_long_grain, _round_grain, _pulse, _flat_seed, _small_dicot)
    if rng.random() < 0.75:
        family = families[rng.choice(5, p=[0.32, 0.2, 0.16, 0.14, 0.18])]
        species = family(rng, replace(species, spikes=0, cork=0, lumps=rng.uniform(0.004, 0.03)))
    return replace(species, aspect=min(species.aspect, max(length_px / 6, 1)))


def _long_grain(rng: Generator, species: Species) -> Species:
    """Rice, wheat, barley and grasses: root and shoot leave near one end, often sideways."""
    straw = hsv(rng.uniform(25, 52), rng.uniform(0.12, 0.7), rng.uniform(0.5, 0.98))
    return replace(
        species,
        aspect=rng.uniform(1.9, 4.4),
        squareness=rng.uniform(1.55, 2.5),
        taper=rng.uniform(0, 0.15),
        beak=species.beak / 3,
        coat=straw if rng.random() < 0.8 else species.coat,
        second_coat=straw * rng.uniform(0.5, 1.1),
        stripes=sometimes(rng, 0.6, 0.2, 0.7),
        crease=sometimes(rng, 0.5, 0.1, 0.5),
        awn=sometimes(rng, 0.15, 0.08, 0.4),
        root_at_rad=rng.uniform(-0.7, 0.7),
        root_hook_rad=sometimes(rng, 0.6, 0.4, 1.2),
        root_width=rng.uniform(0.18, 0.5),
        sheath=sometimes(rng, 0.7, 0.3, 1.5),
        extra_roots=int(sometimes(rng, 0.45, 1, 5)),
        shoot=True,
        root_hug=0,
        cotyledons=False,
    )


def _round_grain(rng: Generator, species: Species) -> Species:
    """Maize, sorghum and millets, whose pale tip cap is not a radicle."""
    return replace(
        species,
        aspect=rng.uniform(1.05, 1.5),
        beak=sometimes(rng, 0.7, 0.08, 0.35),
        pale_tip=sometimes(rng, 0.55, 0.3, 0.9),
        root_at_rad=rng.normal(0, 0.4),
        root_width=rng.uniform(0.18, 0.42),
        shoot=True,
        shoot_colour=hsv(rng.uniform(45, 80), rng.uniform(0.15, 0.6), rng.uniform(0.7, 0.95)),
        cotyledons=False,
    )


def _pulse(rng: Generator, species: Species) -> Species:
    return replace(
        species,
        aspect=rng.uniform(1.02, 1.9),
        beak=sometimes(rng, 0.15, 0.05, 0.2),
        taper=species.taper / 3,
        root_at_rad=rng.uniform(0.6, 1.7),
        root_width=rng.uniform(0.22, 0.48),
        root_opacity=1,
        gape=rng.uniform(0.3, 1),
        extra_roots=0,
        shoot=rng.random() < 0.2,
    )


def _flat_seed(rng: Generator, species: Species) -> Species:
    """Peppers, tomatoes and cucurbits."""
    return replace(
        species,
        aspect=rng.uniform(1.05, 1.4) if rng.random() < 0.6 else rng.uniform(1.7, 2.6),
        lumps=rng.uniform(0.01, 0.06),
        beak=rng.uniform(0.05, 0.35),
        margin=sometimes(rng, 0.4, 0.2, 0.7),
        mottling=rng.uniform(0.2, 0.9),
        root_at_rad=0,
        extra_roots=0,
        shoot=False,
    )


def _small_dicot(rng: Generator, species: Species) -> Species:
    """Cabbages, cress, lettuce and Arabidopsis, whose root is stout for the seed."""
    return replace(
        species,
        aspect=rng.uniform(1, 1.9) if rng.random() < 0.8 else rng.uniform(2.5, 4),
        coat=hsv(rng.uniform(5, 40), rng.uniform(0.3, 0.85), rng.uniform(0.1, 0.75)),
        root_width=rng.uniform(0.28, 0.6),
        gape=rng.uniform(0.3, 1),
        extra_roots=0,
        shoot=False,
        cotyledons=rng.random() < 0.5,
    )


def random_green(rng: Generator) -> np.ndarray:
    """From the yellow of a seedling kept dark to the deep green of one in the light."""
    age = rng.random()
    value = rng.uniform(0.9, 1.1) * (0.85 - 0.6 * age)
    return hsv(rng.uniform(50, 70) + 35 * age, rng.uniform(0.4, 0.8), value)


def plant(
    rng: Generator,
    species: Species,
    body: Body,
    place: tuple[np.ndarray, float],
    radicle_px: float,
    green: np.ndarray | None,
) -> Seed:
    """A seed at `place`, its centre and heading. With `green`, a long sprout is a seedling."""
    radicle, *others = plan_sprouts(rng, species, body)
    if rng.random() < 0.5:  # stouter, and tapering over much of its length
        width_px = radicle.width_px * rng.uniform(1, 1.5)
        radicle = replace(radicle, width_px=width_px, tip_px=width_px * log_uniform(rng, 0.6, 7))
    if green is not None and radicle_px > 0.3 * body.size_px[0] and rng.random() < 0.75:
        green = green * np.float32(rng.uniform(0.85, 1.15))
        if species.shoot:
            others.append(_blade(rng, species, body, green))
        else:
            radicle, leaves = _hypocotyl(rng, body, radicle, radicle_px, green)
            others += leaves
            if not leaves and rng.random() < 0.3:
                body = _without_coat(body, green)
    return Seed(body, [radicle, *others], *place, int(rng.integers(1 << 31)))


def _blade(rng: Generator, species: Species, body: Body, green: np.ndarray) -> Sprout:
    """A cereal's first leaf."""
    shoot = plan_sprouts(rng, replace(species, root_curl=0.012, root_hook_rad=1), body)[0]
    width_px = body.size_px[1] * rng.uniform(0.25, 0.55)
    traits = {"hairs": 0, "sheath": 0, "opacity": 1, "on_top": True, "tip_px": 3 * width_px}
    return replace(shoot, colour=green, width_px=width_px, pace=rng.uniform(0.4, 1), **traits)


def _hypocotyl(
    rng: Generator, body: Body, radicle: Sprout, radicle_px: float, green: np.ndarray
) -> tuple[Sprout, list[Sprout]]:
    """A green stem that leaves the coat, and perhaps two leaves that have pulled free of it."""
    colour = green + (radicle.colour - green) * np.float32(sometimes(rng, 0.6, 0, 0.9))
    stem = replace(radicle, colour=colour, opacity=1, hairs=0, sheath=0, tip_px=radicle.width_px)
    length_px = body.size_px[0]
    if radicle_px < 0.7 * length_px or rng.random() < 0.45:
        return stem, []
    before_xy, end_xy = stem.centre_xy(np.array([-3, 0]) + min(radicle_px, MAX_RADICLE_PX))
    heading_rad, spread_rad = np.arctan2(*(end_xy - before_xy)[::-1]), rng.uniform(0.1, 1.5)
    half_px = min(length_px * rng.uniform(0.4, 1.1), 70)
    width_px = min(half_px * rng.uniform(0.4, 1.7), length_px)
    leaves = [
        Sprout(
            wander(rng, end_xy, heading_rad + side * spread_rad, 2 * half_px + 4, 0.015),
            inset_px=half_px,
            width_px=width_px,
            tip_px=half_px,
            colour=green * np.float32(rng.uniform(0.8, 1.1)),
            opacity=1,
            on_top=False,
            first_width_px=width_px,
            pace=10,
            longest_px=half_px,
        )
        for side in (-1, 1)
    ]
    return stem, leaves


def _without_coat(body: Body, green: np.ndarray) -> Body:
    """The folded cotyledons, which keep the seed's shape."""
    alpha, light = body.rgba[..., 3:], blur(body.rgba[..., :3].mean(axis=2), 1.5)[..., None]
    relief = 0.6 * alpha + 0.4 * light * alpha.sum() / light.sum()
    return replace(body, rgba=np.dstack([np.minimum(green * relief, alpha), alpha]))


def draw_root_hairs(
    rng: Generator, picture: np.ndarray, seeds: list[Seed], radicles_px: list[float]
) -> None:
    """A white brush round the older part of each root. The roots are laid over it."""
    hairs, reach, bare_tip = [], rng.uniform(1, 3), rng.uniform(0.15, 0.6)
    for seed, radicle_px in zip(seeds, radicles_px, strict=True):
        root = seed.sprouts[0]
        if radicle_px < 3 * root.width_px:
            continue
        grown_px = min(radicle_px, MAX_RADICLE_PX) * (1 - bare_tip)
        along_px = rng.uniform(rng.uniform(0, 0.5) * grown_px, grown_px, int(4 * grown_px))
        from_xy = root.centre_xy(along_px)
        side_xy = (root.centre_xy(along_px + 1) - from_xy)[:, ::-1] * (-1, 1)
        lengths_px = reach * root.width_px * (1.1 - (along_px / grown_px) ** 3)
        lengths_px *= rng.uniform(-1, 1, len(along_px))
        to_xy = from_xy + rng.normal(side_xy, 0.2) * lengths_px[:, None]
        hairs += list(seed.place(np.stack([from_xy, to_xy], axis=1)))
    brush = stroke(picture.shape[1::-1], hairs)
    colour = hsv(rng.uniform(0, 360), rng.uniform(0, 0.05), rng.uniform(0.8, 1))
    tint(picture, colour, rng.uniform(0.3, 0.9) * ramp(0.3 * brush + 0.7 * blur(brush, 1.3)))
