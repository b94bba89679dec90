"""Scenes as other labs photograph them: any ground, clutter, lid and light, with exact labels."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from sproutwatch.scenes import grounds
from sproutwatch.scenes.bodies import Body, draw_body
from sproutwatch.scenes.optics import Optics, random_optics
from sproutwatch.scenes.paint import blur, direction, log_uniform, noise, shade, sometimes, to_uint8
from sproutwatch.scenes.species import Species
from sproutwatch.scenes.sprites import draw_sprite, label_sprites, lay_sprites
from sproutwatch.scenes.timelapse import scatter
from sproutwatch.scenes.water import Wetness, random_wetness
from sproutwatch.util.images import encode_jpeg
from sproutwatch_trainer.synthetic import clutter, seedlings, surfaces
from sproutwatch_trainer.synthetic.cutouts import Cutout, draw_cutout, random_variety, scaled
from sproutwatch_trainer.synthetic.heaps import Placed, push_together
from sproutwatch_trainer.synthetic.real_seeds import RealParts, by_angle
from sproutwatch_trainer.synthetic.scenes import Scene, take_with_fewer_pixels

_MIN_CONTRAST = 0.2
_MAX_SEEDS = 26
# Green safelight, red and blue grow lamps, a tungsten bulb, and shade.
_LAMP_GAINS_RGB = ((0.2, 0.95, 0.15), (1, 0.35, 0.9), (1, 0.3, 0.25), (1, 0.8, 0.5), (0.65, 0.8, 1))

_Place = tuple[np.ndarray, float]


@dataclass(frozen=True)
class _Floor:
    """The part of a dish on which seeds lie."""

    centre_xy: np.ndarray
    radius_px: float


def random_lab_scene(seed: int | tuple[int, ...], side_px: int, real: RealParts) -> Scene:
    """The same `seed` and `real` always give the same scene."""
    rng = np.random.default_rng(seed)
    length_px = log_uniform(rng, 32, 85) if rng.random() < 0.72 else log_uniform(rng, 12, 120)
    species = seedlings.random_crop_species(rng, length_px)
    wetness = _wetness(rng)
    species, bodies = _bodies(rng, species, real)
    picture, floor = _background(rng, side_px, species, real)
    placed = [
        (body, place)
        for body, place in _lay_out(rng, side_px, species, bodies)
        if not floor or np.linalg.norm(place[0] - floor.centre_xy) < floor.radius_px - length_px / 3
    ]
    radicles_px = _radicles_px(rng, length_px, len(placed))
    green = seedlings.random_green(rng) if rng.random() < 0.3 else None
    seeds = [
        seedlings.plant(rng, species, body, place, radicle_px, green)
        for (body, place), radicle_px in zip(placed, radicles_px, strict=True)
    ]
    if rng.random() < 0.25:
        seedlings.draw_root_hairs(rng, picture, seeds, radicles_px)
    sprites = [draw_sprite(*one, wetness) for one in zip(seeds, radicles_px, strict=True)]
    lay_sprites(picture, sprites)
    if rng.random() < 0.12:
        mouldy = [one for one in seeds if rng.random() < 0.3]
        places_xy = [one.place(rng.choice(one.body.outline_xy)) for one in mouldy]
        clutter.draw_tufts(rng, picture, [*places_xy, rng.uniform(0, side_px, 2)], length_px)
    if floor and rng.random() < 0.7:
        clutter.mirror_in_wall(rng, picture, floor.centre_xy, floor.radius_px)
    _put_lid_on(rng, picture, length_px)
    rgb = take_with_fewer_pixels(rng, _light(rng, picture), _optics(rng, length_px), species)
    return Scene(encode_jpeg(rgb, int(rng.integers(60, 98))), label_sprites(sprites), sprites)


def _wetness(rng: Generator) -> Wetness:
    """A phone's light is diffuse, so the bright line of the meniscus is rarer than on a rig."""
    wetness = random_wetness(rng)
    return replace(wetness, meniscus=wetness.meniscus * (rng.random() < 0.5))


def _bodies(rng: Generator, species: Species, real: RealParts) -> tuple[Species, list[Body]]:
    """Some seeds of one lot, and the species as they have made it."""
    kind, count = rng.random(), 8
    if real.lots and kind < 0.25:
        lot = real.lots[int(rng.integers(len(real.lots)))]
        zooms = species.length_px * rng.uniform(0.85, 1.15, count)
        bodies = [scaled(lot[int(rng.integers(len(lot)))], zoom) for zoom in zooms]
        sums = bodies[0].rgba.sum(axis=(0, 1))
        aspect = float(np.divide(*bodies[0].size_px))
        return replace(species, coat=sums[:3] / sums[3], aspect=max(aspect, 1)), bodies
    if kind > 0.75 and species.length_px > 24:  # freckled, kidney-shaped, or with a hilum
        variety = random_variety(rng, species.length_px)
        bare = replace(species, awn=0, stalk=0, bristles=0)
        variety = replace(variety, species=bare, bend=variety.bend / 2)
        return species, [by_angle(draw_cutout(rng, variety).body) for _ in range(count)]
    # Old seed is uneven: some of it is far darker than the rest.
    dark = replace(species, coat=species.coat * np.float32(rng.uniform(0.3, 0.7)))
    dark_share = sometimes(rng, 0.2, 0.1, 0.5)
    lots = [dark if rng.random() < dark_share else species for _ in range(count)]
    return species, [draw_body(rng, lot, rng.uniform(0, 7)) for lot in lots]


