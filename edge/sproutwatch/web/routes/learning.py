"""Learning from review. It takes minutes on a small board, so the page starts it and then asks."""

import logging
import threading
from contextlib import nullcontext
from functools import partial
from typing import Any

from flask import Blueprint, current_app
from werkzeug.exceptions import Conflict

from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Experiment
from sproutwatch.learning.keeping import undo_lesson
from sproutwatch.learning.learn import MIN_VERDICTS, learn
from sproutwatch.store.lock import heavy_work
from sproutwatch.util.memory import release_freed_memory
from sproutwatch.vision.opinion import SecondOpinion
from sproutwatch.web.site import Form, Site, experiment_of, read_form, results_of, site

log = logging.getLogger(__name__)
routes = Blueprint("learning", __name__, url_prefix="/api/experiments/<key>/lessons")


class UndoForm(Form):
    lesson: str


class Learner:
    """Learns in a thread, for one experiment at a time, and remembers what came of it.

    A child process would need its own copy of the libraries, for which a rig has no room.
    """

    def __init__(self) -> None:
        self._working = threading.Lock()
        self.doing = ""
        self.said: dict[str, list[str]] = {}

    def start(self, served: Site, experiment: Experiment) -> None:
        if not self._working.acquire(blocking=False):
            raise Conflict("learning is under way already")
        self.doing, self.said = "Reading the verdicts", {}
        threading.Thread(target=self._run, args=(served, experiment), daemon=True).start()

    def _run(self, served: Site, experiment: Experiment) -> None:
        opinion, derive = partial(SecondOpinion, threads=1), partial(served.results, experiment.id)
        try:
            with heavy_work(served.store.folder) if served.config else nullcontext():
                outcomes = learn(served.store, experiment, opinion, self._progress, derive)
                release_freed_memory()
            said = [" ".join(outcome.lines) for outcome in outcomes]
        except Exception as error:  # a thread has nobody to raise it to
            log.error(
                "learning failed: %s", error, exc_info=not isinstance(error, SproutwatchError)
            )
            said = [f"Learning failed: {error}."]
        self.said, self.doing = {experiment.id: said}, ""
        self._working.release()

    def _progress(self, task: str, done: int, total: int) -> None:
        self.doing = f"{task}: picture {done + 1} of {total}"


def _learner() -> Learner:
    return current_app.extensions.setdefault("learner", Learner())


@routes.get("")
def state(key: str) -> dict[str, Any]:
    """The lessons that the results use, what learning is `doing`, and what it last `said`."""
    doing = _learner().doing  # read first, so that no lesson is missing once it is done
    results = results_of(key)
    return {
        "doing": doing,
        "said": _learner().said.get(results.experiment_id, []),
        "lessons": [{"id": lesson.id, "text": lesson.text} for lesson in results.lessons],
        "min_verdicts": MIN_VERDICTS,
    }


@routes.post("")
def start(key: str) -> dict[str, Any]:
    _learner().start(site(), experiment_of(key))
    return {}


@routes.post("/undo")
def undo(key: str) -> dict[str, Any]:
    undo_lesson(site().store, read_form(UndoForm).lesson)
    _learner().said = {}
    return {}
