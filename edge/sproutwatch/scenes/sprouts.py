"""What grows out of a seed: the radicle, further roots and a shoot."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from sproutwatch.scenes.bodies import OUTLINE_POINTS, Body
from sproutwatch.scenes.paint import direction, wander
from sproutwatch.scenes.species import Species, leaf_colour

MAX_RADICLE_PX = 220.0


@dataclass(frozen=True)
class Sprout:
    """One growing part. Its path has a point for each pixel, in the seed's own coordinates.

    The first `inset_px` of the path lie within the seed's outline. The part shows once the radicle
    is `delay_px` long, and grows `pace` times as fast.
    """

    path_xy: np.ndarray
    inset_px: float
    width_px: float
    tip_px: float
    colour: np.ndarray
    opacity: float
    on_top: bool
    first_width_px: float = 3
    sheath: float = 0
    sheath_px: float = 1
    leaf: float = 0
    hairs: float = 0
    delay_px: float = 0
    pace: float = 1
    longest_px: float = MAX_RADICLE_PX
    gape: float = 0
    outline: float = 0
    tint: float = 0

    def centre_xy(self, outside_px: np.ndarray) -> np.ndarray:
        """Points of the path, so far from where it leaves the seed."""
        steps = np.arange(len(self.path_xy)) - self.inset_px
        return np.stack([np.interp(outside_px, steps, axis) for axis in self.path_xy.T], axis=1)

    def outline_xy(self, radicle_px: float) -> np.ndarray | None:
        """The part's outline when the radicle is this long, or None while it does not show."""
        grown_px = min((radicle_px - self.delay_px) * self.pace, self.longest_px)
        if grown_px <= 0:
            return None
        end_px = self.inset_px + grown_px
        # Points crowd toward both ends, where the width changes fastest.
        along_px = end_px * (1 - np.cos(np.linspace(0, np.pi, 16 + int(end_px / 3)))) / 2
        centre_xy, ahead_xy = (self.centre_xy(along_px - self.inset_px + on) for on in (0, 1))
        side_xy = (ahead_xy - centre_xy)[:, ::-1] * (-1, 1)
        side_xy *= self._widths_px(along_px, end_px, grown_px)[:, None] / 2
        return np.concatenate([centre_xy + side_xy, (centre_xy - side_xy)[::-1]])

    def _widths_px(self, along_px: np.ndarray, end_px: float, grown_px: float) -> np.ndarray:
        outside_px, to_tip_px = along_px - self.inset_px, end_px - along_px
        sheath = 1 + self.sheath * np.clip((self.sheath_px - outside_px) / 2, 0, 1)
        leaf = 1 + self.leaf * min(grown_px / 25, 1) * np.clip(
            2 - to_tip_px / self.tip_px / 2, 0, 1
        )
        thinning = 1 - 0.3 * np.clip(outside_px / 60, 0, 1)
        tip = np.sqrt(np.clip(to_tip_px / self.tip_px, 0, 1))
        base = np.sqrt(np.clip(along_px / max(self.inset_px * 0.7, 1), 0, 1))
        width_px = min(self.width_px, self.first_width_px + 0.7 * grown_px)
        return width_px * sheath * leaf * thinning * tip * base


def plan_sprouts(rng: Generator, species: Species, body: Body) -> list[Sprout]:
    """The radicle first, then whatever follows it."""
    length_px, width_px = body.size_px
    at_rad = species.root_at_rad + rng.normal(0, 0.16)
    on_face = rng.random() < 0.25
    inset_px = length_px * (rng.uniform(0.15, 0.45) if on_face else rng.uniform(0.02, 0.13)) + 1
    turn_rad = species.root_hook_rad * rng.choice([-1, 1]) + rng.normal(0, 0.3)
    root_px = float(np.clip(species.root_width * width_px * rng.uniform(0.8, 1.2), 1.8, 15))
    # Large seeds have slender roots for their size.
    root_px *= min(1, (30 / width_px) ** 0.5)
    colour = species.root * rng.uniform(0.9, 1.03)

    def sprout(at_rad: float, turn_rad: float, inset_px: float, **traits: object) -> Sprout:
        shared = {
            "width_px": root_px,
            "tip_px": root_px * rng.uniform(0.5, 2.2),
            "first_width_px": rng.uniform(2, 9),
            "colour": colour,
            "opacity": species.root_opacity,
            "on_top": on_face or rng.random() < 0.7,
            "hairs": species.root_hairs,
            "outline": species.root_outline,
        }
        path_xy = _path(rng, species, body, at_rad, turn_rad, inset_px)
        return Sprout(path_xy, inset_px, **(shared | traits))  # type: ignore[arg-type]

    sheath_px = root_px * rng.uniform(0.8, 2.2)
    family_rng = rng.spawn(1)[0]
    own = {"gape": species.gape * family_rng.random(), "tint": species.root_tint}
    radicle = sprout(at_rad, turn_rad, inset_px, sheath=species.sheath, sheath_px=sheath_px, **own)
    if family_rng.random() < species.root_hug:
        radicle = replace(radicle, path_xy=_hug(family_rng, species, body, radicle), sheath=0)
    sprouts = [radicle]
    for _ in range(species.extra_roots):
        later = {"delay_px": rng.uniform(3, 25), "pace": rng.uniform(0.4, 0.95)}
        sprouts.append(sprout(at_rad + rng.normal(0, 0.2), rng.normal(0, 0.8), 2, **later))
    if species.shoot and rng.random() < 0.75:
        leafy = species.shoot_colour[2] < 0.5
        sprouts.append(
            sprout(
                at_rad + rng.choice([-1, 1]) * rng.uniform(0.5, 2.4),
                rng.normal(0, 0.5),
                width_px * rng.uniform(0.1, 0.5),
                colour=species.shoot_colour,
                width_px=root_px * rng.uniform(0.9, 1.4),
                hairs=0,
                leaf=rng.uniform(0, 2) if leafy else 0,
                delay_px=rng.uniform(8, 40) if leafy else rng.uniform(1, 16),
                pace=rng.uniform(0.25, 0.9),
            )
        )
    if species.cotyledons:
        sprouts += _cotyledons(family_rng, species, body, radicle, at_rad + np.pi)
    return sprouts


