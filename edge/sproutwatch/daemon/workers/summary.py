"""The summaries: nightly, at an experiment's end, and after an edit."""

import subprocess
import sys
import time
from datetime import datetime, timedelta, tzinfo
from datetime import time as time_of_day

from sproutwatch.cameras.child import last_line
from sproutwatch.daemon.context import Context
from sproutwatch.daemon.workers.analysis import AnalysisWorker
from sproutwatch.errors import SproutwatchError
from sproutwatch.experiment import Experiment
from sproutwatch.store import outbox
from sproutwatch.store.experiments import list_experiments
from sproutwatch.store.frames import list_frames, next_frame_id
from sproutwatch.util.times import find_zone

MAX_SUMMARY_S = 600
# Someone reviewing seeds makes an edit every few seconds.
_MIN_PAUSE_S = 30


class SummaryWorker:
    """What is due is judged from what was last written, so downtime is caught up on."""

    def __init__(self, context: Context, analysis: AnalysisWorker) -> None:
        self._context, self._store, self._analysis_worker = context, context.store, analysis
        self._zone = find_zone(context.config.timezone)
        self._edited_at_s = -float("inf")

    def step(self) -> bool:
        now_s, written = self._context.clock.now().wall_s, self._store.setting("summaries", {})
        for experiment in reversed(list_experiments(self._store)):
            if self._is_due(experiment, written.get(experiment.id), now_s):
                self._write(experiment, now_s)
                return True
        return False

    def _is_due(self, experiment: Experiment, written: list | None, now_s: float) -> bool:
        newest = next_frame_id(self._store) - 1
        last = newest if experiment.last_frame is None else experiment.last_frame
        # A running experiment may always have a frame in hand.
        needed = max(last - experiment.running, experiment.first_frame)
        if last < experiment.first_frame or self._analysis_worker.cursor.frame < needed:
            return False
        revision, ended, at_s = written or (0, False, None)
        if not experiment.running and not ended:
            return True
        if revision != experiment.revision:
            return time.monotonic() - self._edited_at_s > _MIN_PAUSE_S
        if at_s is None:
            at_s = list_frames(self._store, experiment.first_frame, limit=1)[0].stamp.wall_s
        nights = (
            latest_night(at, self._context.config.summary.at, self._zone) for at in (at_s, now_s)
        )
        # Unequal rather than later: a clock that is set back must not stop the summaries.
        return experiment.running and len(set(nights)) > 1

    def _write(self, experiment: Experiment, now_s: float) -> None:
        """In a child, which gives scipy's memory back when it ends."""
        self._edited_at_s, folder = time.monotonic(), self._store.folder
        command = [sys.executable, "-m", "sproutwatch.reports.summary", str(folder), experiment.id]
        child = subprocess.run(command, capture_output=True, timeout=MAX_SUMMARY_S, check=False)
        if child.returncode:
            raise SproutwatchError(
                last_line(child.stderr) or f"it ended with status {child.returncode}"
            )
        payload = (folder / "summaries" / experiment.id / "summary.json").read_bytes()
        with self._store.transaction():
            topic = self._context.topics.summary(experiment.id)
            outbox.enqueue(self._store, topic, payload, retain=True, supersede=True)
            entry = {experiment.id: [experiment.revision, not experiment.running, now_s]}
            self._store.set_setting("summaries", self._store.setting("summaries", {}) | entry)


def latest_night(now_s: float, at: time_of_day, zone: tzinfo) -> float:
    """When the local time was last `at`: once a day, even when the clocks change."""
    today = datetime.fromtimestamp(now_s, zone).date()
    instants_s = (
        datetime.combine(today - timedelta(days), at, zone).timestamp() for days in range(3)
    )
    return next(instant_s for instant_s in instants_s if instant_s <= now_s)
