"""Starting, describing and stopping experiments."""

import time
from typing import Annotated, Any

from flask import Blueprint
from pydantic import ConfigDict, Field

from sproutwatch.design import DishDesign
from sproutwatch.errors import SproutwatchError
from sproutwatch.experiments import design, lifecycle
from sproutwatch.experiments.design_sheet import Design, Sowing
from sproutwatch.results.builder import ResultsBuilder
from sproutwatch.results.model import Results
from sproutwatch.store import experiments
from sproutwatch.store.state import Folder
from sproutwatch.util.times import HOUR_S
from sproutwatch.web.site import Form, Text, experiment_of, read_form, results_of, rig_config, site

routes = Blueprint("experiments", __name__, url_prefix="/api")

Instant = Annotated[float, Field(gt=0, lt=1e11)]


class DishForm(DishDesign):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, str_max_length=200)


class DetailsForm(Form):
    """Changes to an experiment. What is left out stays as it is."""

    name: Text = ""
    sown_at_s: Instant | None = None
    planned_days: Annotated[float, Field(gt=0, le=366)] | None = None
    dishes: dict[Annotated[Text, Field(min_length=1)], DishForm] = Field(default_factory=dict)

    @property
    def planned_s(self) -> float | None:
        return self.planned_days and self.planned_days * 24 * HOUR_S


class StartForm(DetailsForm):
    from_capture: int | None = None


@routes.post("/experiments")
def start() -> dict[str, Any]:
    form, store, interval_s = read_form(StartForm), site().store, rig_config().capture.interval_s
    details = {"name": form.name, "sown_at_s": form.sown_at_s, "planned_s": form.planned_s}
    with store.transaction():
        started = lifecycle.start_experiment(
            store, time.time(), interval_s, form.from_capture, **details
        )
        _write_dishes(ResultsBuilder(store, started.first_frame).results(started), form)
    return {"id": started.id}


@routes.get("/experiments/<key>/details")
def details(key: str) -> dict[str, Any]:
    experiment = experiment_of(key)
    designs = experiments.read_designs(site().store, experiment.id)
    return {
        "name": experiment.name,
        "sown_at_s": experiment.sown_at_s,
        "planned_days": experiment.planned_s and experiment.planned_s / 24 / HOUR_S,
        "dated": Folder.read(site().store).dated,
        "dishes": {name: stated.model_dump() for name, stated in designs.items()},
    }


@routes.post("/experiments/<key>/details")
def describe(key: str) -> dict[str, Any]:
    form, store, results = read_form(DetailsForm), site().store, results_of(key)
    changes = {"name": form.name} if "name" in form.model_fields_set else {}
    plan = {"planned_s": form.planned_s} if "planned_days" in form.model_fields_set else {}
    with store.transaction():
        experiments.update_experiment(store, results.experiment.id, **changes, **plan)
        if "sown_at_s" in form.model_fields_set:
            design.set_sowing(store, results, _sowing(form.sown_at_s), time.time())
        _write_dishes(results, form)
    return {}


def _sowing(sown_at_s: float | None) -> Sowing | None:
    return None if sown_at_s is None else Sowing(sown_at_s, relative=False)


def _write_dishes(results: Results, form: DetailsForm) -> None:
    store, experiment_id = site().store, results.experiment_id
    patches = {name: dish.model_dump(exclude_unset=True) for name, dish in form.dishes.items()}
    for patch in patches.values():
        if "sown_at_s" in patch:
            patch["sown_at"] = _sowing(patch.pop("sown_at_s"))
    design.apply_design(store, results, Design(patches), time.time())
    # A row with nothing in it is no design: its dish would be reported as missing.
    designs = experiments.read_designs(store, experiment_id)
    blank = [name for name, stated in designs.items() if stated == DishDesign()]
    experiments.remove_designs(store, experiment_id, blank)


@routes.post("/experiments/<key>/stop")
def stop(key: str) -> dict[str, Any]:
    """Stop an experiment by its id, so that a page left open cannot stop a later one."""
    rig_config()
    with site().store.transaction():
        if not experiment_of(key).running:
            raise SproutwatchError("that experiment has ended already")
        return {"id": lifecycle.stop_experiment(site().store).id}
