"""Results that are kept up to date, so that a request reads only what is new."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

from sproutwatch.experiment import Experiment
from sproutwatch.results.builder import ResultsBuilder
from sproutwatch.results.lessons import AppliedLesson
from sproutwatch.results.model import Results
from sproutwatch.store.database import Store
from sproutwatch.store.experiments import find_experiment, latest_experiment
from sproutwatch.store.lessons import shifts_version
from sproutwatch.store.sizes import count_sized_dishes
from sproutwatch.store.state import Folder

log = logging.getLogger(__name__)
_EXPERIMENTS_KEPT = 2
_WARM_EVERY_S, _RETRY_S = 2, 60


@dataclass
class _Followed:
    lock: threading.Lock = field(default_factory=threading.Lock)
    builder: ResultsBuilder | None = None
    results: Results | None = None
    made_from: object = None


class ResultsCache:
    def __init__(self, store: Store) -> None:
        self._store, self._recording = store, Folder.read(store).recording
        self._followed: Callable[..., _Followed] = lru_cache(_EXPERIMENTS_KEPT)(
            lambda *_key: _Followed()
        )

    def results(
        self, experiment_id: str, lessons: dict[str, AppliedLesson] | None = None
    ) -> Results:
        """An experiment's results as of now, or as they would be with other `lessons`."""
        # `analyze` may replace a recording's detections, which a rig only ever adds to.
        outside = self._store.outside_version() if self._recording else 0
        followed = self._followed(experiment_id, outside)
        with followed.lock:
            experiment = find_experiment(self._store, experiment_id)
            # Set aside meanwhile, so that one that fails halfway is not used again.
            builder, followed.builder = self._builder(followed.builder, experiment), None
            followed.builder = builder.catch_up(experiment.last_frame)
            if lessons is not None:
                return builder.results(experiment, lessons)
            measured = count_sized_dishes(self._store), shifts_version(self._store)
            made_from = experiment, builder.last_frame, measured
            if followed.results is None or followed.made_from != made_from:
                followed.results, followed.made_from = builder.results(experiment), made_from
            return followed.results

    def _builder(self, kept: ResultsBuilder | None, experiment: Experiment) -> ResultsBuilder:
        if kept and kept.run == experiment.run and experiment.holds(kept.last_frame):
            return kept
        return ResultsBuilder(self._store, experiment.first_frame, experiment.run)

    def keep_warm(self) -> None:
        """Follow the latest experiment for ever, so that no visitor waits for weeks of frames."""
        while True:
            try:
                if experiment := latest_experiment(self._store):
                    self.results(experiment.id)
            except Exception as error:  # a visitor meets it too, and is told
                log.warning("results cannot be read: %s", error)
                time.sleep(_RETRY_S)
            time.sleep(_WARM_EVERY_S)
