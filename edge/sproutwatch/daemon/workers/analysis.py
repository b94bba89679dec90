"""Working through the saved frames in order: detect, track, and queue what is to be published.

A cursor in the store says how far that has got. It moves in the same transaction as the detections
and the messages, so after a crash each frame is announced as if nothing had happened.
"""

import logging
import time

import numpy as np

from sproutwatch.daemon.alerts import bench_alerts, shows_a_good_dish
from sproutwatch.daemon.context import Context
from sproutwatch.daemon.workers.auto_start import open_if_sown
from sproutwatch.daemon.workers.model_runner import ModelRunner
from sproutwatch.experiment import Experiment
from sproutwatch.learning.judging import apply_lessons
from sproutwatch.mqtt.announce import announce_results, clear_dishes, dish_pictures
from sproutwatch.results.builder import ResultsBuilder, load_results
from sproutwatch.results.model import Results
from sproutwatch.store import experiments
from sproutwatch.store.detections import add_detections, read_detections
from sproutwatch.store.frames import Frame, list_frames, next_frame_id
from sproutwatch.store.state import Cursor

log = logging.getLogger(__name__)

# A lesson with many pictures to judge takes turns of this length with new frames.
_LESSONS_TURN_S = 30


class AnalysisWorker:
    """Analyses each saved frame, and announces its results and every edit."""

    def __init__(self, context: Context, runner: ModelRunner) -> None:
        self._context, self._store, self._runner = context, context.store, runner
        self._builder: ResultsBuilder | None = None
        self._lessons_behind = False

    def step(self) -> bool:
        """Do one piece of work. Returns False if there was none."""
        self._runner.load()
        cursor = Cursor.read(self._store)
        experiment, following = self._experiments(cursor)
        try:
            if experiment and experiment.revision != cursor.revision:
                self._announce_edit(experiment, cursor)
            elif following and cursor.frame >= _handover_frame(experiment, following):
                self._switch_to(following)
            elif frames := list_frames(self._store, cursor.frame + 1, limit=1):
                self._process(frames[0], experiment, cursor)
            elif experiment and self._lessons_behind:
                self._announce_edit(experiment, cursor)
            else:
                return False
        except BaseException:
            self._builder = None  # it may be ahead of what was committed
            raise
        self._context.status_changed.set()
        return True

    def _experiments(self, cursor: Cursor) -> tuple[Experiment | None, Experiment | None]:
        """The cursor's experiment, and the one after it."""
        previous = None
        for experiment in experiments.list_experiments(self._store):
            if cursor.experiment == (previous.id if previous else None):
                return previous, experiment
            previous = experiment
        return previous, None

    def _builder_of(self, experiment: Experiment, cursor: Cursor) -> ResultsBuilder:
        if self._builder is None:
            self._builder = ResultsBuilder(self._store, experiment.first_frame)
            self._builder.catch_up(cursor.frame)
        return self._builder

    def _switch_to(self, experiment: Experiment) -> None:
        log.info("following experiment %s", experiment.id)
        self._builder = None
        with self._store.transaction():
            clear_dishes(self._store, self._context.topics, keep=set())
            start = {"frame": experiment.first_frame - 1, "revision": experiment.revision}
            Cursor.update(self._store, experiment=experiment.id, **start)

    def _announce_edit(self, experiment: Experiment, cursor: Cursor) -> None:
        self._lessons_behind = False
        if experiment.holds(cursor.frame) and experiment.run == 1:
            results = self._taught(self._builder_of(experiment, cursor), experiment)
        else:
            results = load_results(self._store, experiment)
        with self._store.transaction():
            if cursor.frame >= experiment.first_frame:
                announce_results(self._store, self._context.topics, results, {})
            if not experiment.running:
                self._context.set_alerts("bench", {})
            Cursor.update(self._store, revision=experiment.revision)

    def _process(self, frame: Frame, experiment: Experiment | None, cursor: Cursor) -> None:
        # The slow parts come before the transaction, which would keep a capture waiting.
        builder = self._builder_of(experiment, cursor) if experiment else None
        stored = next(read_detections(self._store, 1, frame.id, frame.id), None)
        seen, rgb = (stored, None) if stored else self._runner.detect(frame)
        results = None
        if builder and experiment:
            builder.add(frame, seen)
            results = self._taught(builder, experiment) if experiment.holds(frame.id) else None
        pictures = self._pictures(results, frame, rgb) if results else {}
        with self._store.transaction():
            if not stored:
                add_detections(self._store, 1, seen)
            Cursor.update(self._store, frame=frame.id)
            if shows_a_good_dish(seen.detections):
                Cursor.update(self._store, last_good_frame_s=frame.stamp.wall_s)
            if results:
                announce_results(self._store, self._context.topics, results, pictures)
                self._end_if_due(results, frame)
            else:
                open_if_sown(self._context, frame, seen.detections, experiment, builder)
            self._context.set_alerts("bench", bench_alerts(self._context, frame, results))

    def _taught(self, builder: ResultsBuilder, experiment: Experiment) -> Results:
        """The results, after the lessons in force have had a turn at what they have not judged."""
        results, until_s = builder.results(experiment), time.monotonic() + _LESSONS_TURN_S
        judged = apply_lessons(self._store, results, lambda: self._runner.load().opinion, until_s)
        self._lessons_behind = judged and time.monotonic() > until_s
        return builder.results(experiment) if judged else results

    def _pictures(self, results: Results, frame: Frame, rgb: np.ndarray | None) -> dict[str, bytes]:
        """The dishes' pictures. A frame analysed before is decoded again only if the latest."""
        if rgb is None and frame.id + 1 == next_frame_id(self._store):
            rgb = self._runner.pixels(frame)
        return {} if rgb is None else dish_pictures(results, rgb)

    def _end_if_due(self, results: Results, frame: Frame) -> None:
        # Read afresh: it may have been lengthened or stopped while the frame was in hand.
        experiment = experiments.find_experiment(self._store, results.experiment.id)
        elapsed_s = results.captures[frame.id].at_s - results.captures[experiment.first_frame].at_s
        planned_s = experiment.planned_s
        if experiment.running and planned_s and elapsed_s > planned_s - experiment.interval_s / 2:
            experiments.update_experiment(self._store, experiment.id, last_frame=frame.id)


def _handover_frame(experiment: Experiment | None, following: Experiment) -> int:
    """The frame after which the cursor moves on. Two experiments may share some frames."""
    last = experiment.last_frame if experiment else None
    return max(last or 0, following.first_frame - 1)
