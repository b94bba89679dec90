"""What the page's routes share: the store, and results that are kept up to date."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Annotated, TypeVar

from flask import current_app, request
from pydantic import BaseModel, ConfigDict, StringConstraints
from werkzeug.exceptions import NotFound

from sproutwatch.config import Config
from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Experiment
from sproutwatch.results.builder import ResultsBuilder
from sproutwatch.results.model import DishResult, Results
from sproutwatch.store.database import Store
from sproutwatch.store.experiments import find_experiment, latest_experiment

log = logging.getLogger(__name__)

_EXPERIMENTS_KEPT = 2
_WARM_EVERY_S = 2

Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]


class Form(BaseModel):
    """A request's JSON."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


_Form = TypeVar("_Form", bound=Form)


@dataclass
class _Followed:
    lock: threading.Lock = field(default_factory=threading.Lock)
    builder: ResultsBuilder | None = None
    results: Results | None = None


class Site:
    """`config` is None for a folder that is only reviewed, with no daemon behind the page."""

    def __init__(self, store: Store, config: Config | None = None) -> None:
        self.store, self.config = store, config
        self._recording = bool(store.setting("recording"))
        self._followed: Callable[..., _Followed] = lru_cache(_EXPERIMENTS_KEPT)(
            lambda *_key: _Followed()
        )

    def results(self, experiment_id: str) -> Results:
        """As of now. Only looks that are new are read, and nothing is derived twice."""
        # `analyze` may replace a recording's looks, which a rig only ever adds to.
        outside = self.store.value("PRAGMA data_version") if self._recording else 0
        followed = self._followed(experiment_id, outside)
        with followed.lock:
            experiment = find_experiment(self.store, experiment_id)
            builder, followed.builder = self._builder(followed.builder, experiment), None
            before = builder.last_frame
            followed.builder = builder.catch_up(experiment.last_frame)
            kept = followed.results
            if kept is None or kept.experiment != experiment or builder.last_frame != before:
                followed.results = None
                kept = followed.results = builder.results(experiment)
            return kept

    def _builder(self, kept: ResultsBuilder | None, experiment: Experiment) -> ResultsBuilder:
        if kept and kept.run == experiment.run and experiment.holds(kept.last_frame):
            return kept
        return ResultsBuilder(self.store, experiment.first_frame, experiment.run)

    def keep_warm(self) -> None:
        """Follow the latest experiment for ever, so that no visitor waits for weeks of looks."""
        while True:
            try:
                if experiment := latest_experiment(self.store):
                    self.results(experiment.id)
            except Exception as error:  # a visitor meets it too, and is told
                log.warning("results cannot be read: %s", error)
                time.sleep(30 * _WARM_EVERY_S)
            time.sleep(_WARM_EVERY_S)


def site() -> Site:
    return current_app.extensions["site"]


def rig_config() -> Config:
    if (config := site().config) is None:
        raise NotFound("this page only reviews a folder; a rig is set up on its own page")
    return config


def read_form(kind: type[_Form]) -> _Form:
    return kind.model_validate_json(request.get_data())


def experiment_of(key: str) -> Experiment:
    """`key` is an id, or `latest`."""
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
