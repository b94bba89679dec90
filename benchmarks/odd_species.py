"""Drawn species with a trait that the training scenes lack, and two without, sown in dishes."""

from dataclasses import dataclass, replace

import numpy as np

from benchmarks.frozen_set import GROUNDS, SPECIES
from sproutwatch.scenes.paint import hsv
from sproutwatch.scenes.species import Species
from sproutwatch.scenes.sprites import random_seed
from sproutwatch.scenes.timelapse import Dish, Rig, Sown, Stay


@dataclass(frozen=True)
class Kind:
    """Every seed bears a pale stub of `stub_px`. A `grit_share` of what is sown is grit."""

    species: Species
    ground: str = "black cloth"
    stub_px: float = 0
    grit_share: float = 0


_WHEAT = replace(SPECIES["wheat"], length_px=40, shoot=False, extra_roots=0)
_GRIT = replace(SPECIES["beet"], length_px=34, coat=hsv(40, 0.1, 0.6))
KINDS = {
    "rust-red roots": Kind(replace(_WHEAT, root=np.float32([0.5, 0.16, 0.12]), pale_tip=0.9)),
    "dark roots": Kind(replace(SPECIES["tomato"], length_px=34, root=hsv(25, 0.5, 0.3))),
    "pale stubs": Kind(replace(SPECIES["sorghum"], length_px=38, shoot=False), stub_px=7),
    "among grit": Kind(replace(SPECIES["sorghum"], length_px=34), "blue paper", grit_share=0.25),
    "plain wheat": Kind(_WHEAT),
    "plain pea": Kind(replace(SPECIES["pea"], length_px=40), "blue paper"),
}


@dataclass(frozen=True)
class _Stubbed(Sown):
    stub_px: float = 0

    def radicle_px(self, age_h):
        return self.stub_px + super().radicle_px(age_h)


def sow(kind, seed, count):
    """A rig of one dish, and for each thing in it: its place, whether it is a seed, its onset."""
    rng, rig = np.random.default_rng(seed), Rig(seed, (1, 1))
    dish = Dish(rng, count, kind.species, GROUNDS[kind.ground])
    is_seed = rng.random(len(dish.seeds)) >= kind.grit_share
    dish.seeds = [
        _Stubbed(sown.seed, sown.onset_h, sown.growth_px_per_h, kind.stub_px)
        if real
        else Sown(random_seed(rng, _GRIT, sown.seed.centre_xy, 1), None, 0)
        for sown, real in zip(dish.seeds, is_seed, strict=True)
    ]
    rig.stays = [Stay(dish, "A1")]
    onsets_h = [sown.onset_h for sown in dish.seeds]
    return rig, list(zip(rig.places_xy(rig.stays[0]), is_seed, onsets_h, strict=True))
