"""Entering what is in each dish, and when it was sown."""

from collections.abc import Collection, Mapping

from sproutwatch.design import DishDesign
from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Experiment
from sproutwatch.experiments.design_sheet import Design, Patch, Sowing, dish_name
from sproutwatch.experiments.lifecycle import check_sown_at
from sproutwatch.results.model import Results
from sproutwatch.store import experiments
from sproutwatch.store.database import Store
from sproutwatch.util.times import HOUR_S


def apply_design(store: Store, results: Results, design: Design, now_s: float) -> None:
    """Enter all of a design, or none. It may name dishes that no picture has shown yet."""
    known = [dish.name for dish in results.all_dishes]
    patches = {}
    for typed, stated in design.dishes.items():
        name = dish_name(typed, known)
        patches[name] = patch = dict(stated)
        if "sown_at" in patch:
            patch["sown_at_s"] = _sown_at_s(patch.pop("sown_at"), results, now_s, name)
    change_designs(store, results.experiment_id, patches)


def change_designs(store: Store, experiment_id: str, patches: Mapping[str, Patch]) -> None:
    """Set some fields of some dishes' designs, and leave the others as they are."""
    with store.transaction():
        before = experiments.read_designs(store, experiment_id)
        changed = {
            name: DishDesign.model_validate({**dict(before.get(name, ())), **patch})
            for name, patch in patches.items()
        }
        experiments.write_designs(store, experiment_id, changed)


def set_sowing(store: Store, results: Results, sowing: Sowing | None, now_s: float) -> None:
    """Set the sowing time of the dishes that have no sowing time of their own."""
    sown_at_s = _sown_at_s(sowing, results, now_s, "the experiment")
    experiments.update_experiment(store, results.experiment.id, sown_at_s=sown_at_s)


def _sown_at_s(sowing: Sowing | None, results: Results, now_s: float, whose: str) -> float | None:
    if sowing is None:
        return None
    own = (dish.locator.series_frames for dish in results.dishes if dish.name == whose)
    frames = next(own, results.captures)
    times_s = [capture.at_s for frame, capture in results.captures.items() if frame in frames]
    try:
        return sowing_instant_s(sowing, times_s, results.dated, now_s, results.experiment.running)
    except SproutwatchError as error:
        raise SproutwatchError(f"{whose}: {error}") from None


def sowing_instant_s(
    sowing: Sowing, pictures_s: list[float], dated: bool, now_s: float, running: bool
) -> float:
    """The instant that a sowing time means, if it fits the pictures that have been taken."""
    if sowing.relative and not pictures_s:
        raise SproutwatchError("there is no picture yet; give a date and time of sowing")
    if not sowing.relative and not dated:
        raise SproutwatchError(
            "these frames have no dates; give the sowing as the time before the first, like 2h or 0"
        )
    first_s = min(pictures_s, default=now_s)
    last_s = now_s + 24 * HOUR_S if running else max(pictures_s, default=now_s)
    sown_at_s = first_s + sowing.seconds if sowing.relative else sowing.seconds
    check_sown_at(sown_at_s, first_s, last_s)
    return sown_at_s


def forget_design(store: Store, experiment: Experiment, typed: Collection[str]) -> None:
    known = experiments.read_designs(store, experiment.id)
    names = [dish_name(name, known) for name in typed]
    if unknown := [name for name in names if name not in known]:
        raise SproutwatchError(f"the design has no dish {', '.join(unknown)}")
    experiments.remove_designs(store, experiment.id, names)
