"""Leaving a dish or a seed out of the results, and taking it back in."""

from dataclasses import replace

from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Correction, DishDesign
from sproutwatch.experiments.design_sheet import dish_name
from sproutwatch.results.model import Results, SeedResult
from sproutwatch.store import experiments
from sproutwatch.store.database import Store


def set_exclusion(
    store: Store, results: Results, typed: str, seed_number: int | None, reason: str
) -> str:
    """Leave a dish or one seed out, or with no reason take it back in. Returns the dish's name."""
    experiment_id = results.experiment.id
    designs = experiments.read_designs(store, experiment_id)
    known = dict.fromkeys([*(dish.name for dish in results.dishes), *designs])
    name = dish_name(typed, known)
    if name not in known:
        raise SproutwatchError(f"there is no dish {typed}; there are: {', '.join(known) or 'none'}")
    if seed_number is None:
        design = replace(designs.get(name, DishDesign(name)), excluded=reason)
        experiments.write_designs(store, experiment_id, [design])
        return name
    seeds = [seed for dish in results.dishes if dish.name == name for seed in dish.seeds]
    if not 1 <= seed_number <= len(seeds):
        raise SproutwatchError(f"{name} has no seed {seed_number}; it has {len(seeds)}")
    _set_seed_exclusion(store, experiment_id, name, seeds, seeds[seed_number - 1], reason)
    return name


def _set_seed_exclusion(
    store: Store, experiment_id: str, dish: str, seeds: list[SeedResult], seed: SeedResult, why: str
) -> None:
    with store.transaction():
        for said in experiments.read_corrections(store, experiment_id):
            # Another run may place the seed a pixel or two from where it was excluded.
            _, nearest = min((abs(complex(s.x - said.x, s.y - said.y)), s.number) for s in seeds)
            if (said.dish, said.kind, nearest) == (dish, "exclude", seed.number):
                experiments.undo_correction(store, experiment_id, said.id or 0)
        if why:
            correction = Correction(dish, seed.x, seed.y, "exclude", reason=why)
            experiments.add_correction(store, experiment_id, correction)