def _cotyledons(
    rng: Generator, species: Species, body: Body, radicle: Sprout, at_rad: float
) -> list[Sprout]:
    """Two leaves that push out of the far end of the coat, once the root is well grown."""
    length_px, width_px = body.size_px
    colour, delay_px, spread_rad = leaf_colour(rng), rng.uniform(20, 70), rng.uniform(0.1, 1)
    return [
        Sprout(
            _path(rng, species, body, at_rad + side * spread_rad, 0, length_px / 3),
            inset_px=length_px / 3,
            width_px=width_px * rng.uniform(0.5, 0.9),
            tip_px=width_px / 2,
            colour=colour,
            opacity=1,
            on_top=radicle.on_top,
            first_width_px=width_px / 3,
            delay_px=delay_px,
            pace=0.4,
            longest_px=length_px * rng.uniform(0.4, 0.9),
        )
        for side in (-1, 1)
    ]


def _hug(rng: Generator, species: Species, body: Body, radicle: Sprout) -> np.ndarray:
    """The path of a root that curves round its own seed before it leaves, as a cabbage's does."""
    inside_xy = radicle.path_xy[: int(radicle.inset_px) + 1]
    start = int(np.linalg.norm(body.outline_xy - inside_xy[-1], axis=1).argmin())
    steps = np.arange(rng.integers(6, 24))
    along_xy = body.outline_xy[(start + rng.choice([-1, 1]) * steps) % OUTLINE_POINTS]
    clear_px = radicle.width_px * rng.uniform(0.4, 1.2) * np.sqrt(steps / 5)
    along_xy = along_xy * (1 + clear_px / np.linalg.norm(along_xy, axis=1))[:, None]
    heading_rad = np.arctan2(*(along_xy[-1] - along_xy[-3])[::-1])
    away_xy = wander(rng, along_xy[-1], heading_rad, MAX_RADICLE_PX + 2, species.root_curl)
    outside_xy = np.concatenate([inside_xy[-1:], along_xy[1:], away_xy[1:]])
    outside_xy[1:-1] = (outside_xy[:-2] + outside_xy[1:-1] + outside_xy[2:]) / 3
    gone_px = np.r_[0, np.cumsum(np.linalg.norm(np.diff(outside_xy, axis=0), axis=1))]
    even_px = np.arange(1, int(gone_px[-1]))
    return np.concatenate(
        [inside_xy, np.stack([np.interp(even_px, gone_px, axis) for axis in outside_xy.T], axis=1)]
    )


def _path(
    rng: Generator, species: Species, body: Body, at_rad: float, turn_rad: float, inset_px: float
) -> np.ndarray:
    exit_xy = body.outline_xy[round(at_rad / (2 * np.pi) * OUTLINE_POINTS) % OUTLINE_POINTS]
    normal_x, normal_y = exit_xy / body.size_px**2
    heading_rad = np.arctan2(normal_y, normal_x) + np.clip(turn_rad, -1.1, 1.1)
    outside_xy = wander(rng, exit_xy, heading_rad, MAX_RADICLE_PX + 2, species.root_curl)
    inward_xy = -direction((heading_rad + np.arctan2(normal_y, normal_x)) / 2)
    inside_px = inset_px - np.arange(int(inset_px) + 1)
    return np.concatenate([exit_xy + inside_px[:, None] * inward_xy, outside_xy[1:]])