def _background(
    rng: Generator, side_px: int, species: Species, real: RealParts
) -> tuple[np.ndarray, _Floor | None]:
    length_px = species.length_px
    if real.grounds and rng.random() < 0.4:
        patch = real.grounds[int(rng.integers(len(real.grounds)))]
        if np.abs(patch.mean(axis=(0, 1)) / 255 - species.coat).sum() >= _MIN_CONTRAST:
            return patch * np.float32(1 / 255), None
    colour = surfaces.random_surface_colour(rng)
    while np.abs(colour - species.coat).sum() < _MIN_CONTRAST:
        colour = surfaces.random_surface_colour(rng)
    ground = surfaces.draw_surface(rng, side_px, colour, length_px)
    if rng.random() < 0.5:
        grounds.draw_litter(rng, ground)
    floor = None
    if rng.random() < 0.25:
        radius_px = max(length_px * log_uniform(rng, 3, 14), 110)
        away_px = radius_px - side_px * rng.uniform(-0.1, 0.45)
        centre_xy = side_px / 2 + direction(rng.uniform(0, 7)) * away_px
        table_colour = colour if rng.random() < 0.3 else surfaces.random_surface_colour(rng)
        table = grounds.draw_table(rng, (side_px, side_px), table_colour)
        grounds.draw_dish(rng, table, ground, centre_xy, radius_px)
        ground, floor = table, _Floor(centre_xy, 0.9 * radius_px)
    clutter.draw_markings(rng, ground, length_px)
    return ground, floor


def _lay_out(
    rng: Generator, side_px: int, species: Species, bodies: list[Body]
) -> list[tuple[Body, _Place]]:
    """No seeds, one or two, a scattering, or clumps that touch."""
    room = int(min(side_px**2 * species.aspect**0.6 / species.length_px**2 / 2, _MAX_SEEDS))
    kind = rng.random()
    count = int(rng.integers(2 + room // 3, room + 4) if kind > 0.12 else rng.integers(0, 3))
    supply = [
        Placed(Cutout(bodies[index % len(bodies)]), rng.uniform(0, 7), 1, np.zeros(2))
        for index in range(count)
    ]
    if kind > 0.68:
        heap = push_together(rng, supply, (side_px, side_px), rng.uniform(0.85, 1.3))
        kept_share = rng.uniform(0.55, 1)
        return [
            (one.cutout.body, (one.centre_xy, one.heading_rad))
            for one in heap
            if rng.random() < kept_share
        ]
    spacing_px = species.length_px * rng.uniform(0.9, 1.7)
    centres_xy = scatter(rng, rng.uniform(6, side_px - 6, (count * 6, 2)), count, spacing_px)
    return [
        (one.cutout.body, (centre_xy, one.heading_rad))
        for one, centre_xy in zip(supply, centres_xy, strict=False)
    ]


def _radicles_px(rng: Generator, length_px: float, count: int) -> list[float]:
    """The seeds of a dish are of an age: all dry, just chitting, or long since up."""
    germinated_share = rng.uniform(0.35, 0.9) if rng.random() < 0.92 else 0
    longest_px = length_px * log_uniform(rng, 0.3, 6)
    lengths_px = np.maximum(longest_px * rng.random(count) ** 1.2, 1.5 + 0.02 * length_px)
    return (lengths_px * (rng.random(count) < germinated_share)).tolist()


def _put_lid_on(rng: Generator, picture: np.ndarray, length_px: float) -> None:
    if rng.random() < 0.1:
        clutter.draw_fog(rng, picture, length_px)
    if rng.random() < 0.2:
        clutter.draw_droplets(rng, picture, length_px)
    if rng.random() < 0.12:
        grounds.draw_reflection(rng, picture)
    if rng.random() < 0.04:
        clutter.draw_handwriting(rng, picture, min(length_px, 30))


def _light(rng: Generator, picture: np.ndarray) -> np.ndarray:
    """Uneven, sometimes out of focus, and sometimes without colour, as under infrared."""
    lighting = 1 + rng.uniform(0, 0.14) * noise(rng, picture.shape[1::-1], rng.uniform(120, 400))
    picture = shade(np.maximum(picture, 0), lighting)
    if rng.random() < 0.04:
        picture = np.dstack([picture @ rng.dirichlet([2, 2, 2]).astype(np.float32)] * 3)
    if rng.random() < 0.15:  # a phone's tone mapping
        picture = np.maximum(picture + rng.uniform(0.2, 0.7) * (picture - blur(picture, 9)), 0)
    return to_uint8(picture)


def _optics(rng: Generator, length_px: float) -> Optics:
    optics = random_optics(rng)
    optics = replace(optics, haze=optics.haze * rng.choice([0, 0.3, 1]))
    if rng.random() < 0.12:
        return replace(optics, blur_px=min(rng.uniform(1.3, 3), length_px / 8))
    if rng.random() < 0.07:
        lamp = np.array(_LAMP_GAINS_RGB[rng.integers(len(_LAMP_GAINS_RGB))])
        return replace(optics, gains_rgb=optics.gains_rgb * lamp ** rng.uniform(0.5, 1.3))
    return replace(optics, blur_px=optics.blur_px * rng.choice([0.6, 1]))
