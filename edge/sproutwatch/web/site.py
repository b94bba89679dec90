"""What the page's routes share: the store, the results, and how requests are read."""

from typing import Annotated, TypeVar

from flask import current_app, request
from pydantic import BaseModel, ConfigDict, StringConstraints
from werkzeug.exceptions import NotFound

from sproutwatch.config import Config
from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Experiment
from sproutwatch.results.model import DishResult, Results
from sproutwatch.store.database import Store
from sproutwatch.store.experiments import find_experiment
from sproutwatch.web.cache import ResultsCache

Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]


class Form(BaseModel):
    """A request's JSON."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


_Form = TypeVar("_Form", bound=Form)


class Site(ResultsCache):
    """What a page serves. `config` is None for a folder that is only reviewed, with no daemon."""

    def __init__(self, store: Store, config: Config | None = None) -> None:
        super().__init__(store)
        self.store, self.config = store, config


def site() -> Site:
    return current_app.extensions["site"]


def rig_config() -> Config:
    if (config := site().config) is None:
        raise NotFound("this page only reviews a folder; a rig is set up on its own page")
    return config


def read_form(kind: type[_Form]) -> _Form:
    return kind.model_validate_json(request.get_data())


def experiment_of(key: str) -> Experiment:
    """The experiment of this id, or the `latest`."""
    try:
        return find_experiment(site().store, None if key == "latest" else key)
    except SproutwatchError:
        raise NotFound(f"there is no experiment {key}") from None


def results_of(key: str) -> Results:
    return site().results(experiment_of(key).id)


def dish_named(results: Results, name: str) -> DishResult:
    for dish in results.dishes:
        if dish.name == name:
            return dish
    raise NotFound(f"there is no dish {name}")
