"""Leaving a dish or a seed out of the results, and taking it back in."""

from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Verdict
from sproutwatch.experiments.design import change_designs
from sproutwatch.experiments.design_sheet import dish_name
from sproutwatch.experiments.review import record_verdict, undo
from sproutwatch.results.model import Results
from sproutwatch.store.database import Store


def set_exclusion(
    store: Store, results: Results, typed: str, seed_number: int | None, reason: str
) -> str:
    """Leave a dish or one seed out, or with no reason take it back in. Returns the dish's name."""
    known = [dish.name for dish in results.all_dishes]
    name = dish_name(typed, known)
    if name not in known:
        raise SproutwatchError(f"there is no dish {typed}; there are: {', '.join(known) or 'none'}")
    if seed_number is None:
        change_designs(store, results.experiment_id, {name: {"excluded": reason}})
        return name
    seeds = {s.number: (d, s) for d in results.dishes if d.name == name for s in d.seeds}
    if seed_number not in seeds:
        raise SproutwatchError(f"{name} has no seed {seed_number}; it has {len(seeds)}")
    dish, seed = seeds[seed_number]
    with store.transaction():
        undo(store, results, [c.id for c in seed.corrections if c.id and c.kind is Verdict.EXCLUDE])
        if reason:
            record_verdict(store, results, dish, seed.first_place, Verdict.EXCLUDE, reason=reason)
    return name
