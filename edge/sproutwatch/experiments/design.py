"""What is in each dish, from a sheet or from options, and what is left out of the results."""

from collections.abc import Collection
from dataclasses import replace

from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import DishDesign, Experiment
from sproutwatch.experiments.design_sheet import Design, Sowing, dish_name
from sproutwatch.experiments.lifecycle import check_sown_at
from sproutwatch.results.model import Results
from sproutwatch.store import experiments
from sproutwatch.store.database import Store
from sproutwatch.util.times import HOUR_S


def apply_design(store: Store, results: Results, design: Design, now_s: float) -> None:
    """All of it or none. It may name dishes that no picture has shown yet."""
    experiment_id = results.experiment.id
    with store.transaction():
        designs = experiments.read_designs(store, experiment_id)
        known = [*(dish.name for dish in results.dishes), *designs]
        for typed, stated in design.dishes.items():
            name, changes = dish_name(typed, known), dict(stated)
            if "sown_at" in changes:
                changes["sown_at_s"] = _sown_at_s(changes.pop("sown_at"), results, now_s, name)
            designs[name] = replace(designs.get(name, DishDesign(name)), **changes)
        experiments.write_designs(store, experiment_id, designs.values())


def set_sowing(store: Store, results: Results, sowing: Sowing | None, now_s: float) -> None:
    """For the dishes that have no sowing time of their own."""
    sown_at_s = _sown_at_s(sowing, results, now_s, "the experiment")
    experiments.update_experiment(store, results.experiment.id, sown_at_s=sown_at_s)


def _sown_at_s(sowing: Sowing | None, results: Results, now_s: float, whose: str) -> float | None:
    if sowing is None:
        return None
    captures = results.captures.values()
    own = [
        results.captures[d.frames[0].frame].frame.series for d in results.dishes if d.name == whose
    ]
    times_s = [c.at_s for c in captures if not own or c.frame.series == own[0]]
    if sowing.relative and not times_s:
        raise SproutwatchError(f"{whose}: there is no picture yet; give a date and time of sowing")
    if not sowing.relative and not results.dated:
        raise SproutwatchError(
            f"{whose}: these frames have no dates; give the time before the first, like 2h or 0"
        )
    first_s = min(times_s, default=now_s)
    last_s = now_s + 24 * HOUR_S if results.experiment.running else max(times_s, default=now_s)
    sown_at_s = sowing.seconds + (first_s if sowing.relative else 0)
    try:
        check_sown_at(sown_at_s, first_s, last_s)
    except SproutwatchError as error:
        raise SproutwatchError(f"{whose}: {error}") from None
    return sown_at_s


def forget_design(store: Store, experiment: Experiment, typed: Collection[str]) -> None:
    known = experiments.read_designs(store, experiment.id)
    names = [dish_name(name, known) for name in typed]
    if unknown := [name for name in names if name not in known]:
        raise SproutwatchError(f"the design has no dish {', '.join(unknown)}")
    experiments.remove_designs(store, experiment.id, names)
