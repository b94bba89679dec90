"""The summaries: nightly, at an experiment's end, and after an edit."""

import time
from collections import Counter
from datetime import datetime, timedelta, tzinfo
from datetime import time as time_of_day

from sproutwatch.daemon.context import Context
from sproutwatch.experiment import Experiment
from sproutwatch.store import outbox
from sproutwatch.store.experiments import list_experiments
from sproutwatch.store.frames import list_frames, next_frame_id
from sproutwatch.store.lock import heavy_work
from sproutwatch.store.published import WrittenSummary, note_summary, written_summaries
from sproutwatch.store.state import Cursor
from sproutwatch.util.child import run_module
from sproutwatch.util.times import find_zone

MAX_SUMMARY_S = 600
# Someone reviewing seeds makes an edit every few seconds.
_MIN_PAUSE_S = 30


class SummaryWorker:
    """Writes the summaries that are due. It judges by what it last wrote, so none is missed."""

    def __init__(self, context: Context) -> None:
        self._context, self._store = context, context.store
        self._zone = find_zone(context.config.timezone)
        self._written_s = -float("inf")
        self._tries: Counter[str] = Counter()

    def step(self) -> bool:
        now_s, written = self._context.clock.now().wall_s, written_summaries(self._store)
        newest_first = reversed(list_experiments(self._store))
        due = [one for one in newest_first if self._is_due(one, written.get(one.id), now_s)]
        if due:
            # One that keeps failing must not hold up the others.
            experiment = min(due, key=lambda one: self._tries[one.id])
            with heavy_work(self._store.folder, wait=False) as is_free:
                if not is_free:
                    return False
                self._tries[experiment.id] += 1
                self._write(experiment, now_s)
            del self._tries[experiment.id]
        return bool(due)

    def _is_due(self, experiment: Experiment, written: WrittenSummary | None, now_s: float) -> bool:
        first = list_frames(self._store, experiment.first_frame, experiment.last_frame, limit=1)
        # A running experiment may always have a frame in hand.
        needed = experiment.last_frame or next_frame_id(self._store) - 2
        if not first or Cursor.read(self._store).frame < max(needed, experiment.first_frame):
            return False
        written = written or WrittenSummary(experiment.id, 0, False, first[0].stamp.wall_s)
        if not experiment.running and not written.ended:
            return True
        if written.revision != experiment.revision:
            return time.monotonic() - self._written_s > _MIN_PAUSE_S
        at = self._context.config.summary.at
        then_s, night_s = (latest_night(s, at, self._zone) for s in (written.at_s, now_s))
        # Unequal rather than later: a clock that is set back must not stop the summaries.
        return experiment.running and then_s != night_s

    def _write(self, experiment: Experiment, now_s: float) -> None:
        folder = self._store.folder
        arguments = str(folder), experiment.id
        run_module("sproutwatch.reports.summary", *arguments, timeout_s=MAX_SUMMARY_S)
        self._written_s = time.monotonic()
        payload = (folder / "summaries" / experiment.id / "summary.json").read_bytes()
        written = WrittenSummary(experiment.id, experiment.revision, not experiment.running, now_s)
        with self._store.transaction():
            topic = self._context.topics.summary(experiment.id)
            outbox.enqueue(self._store, topic, payload, retain=True, supersede=True)
            note_summary(self._store, written)


def latest_night(now_s: float, at: time_of_day, zone: tzinfo) -> float:
    """When the local time was last `at`: once a day, even when the clocks change."""
    today = datetime.fromtimestamp(now_s, zone).date()
    instants_s = (
        datetime.combine(today - timedelta(days), at, zone).timestamp() for days in range(3)
    )
    return next(instant_s for instant_s in instants_s if instant_s <= now_s)
